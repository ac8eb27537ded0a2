//! A private folder of bounded size, for pictures and for what has been read of documents.
//!
//! All of it can be made again, so unlike a store it never waits for the disk.

use std::cmp::Reverse;
use std::fs::{self, DirBuilder};
use std::io::{self, ErrorKind, Write};
use std::path::{Path, PathBuf};
use std::sync::atomic::{AtomicUsize, Ordering};
use std::time::SystemTime;

use attache_content::{AttachmentId, ObjectStore, StoreError};
use tempfile::NamedTempFile;

const MAX_BYTES: u64 = 256 << 20;
const MAX_FILES: usize = 1000;

pub(super) struct Cache {
    /// `None` for a user with no home folder.
    folder: Option<PathBuf>,
    files_written: AtomicUsize,
}

struct Entry {
    path: PathBuf,
    bytes: u64,
    written: SystemTime,
}

impl Cache {
    pub(super) fn new(folder: Option<PathBuf>) -> Self {
        Self { folder, files_written: AtomicUsize::new(0) }
    }

    /// Writes a file that only its owner can read, and that is never seen half written.
    pub(super) fn write(&self, name: &str, bytes: &[u8]) -> io::Result<PathBuf> {
        let folder = self.folder.as_ref().ok_or(ErrorKind::NotFound)?;
        let mut builder = DirBuilder::new();
        #[cfg(unix)]
        std::os::unix::fs::DirBuilderExt::mode(&mut builder, 0o700);
        builder.recursive(true).create(folder)?;
        let mut file = NamedTempFile::new_in(folder)?;
        file.write_all(bytes)?;
        let path = folder.join(name);
        file.persist(&path)?;
        self.files_written.fetch_add(1, Ordering::Relaxed);
        Ok(path)
    }

    /// Removes the oldest files that are over the limits, but none that this command has named.
    pub(super) fn trim(&self) {
        let ours = self.files_written.load(Ordering::Relaxed);
        let Some(folder) = self.folder.as_ref().filter(|_| ours > 0) else { return };
        let mut bytes = 0;
        for (index, entry) in newest_first(folder).into_iter().enumerate() {
            bytes += entry.bytes;
            if index >= ours && (bytes > MAX_BYTES || index >= MAX_FILES) {
                // Another command may have removed it first.
                let _ = fs::remove_file(entry.path);
            }
        }
    }
}

impl ObjectStore for Cache {
    fn get(&self, _id: AttachmentId) -> Result<Option<Vec<u8>>, StoreError> {
        Ok(None)
    }

    /// No record refers to a file that was only read, so no copy of it is kept.
    fn put(&self, _id: AttachmentId, _bytes: &[u8]) -> Result<(), StoreError> {
        Ok(())
    }

    fn derived(&self, id: AttachmentId, recipe: &str) -> Option<Vec<u8>> {
        fs::read(self.folder.as_ref()?.join(derived_name(id, recipe))).ok()
    }

    fn cache_derived(&self, id: AttachmentId, recipe: &str, bytes: &[u8]) {
        let _ = self.write(&derived_name(id, recipe), bytes);
    }
}

/// Another build of the same version may read a file differently, so each has names of its own.
fn derived_name(id: AttachmentId, recipe: &str) -> String {
    let built = std::env::current_exe().and_then(|program| program.metadata()?.modified()).ok();
    AttachmentId::of(format!("{id} {recipe} {built:?}").as_bytes()).hex()
}

fn newest_first(folder: &Path) -> Vec<Entry> {
    let describe = |entry: io::Result<fs::DirEntry>| {
        let entry = entry.ok()?;
        let metadata = entry.metadata().ok()?;
        Some(Entry {
            path: entry.path(),
            bytes: metadata.len(),
            written: metadata.modified().ok()?,
        })
    };
    let mut entries: Vec<_> =
        fs::read_dir(folder).into_iter().flatten().filter_map(describe).collect();
    entries.sort_by_key(|entry| Reverse(entry.written));
    entries
}
