//! Files that break a rule of their format, yet that every viewer shows.

use attache_image::{Explain, Policy, inspect, normalize};
use attache_testkit::containers::jpeg_with_exif;
use attache_testkit::images::*;
use image::ImageFormat;
use libjpeg_turbo_rs::{Encoder, PixelFormat, Subsampling};

use crate::{admit, assert_colour, refusal, seen};

/// The file with other values for the last three bytes of its scan header.
fn with_scan_parameters(jpeg: &[u8], parameters: [u8; 3]) -> Vec<u8> {
    let scan = jpeg.windows(2).position(|pair| pair == [0xFF, 0xDA]).unwrap();
    let end = scan + 2 + usize::from(jpeg[scan + 3]);
    [&jpeg[..end - 3], &parameters, &jpeg[end..]].concat()
}

#[test]
fn a_sequential_scan_header_is_mended_and_the_pixels_kept() {
    for sound in [photo_jpeg(64, 48), jpeg(&photo(64, 48).into_luma8().into())] {
        for parameters in [[0, 0, 0], [1, 63, 0], [0, 63, 1], [255; 3]] {
            let admitted = admit(&with_scan_parameters(&sound, parameters));
            assert!(admitted == admit(&sound), "{parameters:?}");
        }
    }
}

#[test]
fn an_object_stored_with_a_zeroed_scan_header_still_opens() {
    let stored = with_scan_parameters(&admit(&photo_jpeg(64, 48)).image.bytes, [0; 3]);
    assert_eq!(inspect(stored.clone()).unwrap().bytes, stored);
}

#[test]
fn a_gif_with_an_unknown_extension_is_shown() {
    let gif = encode(&solid(8, 8, [32, 128, 255, 255]), ImageFormat::Gif);
    let control = gif.windows(2).position(|pair| pair == [0x21, 0xF9]).unwrap();
    for extra in [b"\x21\x77\x03abc\0".as_slice(), b"\x21\x77\0", b"\x21\x02\x01a\x02,;\0"] {
        let file = [&gif[..control], extra, &gif[control..]].concat();
        assert_colour(&seen(&file), (4, 4), [32, 128, 255]);
    }
}

/// One picture in each layout of a single scan. Its bytes are spread evenly over its rows.
fn noisy_jpegs() -> Vec<Vec<u8>> {
    let picture = noise(640, 480, 1);
    let encoder = || Encoder::new(picture.as_bytes(), 640, 480, PixelFormat::Rgb);
    let inks = picture.to_rgba8();
    vec![
        encoder().subsampling(Subsampling::S420).encode().unwrap(),
        encoder().subsampling(Subsampling::S444).encode().unwrap(),
        encoder().subsampling(Subsampling::S420).restart_rows(1).encode().unwrap(),
        encoder().subsampling(Subsampling::S422).restart_blocks(7).encode().unwrap(),
        Encoder::new(&inks, 640, 480, PixelFormat::Cmyk).encode().unwrap(),
        jpeg(&picture.to_luma8().into()),
        jpeg_with_exif(&jpeg(&picture), 6),
    ]
}

#[test]
fn a_jpeg_that_lacks_under_two_percent_becomes_a_sound_file() {
    let small = Policy { max_width: 200, ..Policy::default() };
    for (index, whole) in noisy_jpegs().iter().enumerate() {
        let expected = admit(whole).image;
        for lost in [200, whole.len() * 17 / 1000] {
            let short = &whole[..whole.len() - lost];
            let admitted = normalize(short, &Policy::default())
                .unwrap_or_else(|error| panic!("file {index} less {lost} bytes: {error}"));
            assert!(admitted.cut_short && admitted.changes.reencoded);
            assert_eq!(admitted.image.size, expected.size);
            let again = admit(&admitted.image.bytes);
            assert!(again.image == admitted.image && !again.cut_short);
            // Subsampling again ruins the colour of noise, so only brightness is compared.
            let brightness = |bytes| decode(bytes).into_luma8().into();
            let closeness = psnr(&brightness(&admitted.image.bytes), &brightness(&expected.bytes));
            assert!(closeness > 24.0, "file {index} less {lost} bytes: {closeness:.1} dB");
            assert!(normalize(short, &small).unwrap().cut_short);
        }
    }
}

#[test]
fn a_cut_is_noticed_at_any_byte_of_the_last_units() {
    let picture = noise(160, 128, 1);
    let encoder = Encoder::new(picture.as_bytes(), 160, 128, PixelFormat::Rgb);
    let marked = encoder.subsampling(Subsampling::S444).restart_blocks(1).encode().unwrap();
    for whole in [jpeg(&picture), marked] {
        for lost in 3..250 {
            assert!(admit(&whole[..whole.len() - lost]).cut_short, "{lost} bytes lost");
        }
    }
}

#[test]
fn a_jpeg_that_lacks_more_is_refused() {
    for whole in noisy_jpegs() {
        for per_mille in [500, 950, 975] {
            let short = &whole[..whole.len() * per_mille / 1000];
            assert_eq!(refusal(short, Policy::default()).code(), "corrupt_image");
        }
    }
}

#[test]
fn a_jpeg_that_lacks_only_its_end_marker_is_whole() {
    let whole = photo_jpeg(64, 48);
    assert!(admit(&whole[..whole.len() - 2]) == admit(&whole));
}
