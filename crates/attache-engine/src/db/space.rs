//! Erasing what was deleted, and keeping enough room to delete on a full disk.

use std::fs;
use std::io::Write;
use std::path::PathBuf;
use std::time::{Duration, Instant};

use rusqlite::Connection;

use super::access::BUSY_TIMEOUT;
use super::{Database, Result, private_file};
use crate::error::EngineError;
use crate::tasks::lock;

/// Enough for the log of deleting one large message.
const RESERVE_BYTES: usize = 2 << 20;
const RETRY_PAUSE: Duration = Duration::from_millis(10);

impl Database {
    /// Takes every trace of deleted rows out of the database and its log, and gives their room back.
    pub(crate) fn erase_deleted(&self) -> Result<()> {
        // `secure_delete` zeroes a row, but not the copies that were left when it changed pages.
        let rewritten = lock(&self.connection).execute_batch("VACUUM").map_err(EngineError::from);
        let emptied = self.empty_log();
        self.keep_reserve();
        match rewritten.and(emptied) {
            // There is no room for a second copy. A later deletion will do it.
            Err(EngineError::DiskFull) => Ok(()),
            result => result,
        }
    }

    /// Gives back the log's room, and sets the reserve aside again. Neither matters if it fails.
    pub(crate) fn tidy(&self) {
        let _ = self.empty_log();
        self.keep_reserve();
    }

    /// As [`Self::write`], starting from an empty log.
    pub(crate) fn write_in_little_room<T>(
        &self,
        work: impl FnOnce(&Connection) -> Result<T>,
    ) -> Result<T> {
        match self.empty_log() {
            // The change may still fit at the end of the log.
            Ok(()) | Err(EngineError::DiskFull) => self.write(work),
            Err(error) => Err(error),
        }
    }

    /// Sets some room aside, if there is any.
    pub(super) fn keep_reserve(&self) {
        if self.reserve().exists() {
            return;
        }
        // A file system that compresses would keep no room for zeros.
        let mut noise = vec![0; RESERVE_BYTES];
        fastrand::Rng::new().fill(&mut noise);
        if private_file(&self.reserve()).and_then(|mut file| file.write_all(&noise)).is_err() {
            self.release_reserve();
        }
    }

    pub(crate) fn release_reserve(&self) {
        // Without one, the write that needs the room reports the full disk.
        let _ = fs::remove_file(self.reserve());
    }

    fn reserve(&self) -> PathBuf {
        self.locks.with_file_name("reserve")
    }

    /// Moves the log into the database and cuts it to nothing, once its readers have finished.
    fn empty_log(&self) -> Result<()> {
        let sql = "PRAGMA wal_checkpoint(TRUNCATE)";
        let started = Instant::now();
        // SQLite waits for readers and writers, but gives up at once if another process is at this.
        while lock(&self.connection).query_row(sql, [], |row| row.get::<_, bool>("busy"))? {
            if started.elapsed() > BUSY_TIMEOUT {
                let reason = "another process keeps its log in use, so deleted text is still there";
                return Err(EngineError::Database(reason.to_owned()));
            }
            std::thread::sleep(RETRY_PAUSE);
        }
        Ok(())
    }
}
