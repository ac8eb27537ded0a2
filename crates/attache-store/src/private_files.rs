//! Folders that only their owner can enter, and names that survive a power cut.

use std::fs::{self, File};
use std::io;
use std::path::Path;

/// Creates a folder, and any missing above it, durably and for its owner alone.
pub fn create_private_dir(path: &Path) -> io::Result<()> {
    if path.as_os_str().is_empty() || path.is_dir() {
        return Ok(());
    }
    path.parent().map_or(Ok(()), create_private_dir)?;
    let builder = &mut fs::DirBuilder::new();
    #[cfg(unix)]
    std::os::unix::fs::DirBuilderExt::mode(builder, 0o700);
    // Recursive creation also accepts a folder that another process has just made.
    builder.recursive(true).create(path)?;
    sync_parent(path)
}

/// Makes a new name durable. Windows cannot open a folder, and journals names itself.
pub(crate) fn sync_parent(path: &Path) -> io::Result<()> {
    match path.parent() {
        Some(parent) if cfg!(unix) && !parent.as_os_str().is_empty() => {
            File::open(parent)?.sync_all()
        }
        _ => Ok(()),
    }
}
