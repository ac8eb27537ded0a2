use attache_image::{
    Converted, Explain, Format, Policy, check_master, normalize, normalize_bitmap,
    normalize_converted,
};
use attache_testkit::containers::*;
use attache_testkit::contains;
use attache_testkit::images::*;
use image::{DynamicImage, ImageFormat, Rgba};

use crate::admit;

pub(crate) fn small_policy() -> Policy {
    Policy { max_width: 40, max_height: 40, ..Policy::default() }
}

/// The master of a file that is scaled, which must pass the check that an import makes.
#[track_caller]
pub(crate) fn master_of(file: &[u8]) -> Vec<u8> {
    let master = normalize(file, &small_policy()).unwrap().master.unwrap();
    check_master(&master, &Policy::default()).unwrap();
    master
}

fn with_one_pixel(pixel: [u8; 4]) -> DynamicImage {
    let mut picture = photo(900, 600).into_rgba8();
    picture.put_pixel(450, 500, Rgba(pixel));
    picture.into()
}

#[test]
fn only_a_scaled_picture_has_a_master_and_only_if_one_is_wanted() {
    let file = photo_jpeg(90, 60);
    assert_eq!(admit(&file).master, None);
    let unwanted = Policy { keep_master: false, ..small_policy() };
    assert_eq!(normalize(&file, &unwanted).unwrap().master, None);

    let few_bytes = Policy { max_encoded_bytes: 2000, ..Policy::default() };
    assert!(normalize(&png(&noise(200, 200, 1)), &few_bytes).unwrap().master.is_some());
}

#[test]
fn a_master_keeps_the_compressed_pixels_and_none_of_the_metadata() {
    let (picture, secret) = (noise(90, 60, 1), SECRET.as_bytes());
    let (as_jpeg, as_png) = (jpeg(&picture), png(&picture));
    let as_webp = encode(&picture, ImageFormat::WebP);
    let profile = [&display_p3(), secret].concat();
    let cases = [
        (&as_jpeg, jpeg_with_exif(&as_jpeg, 6)),
        (&as_jpeg, jpeg_with(&as_jpeg, 0xFE, secret)),
        (&as_jpeg, jpeg_with_icc(&as_jpeg, &profile)),
        (&as_jpeg, [&as_jpeg, secret].concat()),
        (&as_png, png_with(&as_png, b"eXIf", &exif(6))),
        (&as_png, png_with(&as_png, b"tEXt", secret)),
        (&as_png, png_with_icc(&as_png, &profile)),
        (&as_png, [&as_png, secret].concat()),
        (&as_webp, webp_with(&as_webp, (90, 60), b"EXIF", &exif(6))),
        (&as_webp, webp_with(&as_webp, (90, 60), b"XMP ", secret)),
        (&as_webp, webp_with(&as_webp, (90, 60), b"ICCP", &profile)),
    ];
    for (index, (plain, file)) in cases.into_iter().enumerate() {
        let master = master_of(&file);
        assert_eq!(Format::sniff(&master), Format::sniff(plain), "case {index}");
        assert!(decode(&master).to_rgb8() == decode(plain).to_rgb8(), "case {index}");
        assert!(!contains(&master, SECRET), "case {index}");
        // A profile's texts are tags of this type.
        assert!(!contains(&master, "mluc"), "case {index}");
        let refused = check_master(&file, &Policy::default()).unwrap_err();
        assert_eq!(refused.code(), "corrupt_image", "case {index}");
    }
}

#[test]
fn colour_under_a_single_clear_pixel_is_erased() {
    let (hiding, erased) = (with_one_pixel([9, 8, 7, 0]), with_one_pixel([0; 4]));
    for format in [ImageFormat::Png, ImageFormat::WebP] {
        assert!(decode(&master_of(&encode(&hiding, format))) == erased, "{format:?}");
    }
    assert!(check_master(&png(&hiding), &Policy::default()).is_err());
    assert!(master_of(&png(&erased)) == png(&erased), "there is nothing to erase");
}

#[test]
fn a_source_whose_data_cannot_be_kept_is_encoded_again() {
    let picture = strokes(90, 60, [9, 9, 9, 255], [250, 250, 250, 255]);
    let from_gif = master_of(&encode(&picture, ImageFormat::Gif));
    assert!(decode(&from_gif).to_rgb8() == picture.to_rgb8());

    let bitmap = normalize_bitmap(&encode(&picture, ImageFormat::Bmp), &small_policy()).unwrap();
    assert!(bitmap.master == Some(from_gif));

    let whole = photo_jpeg(300, 2000);
    let cut_short = master_of(&whole[..whole.len() - 40]);
    assert!(psnr(&decode(&cut_short), &decode(&whole)) > 30.0);
}

#[test]
fn a_converted_photo_is_not_kept_as_a_bulky_png() {
    let file = png(&noise(1300, 1200, 1));
    let admitted = normalize_converted(&file, Converted::default(), &small_policy()).unwrap();
    let master = admitted.master.unwrap();
    assert_eq!(Format::sniff(&master), Some(Format::Jpeg));
    check_master(&master, &Policy::default()).unwrap();
}

#[test]
fn a_damaged_or_oversized_master_is_refused() {
    let code = |file: &[u8]| check_master(file, &Policy::default()).unwrap_err().code();
    let mut damaged = master_of(&png(&noise(90, 60, 1)));
    damaged[5000] ^= 1;
    assert_eq!(code(&damaged), "corrupt_image");
    assert_eq!(code(&raw_png(8001, 8000, 8, 0, &[])), "pixel_limit");
}
