use attache_image::{Explain, Format, Policy, Reencode, Size, normalize};
use attache_testkit::containers::*;
use attache_testkit::contains;
use attache_testkit::images::*;
use image::codecs::gif::GifEncoder;
use image::metadata::Orientation;
use image::{DynamicImage, Frame, ImageFormat, Rgba, RgbaImage};

use crate::{admit, assert_colour, refusal, seen};

#[test]
fn every_orientation_is_applied_once_in_all_three_containers() {
    let stored = photo(90, 60);
    let (as_jpeg, as_png, as_webp) =
        (jpeg(&stored), png(&stored), encode(&stored, ImageFormat::WebP));
    for code in 1..=8 {
        let mut upright = stored.clone();
        upright.apply_orientation(Orientation::from_exif(code).unwrap());
        let files = [
            jpeg_with_exif(&as_jpeg, code),
            png_with(&as_png, b"eXIf", &exif(code)),
            webp_with(&as_webp, (90, 60), b"EXIF", &exif(code)),
        ];
        for file in files {
            let admitted = admit(&file).image;
            assert_eq!(admitted.size, Size::new(upright.width(), upright.height()));
            assert!(psnr(&decode(&admitted.bytes), &upright) > 34.0, "orientation {code}");
            assert!(!contains(&admitted.bytes, SECRET));
        }
    }
}

#[test]
fn turning_moves_every_pixel_exactly_whether_or_not_the_page_is_tiled() {
    // No side is a whole number of bands, and one clear pixel a row keeps every tile lossless.
    for height in [1001, 4501] {
        let mut upright = noise(101, height, 1).into_rgba8();
        upright.rows_mut().for_each(|mut row| *row.next().unwrap() = Rgba([0; 4]));
        let upright = DynamicImage::from(upright);
        let expected = admit(&png(&upright));
        assert_eq!(expected.tiles.is_empty(), height == 1001);
        for (code, inverse) in [(2, 2), (3, 3), (4, 4), (5, 5), (6, 8), (7, 7), (8, 6)] {
            let mut stored = upright.clone();
            stored.apply_orientation(Orientation::from_exif(inverse).unwrap());
            let admitted = admit(&png_with(&png(&stored), b"eXIf", &exif(code)));
            let is_same = admitted.image == expected.image && admitted.tiles == expected.tiles;
            assert!(is_same, "orientation {code}, {height} rows");
        }
    }
}

#[test]
fn a_turned_picture_that_is_too_large_at_first_ends_as_the_upright_one_does() {
    let upright = noise(700, 900, 1);
    let policy = Policy { max_encoded_bytes: 150_000, ..Policy::default() };
    let expected = normalize(&png(&upright), &policy).unwrap().image;
    assert!(expected.size.width < 700);
    let turned = png_with(&png(&upright.rotate270()), b"eXIf", &exif(6));
    assert!(normalize(&turned, &policy).unwrap().image == expected);
}

#[test]
fn a_resize_in_many_bands_matches_the_plain_one_in_every_orientation() {
    // Noise shows any seam between bands, and one clear pixel keeps the output lossless.
    let mut stored = noise(1300, 1100, 1).into_rgba8();
    stored.get_pixel_mut(0, 0)[3] = 0;
    let (file, policy) =
        (png(&stored.into()), Policy { max_width: 700, max_height: 700, ..Policy::default() });
    for code in 1..=8 {
        let file = png_with(&file, b"eXIf", &exif(code));
        let admitted = normalize(&file, &policy).unwrap().image;
        assert_eq!(
            (admitted.format, admitted.size.width.max(admitted.size.height)),
            (Format::Png, 700)
        );
        assert!(psnr(&decode(&admitted.bytes), &reference(&file)) > 48.0, "orientation {code}");
    }
}

#[test]
fn a_small_jpeg_keeps_its_pixels_and_loses_everything_else() {
    let clean = photo_jpeg(120, 80);
    let mut file = jpeg_with_icc(&jpeg_with_exif(&clean, 1), &srgb());
    for marker in [0xE0, 0xE1, 0xE2, 0xED, 0xEE, 0xFE] {
        file = jpeg_with(&file, marker, SECRET.as_bytes());
    }
    file.extend(SECRET.bytes().chain(clean.iter().copied()));
    let admitted = admit(&file);
    assert!(admitted.changes.stripped && !admitted.changes.reencoded);
    assert_eq!(admitted.image, admit(&clean).image);
    assert_eq!(decode(&admitted.image.bytes), decode(&clean));
}

