//! Cleans inline images, and remembers the results within a bound.

use std::sync::{Arc, Mutex, PoisonError};

use attache_admit::{Foreign, Refusal, uri};
use attache_image::{Changes, Format, ImageError, ImageRequestPolicy, Policy, Size};
use lru::LruCache;
use sha2::{Digest, Sha256};

use super::outline::{MediaType, Slot};
use crate::request::admit_for_route;

const MAX_CACHE_BYTES: usize = 256 << 20;
/// What an entry costs besides its image.
const ENTRY_BYTES: usize = 512;

/// An image as the route gets it.
pub(super) struct CleanImage {
    pub base64: String,
    pub format: Format,
    pub size: Size,
    pub original: Size,
    pub changes: Changes,
    pub cut_short: bool,
}

type Outcome = Result<Arc<CleanImage>, Refusal>;
type Key = ([u8; 32], ImageRequestPolicy);

pub(super) struct Images {
    admission: Policy,
    /// The entries, and what they weigh together.
    cache: Mutex<(LruCache<Key, Outcome>, usize)>,
}

impl Default for Images {
    fn default() -> Self {
        Self::new(Policy::default())
    }
}

impl Images {
    pub(super) fn new(admission: Policy) -> Self {
        Self { admission, cache: Mutex::new((LruCache::unbounded(), 0)) }
    }

    pub(super) fn clean(&self, slot: &Slot<'_>, policy: ImageRequestPolicy) -> Outcome {
        let is_url = matches!(slot.media_type, MediaType::InUrl);
        let key = (
            Sha256::new_with_prefix([is_url.into()])
                .chain_update(slot.data.bytes())
                .finalize()
                .into(),
            policy,
        );
        let lock = || self.cache.lock().unwrap_or_else(PoisonError::into_inner);
        if let Some(known) = lock().0.get(&key) {
            return known.clone();
        }
        let outcome =
            self.decode(slot, is_url).and_then(|bytes| Ok(Arc::new(self.admit(&bytes, policy)?)));

        let weigh = |outcome: &Outcome| {
            ENTRY_BYTES + outcome.as_ref().map_or(0, |clean| clean.base64.len())
        };
        let (entries, weight) = &mut *lock();
        *weight += weigh(&outcome);
        *weight -= entries.put(key, outcome.clone()).as_ref().map_or(0, weigh);
        while *weight > MAX_CACHE_BYTES
            && let Some((_, oldest)) = entries.pop_lru()
        {
            *weight -= weigh(&oldest);
        }
        outcome
    }

    fn decode(&self, slot: &Slot<'_>, is_url: bool) -> Result<Vec<u8>, Refusal> {
        let (text, limit) =
            (slot.data.text().ok_or(Refusal::InvalidBase64)?, self.admission.max_source_bytes);
        let bytes = if is_url {
            uri::decode_data(&text, limit)
        } else {
            uri::decode_any_base64(&text, limit)
        }?;
        Foreign::sniff(&bytes).map_or(Ok(bytes), |format| Err(Refusal::Foreign(format)))
    }

    fn admit(&self, bytes: &[u8], policy: ImageRequestPolicy) -> Result<CleanImage, ImageError> {
        let ImageRequestPolicy { max_width, max_height, max_pixels, max_encoded_bytes, .. } =
            policy;
        let admission =
            Policy { max_width, max_height, max_pixels, max_encoded_bytes, ..self.admission };
        let admitted = admit_for_route(bytes, &admission, &policy)?;
        Ok(CleanImage {
            base64: base64_simd::STANDARD.encode_to_string(&admitted.image.bytes),
            format: admitted.image.format,
            size: admitted.image.size,
            original: admitted.original,
            changes: admitted.changes,
            cut_short: admitted.cut_short,
        })
    }
}
