//! Tests of the public interface.

#![allow(clippy::unwrap_used, reason = "a test fails by panicking")]

mod corpus;
mod derived;
mod flawed;
mod frames;
mod hdr;
mod limits;
mod masters;
mod pixels;
mod properties;
mod streaming;
mod tiff;
mod wide;
mod zoom;

use attache_image::{ImageError, Normalized, Policy, normalize};
use attache_testkit::images::decode;
use image::DynamicImage;

fn admit(bytes: &[u8]) -> Normalized {
    normalize(bytes, &Policy::default()).unwrap()
}

/// The admitted picture, as another decoder sees it.
fn seen(bytes: &[u8]) -> DynamicImage {
    decode(&admit(bytes).image.bytes)
}

fn refusal(bytes: &[u8], policy: Policy) -> ImageError {
    normalize(bytes, &policy).map(|admitted| admitted.image.size).unwrap_err()
}

#[track_caller]
fn assert_colour(image: &DynamicImage, (x, y): (u32, u32), expected: [u8; 3]) {
    let actual = image.to_rgb8().get_pixel(x, y).0;
    assert!(
        actual.iter().zip(expected).all(|(a, b)| a.abs_diff(b) <= 3),
        "{actual:?} is not {expected:?}"
    );
}
