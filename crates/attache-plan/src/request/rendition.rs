//! Resolves a stored image to the bytes that one route gets.

use std::sync::Arc;

use attache_admit::read_checked;
use attache_image::{Encoded, Format, ImageError, ImageRequestPolicy, Normalized, Policy, Size};
use attache_model::{AttachmentId, ImageRef, InlinePart, Role};
use attache_store::ObjectStore;

use super::layout::{Layout, Sizing};
use super::{Assembler, RequestError};
use crate::limits::{LearnedLimits, capped};

/// Raise this when derivation changes, to retire every cached copy.
const POLICY_VERSION: u32 = 1;

/// An image as it is sent.
pub(super) struct Rendition {
    pub bytes: Arc<Vec<u8>>,
    pub format: Format,
    pub size: Size,
    /// What the bytes were made from, which stands for them in the prefix's digest.
    pub key: String,
}

pub(super) struct Renderer<'a> {
    store: &'a dyn ObjectStore,
    admission: &'a Policy,
    configured: ImageRequestPolicy,
    /// With what refusals have taught.
    route_policy: ImageRequestPolicy,
}

/// Admits bytes that are not to be stored, whole, and gives the copy that a route gets.
pub(crate) fn admit_for_route(
    bytes: &[u8],
    admission: &Policy,
    route: &ImageRequestPolicy,
) -> Result<Normalized, ImageError> {
    let admission = Policy { auto_resize: true, max_tiles: 1, keep_master: false, ..*admission };
    let mut admitted = attache_image::normalize(bytes, &admission)?;
    let image = &mut admitted.image;
    if !route.accepts(image.size, image.bytes.len() as u64, image.transparent) {
        *image = attache_image::derive(&image.bytes, &admission, route)?;
    }
    Ok(admitted)
}

impl<'a> Renderer<'a> {
    pub(super) fn new(assembler: &Assembler<'a>, layout: &Layout) -> Self {
        let configured = LearnedLimits::default().policy(assembler.route);
        let route_policy = layout.learned.policy(assembler.route);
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
        let id = reference.id;
        let policy = self.policy(sizing);
        let bytes = read_checked(self.store, reference.in_role(Role::Picture))?;
        let transparent = transparent && reference.media_type == Format::Png;
        if policy.accepts(reference.size(), reference.encoded_bytes, transparent) {
            return Ok(Rendition::new(id, bytes, reference.media_type, reference.size()));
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
        self.cached(AttachmentId::of(&bytes), &policy, || {
            Ok(admit_for_route(&bytes, self.admission, &policy)?.image)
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
        let recipe = recipe(policy);
        if let Some(bytes) = self.store.derived(id, &recipe)
            && let Ok((format, size)) = attache_image::measure(&bytes)
        {
            return Ok(Rendition::new(id, bytes, format, size));
        }
        let Encoded { bytes, format, size, .. } = derive()?;
        self.store.cache_derived(id, &recipe, &bytes);
        Ok(Rendition::new(id, bytes, format, size))
    }
}

impl Rendition {
    fn new(source: AttachmentId, bytes: Vec<u8>, format: Format, size: Size) -> Self {
        Self {
            key: format!("{source} {size} {}", bytes.len()),
            bytes: Arc::new(bytes),
            format,
            size,
        }
    }
}

/// What a copy for `policy` is cached under.
fn recipe(policy: &ImageRequestPolicy) -> String {
    let ImageRequestPolicy { max_width, max_height, max_pixels, max_encoded_bytes, alpha } = policy;
    format!("{POLICY_VERSION} {max_width} {max_height} {max_pixels} {max_encoded_bytes} {alpha}")
}
