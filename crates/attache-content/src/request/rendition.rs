//! Resolves a stored image to the bytes that one route gets.

use std::sync::Arc;

use attache_image::{Encoded, Format, ImageError, ImageRequestPolicy, Policy, Size};
use attache_wire::Route;

use super::layout::{Layout, Sizing};
use super::{Assembler, RequestError};
use crate::part::InlinePart;
use crate::reference::{AttachmentId, ImageRef};
use crate::store::Store;

/// An image as it is sent.
pub(super) struct Rendition {
    pub bytes: Arc<Vec<u8>>,
    pub format: Format,
    pub size: Size,
    /// What the bytes were made from, which stands for them in the prefix's digest.
    pub key: String,
}

pub(super) struct Renderer<'a> {
    store: &'a Store,
    admission: &'a Policy,
    configured: ImageRequestPolicy,
    /// With what refusals have taught.
    route_policy: ImageRequestPolicy,
}

/// What a route accepts of one image. Routes count base64, and policies raw bytes.
fn route_policy(route: &Route) -> ImageRequestPolicy {
    ImageRequestPolicy {
        max_width: route.limits.max_width,
        max_height: route.limits.max_height,
        max_pixels: route.limits.max_pixels,
        max_encoded_bytes: route.limits.max_image_base64_bytes / 4 * 3,
        alpha: route.alpha,
    }
}

fn capped(policy: ImageRequestPolicy, base64_bytes: Option<u64>) -> ImageRequestPolicy {
    let cap = base64_bytes.map_or(u64::MAX, |cap| cap / 4 * 3);
    ImageRequestPolicy { max_encoded_bytes: policy.max_encoded_bytes.min(cap), ..policy }
}

impl<'a> Renderer<'a> {
    pub(super) fn new(assembler: &Assembler<'a>, layout: &Layout) -> Self {
        let (configured, side) =
            (route_policy(assembler.route), layout.max_side.unwrap_or(u32::MAX));
        let route_policy = ImageRequestPolicy {
            max_width: configured.max_width.min(side),
            max_height: configured.max_height.min(side),
            ..capped(configured, layout.max_image_base64_bytes)
        };
        Self { store: assembler.store, admission: assembler.admission, configured, route_policy }
    }

    /// Whether an image is over a limit that only a refusal has shown the route to have.
    pub(super) fn is_over_learned_limit(&self, image: &ImageRef) -> bool {
        let accepts =
            |policy: ImageRequestPolicy| policy.accepts(image.size(), image.encoded_bytes, false);
        accepts(self.configured) && !accepts(self.route_policy)
    }

    pub(super) fn flattens(&self) -> bool {
        !self.route_policy.alpha
    }

    /// The object is read and checked even when a derived copy is cached, so damage never hides.
    pub(super) fn stored(
        &self,
        reference: &ImageRef,
        transparent: bool,
        sizing: Sizing,
    ) -> Result<Rendition, RequestError> {
        let (id, policy) = (reference.id, self.policy(sizing));
        let bytes = self.store.read(reference)?;
        let transparent = transparent && reference.media_type == Format::Png;
        if policy.accepts(reference.size(), reference.encoded_bytes, transparent) {
            return Ok(Rendition::new(id, (bytes, reference.media_type, reference.size())));
        }
        self.cached(id, &policy, || attache_image::derive(&bytes, self.admission, &policy))
            .map_err(|source| RequestError::Derive { id, name: reference.filename.clone(), source })
    }

    /// An imported image was never admitted, so its copy is normalised first.
    pub(super) fn inline(&self, row: &InlinePart, sizing: Sizing) -> Result<Rendition, ImageError> {
        let bytes = row
            .image_bytes()
            .ok_or(ImageError::Corrupt { reason: "its data is not base64".into() })?;
        let policy = self.policy(sizing);
        let admission = Policy { auto_resize: true, max_tiles: 1, ..*self.admission };
        self.cached(AttachmentId::of(&bytes), &policy, || {
            let image = attache_image::normalize(&bytes, &admission)?.image;
            if policy.accepts(image.size, image.bytes.len() as u64, image.transparent) {
                return Ok(image);
            }
            attache_image::derive(&image.bytes, &admission, &policy)
        })
    }

    fn policy(&self, sizing: Sizing) -> ImageRequestPolicy {
        capped(self.route_policy, sizing.max_base64_bytes)
    }

    fn cached(
        &self,
        id: AttachmentId,
        policy: &ImageRequestPolicy,
        derive: impl FnOnce() -> Result<Encoded, ImageError>,
    ) -> Result<Rendition, ImageError> {
        if let Some(cached) = self.store.derived(id, policy) {
            return Ok(Rendition::new(id, cached));
        }
        let Encoded { bytes, format, size, .. } = derive()?;
        self.store.cache_derived(id, policy, &bytes);
        Ok(Rendition::new(id, (bytes, format, size)))
    }
}

impl Rendition {
    fn new(source: AttachmentId, (bytes, format, size): (Vec<u8>, Format, Size)) -> Self {
        Self {
            key: format!("{source} {size} {}", bytes.len()),
            bytes: Arc::new(bytes),
            format,
            size,
        }
    }
}
