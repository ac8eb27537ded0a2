//! Objects that last as long as the process.

use std::collections::HashMap;
use std::sync::{Mutex, MutexGuard, PoisonError};

use attache_model::AttachmentId;

use crate::{ObjectStore, StoreError};

/// A store in memory, for programs that keep no history. It caches no derived copies.
#[derive(Debug, Default)]
pub struct MemoryStore(Mutex<HashMap<AttachmentId, Vec<u8>>>);

impl MemoryStore {
    fn objects(&self) -> MutexGuard<'_, HashMap<AttachmentId, Vec<u8>>> {
        self.0.lock().unwrap_or_else(PoisonError::into_inner)
    }
}

impl ObjectStore for MemoryStore {
    fn get(&self, id: AttachmentId) -> Result<Option<Vec<u8>>, StoreError> {
        Ok(self.objects().get(&id).cloned())
    }

    fn put(&self, id: AttachmentId, bytes: &[u8]) -> Result<(), StoreError> {
        self.objects().insert(id, bytes.to_vec());
        Ok(())
    }
}
