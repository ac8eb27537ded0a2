use attache_image::{
    Encoded, Format, ImageError, ImageRequestPolicy, Policy, Region, Size, upright_size, zoom,
};
use attache_testkit::containers::*;
use attache_testkit::images::*;
use image::imageops::FilterType;
use image::metadata::Orientation;
use image::{DynamicImage, ImageFormat};

use crate::masters::master_of;
use crate::{admit, assert_colour};

const BOX: Region = Region { left: 7, top: 20, right: 37, bottom: 45 };

fn cut(file: &[u8], region: Region) -> Encoded {
    zoom(file, region, &Policy::default(), &ImageRequestPolicy::default()).unwrap()
}

fn cropped(picture: &DynamicImage, region: Region) -> DynamicImage {
    picture.crop_imm(region.left, region.top, region.size().width, region.size().height)
}

#[test]
fn a_box_means_the_same_in_every_orientation_and_container() {
    // Noise shows a box that is out by one pixel.
    let stored = noise(90, 60, 1);
    let (as_jpeg, as_png) = (jpeg(&stored), png(&stored));
    let as_webp = encode(&stored, ImageFormat::WebP);
    for code in 1..=8 {
        let files = [
            jpeg_with_exif(&as_jpeg, code),
            png_with(&as_png, b"eXIf", &exif(code)),
            webp_with(&as_webp, (90, 60), b"EXIF", &exif(code)),
        ];
        for (file, plain) in files.iter().zip([&as_jpeg, &as_png, &as_webp]) {
            let mut upright = decode(plain);
            upright.apply_orientation(Orientation::from_exif(code).unwrap());
            let master = master_of(file);
            assert_eq!(upright_size(&master), Ok(Size::new(upright.width(), upright.height())));

            let zoomed = cut(&master, BOX);
            assert_eq!((zoomed.format, zoomed.size), (Format::Jpeg, Size::new(240, 200)));
            let closeness = psnr(&decode(&zoomed.bytes), &cropped(&upright, BOX));
            assert!(closeness > 33.0, "orientation {code}: {closeness} dB");
            assert!(cut(file, BOX) == zoomed, "orientation {code}");
        }
    }
}

#[test]
fn a_wide_gamut_is_as_true_in_a_zoom_as_in_the_picture() {
    for file in crate::pixels::reds_in_display_p3() {
        assert_colour(&decode(&cut(&master_of(&file), BOX).bytes), (24, 24), [217, 42, 39]);
    }
}

#[test]
fn an_enlargement_in_many_bands_has_no_seams_and_keeps_transparency() {
    let mut picture = noise(300, 200, 1).into_rgba8();
    picture.pixels_mut().for_each(|pixel| pixel[3] = 254);
    let (picture, region) = (picture.into(), Region { left: 10, top: 30, right: 290, bottom: 100 });
    let zoomed = cut(&png(&picture), region);
    assert_eq!((zoomed.format, zoomed.size), (Format::Png, Size::new(2000, 500)));

    let expected = cropped(&picture, region).resize_exact(2000, 500, FilterType::Lanczos3);
    let actual = decode(&zoomed.bytes);
    for top in 0..500 {
        let row = Region { left: 0, top, right: 2000, bottom: top + 1 };
        assert!(psnr(&cropped(&actual, row), &cropped(&expected, row)) > 33.0, "row {top}");
    }
}

#[test]
fn a_jpeg_is_entered_at_a_restart_marker_and_a_large_box_is_shrunk() {
    // What admission encodes has such markers.
    let file = admit(&png(&noise(700, 900, 1))).image.bytes;
    let region = Region { left: 101, top: 403, right: 601, bottom: 803 };
    let route = ImageRequestPolicy { max_width: 400, ..ImageRequestPolicy::default() };
    let zoomed = zoom(&file, region, &Policy::default(), &route).unwrap();
    assert_eq!(zoomed.size, Size::new(400, 320));
    assert!(psnr(&decode(&zoomed.bytes), &cropped(&decode(&file), region)) > 27.0);
}

#[test]
fn a_box_is_cut_to_the_picture_and_an_empty_one_is_refused() {
    let file = png(&solid(90, 60, [200, 60, 50, 255]));
    let corner = cut(&file, Region { left: 89, top: 59, right: u32::MAX, bottom: 999 });
    assert_eq!(corner.size, Size::new(8, 8));
    assert_colour(&decode(&corner.bytes), (4, 4), [200, 60, 50]);

    for region in [Region { left: 90, right: 99, ..BOX }, Region { top: 50, ..BOX }] {
        let refused = zoom(&file, region, &Policy::default(), &ImageRequestPolicy::default());
        assert_eq!(refused, Err(ImageError::EmptyRegion { size: Size::new(90, 60) }));
    }
}
