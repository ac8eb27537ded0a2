//! Content-addressed objects of any kind, and the copies that are derived from them.
//!
//! [`Store`] keeps them in a private folder and [`MemoryStore`] in memory. Implement [`ObjectStore`] to
//! keep them anywhere else. No store knows what its objects mean.

mod checked;
mod disk;
mod error;
mod memory;
mod private_files;
mod shared_file;
mod spool;
mod unpublished;

use std::io::{Cursor, Read};

use attache_model::{AttachmentId, Reference};

pub use self::checked::CheckedReader;
pub use self::disk::{Staged, Store, StoredFile};
pub use self::error::StoreError;
pub use self::memory::MemoryStore;
pub use self::private_files::create_private_dir;
pub use self::shared_file::SharedFile;
pub use self::spool::{Spool, Spooled};
pub use self::unpublished::Unpublished;

/// A place for objects, each named by its digest.
pub trait ObjectStore: Send + Sync {
    /// The bytes that are kept under `id`, unchecked, or `None` if there are none.
    fn get(&self, id: AttachmentId) -> Result<Option<Vec<u8>>, StoreError>;

    /// Keeps `bytes`, whose digest is `id`. A record may refer to them once this returns.
    fn put(&self, id: AttachmentId, bytes: &[u8]) -> Result<(), StoreError>;

    /// As [`Self::get`], but as a stream. Override it so that a long object is never held whole.
    fn open(&self, id: AttachmentId) -> Result<Option<Box<dyn Read + Send>>, StoreError> {
        Ok(self.get(id)?.map(|bytes| Box::new(Cursor::new(bytes)) as _))
    }

    /// As [`Self::put`], but from a stream. Override it so that a long object is never held whole.
    fn put_stream(&self, id: AttachmentId, source: &mut dyn Read) -> Result<(), StoreError> {
        let mut bytes = Vec::new();
        source
            .read_to_end(&mut bytes)
            .map_err(|error| StoreError::io("read", &id.hex(), &error))?;
        self.put(id, &bytes)
    }

    /// Whether anything is kept under `id`. Its contents are not checked.
    fn contains(&self, id: AttachmentId) -> bool {
        matches!(self.get(id), Ok(Some(_)))
    }

    /// The copy that was made from object `id` as `recipe` says, if it is still cached.
    fn derived(&self, _id: AttachmentId, _recipe: &str) -> Option<Vec<u8>> {
        None
    }

    /// Offers a copy for the cache. It can always be made again, so a store need not keep it.
    fn cache_derived(&self, _id: AttachmentId, _recipe: &str, _bytes: &[u8]) {}

    /// Reads an object, and checks it against its digest.
    fn read_by_id(&self, id: AttachmentId) -> Result<Vec<u8>, StoreError> {
        let name = Default::default();
        match self.get(id)? {
            Some(bytes) if AttachmentId::of(&bytes) == id => Ok(bytes),
            Some(_) => Err(StoreError::DigestMismatch { id, name }),
            None => Err(StoreError::Missing { id, name }),
        }
    }

    /// Reads an object, and checks it against the digest and the length in its reference.
    fn read(&self, reference: Reference<'_>) -> Result<Vec<u8>, StoreError> {
        let Reference { id, name, length, .. } = reference;
        let bytes = self.read_by_id(id).map_err(|error| error.naming(name))?;
        if bytes.len() as u64 == length {
            Ok(bytes)
        } else {
            Err(StoreError::ReferenceMismatch { id, name: name.clone() })
        }
    }

    /// As [`Self::read`], but as a stream, which fails at its end if the object does not check out.
    fn read_stream(&self, reference: Reference<'_>) -> Result<CheckedReader, StoreError> {
        let Reference { id, name, length, .. } = reference;
        CheckedReader::new(self.open(id)?, id, name.clone(), Some(length))
    }
}
