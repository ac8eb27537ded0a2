//! The cache of copies that were derived for routes.
//!
//! An entry is the image file followed by its digest, so damage is noticed and the entry rebuilt.

use attache_image::{Format, ImageRequestPolicy, Size};
use sha2::{Digest, Sha256};

use super::{DERIVED, Store, sharded};
use crate::reference::AttachmentId;

/// Raise this when derivation changes, to retire every cached copy.
const POLICY_VERSION: u32 = 1;

impl Store {
    /// The cached copy of `id` for `policy`, if there is a sound one.
    pub(crate) fn derived(
        &self,
        id: AttachmentId,
        policy: &ImageRequestPolicy,
    ) -> Option<(Vec<u8>, Format, Size)> {
        let mut bytes = std::fs::read(self.root.join(entry_path(id, policy))).ok()?;
        let digest = bytes.split_off(bytes.len().checked_sub(32)?);
        let (format, size) = attache_image::measure(&bytes).ok()?;
        (*digest == *Sha256::digest(&bytes)).then_some((bytes, format, size))
    }

    /// Caches a copy. It can always be made again, so it is not synced and a failure is no error.
    pub(crate) fn cache_derived(
        &self,
        id: AttachmentId,
        policy: &ImageRequestPolicy,
        bytes: &[u8],
    ) {
        let target = self.root.join(entry_path(id, policy));
        let _ = self.write(&target, &[bytes, &Sha256::digest(bytes)], |_| Ok(()));
    }
}

fn entry_path(id: AttachmentId, policy: &ImageRequestPolicy) -> String {
    let ImageRequestPolicy { max_width, max_height, max_pixels, max_encoded_bytes, alpha } = policy;
    let key = format!(
        "{POLICY_VERSION} {max_width} {max_height} {max_pixels} {max_encoded_bytes} {alpha}"
    );
    format!("{}-{}", sharded(DERIVED, id), hex::encode(&Sha256::digest(key)[..16]))
}
