//! This program is also the child process in which it parses documents.

use std::io::IsTerminal;
use std::path::PathBuf;
use std::process::ExitCode;

use attache_document::ChildProcess;

const COMMAND: &str = "parse";

/// The parser that starts this program again.
pub(crate) fn child_process() -> Option<ChildProcess> {
    // This link still leads to the running program after an upgrade has replaced its file.
    let own_link = Some(PathBuf::from("/proc/self/exe"));
    let own_link = own_link.filter(|link| cfg!(target_os = "linux") && link.exists());
    let program = own_link.or_else(|| std::env::current_exe().ok())?;
    Some(ChildProcess::new(program, [COMMAND]))
}

/// Whether [`child_process`] started this process. To a person, there is no such command.
pub(crate) fn is_child() -> bool {
    std::env::args_os().skip(1).eq([COMMAND]) && !std::io::stdin().is_terminal()
}

pub(crate) fn serve() -> ExitCode {
    attache_document::serve().map_or(ExitCode::FAILURE, |()| ExitCode::SUCCESS)
}
