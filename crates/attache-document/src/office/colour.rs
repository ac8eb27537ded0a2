//! Colours as Office writes them.

use office_oxide::core::theme::RgbColor;

pub(super) use crate::ink::are_alike;

pub(super) type Rgb = [u8; 3];

pub(super) const WHITE: Rgb = [255; 3];

pub(super) fn from_hex(hex: &str) -> Option<Rgb> {
    hex.is_ascii().then(|| RgbColor::from_hex(hex).ok()).flatten().map(|colour| colour.0)
}
