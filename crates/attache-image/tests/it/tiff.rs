//! The kinds of TIFF, and which directories are pages.

use attache_image::{
    ImageError, Policy, count_pages, has_further_pages, normalize_bitmap, page_as_png,
};
use attache_testkit::images::decode;
use tiff::tags::Tag::{
    self, BitsPerSample, ColorMap, Compression, ExtraSamples, FillOrder, ImageLength, ImageWidth,
    NewSubfileType, Orientation, PhotometricInterpretation, PlanarConfiguration, SampleFormat,
    SamplesPerPixel, StripByteCounts, StripOffsets,
};

const WHITE_IS_ZERO: (Tag, &[u16]) = (PhotometricInterpretation, &[0]);
const RGB: (Tag, &[u16]) = (PhotometricInterpretation, &[2]);
const PALETTE: (Tag, &[u16]) = (PhotometricInterpretation, &[3]);
const CMYK: (Tag, &[u16]) = (PhotometricInterpretation, &[5]);
const YCBCR: (Tag, &[u16]) = (PhotometricInterpretation, &[6]);

/// How a page differs from two 8-bit grey pixels side by side, and its strips.
type Page<'a> = (&'a [(Tag, &'a [u16])], &'a [&'a [u8]]);

fn tiff(pages: &[Page<'_>]) -> Vec<u8> {
    let mut file = std::io::Cursor::new(Vec::new());
    let mut encoder = tiff::encoder::TiffEncoder::new(&mut file).unwrap();
    for (tags, strips) in pages {
        let mut page = encoder.image_directory().unwrap();
        let starts: Vec<_> =
            strips.iter().map(|&strip| page.write_data(strip).unwrap() as u32).collect();
        let lengths: Vec<_> = strips.iter().map(|strip| strip.len() as u32).collect();
        page.write_tag(StripOffsets, &starts[..]).unwrap();
        page.write_tag(StripByteCounts, &lengths[..]).unwrap();
        let usual: [(Tag, &[u16]); 4] = [
            (ImageWidth, &[2]),
            (ImageLength, &[1]),
            (BitsPerSample, &[8]),
            (PhotometricInterpretation, &[1]),
        ];
        for &(tag, values) in usual.iter().chain(*tags) {
            page.write_tag(tag, values).unwrap();
        }
        page.finish().unwrap();
    }
    file.into_inner()
}

fn pixels(file: &[u8], page: usize) -> Vec<[u8; 4]> {
    decode(&page_as_png(file, page).unwrap()).to_rgba8().pixels().map(|pixel| pixel.0).collect()
}

fn seen(tags: &[(Tag, &[u16])], strips: &[&[u8]]) -> Vec<[u8; 4]> {
    pixels(&tiff(&[(tags, strips)]), 0)
}

fn greys(levels: [u8; 2]) -> [[u8; 4]; 2] {
    levels.map(|level| [level, level, level, 255])
}

#[test]
fn grey_of_any_depth_keeps_its_levels() {
    assert_eq!(seen(&[(BitsPerSample, &[1]), WHITE_IS_ZERO], &[&[0x80]]), greys([0, 255]));
    assert_eq!(seen(&[(BitsPerSample, &[2])], &[&[0b0110_0000]]), greys([85, 170]));
    assert_eq!(seen(&[(BitsPerSample, &[4])], &[&[0x3f]]), greys([51, 255]));
    assert_eq!(seen(&[(BitsPerSample, &[16])], &[&[9, 9, 255, 255]]), greys([9, 255]));
    assert_eq!(seen(&[(BitsPerSample, &[1]), (FillOrder, &[2])], &[&[0b10]]), greys([0, 255]));
}

#[test]
fn measurements_are_stretched_and_fractions_are_not() {
    let floats = |values: [f32; 2]| {
        let strip = values.map(f32::to_ne_bytes);
        seen(&[(BitsPerSample, &[32]), (SampleFormat, &[3])], &[strip.as_flattened()])
    };
    assert_eq!(floats([0.2, 0.6]), greys([51, 153]));
    assert_eq!(floats([2400.0, 310.0]), greys([255, 0]));
    assert_eq!(seen(&[(SampleFormat, &[2])], &[&[0xf0, 3]]), greys([0, 255]));
}

#[test]
fn every_colour_model_gives_the_same_red_and_blue() {
    let expected = [[255, 0, 0, 255], [0, 0, 255, 255]];
    let planar = [RGB, (SamplesPerPixel, &[3]), (PlanarConfiguration, &[2])];
    assert_eq!(seen(&planar, &[&[255, 0], &[0, 0], &[0, 255]]), expected);
    let map = [0, 0, 0xffff, 0, 0, 0, 0, 0, 0, 0xffff, 0, 0];
    let palette = [PALETTE, (BitsPerSample, &[2]), (ColorMap, &map)];
    assert_eq!(seen(&palette, &[&[0b1001_0000]]), expected);
    let inks = [0, 255, 255, 0, 255, 255, 0, 0];
    assert_eq!(seen(&[CMYK, (SamplesPerPixel, &[4])], &[&inks]), expected);
    let ycbcr = [YCBCR, (SamplesPerPixel, &[3]), (Tag::ChromaSubsampling, &[1, 1])];
    assert_eq!(seen(&ycbcr, &[&[76, 85, 255, 29, 255, 107]]), [[254, 0, 0, 255], [0, 0, 254, 255]]);
}

#[test]
fn transparency_is_kept() {
    let grey = [(SamplesPerPixel, &[2][..]), (ExtraSamples, &[2])];
    assert_eq!(seen(&grey, &[&[40, 51, 9, 255]]), [[40, 40, 40, 51], [9, 9, 9, 255]]);
    let premultiplied = [RGB, (SamplesPerPixel, &[4]), (ExtraSamples, &[1])];
    let strip = [40, 20, 0, 51, 1, 2, 3, 255];
    assert_eq!(seen(&premultiplied, &[&strip]), [[200, 100, 0, 51], [1, 2, 3, 255]]);
}

#[test]
fn thumbnails_are_not_pages() {
    let thumbnail: Page<'_> = (&[(NewSubfileType, &[1])], &[&[7, 7]]);
    let first: Page<'_> = (&[], &[&[10, 20]]);
    let upside_down: Page<'_> = (&[(Orientation, &[3])], &[&[30, 40]]);
    assert!(!has_further_pages(&tiff(&[first, thumbnail])));

    let file = tiff(&[thumbnail, first, thumbnail, upside_down]);
    assert!(has_further_pages(&file));
    assert_eq!(count_pages(&file), 2);
    assert_eq!([pixels(&file, 0), pixels(&file, 1)], [greys([10, 20]), greys([40, 30])]);
}

#[test]
fn a_cut_file_keeps_its_first_page_and_does_not_pass_for_whole() {
    let page: Page<'_> = (&[], &[&[10, 20]]);
    let file = tiff(&[page, page]);
    let cut = &file[..file.len() - 30];
    assert_eq!((count_pages(cut), pixels(cut, 0)), (2, greys([10, 20]).into()));
    assert!(matches!(page_as_png(cut, 1), Err(ImageError::Corrupt { .. })));
}

#[test]
fn a_refusal_names_its_cause() {
    let refusal = |tags| {
        normalize_bitmap(&tiff(&[(tags, &[&[0, 0]])]), &Policy::default()).unwrap_err().to_string()
    };
    assert!(refusal(&[(Compression, &[3])]).contains("Group 3 fax"));
    assert!(refusal(&[(ImageWidth, &[60_000]), (ImageLength, &[60_000])]).contains("-pixel limit"));
}
