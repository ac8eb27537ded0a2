//! Pictures large enough to be decoded, resized and compressed in many pieces.

use attache_image::{
    Explain, Format, ImageRequestPolicy, Policy, Reencode, derive, inspect, normalize,
};
use attache_testkit::images::*;
use image::{DynamicImage, ImageFormat};
use libjpeg_turbo_rs::{Encoder, PixelFormat, Subsampling};

use crate::{admit, refusal};

const SAMPLINGS: [Subsampling; 5] =
    [Subsampling::S444, Subsampling::S440, Subsampling::S422, Subsampling::S420, Subsampling::S411];

fn within(side: u32) -> Policy {
    Policy { max_width: side, max_height: side, reencode: Reencode::Always, ..Policy::default() }
}

fn encoder(picture: &DynamicImage) -> Encoder<'_> {
    let format =
        if picture.color().has_color() { PixelFormat::Rgb } else { PixelFormat::Grayscale };
    Encoder::new(picture.as_bytes(), picture.width() as usize, picture.height() as usize, format)
}

/// Noise in which the rows from `first_row` down are see-through.
fn clear_from(first_row: u32) -> DynamicImage {
    let mut picture = noise(900, 700, 1).into_rgba8();
    let below = picture.enumerate_pixels_mut().filter(|(_, y, _)| *y >= first_row);
    below.for_each(|(_, _, pixel)| pixel[3] = pixel[0] | 0x80);
    picture.into()
}

#[test]
fn every_kind_of_jpeg_shrinks_to_the_same_picture() {
    // Odd sides leave part of a block, and half a colour sample, at each edge.
    let picture = photo(1203, 901);
    let grey = picture.grayscale();
    for progressive in [false, true] {
        let colour = SAMPLINGS.map(|sampling| (&picture, encoder(&picture).subsampling(sampling)));
        for (index, (expected, encoder)) in
            colour.into_iter().chain([(&grey, encoder(&grey))]).enumerate()
        {
            let file = encoder.quality(95).progressive(progressive).encode().unwrap();
            let admitted = decode(&normalize(&file, &within(500)).unwrap().image.bytes);
            let closeness = psnr(&admitted, expected);
            assert!(closeness > 38.0, "{closeness} dB for kind {index}, progressive {progressive}");
            // A lost last row or column would hardly move the mean.
            let corner = |image: &DynamicImage| image.to_rgb8().pixels().next_back().unwrap().0;
            let mut channels = corner(&admitted).into_iter().zip(corner(expected));
            assert!(channels.all(|(actual, expected)| actual.abs_diff(expected) < 8));
        }
    }
}

#[test]
fn a_picture_whose_rows_are_padded_shrinks_like_any_other() {
    let picture = photo(1024, 700);
    let with_alpha = DynamicImage::from(picture.to_rgba8());
    let files =
        [jpeg(&picture), png(&picture), png(&with_alpha), encode(&with_alpha, ImageFormat::WebP)];
    for file in files {
        let admitted = normalize(&file, &within(400)).unwrap().image;
        assert!(!admitted.transparent && psnr(&decode(&admitted.bytes), &picture) > 38.0);
    }
    let veil = png(&solid(1024, 700, [200, 100, 0, 102]));
    let admitted = normalize(&veil, &within(400)).unwrap().image;
    assert!(decode(&admitted.bytes) == solid(400, 273, [200, 100, 0, 102]));
}

#[test]
fn restart_markers_change_nothing() {
    let picture = noise(801, 603, 1);
    let grey = picture.grayscale();
    let colour = SAMPLINGS.map(|sampling| (&picture, sampling));
    for (picture, sampling) in colour.into_iter().chain([(&grey, Subsampling::S444)]) {
        let plain = || encoder(picture).subsampling(sampling);
        let marked = [plain().restart_rows(1), plain().restart_rows(5), plain().restart_blocks(7)];
        let marked = marked.map(|encoder| encoder.encode().unwrap());
        // The source is cut at a different row for each size.
        for policy in [300, 450, 700, 801].map(within) {
            // A master keeps the file's markers.
            let policy = Policy { keep_master: false, ..policy };
            let expected = normalize(&plain().encode().unwrap(), &policy).unwrap();
            for file in &marked {
                assert!(normalize(file, &policy).unwrap() == expected, "{sampling:?} {policy:?}");
            }
        }
    }
}

