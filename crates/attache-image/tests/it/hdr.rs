//! Pictures whose samples are PQ or HLG signals.

use attache_image::{Converted, Policy, normalize_converted};
use attache_testkit::containers::{jpeg_with_icc, png_with, png_with_icc};
use attache_testkit::images::{decode, jpeg, png};
use image::{DynamicImage, ImageBuffer, Rgb};
use moxcms::ColorProfile;

use crate::{admit, assert_colour, seen};

const BT_2020: u8 = 9;
const PQ: u8 = 16;
const HLG: u8 = 18;

/// Black, an 18 % grey card, reference white and the peak, at the levels of ITU-R BT.2408.
const PQ_GREYS: [f32; 4] = [0.0, 0.38, 0.58, 1.0];
const HLG_GREYS: [f32; 4] = [0.0, 0.38, 0.75, 1.0];

const PATCH: u32 = 16;

/// A row of 16-bit patches, one for each signal.
fn patches(signals: &[[f32; 3]]) -> DynamicImage {
    let pixel = |x, _| Rgb(signals[(x / PATCH) as usize].map(|signal| (signal * 65535.0) as u16));
    ImageBuffer::from_fn(PATCH * signals.len() as u32, PATCH, pixel).into()
}

fn greys(signals: [f32; 4]) -> DynamicImage {
    patches(&signals.map(|signal| [signal; 3]))
}

#[track_caller]
fn assert_greys(picture: &DynamicImage) {
    for (index, level) in (0..).zip([0, 100, 248, 255]) {
        assert_colour(picture, (index * PATCH + PATCH / 2, PATCH / 2), [level; 3]);
    }
}

#[test]
fn reference_white_is_white_however_the_signal_is_declared() {
    for (transfer, signals, profile) in [
        (PQ, PQ_GREYS, ColorProfile::new_bt2020_pq()),
        (HLG, HLG_GREYS, ColorProfile::new_bt2020_hlg()),
    ] {
        let (picture, profile) = (greys(signals), profile.encode().unwrap());
        let tagged = png_with(&png(&picture), b"cICP", &[BT_2020, transfer, 0, 1]);
        assert!(admit(&tagged).changes.recoloured);
        assert_greys(&seen(&tagged));
        assert_greys(&seen(&png_with_icc(&png(&picture), &profile)));
        assert_greys(&seen(&jpeg_with_icc(&jpeg(&picture.to_rgb8().into()), &profile)));

        const UNSPECIFIED: u8 = 2;
        for primaries in [BT_2020, UNSPECIFIED] {
            let known = Converted { is_upright: true, code_points: Some((primaries, transfer)) };
            let converted = normalize_converted(&png(&picture), known, &Policy::default());
            assert_greys(&decode(&converted.unwrap().image.bytes));
        }
    }
}

#[test]
fn a_narrow_range_signal_is_widened() {
    let narrow = greys(HLG_GREYS.map(|signal| (16.0 + 219.0 * signal) / 256.0));
    assert_greys(&seen(&png_with(&png(&narrow), b"cICP", &[BT_2020, HLG, 0, 0])));
}

#[test]
fn colours_are_converted_and_a_bright_one_keeps_its_hue() {
    // sRGB's (200, 100, 50) in BT.2020 and PQ, then the same with eight times the light.
    let picture = patches(&[[0.4887, 0.3986, 0.2997], [0.7064, 0.6049, 0.4858]]);
    let picture = seen(&png_with(&png(&picture), b"cICP", &[BT_2020, PQ, 0, 1])).into_rgb8();
    for (x, expected) in [(8, [200, 100, 50]), (24, [255, 129, 66])] {
        let actual = picture.get_pixel(x, 8).0;
        assert!(actual.iter().zip(expected).all(|(a, b)| a.abs_diff(b) <= 6), "{actual:?}");
    }
}
