//! Runs another program within a time and an output limit, and leaves nothing of it behind.

use std::io::{self, ErrorKind, Read};
use std::panic::resume_unwind;
use std::path::Path;
use std::process::{ChildStderr, ChildStdout, Command, ExitStatus, Stdio};
use std::sync::mpsc::{Receiver, channel};
use std::time::{Duration, Instant};

use attache_model::document::Interrupt;
use tempfile::TempDir;

#[cfg(unix)]
use crate::watchdog::Watchdog;

const MAX_DIAGNOSTIC_BYTES: u64 = 16 << 10;

/// What a helper program did.
#[derive(Debug)]
#[allow(missing_docs, reason = "a field has a comment where its name is not enough")]
pub struct HelperOutput {
    pub status: ExitStatus,
    pub stdout: Vec<u8>,
    /// The start of its standard error.
    pub stderr: String,
}

/// Runs `command` with no standard input. It is killed if it outlasts `timeout`, which is
/// [`ErrorKind::TimedOut`], or prints more than `limit` bytes, which is [`ErrorKind::FileTooLarge`].
///
/// On Unix, neither it nor what it starts outlives this call, even if this process is killed.
pub fn run_helper(
    command: &mut Command,
    timeout: Duration,
    limit: u64,
) -> io::Result<HelperOutput> {
    let deadline = Instant::now() + timeout;
    #[cfg(unix)]
    let _watchdog = Watchdog::over_processes(command)?;
    let mut child =
        command.stdin(Stdio::null()).stdout(Stdio::piped()).stderr(Stdio::piped()).spawn()?;
    let stdout = drain(child.stdout.take(), limit + 1);
    let stderr = drain(child.stderr.take(), MAX_DIAGNOSTIC_BYTES);
    let remaining = || deadline.saturating_duration_since(Instant::now());
    let mut finish = || {
        let stdout = stdout.recv_timeout(remaining()).map_err(|_| ErrorKind::TimedOut)?;
        if stdout.len() as u64 > limit {
            return Err(ErrorKind::FileTooLarge.into());
        }
        let stderr = String::from_utf8_lossy(&stderr.recv_timeout(remaining()).unwrap_or_default())
            .into_owned();
        loop {
            match child.try_wait()? {
                Some(status) => return Ok(HelperOutput { status, stdout, stderr }),
                None if remaining().is_zero() => return Err(ErrorKind::TimedOut.into()),
                None => std::thread::sleep(Duration::from_millis(1)),
            }
        }
    };
    let output = finish();
    if output.is_err() && child.kill().is_ok() {
        // Reaps it. The error that matters is the one in hand.
        let _ = child.wait();
    }
    output
}

/// What was made of a helper's two pipes.
pub(crate) struct StreamedOutput<Out, Err> {
    /// `None` if its time ran out.
    pub status: Option<ExitStatus>,
    pub stdout: Out,
    pub stderr: Err,
}

/// As [`run_helper`], but each pipe is handed to a reader as it fills, and what they made of them
/// outlasts the `timeout`. An interruption is [`ErrorKind::Interrupted`].
pub(crate) fn stream_helper<Out: Send, Err: Send>(
    command: &mut Command,
    timeout: Duration,
    is_interrupted: &Interrupt,
    read_stdout: impl FnOnce(ChildStdout) -> Out + Send,
    read_stderr: impl FnOnce(ChildStderr) -> Err + Send,
) -> io::Result<StreamedOutput<Out, Err>> {
    let deadline = Instant::now() + timeout;
    #[cfg(unix)]
    let watchdog = Watchdog::over_processes(command)?;
    let mut child =
        command.stdin(Stdio::null()).stdout(Stdio::piped()).stderr(Stdio::piped()).spawn()?;
    let (stdout, stderr) = child.stdout.take().zip(child.stderr.take()).expect("both are piped");
    std::thread::scope(|scope| {
        let stdout = scope.spawn(|| read_stdout(stdout));
        let stderr = scope.spawn(|| read_stderr(stderr));
        let status = loop {
            match child.try_wait() {
                Ok(None) if is_interrupted() => break Err(ErrorKind::Interrupted.into()),
                Ok(None) if Instant::now() < deadline => {
                    std::thread::sleep(Duration::from_millis(5));
                }
                ended => break ended,
            }
        };
        // The readers end once nothing is left that could write to them.
        let _ = child.kill().and_then(|()| child.wait());
        #[cfg(unix)]
        drop(watchdog);
        let stdout = stdout.join().unwrap_or_else(|panic| resume_unwind(panic));
        let stderr = stderr.join().unwrap_or_else(|panic| resume_unwind(panic));
        Ok(StreamedOutput { status: status?, stdout, stderr })
    })
}

/// A folder for a helper's files, which only this user can enter. It is removed when it is
/// dropped, and on Unix also when this process is killed.
pub(crate) struct ScratchFolder {
    folder: TempDir,
    #[cfg(unix)]
    _watchdog: Watchdog,
}

impl ScratchFolder {
    pub(crate) fn new() -> io::Result<Self> {
        let mut builder = tempfile::Builder::new();
        #[cfg(unix)]
        builder.permissions(std::os::unix::fs::PermissionsExt::from_mode(0o700));
        let folder = builder.prefix("attache-").tempdir()?;
        Ok(Self {
            #[cfg(unix)]
            _watchdog: Watchdog::over_folder(folder.path())?,
            folder,
        })
    }

    pub(crate) fn path(&self) -> &Path {
        self.folder.path()
    }
}

/// Reads a pipe on a thread, so that it never fills, and sends its first `limit` bytes.
fn drain(pipe: Option<impl Read + Send + 'static>, limit: u64) -> Receiver<Vec<u8>> {
    let (sender, receiver) = channel();
    std::thread::spawn(move || {
        let mut pipe = pipe?;
        let mut bytes = Vec::new();
        pipe.by_ref().take(limit).read_to_end(&mut bytes).ok()?;
        sender.send(bytes).ok()?;
        io::copy(&mut pipe, &mut io::sink()).ok()
    });
    receiver
}
