//! Tells text that is in the colour of its ground.

use office_oxide::core::theme::RgbColor;

pub(super) type Rgb = [u8; 3];

pub(super) const WHITE: Rgb = [255; 3];

pub(super) fn from_hex(hex: &str) -> Option<Rgb> {
    hex.is_ascii().then(|| RgbColor::from_hex(hex).ok()).flatten().map(|colour| colour.0)
}

/// Whether the eye cannot tell the two apart.
pub(super) fn are_alike(a: Rgb, b: Rgb) -> bool {
    const MAX_DIFFERENCE: u8 = 8;
    a.into_iter().zip(b).all(|(a, b)| a.abs_diff(b) <= MAX_DIFFERENCE)
}