#[test]
fn stray_bytes_and_a_missing_end_marker_are_harmless() {
    let clean = photo_jpeg(120, 80);
    let stray = [&clean[..20], b"\0\x01junk\xFF", &clean[20..]].concat();
    for file in [&stray[..], &clean[..clean.len() - 2]] {
        assert_eq!(admit(file).image, admit(&clean).image);
    }
}

#[test]
fn red_text_on_blue_in_a_small_png_is_untouched() {
    let picture = strokes(200, 40, [255, 0, 0, 255], [0, 0, 255, 255]);
    let mut file = png(&picture);
    for kind in [b"tEXt", b"iTXt", b"prVt", b"PLTE", b"tRNS"] {
        file = png_with(&file, kind, SECRET.as_bytes());
    }
    file = png_with(&file, b"gAMA", &100_000u32.to_be_bytes());
    file.extend(SECRET.bytes());
    let admitted = admit(&file).image;
    assert_eq!((admitted.format, decode(&admitted.bytes)), (Format::Png, picture));
    assert!(!contains(&admitted.bytes, SECRET) && !contains(&admitted.bytes, "gAMA"));
}

#[test]
fn a_large_png_or_reencode_always_gives_a_full_chroma_jpeg() {
    let always = Policy { reencode: Reencode::Always, ..Policy::default() };
    for admitted in [admit(&png_of_size(1100, 1)), normalize(&small_png(1), &always).unwrap()] {
        assert_eq!(admitted.image.format, Format::Jpeg);
        assert!(
            contains(&admitted.image.bytes, [3, 1, 0x11, 0, 2, 0x11, 1]),
            "all sampling factors are 1"
        );
    }
}

/// One red, with each way in which a file says that it is Display P3.
pub(crate) fn reds_in_display_p3() -> [Vec<u8>; 4] {
    let picture = solid(48, 48, [200, 60, 50, 255]);
    [
        jpeg_with_icc(&jpeg(&picture.to_rgb8().into()), &display_p3()),
        png_with_icc(&png(&picture), &display_p3()),
        png_with(&png(&picture), b"cICP", &[12, 13, 0, 1]),
        webp_with(&encode(&picture, ImageFormat::WebP), (48, 48), b"ICCP", &display_p3()),
    ]
}

#[test]
fn display_p3_becomes_srgb_by_profile_or_code_points() {
    let files = reds_in_display_p3();
    files.iter().for_each(|file| assert_colour(&seen(file), (24, 24), [217, 42, 39]));
}

#[test]
fn a_damaged_profile_is_ignored() {
    let (clean, profile) = (photo_jpeg(64, 64), display_p3());
    assert_eq!(
        admit(&jpeg_with_icc(&clean, &profile[..profile.len() / 3])).image,
        admit(&clean).image
    );
}

#[test]
fn cmyk_inks_become_their_colours() {
    use libjpeg_turbo_rs::{PixelFormat, Subsampling, compress};
    // Full magenta and yellow make red. The file stores each ink inverted.
    let inks = [255, 0, 0, 255].repeat(32 * 32);
    assert_colour(
        &seen(&compress(&inks, 32, 32, PixelFormat::Cmyk, 95, Subsampling::S444).unwrap()),
        (9, 9),
        [255, 0, 0],
    );
}

#[test]
fn sixteen_bits_become_eight() {
    let admitted = seen(&png(&photo(64, 64).into_rgb16().into()));
    assert!(admitted.as_rgb8().is_some() && psnr(&admitted, &photo(64, 64)) > 36.0);
}

