//! An object that is checked as it is read.

use std::io::{self, Read};

use attache_model::{AttachmentId, DisplayName};
use sha2::{Digest, Sha256};

use crate::StoreError;

/// The bytes of an object as a stream. Trust none of them until it has ended: a damaged object ends
/// in an error, from which [`StoreError::behind`] gets the cause.
pub struct CheckedReader {
    source: Box<dyn Read + Send>,
    id: AttachmentId,
    name: DisplayName,
    length: Option<u64>,
    hasher: Sha256,
    bytes_read: u64,
}

impl CheckedReader {
    pub(crate) fn new(
        source: Option<Box<dyn Read + Send>>,
        id: AttachmentId,
        name: DisplayName,
        length: Option<u64>,
    ) -> Result<Self, StoreError> {
        match source {
            Some(source) => {
                Ok(Self { source, id, name, length, hasher: Sha256::new(), bytes_read: 0 })
            }
            None => Err(StoreError::Missing { id, name }),
        }
    }

    /// Reads to the end, only to learn whether the object checks out.
    pub fn verify(mut self) -> Result<(), StoreError> {
        let read = io::copy(&mut self, &mut io::sink());
        read.map(drop).map_err(|error| StoreError::io("read", &self.id.hex(), &error))
    }

    fn check(&self) -> Result<(), StoreError> {
        let digest: [u8; 32] = self.hasher.clone().finalize().into();
        if AttachmentId::from(digest) != self.id {
            Err(StoreError::DigestMismatch { id: self.id, name: self.name.clone() })
        } else if self.length.is_some_and(|length| length != self.bytes_read) {
            Err(StoreError::ReferenceMismatch { id: self.id, name: self.name.clone() })
        } else {
            Ok(())
        }
    }
}

impl Read for CheckedReader {
    fn read(&mut self, buffer: &mut [u8]) -> io::Result<usize> {
        let count = self.source.read(buffer)?;
        self.hasher.update(&buffer[..count]);
        self.bytes_read += count as u64;
        if count == 0 && !buffer.is_empty() {
            self.check().map_err(io::Error::other)?;
        }
        Ok(count)
    }
}
