//! An object that is made a piece at a time, and may be too long for memory.

use std::io::{self, Cursor, Read, Write};
use std::sync::Arc;

use attache_model::ObjectRef;
use sha2::{Digest, Sha256};
use tempfile::{SpooledData, SpooledTempFile};

use crate::SharedFile;

const MAX_BYTES_IN_MEMORY: usize = 1 << 20;

/// Hashes what is written to it. Past 1 MiB it keeps the bytes in a temporary file that has no name,
/// so nothing is left behind however the process ends.
#[derive(Debug)]
pub struct Spool {
    file: SpooledTempFile,
    hasher: Sha256,
    bytes: u64,
}

/// A finished [`Spool`]. Clones share its bytes.
#[derive(Debug, Clone)]
pub struct Spooled {
    reference: ObjectRef,
    place: Place,
}

#[derive(Debug, Clone)]
enum Place {
    Memory(Arc<[u8]>),
    File(SharedFile),
}

impl Default for Spool {
    fn default() -> Self {
        Self { file: SpooledTempFile::new(MAX_BYTES_IN_MEMORY), hasher: Sha256::new(), bytes: 0 }
    }
}

impl Spool {
    /// The object that was written.
    pub fn finish(self) -> Spooled {
        let digest: [u8; 32] = self.hasher.finalize().into();
        let place = match self.file.into_inner() {
            SpooledData::InMemory(bytes) => Place::Memory(bytes.into_inner().into()),
            SpooledData::OnDisk(file) => Place::File(file.into()),
        };
        Spooled { reference: ObjectRef { id: digest.into(), bytes: self.bytes }, place }
    }
}

impl Write for Spool {
    fn write(&mut self, bytes: &[u8]) -> io::Result<usize> {
        let count = self.file.write(bytes)?;
        self.hasher.update(&bytes[..count]);
        self.bytes += count as u64;
        Ok(count)
    }

    fn flush(&mut self) -> io::Result<()> {
        self.file.flush()
    }
}

impl Spooled {
    /// Its digest and length.
    pub fn reference(&self) -> ObjectRef {
        self.reference
    }

    /// Its bytes, from the start.
    pub fn open(&self) -> Box<dyn Read + Send> {
        match self.place.clone() {
            Place::Memory(bytes) => Box::new(Cursor::new(bytes)),
            Place::File(file) => Box::new(file),
        }
    }
}
