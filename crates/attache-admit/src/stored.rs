//! Objects that were admitted earlier, on their way back out of a store.

use attache_model::Reference;
use attache_store::{ObjectStore, StoreError};

/// Reads an object and checks all that its reference says of it. A store can check only the digest
/// and the length, since it does not know an image's format or size.
pub fn read_checked(
    store: &dyn ObjectStore,
    reference: Reference<'_>,
) -> Result<Vec<u8>, StoreError> {
    let bytes = store.read(reference)?;
    if reference.image.is_some_and(|described| attache_image::measure(&bytes) != Ok(described)) {
        let Reference { id, name, .. } = reference;
        return Err(StoreError::ReferenceMismatch { id, name: name.clone() });
    }
    Ok(bytes)
}
