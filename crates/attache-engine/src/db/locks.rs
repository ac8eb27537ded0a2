//! Who may append to a session: whichever task, in whichever process, holds its lock file.

use std::fs::{File, TryLockError};
use std::path::PathBuf;

use attache_content::create_private_dir;

use super::{Database, Result, private_file};
use crate::error::EngineError;
use crate::id::SessionId;

/// The right to append to a session's history. The system frees it if the process dies.
pub(crate) struct SessionLock {
    file: File,
    path: PathBuf,
    journal: PathBuf,
}

impl SessionLock {
    /// Removes the files of a session that no longer exists.
    pub(crate) fn remove(self) {
        self.discard_journal();
        // A lock file that stays is empty and harmless.
        let _ = std::fs::remove_file(&self.path);
    }

    /// Removes the journal, which is there only if a process died in a turn.
    pub(crate) fn discard_journal(&self) {
        let _ = std::fs::remove_file(&self.journal);
    }
}

impl Drop for SessionLock {
    fn drop(&mut self) {
        // A child process that is being started shares the handle for a moment, and with it the lock.
        let _ = self.file.unlock();
    }
}

impl Database {
    /// Takes a session's lock, or gives `None` if it is held.
    pub(crate) fn try_lock(&self, session: &SessionId) -> Result<Option<SessionLock>> {
        let path = self.locks.join(session.as_str());
        let journal = self.journal_path(session);
        let file = create_private_dir(&self.locks).and_then(|()| private_file(&path));
        let locked = file.and_then(|file| match file.try_lock() {
            Ok(()) => Ok(Some(SessionLock { file, path, journal })),
            Err(TryLockError::WouldBlock) => Ok(None),
            Err(TryLockError::Error(error)) => Err(error),
        });
        locked.map_err(EngineError::io("lock the session"))
    }

    /// As [`Self::try_lock`], for work that a running session must refuse.
    pub(crate) fn lock_idle(&self, session: &SessionId) -> Result<SessionLock> {
        self.try_lock(session)?.ok_or_else(|| EngineError::Busy(session.clone()))
    }

    /// Where the holder of a session's lock keeps the journal of its turn.
    pub(crate) fn journal_path(&self, session: &SessionId) -> PathBuf {
        self.locks.join(format!("{session}.turn"))
    }
}
