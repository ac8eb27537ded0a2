use attache_image::{Explain, Format, ImageError, Policy, Size, normalize};
use attache_testkit::containers::*;
use attache_testkit::images::*;

use crate::{admit, refusal};

/// A header with no pixels behind it. Getting a limit error for it shows that nothing was decoded.
fn header(width: u32, height: u32, colour_type: u8) -> Vec<u8> {
    raw_png(width, height, 8, colour_type, &[])
}

#[test]
fn the_absolute_limits_cannot_be_raised() {
    let generous = Policy {
        max_pixels: u64::MAX,
        max_width: u32::MAX,
        max_height: u32::MAX,
        ..Policy::default()
    };
    assert_eq!(
        refusal(&header(8001, 8000, 0), generous),
        ImageError::PixelLimit { pixels: 64_008_000, limit: 64_000_000 }
    );
    assert_eq!(
        refusal(&header(8000, 8000, 2), generous),
        ImageError::DecodedTooLarge { bytes: 192_000_000, limit: 167_772_160 }
    );
}

#[test]
fn max_pixels_lowers_the_decode_limit() {
    let source = black_png(8000, 8000);
    assert_eq!(admit(&source).image.size, Size::new(2000, 2000));
    let with =
        |max_pixels| refusal(&source, Policy { max_pixels, ..Policy::default() }).to_string();
    assert_eq!(
        with(1_000_000),
        "image decodes to 64000000 bytes, exceeding the 56777216-byte decode limit"
    );
    assert_eq!(
        with(1),
        "image decodes to 64000000 bytes, exceeding the 33554432-byte decode limit"
    );
}

#[test]
fn a_source_over_the_byte_limit_is_refused() {
    let file = small_png(1);
    let with = |max_source_bytes| {
        normalize(&file, &Policy { max_source_bytes, ..Policy::default() }).map(drop)
    };
    let bytes = file.len() as u64;
    assert_eq!(
        (with(bytes), with(bytes - 1)),
        (Ok(()), Err(ImageError::SourceTooLarge { bytes, limit: bytes - 1 }))
    );
}

#[test]
fn absurd_shapes_are_refused_from_the_header() {
    for file in [header(64_000_000, 1, 0), header(1, 64_000_000, 0), header(1_000_000, 64, 0)] {
        assert_eq!(refusal(&file, Policy::default()).code(), "decode_work_too_large");
    }
    assert_eq!(admit(&black_png(100_000, 1)).image.size, Size::new(2000, 1));
    assert_eq!(admit(&black_png(30_000, 2000)).image.size, Size::new(2000, 133), "a panorama");
    assert_eq!(admit(&black_png(44_000, 1000)).image.size, Size::new(2000, 45), "a wider one");
}

#[test]
fn thousands_of_scans_are_refused_before_any_is_decoded() {
    let mut file = photo_jpeg(64, 64);
    file.truncate(file.len() - 2);
    file.extend(
        jpeg_segment(0xDA, &[1, 1, 0, 1, 63, 0]).repeat(4999).into_iter().chain([0xFF, 0xD9]),
    );
    assert_eq!(
        refusal(&file, Policy::default()),
        ImageError::TooManyScans { scans: 5000, limit: 100 }
    );
}

#[test]
fn a_profile_that_inflates_without_end_is_ignored() {
    let clean = small_png(1);
    assert_eq!(admit(&png_with_icc(&clean, &vec![0; 100 << 20])).image, admit(&clean).image);
}

#[test]
fn without_auto_resize_nothing_is_shrunk() {
    let fixed = Policy { auto_resize: false, ..Policy::default() };
    assert_eq!(
        refusal(&header(2001, 10, 0), fixed).to_string(),
        "image is 2001x10, exceeding the 2000x2000 limit"
    );
    assert_eq!(
        refusal(&header(100, 100, 0), Policy { max_pixels: 9999, ..fixed }).code(),
        "pixel_limit"
    );
    assert_eq!(
        refusal(&png_of_size(200, 1), Policy { max_encoded_bytes: 5000, ..fixed }).code(),
        "encoded_too_large"
    );
    assert_eq!(
        normalize(&black_png(2000, 2000), &fixed).unwrap().image.size,
        Size::new(2000, 2000)
    );
}

#[test]
fn quality_falls_through_five_steps_before_the_size_falls_to_85_percent() {
    let file = png(&noise(400, 200, 1));
    let mut max_encoded_bytes = file.len() as u64 - 1;
    let mut steps = Vec::new();
    for _ in 0..6 {
        let image =
            normalize(&file, &Policy { max_encoded_bytes, ..Policy::default() }).unwrap().image;
        // The first entry of the luminance table is 16 at quality 50, and scales with the quality.
        let table = image.bytes.windows(2).position(|pair| pair == [0xFF, 0xDB]).unwrap();
        steps.push((image.size.width, image.bytes[table + 5]));
        max_encoded_bytes = image.bytes.len() as u64 - 1;
    }
    assert_eq!(steps[..5], [(400, 3), (400, 6), (400, 10), (400, 13), (400, 16)]);
    assert_eq!(steps[5].0, 340);
}

#[test]
fn a_transparent_image_shrinks_as_png() {
    let mut picture = noise(400, 200, 1).into_rgba8();
    picture.pixels_mut().for_each(|pixel| pixel[3] = 128);
    let file = png(&picture.into());
    let max_encoded_bytes = admit(&file).image.bytes.len() as u64 - 1;
    let image = normalize(&file, &Policy { max_encoded_bytes, ..Policy::default() }).unwrap().image;
    assert_eq!((image.format, image.size), (Format::Png, Size::new(340, 170)));
    assert_eq!(
        refusal(&file, Policy { max_encoded_bytes: 10, ..Policy::default() }).code(),
        "encoded_too_large"
    );
}
