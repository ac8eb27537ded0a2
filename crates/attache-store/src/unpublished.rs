//! Objects on their way into a store.

use std::collections::BTreeMap;
use std::sync::Arc;

use attache_model::AttachmentId;

use crate::{ObjectStore, StoreError};

/// Objects that wait in memory, so that nothing is stored for a prompt that is refused. Clones share
/// their bytes.
#[derive(Debug, Clone, Default)]
pub struct Unpublished(BTreeMap<AttachmentId, Arc<Vec<u8>>>);

impl Unpublished {
    /// Holds `bytes`, whose digest is `id`.
    pub fn insert(&mut self, id: AttachmentId, bytes: impl Into<Arc<Vec<u8>>>) {
        self.0.insert(id, bytes.into());
    }

    /// Takes over the objects of `other`.
    pub fn extend(&mut self, other: Self) {
        self.0.extend(other.0);
    }

    /// The bytes whose digest is `id`, if they are held here.
    pub fn get(&self, id: AttachmentId) -> Option<&[u8]> {
        self.0.get(&id).map(|bytes| bytes.as_slice())
    }

    /// Puts them all in `store`. Only then may a record refer to them.
    pub fn publish(&self, store: &dyn ObjectStore) -> Result<(), StoreError> {
        self.0.iter().try_for_each(|(id, bytes)| store.put(*id, bytes))
    }

    /// Publishes again any that has been collected since [`Self::publish`].
    pub fn restore(&self, store: &dyn ObjectStore) -> Result<(), StoreError> {
        let mut lost = self.0.iter().filter(|(id, _)| !store.contains(**id));
        lost.try_for_each(|(id, bytes)| store.put(*id, bytes))
    }
}
