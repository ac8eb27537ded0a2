use attache_image::{Policy, Region, Size, normalize};
use attache_testkit::containers::black_png;
use attache_testkit::images::*;
use image::{DynamicImage, GrayImage};
use libjpeg_turbo_rs::{PixelFormat, Subsampling, compress};

use crate::admit;

#[test]
fn a_wide_screen_is_cut_from_the_left_into_overlapping_full_size_tiles() {
    // Each column's brightness says where on the screen it is.
    let screen: DynamicImage = GrayImage::from_fn(5120, 300, |x, _| [(x / 21) as u8].into()).into();
    let admitted = admit(&png(&screen));
    assert_eq!(admitted.image.size, Size::new(2000, 117));
    let tile = |left, right| Region { left, top: 0, right, bottom: 300 };
    assert_eq!(admitted.tile_regions, [tile(0, 1974), tile(1573, 3547), tile(3146, 5120)]);
    for (tile, region) in admitted.tiles.iter().zip(admitted.tile_regions) {
        assert_eq!(tile.size, region.size());
        let expected = screen.crop_imm(region.left, 0, tile.size.width, 300);
        assert!(psnr(&decode(&tile.bytes), &expected) > 45.0);
    }
    assert!(admit(&black_png(3900, 1000)).tiles.is_empty(), "it is not shrunk below half");
    assert!(admit(&black_png(5000, 1700)).tiles.is_empty(), "it is not three times as wide");
}

#[test]
fn the_regions_of_scaled_tiles_cover_the_original() {
    let policy = Policy { max_width: 100, max_height: 100, max_tiles: 4, ..Policy::default() };
    for size in [Size::new(130, 901), Size::new(901, 130)] {
        let regions = normalize(&black_png(size.width, size.height), &policy).unwrap().tile_regions;
        let [first, _, _, last] = regions[..] else { panic!("{regions:?}") };
        assert_eq!(
            Region { right: last.right, bottom: last.bottom, ..first },
            Region::covering(size)
        );
        for pair in regions.windows(2) {
            assert!(pair[1].left < pair[0].right && pair[1].top < pair[0].bottom);
        }
    }
}

#[test]
fn a_panorama_is_not_tiled_but_a_screen_saved_as_a_photo_is() {
    let policy = Policy { max_width: 100, max_height: 100, ..Policy::default() };
    let is_tiled = |width, height| {
        let samples = vec![90; width * height * 3];
        let file = compress(&samples, width, height, PixelFormat::Rgb, 50, Subsampling::S420);
        !normalize(&file.unwrap(), &policy).unwrap().tiles.is_empty()
    };
    assert!(is_tiled(1280, 360));
    assert!(!is_tiled(7300, 2408));
}
