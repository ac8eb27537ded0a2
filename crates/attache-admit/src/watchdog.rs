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
const TERMINATE_GROUP: &str = "kill -TERM 0; command -p sleep 1; kill -KILL 0";
/// A helper that is being killed at the same moment may yet write one more file.
const REMOVE_FOLDER: &str =
    r#"command -p rm -rf -- "$1" || { command -p sleep 1; command -p rm -rf -- "$1"; }"#;

/// A shell that does its task when this is dropped or the process ends.
pub struct Watchdog {
    /// Taken only on drop.
    shell: Option<Child>,
    /// Whether dropping waits for the task to be done.
    is_awaited: bool,
}

impl Watchdog {
    /// Will kill the process that `command` starts, and whatever that starts.
    pub(crate) fn over_processes(command: &mut Command) -> io::Result<Self> {
        Ok(Self { shell: Some(lead_group(KILL_GROUP, command)?), is_awaited: true })
    }

    /// Will ask the process that `command` starts, and whatever that starts, to end, and will kill
    /// them a second later. Dropping it does not wait for that.
    pub fn over_service(command: &mut Command) -> io::Result<Self> {
        Ok(Self { shell: Some(lead_group(TERMINATE_GROUP, command)?), is_awaited: false })
    }

    /// Will remove `folder`.
    pub(crate) fn over_folder(folder: &Path) -> io::Result<Self> {
        Ok(Self { shell: Some(start_shell(REMOVE_FOLDER, folder.as_os_str())?), is_awaited: true })
    }
}

/// Starts a shell, and has `command` join its process group.
fn lead_group(task: &str, command: &mut Command) -> io::Result<Child> {
    let shell = start_shell(task, OsStr::new(""))?;
    command.process_group(shell.id().cast_signed());
    Ok(shell)
}

fn start_shell(task: &str, argument: &OsStr) -> io::Result<Child> {
    Command::new("/bin/sh")
        .args(["-c", &format!("{AWAIT_END}; {task}"), "attache-watchdog"])
        .arg(argument)
        .stdin(Stdio::piped())
        .stdout(Stdio::null())
        .stderr(Stdio::null())
        .process_group(0)
        .spawn()
        // The kind is hidden, or a missing shell would pass for a missing helper.
        .map_err(|error| io::Error::other(format!("cannot start /bin/sh: {error}")))
}

impl Drop for Watchdog {
    fn drop(&mut self) {
        let Some(mut shell) = self.shell.take() else { return };
        drop(shell.stdin.take());
        if self.is_awaited {
            let _ = shell.wait();
        } else {
            // If no thread can be had, the shell still does its task, and is reaped when we end.
            let _ = std::thread::Builder::new().spawn(move || shell.wait());
        }
    }
}
