//! A server's process, which cannot outlive ours.

use std::io;
use std::process::Stdio;

#[cfg(unix)]
use attache_admit::Watchdog;
use tokio::process::{Child, ChildStdin, ChildStdout, Command};

pub(super) type Pipes = (ChildStdout, ChildStdin);

/// Dropping it stops the server, and on Unix whatever that has started.
pub(super) struct Process {
    server: Child,
    #[cfg(unix)]
    watchdog: Watchdog,
}

impl Process {
    pub(super) fn spawn(mut command: Command) -> io::Result<(Self, Pipes)> {
        #[cfg(unix)]
        let watchdog = Watchdog::over_service(command.as_std_mut())?;
        command.stdin(Stdio::piped()).stdout(Stdio::piped()).kill_on_drop(cfg!(not(unix)));
        let mut server = command.spawn()?;
        let pipes = server.stdout.take().zip(server.stdin.take()).expect("both were piped");
        let process = Self {
            server,
            #[cfg(unix)]
            watchdog,
        };
        Ok((process, pipes))
    }

    pub(super) async fn stop(mut self) {
        #[cfg(unix)]
        {
            drop(self.watchdog);
            // The server may have left the watchdog's group, so it is not waited for without end.
            let patience = std::time::Duration::from_secs(2);
            let _ = tokio::time::timeout(patience, self.server.wait()).await;
        }
        let _ = self.server.kill().await;
    }
}