#[test]
fn a_file_that_stops_short_is_corrupt_wherever_it_stops() {
    let picture = noise(2400, 300, 1);
    let files = [
        encoder(&picture).encode().unwrap(),
        encoder(&picture).restart_rows(1).encode().unwrap(),
        png(&picture),
    ];
    for file in files {
        for percent in [10, 60, 97] {
            let short = &file[..file.len() * percent / 100];
            assert_eq!(refusal(short, within(900)).code(), "corrupt_image");
        }
    }

    // The container is mended, so only the decoder can notice.
    let mut webp = encode(&picture, ImageFormat::WebP);
    webp.truncate(webp.len() / 4 * 2);
    let length = webp.len() as u32;
    webp[4..8].copy_from_slice(&(length - 8).to_le_bytes());
    webp[16..20].copy_from_slice(&(length - 20).to_le_bytes());
    assert_eq!(refusal(&webp, Policy::default()).code(), "corrupt_image");
}

#[test]
fn a_gap_in_either_half_of_a_file_with_restart_markers_is_corrupt() {
    let file = encoder(&noise(800, 600, 1)).restart_rows(1).encode().unwrap();
    let markers: Vec<_> =
        (0..file.len() - 1).filter(|&at| file[at..at + 2] == [0xFF, 0xD3]).collect();
    for marker in [markers[0], markers[markers.len() - 1]] {
        let damaged = [&file[..marker - 2000], &file[marker..]].concat();
        assert_eq!(refusal(&damaged, within(400)).code(), "corrupt_image");
    }
}

#[test]
fn transparency_is_kept_exactly_wherever_it_begins() {
    for picture in [0, 350, 699].map(clear_from) {
        for format in [ImageFormat::Png, ImageFormat::WebP] {
            let admitted = admit(&encode(&picture, format)).image;
            assert_eq!((admitted.format, admitted.transparent), (Format::Png, true));
            assert!(decode(&admitted.bytes) == picture, "{format:?}");
        }
    }
}

#[test]
fn a_lossless_webp_is_exact_when_its_detail_is_all_in_a_few_rows() {
    let mut picture = solid(900, 1900, [1, 2, 3, 200]);
    image::imageops::replace(&mut picture, &noise(900, 40, 1), 0, 1500);
    assert!(decode(&admit(&encode(&picture, ImageFormat::WebP)).image.bytes) == picture);
}

#[test]
fn a_shrunk_transparent_picture_is_a_fixed_point() {
    for picture in [0, 350].map(clear_from) {
        let admitted = normalize(&png(&picture), &within(600)).unwrap().image;
        assert!(admit(&admitted.bytes).image == admitted);
    }
}

#[test]
fn a_flat_colour_is_kept_at_any_ratio() {
    let colour = [200, 99, 3, 255];
    for (width, height, side) in
        [(30_000, 40, 7), (40, 30_000, 7), (2001, 1, 2000), (3, 2001, 2000)]
    {
        let file = png(&solid(width, height, colour));
        let admitted = normalize(&file, &Policy { max_tiles: 1, ..within(side) }).unwrap().image;
        let pixels = decode(&admitted.bytes).into_rgba8();
        let mut samples = pixels.iter().zip(colour.iter().cycle());
        assert!(
            samples.all(|(actual, expected)| actual.abs_diff(*expected) <= 2),
            "{width}x{height}"
        );
    }
}

#[test]
fn a_stored_jpeg_that_lacks_its_colour_scans_still_opens() {
    let grey = photo(300, 200).grayscale();
    let mut file = admit(&encoder(&grey).progressive(true).encode().unwrap()).image.bytes;
    let frame = file.windows(4).position(|bytes| bytes == [0xFF, 0xC2, 0, 11]).unwrap();
    (file[frame + 3], file[frame + 9]) = (17, 3);
    file.splice(frame + 13..frame + 13, [2, 0x11, 0, 3, 0x11, 0]);
    assert_eq!(refusal(&file, Policy::default()).code(), "corrupt_image");

    let route = ImageRequestPolicy { max_width: 100, ..ImageRequestPolicy::default() };
    assert!(psnr(&decode(&derive(&file, &Policy::default(), &route).unwrap().bytes), &grey) > 35.0);
    inspect(file).unwrap();
}