#[test]
fn an_animation_keeps_its_first_frame() {
    let mut gif = Vec::new();
    let frames = [[0, 200, 0, 255], [200, 0, 0, 255]]
        .map(|colour| Frame::new(solid(40, 40, colour).into_rgba8()));
    GifEncoder::new(&mut gif).encode_frames(frames).unwrap();
    assert_colour(&seen(&gif), (20, 20), [0, 200, 0]);

    // This APNG's own picture is only a fallback. Its first frame covers the right half.
    let fallback = png_with(
        &raw_png(2, 1, 8, 2, &[0, 200, 0, 0, 200, 0, 0]),
        b"acTL",
        &[0, 0, 0, 1, 0, 0, 0, 0],
    );
    let control = [[0u32, 1, 1, 1, 0].map(u32::to_be_bytes).as_flattened(), &[0; 6]].concat();
    let frame = [
        png_chunk(b"fcTL", &control),
        png_chunk(b"fdAT", &[&[0, 0, 0, 1], &*deflate(&[0, 0, 200, 0])].concat()),
    ];
    let (body, end) = fallback.split_at(fallback.len() - 12);
    assert_eq!(
        seen(&[body, &frame.concat(), end].concat()).as_bytes(),
        [0, 0, 0, 0, 0, 200, 0, 255]
    );
}

#[test]
fn hidden_pixels_are_erased_and_never_tint_an_edge() {
    let pixel = |x: u32, _| Rgba(if x < 1501 { [0, 0, 255, 255] } else { [255, 0, 0, 0] });
    for width in [3000, 1600] {
        let admitted = seen(&png(&RgbaImage::from_fn(width, 40, pixel).into())).into_rgba8();
        assert!(
            admitted.pixels().all(|pixel| pixel[0] == 0 && (pixel[3] > 0 || pixel.0 == [0; 4]))
        );
        assert!(admitted.pixels().any(|pixel| pixel[3] == 0));
    }
}

#[test]
fn a_tall_page_is_cut_into_overlapping_full_size_tiles() {
    // Each row's brightness says where on the page it is.
    let page: DynamicImage =
        image::GrayImage::from_fn(640, 9000, |_, y| [(y / 40) as u8].into()).into();
    let file = png(&page);
    let admitted = admit(&file);
    assert_eq!((admitted.image.size, admitted.tiles.len()), (Size::new(142, 2000), 5));
    let mut covered = 0;
    for tile in &admitted.tiles {
        let rows = decode(&tile.bytes).into_luma8();
        let (top, bottom) = (rows.get_pixel(0, 0)[0], rows.get_pixel(0, rows.height() - 1)[0]);
        assert!(tile.size.width == 640 && tile.size.height <= 2000 && (top == 0 || top < covered));
        covered = bottom;
    }
    assert_eq!(covered, 224);

    let tiles = |max_tiles| {
        normalize(&file, &Policy { max_tiles, ..Policy::default() }).unwrap().tiles.len()
    };
    assert_eq!((tiles(1), tiles(3)), (0, 3));
    assert!(admit(&black_png(1000, 3900)).tiles.is_empty(), "it is not shrunk below half");
    assert!(
        admit(&black_png(1700, 5000)).tiles.is_empty(),
        "it is not three times as tall as wide"
    );
}

#[test]
fn damage_is_called_corrupt_and_rare_variants_unsupported() {
    let (whole_png, whole_jpeg) = (png_of_size(30, 1), jpeg(&noise(200, 200, 1)));
    let half = &whole_jpeg[..whole_jpeg.len() / 2];
    let webp = encode(&noise(64, 64, 1), ImageFormat::WebP);
    let gif = encode(&solid(300, 300, [9, 9, 9, 255]), ImageFormat::Gif);
    let damaged = [
        &[&whole_png[..9000], &whole_png[11_048..]].concat(),
        half,
        &[half, &[0xFF, 0xD9]].concat(),
        &webp[..900],
        &gif[..gif.len() - 90],
    ];
    damaged
        .iter()
        .for_each(|file| assert_eq!(refusal(file, Policy::default()).code(), "corrupt_image"));

    let frame = whole_jpeg.windows(2).position(|pair| pair == [0xFF, 0xC0]).unwrap();
    for (offset, value, message) in [
        (1, 0xC9, "arithmetic-coded JPEG is not supported"),
        (4, 12, "12-bit JPEG is not supported"),
    ] {
        let mut file = whole_jpeg.clone();
        file[frame + offset] = value;
        let error = refusal(&file, Policy::default());
        assert_eq!((error.code().as_str(), &*error.to_string()), ("unsupported_format", message));
    }
}
