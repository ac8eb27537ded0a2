//! The ways to connect to a database, by what its folder allows.

use std::path::Path;
use std::time::Duration;

use rusqlite::{Connection, OpenFlags};
use url::Url;

use super::Result;
use crate::error::EngineError;

/// Writers hold the lock briefly, so this is only reached if one is stuck.
pub(super) const BUSY_TIMEOUT: Duration = Duration::from_secs(60);

#[derive(Clone, Copy, PartialEq, Eq)]
pub(super) enum Access {
    /// With other processes, through an index of the log that needs room on the disk.
    Shared,
    /// With that index in memory, which keeps every other connection waiting.
    Alone,
    /// Creating and changing no file.
    ReadOnly,
}

impl Access {
    /// Connects to a file that exists.
    pub(super) fn connect(self, path: &Path) -> Result<Connection> {
        let connection = match self {
            Self::ReadOnly => connect_to_read(path)?,
            _ => Connection::open_with_flags(path, OpenFlags::SQLITE_OPEN_READ_WRITE)?,
        };
        connection.busy_timeout(BUSY_TIMEOUT)?;
        if self == Self::Alone {
            keep_index_in_memory(&connection)?;
        }
        Ok(connection)
    }
}

/// SQLite wants to create whichever of the log and its index is missing.
fn connect_to_read(path: &Path) -> Result<Connection> {
    let has_side_file = |suffix: &str| {
        let mut name = path.as_os_str().to_owned();
        name.push(suffix);
        Path::new(&name).exists()
    };
    let open = |parameters: &str| {
        let url = std::path::absolute(path).ok().and_then(|path| Url::from_file_path(path).ok());
        let url = url.ok_or_else(|| rusqlite::Error::InvalidPath(path.to_owned()))?;
        let flags = OpenFlags::SQLITE_OPEN_READ_ONLY | OpenFlags::SQLITE_OPEN_URI;
        Connection::open_with_flags(format!("{url}?{parameters}"), flags).map_err(EngineError::from)
    };
    match (has_side_file("-wal"), has_side_file("-shm")) {
        (false, _) => open("immutable=1"),
        (true, true) => open(""),
        // With no index, no process has it open, so it is safe to take no locks.
        (true, false) => {
            let connection = open(if cfg!(windows) { "vfs=win32-none" } else { "vfs=unix-none" })?;
            keep_index_in_memory(&connection)?;
            Ok(connection)
        }
    }
}

fn keep_index_in_memory(connection: &Connection) -> Result<()> {
    Ok(connection.execute_batch("PRAGMA locking_mode = EXCLUSIVE")?)
}
