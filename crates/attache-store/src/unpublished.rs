//! Objects on their way into a store.

use std::collections::BTreeMap;
use std::sync::Arc;

use attache_model::AttachmentId;

use crate::{ObjectStore, Spooled, StoreError};

/// Objects that wait in memory or in temporary files, so that nothing is stored for a prompt that is
/// refused. Clones share their bytes.
#[derive(Debug, Clone, Default)]
pub struct Unpublished(BTreeMap<AttachmentId, Object>);

#[derive(Debug, Clone)]
enum Object {
    Bytes(Arc<Vec<u8>>),
    Spooled(Spooled),
}

impl Unpublished {
    /// Holds `bytes`, whose digest is `id`.
    pub fn insert(&mut self, id: AttachmentId, bytes: impl Into<Arc<Vec<u8>>>) {
        self.0.insert(id, Object::Bytes(bytes.into()));
    }

    /// Holds an object that may be too long for memory.
    pub fn insert_spooled(&mut self, object: Spooled) {
        self.0.insert(object.reference().id, Object::Spooled(object));
    }

    /// Takes over the objects of `other`.
    pub fn extend(&mut self, other: Self) {
        self.0.extend(other.0);
    }

    /// The bytes whose digest is `id`, if [`Self::insert`] was given them.
    pub fn get(&self, id: AttachmentId) -> Option<&[u8]> {
        match self.0.get(&id)? {
            Object::Bytes(bytes) => Some(bytes),
            Object::Spooled(_) => None,
        }
    }

    /// The object whose digest is `id`, if [`Self::insert_spooled`] was given it.
    pub fn spooled(&self, id: AttachmentId) -> Option<&Spooled> {
        match self.0.get(&id)? {
            Object::Bytes(_) => None,
            Object::Spooled(object) => Some(object),
        }
    }

    /// Puts them all in `store`. Only then may a record refer to them.
    pub fn publish(&self, store: &dyn ObjectStore) -> Result<(), StoreError> {
        self.0.iter().try_for_each(|(id, object)| object.put(*id, store))
    }

    /// Publishes again any that has been collected since [`Self::publish`].
    pub fn restore(&self, store: &dyn ObjectStore) -> Result<(), StoreError> {
        let mut lost = self.0.iter().filter(|(id, _)| !store.contains(**id));
        lost.try_for_each(|(id, object)| object.put(*id, store))
    }
}

impl Object {
    fn put(&self, id: AttachmentId, store: &dyn ObjectStore) -> Result<(), StoreError> {
        match self {
            Self::Bytes(bytes) => store.put(id, bytes),
            Self::Spooled(object) => store.put_stream(id, &mut object.open()),
        }
    }
}
