//! A server's process, which cannot outlive ours.

use std::io;
use std::process::Stdio;

use tokio::process::{Child, ChildStdin, ChildStdout, Command};

/// Waits for its input to close, which happens however we end, then stops its whole process group.
const WATCHDOG: &str = "read -r _; trap '' TERM; kill -TERM 0; sleep 1; kill -KILL 0";

/// Dropping it stops the server and whatever that has started.
pub(super) struct Process {
    server: Child,
    watchdog: Option<Child>,
}

impl Process {
    pub(super) fn spawn(mut command: Command) -> io::Result<(Self, (ChildStdout, ChildStdin))> {
        let watchdog = cfg!(unix).then(|| watch(&mut command)).transpose()?;
        let mut server = command
            .stdin(Stdio::piped())
            .stdout(Stdio::piped())
            .kill_on_drop(watchdog.is_none())
            .spawn()?;
        let pipes = server.stdout.take().zip(server.stdin.take()).expect("both were piped");
        Ok((Self { server, watchdog }, pipes))
    }

    pub(super) async fn stop(mut self) {
        if self.watchdog.take().is_some() {
            // The server may have left the watchdog's group, so it is not waited for without end.
            let _ =
                tokio::time::timeout(std::time::Duration::from_secs(2), self.server.wait()).await;
        }
        let _ = self.server.kill().await;
    }
}

/// Starts a watchdog in a process group of its own, and has `server` join that group.
#[cfg_attr(not(unix), allow(unused_variables, reason = "only Unix has process groups"))]
fn watch(server: &mut Command) -> io::Result<Child> {
    let mut command = Command::new("/bin/sh");
    command
        .args(["-c", WATCHDOG])
        .stdin(Stdio::piped())
        .stdout(Stdio::null())
        .stderr(Stdio::null());
    #[cfg(unix)]
    command.process_group(0);
    let watchdog = command.spawn()?;
    #[cfg(unix)]
    server.process_group(watchdog.id().unwrap_or_default() as i32);
    Ok(watchdog)
}
