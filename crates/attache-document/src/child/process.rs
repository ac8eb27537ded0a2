//! The parent's hold on one child: it asks, keeps the clock, and finds out why the child died.

use std::ffi::{OsStr, OsString};
use std::io::{self, BufRead, BufReader, ErrorKind, Read};
use std::process::{Child, ChildStderr, Command, Stdio};
use std::sync::mpsc::{Receiver, RecvTimeoutError, Sender, channel};
use std::thread;
use std::time::Duration;

use attache_model::document::{Interrupt, ParseError};

use super::confine::MAX_MEMORY_BYTES;
use super::protocol::{Reply, Request, nonsense, too_long};

/// How often a wait looks for an interruption. A reply ends the wait at once.
const TICK: Duration = Duration::from_millis(20);
const LAST_WORDS_TIMEOUT: Duration = Duration::from_secs(1);
const MAX_LINE_BYTES: u64 = 4096;

/// A running child, which is killed when this is dropped.
pub(super) struct Process {
    child: Child,
    requests: Sender<Request>,
    replies: Receiver<io::Result<Reply>>,
    cause_of_death: Receiver<ParseError>,
    time_limit: Duration,
    interrupt: Interrupt,
}

impl Process {
    pub(super) fn start(
        program: &OsStr,
        arguments: &[OsString],
        time_limit: Duration,
        interrupt: Interrupt,
    ) -> Result<Self, ParseError> {
        if interrupt() {
            return Err(ParseError::Interrupted);
        }
        let mut command = Command::new(program);
        command.args(arguments).env_clear();
        command.stdin(Stdio::piped()).stdout(Stdio::piped()).stderr(Stdio::piped());
        shield_from_ctrl_c(&mut command);
        let mut child = command.spawn().map_err(cannot_start)?;
        let mut stdin = child.stdin.take().expect("it is piped");
        let mut stdout = child.stdout.take().expect("it is piped");
        let stderr = child.stderr.take().expect("it is piped");

        let (requests, request_receiver) = channel::<Request>();
        let (reply_sender, replies) = channel();
        let (cause_sender, cause_of_death) = channel();
        let process = Self { child, requests, replies, cause_of_death, time_limit, interrupt };
        // Pipes block, so threads wait on them. Both end with the child.
        let exchange = move || {
            request_receiver.iter().try_for_each(|request| {
                reply_sender.send(request.write(&mut stdin).and_then(|()| Reply::read(&mut stdout)))
            })
        };
        let listen = move || find_cause_of_death(stderr).map(|cause| cause_sender.send(cause));
        thread::Builder::new().spawn(exchange).map_err(cannot_start)?;
        thread::Builder::new().spawn(listen).map_err(cannot_start)?;
        Ok(process)
    }

    /// After an error the process is of no more use.
    pub(super) fn ask(&mut self, request: Request) -> Result<Reply, ParseError> {
        self.requests.send(request).map_err(|_| nonsense())?;
        // Counting ticks leaves out the time for which the user has suspended this process.
        let mut waited = Duration::ZERO;
        while waited < self.time_limit {
            if (self.interrupt)() {
                return Err(ParseError::Interrupted);
            }
            match self.replies.recv_timeout(TICK) {
                Ok(reply) => return reply.map_err(|error| self.explain(&error)),
                Err(RecvTimeoutError::Timeout) => waited += TICK,
                Err(RecvTimeoutError::Disconnected) => return Err(nonsense()),
            }
        }
        Err(ParseError::TimedOut { seconds: self.time_limit.as_secs() })
    }

    fn explain(&mut self, error: &io::Error) -> ParseError {
        match error.kind() {
            ErrorKind::FileTooLarge => too_long(),
            ErrorKind::UnexpectedEof | ErrorKind::BrokenPipe => {
                let status = self.child.kill().and_then(|()| self.child.wait());
                let status = status.map(|status| format!(" ({status})")).unwrap_or_default();
                self.cause_of_death
                    .recv_timeout(LAST_WORDS_TIMEOUT)
                    .unwrap_or_else(|_| ParseError::failed(format!("the parser crashed{status}")))
            }
            _ => nonsense(),
        }
    }
}

impl Drop for Process {
    fn drop(&mut self) {
        // It fails only if the child is gone already.
        let _ = self.child.kill().and_then(|()| self.child.wait());
    }
}

/// The terminal sends Ctrl+C to a whole group. The child's death would be taken for a crash.
fn shield_from_ctrl_c(command: &mut Command) {
    #[cfg(unix)]
    std::os::unix::process::CommandExt::process_group(command, 0);
    #[cfg(windows)]
    {
        const CREATE_NEW_PROCESS_GROUP: u32 = 0x200;
        std::os::windows::process::CommandExt::creation_flags(command, CREATE_NEW_PROCESS_GROUP);
    }
}

/// Looks for what Rust's runtime prints before it aborts. Nothing is quoted, since a panic's message
/// may hold paths or a document's hidden text.
fn find_cause_of_death(stderr: ChildStderr) -> Option<ParseError> {
    let mut stderr = BufReader::new(stderr);
    let mut cause = None;
    loop {
        let mut line = Vec::new();
        if stderr.by_ref().take(MAX_LINE_BYTES).read_until(b'\n', &mut line).ok()? == 0 {
            return cause;
        }
        if line.starts_with(b"memory allocation of") {
            cause = Some(ParseError::OutOfMemory { mebibytes: MAX_MEMORY_BYTES >> 20 });
        } else if line.trim_ascii_end().ends_with(b"has overflowed its stack") {
            cause = Some(ParseError::failed("its parts are nested too deeply"));
        }
    }
}

/// The system's own message is left out, since it may name a path.
fn cannot_start(error: io::Error) -> ParseError {
    ParseError::failed(format!("the parser could not be started: {}", error.kind()))
}
