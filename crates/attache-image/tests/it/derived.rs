use attache_image::{
    Explain, Format, ImageError, ImageRequestPolicy, Policy, Size, derive, inspect,
};
use attache_testkit::containers::{black_png, jpeg_with_exif, raw_png};
use attache_testkit::images::*;

use crate::{admit, assert_colour};

fn for_default_route(source: &[u8]) -> attache_image::Encoded {
    derive(&admit(source).image.bytes, &Policy::default(), &ImageRequestPolicy::default()).unwrap()
}

#[test]
fn text_on_a_transparent_ground_gets_one_that_contrasts() {
    for (ink, ground) in [(0, 255), (255, 0)] {
        let copy = for_default_route(&png(&strokes(64, 64, [ink, ink, ink, 255], [0; 4])));
        let picture = decode(&copy.bytes);
        assert!(copy.format == Format::Png && !picture.color().has_alpha());
        assert_colour(&picture, (0, 0), [ink; 3]);
        assert_colour(&picture, (4, 0), [ground; 3]);
    }
}

#[test]
fn tiny_images_are_padded_and_not_moved() {
    for (width, height) in [(1, 1), (16, 14), (100, 5)] {
        let copy = for_default_route(&png(&solid(width, height, [200, 0, 0, 255])));
        assert_eq!(copy.size, Size::new(width.max(32), 32));
        assert_colour(&decode(&copy.bytes), (width - 1, height - 1), [200, 0, 0]);
    }
}

#[test]
fn an_object_inside_the_floor_resolves_whatever_the_policy() {
    let (strict, route) =
        (Policy { max_pixels: 1, ..Policy::default() }, ImageRequestPolicy::default());
    // The floor of the default route is 32,777,216 decoded bytes.
    assert_eq!(
        derive(&black_png(5725, 5725), &strict, &route).unwrap().size,
        Size::new(2000, 2000)
    );
    let above = black_png(5726, 5726);
    assert_eq!(
        derive(&above, &strict, &route),
        Err(ImageError::PixelLimit { pixels: 32_787_076, limit: 1 })
    );
    let wrote_it = Policy { max_width: 6000, max_height: 6000, max_pixels: 36_000_000, ..strict };
    assert!(derive(&above, &wrote_it, &route).is_ok());
    assert_eq!(
        derive(&above, &Policy { max_width: 5000, ..wrote_it }, &route).unwrap_err().code(),
        "pixel_limit"
    );
}

#[test]
fn the_backstops_hold_under_any_configuration() {
    let policy = Policy {
        max_width: u32::MAX,
        max_height: u32::MAX,
        max_pixels: u64::MAX,
        ..Policy::default()
    };
    let route = ImageRequestPolicy { max_pixels: u64::MAX, ..ImageRequestPolicy::default() };
    let error = |file: Vec<u8>| derive(&file, &policy, &route).unwrap_err();
    assert_eq!(
        error(raw_png(16_000, 8001, 8, 0, &[])),
        ImageError::PixelLimit { pixels: 128_016_000, limit: 128_000_000 }
    );
    assert_eq!(
        error(raw_png(8001, 8000, 16, 6, &[])),
        ImageError::DecodedTooLarge { bytes: 512_064_000, limit: 512_000_000 }
    );
    assert_eq!(error(raw_png(30_000_000, 1, 8, 0, &[])).code(), "decode_work_too_large");
}

#[test]
fn only_what_admission_could_have_written_passes_inspection() {
    let admitted = admit(&png(&solid(40, 30, [1, 2, 3, 4]))).image;
    assert_eq!(inspect(admitted.bytes.clone()), Ok(admitted));
    assert!(inspect(jpeg_with_exif(&admit(&photo_jpeg(40, 30)).image.bytes, 1)).is_err());
    assert!(inspect(raw_png(40, 30, 8, 0, &[0; 100])).is_err());
}
