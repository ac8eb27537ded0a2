//! Cleans inline images, and remembers the results within a bound.

use std::sync::Arc;

use attache_admit::{AdmitErrorKind, ConvertibleFormat, uri};
use attache_image::{Changes, Format, ImageError, ImageRequestPolicy, Policy, Size};
use attache_wire::InlineImage;
use quick_cache::Weighter;
use quick_cache::sync::Cache;
use sha2::{Digest, Sha256};

use crate::request::admit_for_route;

const MAX_CACHE_BYTES: u64 = 256 << 20;
/// The cache splits its room by this estimate. It is low, so that each part can hold a large image.
const USUAL_ENTRIES: usize = 128;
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
    pub is_animation: bool,
}

type Outcome = Result<Arc<CleanImage>, AdmitErrorKind>;

#[derive(Clone, PartialEq, Eq, Hash)]
struct Key {
    digest: [u8; 32],
    is_url: bool,
    policy: ImageRequestPolicy,
}

#[derive(Clone)]
struct ByLength;

impl Weighter<Key, Outcome> for ByLength {
    fn weight(&self, _: &Key, outcome: &Outcome) -> u64 {
        (ENTRY_BYTES + outcome.as_ref().map_or(0, |image| image.base64.len())) as u64
    }
}

pub(super) struct Images {
    admission: Policy,
    cache: Cache<Key, Outcome, ByLength>,
}

impl Default for Images {
    fn default() -> Self {
        Self::new(Policy::default())
    }
}

impl Images {
    pub(super) fn new(admission: Policy) -> Self {
        Self { admission, cache: Cache::with_weighter(USUAL_ENTRIES, MAX_CACHE_BYTES, ByLength) }
    }

    pub(super) fn clean(&self, image: &InlineImage<'_>, policy: ImageRequestPolicy) -> Outcome {
        let digest = Sha256::digest(image.raw_data()).into();
        let key = Key { digest, is_url: image.is_url(), policy };
        if let Some(known) = self.cache.get(&key) {
            return known;
        }
        let outcome =
            self.decode(image).and_then(|bytes| Ok(Arc::new(self.admit(&bytes, policy)?)));
        self.cache.insert(key, outcome.clone());
        outcome
    }

    fn decode(&self, image: &InlineImage<'_>) -> Result<Vec<u8>, AdmitErrorKind> {
        let text = image.data().ok_or(AdmitErrorKind::InvalidBase64)?;
        let limit = self.admission.max_source_bytes;
        let bytes = if image.is_url() {
            uri::decode_data(&text, limit)
        } else {
            uri::decode_any_base64(&text, limit)
        }?;
        ConvertibleFormat::sniff(&bytes)
            .map_or(Ok(bytes), |format| Err(AdmitErrorKind::NeedsConversion(format)))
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
            is_animation: attache_image::frames::is_animation(bytes, &admission),
        })
    }
}
