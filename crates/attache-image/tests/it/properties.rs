use attache_image::{Policy, check_master, normalize, upright_size};
use attache_testkit::containers::{exif, png_with};
use attache_testkit::images::*;
use image::ImageFormat;
use proptest::prelude::*;
use proptest::test_runner::RngSeed;

use crate::admit;

fn any_file() -> impl Strategy<Value = Vec<u8>> {
    (1..200u32, 1..260u32, any::<u64>(), 0..6, 1..=8u8).prop_map(
        |(width, height, seed, kind, orientation)| {
            let picture = noise(width, height, seed);
            let mut clear = picture.to_rgba8();
            clear.pixels_mut().for_each(|pixel| pixel[3] = pixel[0] & 0xC0);
            match kind {
                0 => jpeg(&picture),
                1 => jpeg(&picture.into_luma8().into()),
                2 => encode(&clear.into(), ImageFormat::WebP),
                3 => encode(&strokes(width, height, [9, 9, 9, 255], [0; 4]), ImageFormat::Gif),
                4 => png_with(&png(&picture), b"eXIf", &exif(orientation)),
                _ => png(&clear.into()),
            }
        },
    )
}

proptest! {
    #![proptest_config(ProptestConfig { cases: 200, rng_seed: RngSeed::Fixed(1), failure_persistence: None, ..ProptestConfig::default() })]

    #[test]
    fn output_is_within_policy_and_a_fixed_point(
        file in any_file(),
        (max_width, max_height, max_pixels) in (1..100u32, 1..100u32, 1..6000u64),
        max_encoded_bytes in 900..9000u64,
        max_tiles in 1..6u32,
    ) {
        let policy = Policy { max_width, max_height, max_pixels, max_encoded_bytes, max_tiles, ..Policy::default() };
        let admitted = normalize(&file, &policy).unwrap();
        prop_assert!(admitted.tiles.len() <= max_tiles as usize);
        prop_assert_eq!(admitted.tile_regions.len(), admitted.tiles.len());
        prop_assert_eq!(admitted.master.is_some(), admitted.image.size != admitted.original);
        if let Some(master) = &admitted.master {
            prop_assert_eq!(check_master(master, &policy), Ok(()));
            prop_assert_eq!(upright_size(master), Ok(admitted.original));
        }
        for image in admitted.tiles.iter().chain([&admitted.image]) {
            let picture = decode(&image.bytes);
            prop_assert_eq!((picture.width(), picture.height()), (image.size.width, image.size.height));
            prop_assert!(picture.width() <= max_width && picture.height() <= max_height && image.size.pixels() <= max_pixels);
            prop_assert!(image.bytes.len() as u64 <= max_encoded_bytes);
            prop_assert_eq!(&admit(&image.bytes).image, image);
        }
    }

    #[test]
    fn a_damaged_file_is_refused_or_gives_a_sound_image(mut file in any_file(), damage in prop::collection::vec((0..700usize, any::<u8>()), 1..4)) {
        for (at, byte) in damage {
            let at = at % file.len();
            file[at] = byte;
        }
        if let Ok(admitted) = normalize(&file, &Policy { max_pixels: 100_000, ..Policy::default() }) {
            prop_assert_eq!(admit(&admitted.image.bytes).image, admitted.image);
        }
    }
}
