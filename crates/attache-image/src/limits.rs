//! The limits that are checked from an image's header, before any pixel is allocated.

use attache_model::Size;

use crate::decode::Header;
use crate::error::ImageError;
use crate::policy::{ImageRequestPolicy, Policy};
use crate::render::Job;

const MAX_SOURCE_PIXELS: u64 = 64_000_000;
const MAX_DECODED_BYTES: u64 = 167_772_160;
const MIN_DECODED_BYTES: u64 = 33_554_432;
const SLACK_BYTES: u64 = 16 << 20;

const BACKSTOP_PIXELS: u64 = 128_000_000;
const BACKSTOP_DECODED_BYTES: u64 = 512_000_000;
const BACKSTOP_WORKING_BYTES: u64 = 900_000_000;

/// Ordinary pictures are resized in a tenth of this. Only absurd shapes reach it.
const MAX_RESIZE_BYTES: u64 = 128 << 20;

/// Checks bytes from outside against the absolute limits and the policy.
pub(crate) fn check_source(header: &Header, policy: &Policy) -> Result<(), ImageError> {
    check_decoded(header, MAX_SOURCE_PIXELS, decoded_limit(policy))?;
    if policy.auto_resize {
        return Ok(());
    }
    let (size, bounds) = (header.upright_size(), policy.bounds());
    if size.width > bounds.sides.width || size.height > bounds.sides.height {
        return Err(ImageError::DimensionsExceeded { size, limit: bounds.sides });
    }
    check_decoded(header, bounds.pixels, u64::MAX)
}

/// Checks that a picture has no more pixels than a source may have. A master can take more bytes
/// for each than its source did.
pub(crate) fn check_full_size(header: &Header, policy: &Policy) -> Result<(), ImageError> {
    check_decoded(header, MAX_SOURCE_PIXELS.min(decoded_limit(policy)), BACKSTOP_DECODED_BYTES)
}

/// Checks a stored object against the limits that no configuration raises.
pub(crate) fn check_backstops(header: &Header) -> Result<(), ImageError> {
    check_decoded(header, BACKSTOP_PIXELS, BACKSTOP_DECODED_BYTES)
}

/// Checks that a stored object may be decoded again: it is inside the route's floor, or the
/// present policy could have written it.
pub(crate) fn check_stored(
    header: &Header,
    policy: &Policy,
    route: &ImageRequestPolicy,
) -> Result<(), ImageError> {
    check_backstops(header)?;
    let as_rgba = |pixels: u64| pixels.saturating_mul(4).saturating_add(SLACK_BYTES);
    if header.decoded_bytes() <= as_rgba(route.max_pixels) {
        return Ok(());
    }
    let pixels = policy.bounds().pixels;
    check_decoded(header, pixels, as_rgba(pixels))
}

/// Checks the memory that rendering at the upright size `target` would take.
pub(crate) fn check_work(header: &Header, target: Size) -> Result<(), ImageError> {
    let resize = Job::working_bytes(header, target);
    let total = resize + header.buffered_bytes + target.pixels() * 4;
    for (bytes, limit) in [(resize, MAX_RESIZE_BYTES), (total, BACKSTOP_WORKING_BYTES)] {
        if bytes > limit {
            return Err(ImageError::DecodeWorkTooLarge { bytes, limit });
        }
    }
    Ok(())
}

fn decoded_limit(policy: &Policy) -> u64 {
    let limit = policy.max_pixels.saturating_mul(40).saturating_add(SLACK_BYTES);
    limit.clamp(MIN_DECODED_BYTES, MAX_DECODED_BYTES)
}

fn check_decoded(header: &Header, max_pixels: u64, max_bytes: u64) -> Result<(), ImageError> {
    let pixels = header.size.pixels();
    if pixels > max_pixels {
        return Err(ImageError::PixelLimit { pixels, limit: max_pixels });
    }
    let bytes = header.decoded_bytes();
    if bytes > max_bytes {
        return Err(ImageError::DecodedTooLarge { bytes, limit: max_bytes });
    }
    Ok(())
}
