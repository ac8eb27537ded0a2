//! Runs another program within a time and an output limit.

use std::io::{self, ErrorKind, Read};
use std::process::{Command, ExitStatus, Stdio};
use std::sync::mpsc::{Receiver, channel};
use std::time::{Duration, Instant};

const MAX_DIAGNOSTIC_BYTES: u64 = 16 << 10;

/// What a helper program did.
#[derive(Debug)]
pub struct HelperOutput {
    /// How it ended.
    pub status: ExitStatus,
    /// Its standard output.
    pub stdout: Vec<u8>,
    /// The start of its standard error.
    pub stderr: String,
}

/// Runs `command` with no standard input. It is killed if it outlasts `timeout`, which is
/// [`ErrorKind::TimedOut`], or prints more than `limit` bytes, which is [`ErrorKind::FileTooLarge`].
pub fn run_helper(
    command: &mut Command,
    timeout: Duration,
    limit: u64,
) -> io::Result<HelperOutput> {
    let deadline = Instant::now() + timeout;
    let mut child =
        command.stdin(Stdio::null()).stdout(Stdio::piped()).stderr(Stdio::piped()).spawn()?;
    let (stdout, stderr) =
        (drain(child.stdout.take(), limit + 1), drain(child.stderr.take(), MAX_DIAGNOSTIC_BYTES));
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
    finish().inspect_err(|_| drop(child.kill().and_then(|()| child.wait())))
}

/// Reads a pipe on a thread, so that it never fills, and sends its first `limit` bytes.
fn drain(pipe: Option<impl Read + Send + 'static>, limit: u64) -> Receiver<Vec<u8>> {
    let (sender, receiver) = channel();
    std::thread::spawn(move || {
        let (mut pipe, mut bytes) = (pipe?, Vec::new());
        pipe.by_ref().take(limit).read_to_end(&mut bytes).ok()?;
        sender.send(bytes).ok()?;
        io::copy(&mut pipe, &mut io::sink()).ok()
    });
    receiver
}
