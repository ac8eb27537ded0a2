//! Clears up after this process, however it ends.
//!
//! No handler runs on `kill -9`, but the system closes our pipes. A shell waits for that.

use std::ffi::OsStr;
use std::io;
use std::os::unix::process::CommandExt;
use std::path::Path;
use std::process::{Child, Command, Stdio};

/// A service manager may signal every process at once, and the shell has to outlast that.
const AWAIT_END: &str = "trap '' HUP INT QUIT TERM; read -r _";
const KILL_GROUP: &str = "kill -KILL 0";
/// A helper that is being killed at the same moment may yet write one more file.
const REMOVE_FOLDER: &str =
    r#"command -p rm -rf -- "$1" || { command -p sleep 1; command -p rm -rf -- "$1"; }"#;

/// A shell that does its task when this is dropped or the process ends.
pub(super) struct Watchdog(Child);

impl Watchdog {
    /// Will kill the process that `command` starts, and whatever that starts.
    pub(super) fn over_processes(command: &mut Command) -> io::Result<Self> {
        let watchdog = Self::start(KILL_GROUP, OsStr::new(""))?;
        command.process_group(watchdog.0.id().cast_signed());
        Ok(watchdog)
    }

    /// Will remove `folder`.
    pub(super) fn over_folder(folder: &Path) -> io::Result<Self> {
        Self::start(REMOVE_FOLDER, folder.as_os_str())
    }

    fn start(task: &str, argument: &OsStr) -> io::Result<Self> {
        Command::new("/bin/sh")
            .args(["-c", &format!("{AWAIT_END}; {task}"), "attache-watchdog"])
            .arg(argument)
            .stdin(Stdio::piped())
            .stdout(Stdio::null())
            .stderr(Stdio::null())
            .process_group(0)
            .spawn()
            .map(Self)
            // The kind is hidden, or a missing shell would pass for a missing helper.
            .map_err(|error| io::Error::other(format!("cannot start /bin/sh: {error}")))
    }
}

impl Drop for Watchdog {
    fn drop(&mut self) {
        // Waiting closes the shell's input first.
        let _ = self.0.wait();
    }
}
