//! Generated pictures, and the plain recipe that the tuned path is compared with.

use std::io::Cursor;

use image::codecs::jpeg::JpegEncoder;
use image::imageops::FilterType;
use image::{DynamicImage, ImageDecoder, ImageFormat, ImageReader, Rgb, RgbImage, Rgba, RgbaImage};

/// Smooth colour with no symmetry, so any wrong turn or mirror shows.
pub fn photo(width: u32, height: u32) -> DynamicImage {
    let pixel = |x: u32, y: u32| {
        let (u, v) = (x * 255 / width, y * 255 / height);
        Rgb([u as u8, v as u8, (u * v / 255) as u8 / 2 + if u < 64 && v < 128 { 120 } else { 0 }])
    };
    RgbImage::from_fn(width, height, pixel).into()
}

/// Noise, which no format can compress. Each seed gives another picture.
pub fn noise(width: u32, height: u32, seed: u64) -> DynamicImage {
    let mut samples = vec![0; width as usize * height as usize * 3];
    fastrand::Rng::with_seed(seed).fill(&mut samples);
    RgbImage::from_raw(width, height, samples).unwrap().into()
}

pub fn solid(width: u32, height: u32, colour: [u8; 4]) -> DynamicImage {
    RgbaImage::from_pixel(width, height, Rgba(colour)).into()
}

/// Strokes of `ink`, like a line of text, on `ground`.
pub fn strokes(width: u32, height: u32, ink: [u8; 4], ground: [u8; 4]) -> DynamicImage {
    RgbaImage::from_fn(width, height, |x, y| {
        Rgba(if x % 8 < 2 && y % 16 < 10 { ink } else { ground })
    })
    .into()
}

pub fn encode(image: &DynamicImage, format: ImageFormat) -> Vec<u8> {
    let mut bytes = Vec::new();
    match format {
        ImageFormat::Jpeg => {
            image.write_with_encoder(JpegEncoder::new_with_quality(&mut bytes, 90))
        }
        _ => image.write_to(Cursor::new(&mut bytes), format),
    }
    .unwrap();
    bytes
}

pub fn png(image: &DynamicImage) -> Vec<u8> {
    encode(image, ImageFormat::Png)
}

pub fn jpeg(image: &DynamicImage) -> Vec<u8> {
    encode(image, ImageFormat::Jpeg)
}

pub fn photo_jpeg(width: u32, height: u32) -> Vec<u8> {
    jpeg(&photo(width, height))
}

/// A small PNG that admission keeps as it is. Each seed gives another.
pub fn small_png(seed: u64) -> Vec<u8> {
    png(&noise(40, 40, seed))
}

/// An opaque PNG of about this many kilobytes, which admission keeps as it is.
pub fn png_of_size(kilobytes: u32, seed: u64) -> Vec<u8> {
    png(&noise(500, kilobytes * 1000 / 1501, seed))
}

pub fn decode(bytes: &[u8]) -> DynamicImage {
    image::load_from_memory(bytes).unwrap()
}

/// Decodes at full size with the `image` crate, turns it upright and converts it to sRGB.
pub fn reference(bytes: &[u8]) -> DynamicImage {
    let (image, profile) = upright(bytes);
    let profile = profile.and_then(|icc| moxcms::ColorProfile::new_from_slice(&icc).ok());
    let (layout, srgb) = (moxcms::Layout::Rgba, moxcms::ColorProfile::new_srgb());
    let transform = (profile.filter(|profile| profile.color_space == moxcms::DataColorSpace::Rgb))
        .and_then(|profile| {
            profile.create_transform_8bit(layout, &srgb, layout, Default::default()).ok()
        });
    let mut pixels = image.into_rgba8();
    if let Some(transform) = transform {
        transform.transform(&pixels.clone(), &mut pixels).unwrap();
    }
    pixels.into()
}

/// The plain recipe: the `image` crate's decoder, Lanczos3 and encoders, all at their defaults.
pub fn plain_recipe(bytes: &[u8]) -> Vec<u8> {
    let (mut image, _) = upright(bytes);
    if image.width().max(image.height()) > 2000 {
        image = image.resize(2000, 2000, FilterType::Lanczos3);
    }
    let transparent =
        image.as_rgba8().is_some_and(|pixels| pixels.pixels().any(|pixel| pixel[3] < 255));
    if transparent { png(&image) } else { jpeg(&image.into_rgb8().into()) }
}

fn upright(bytes: &[u8]) -> (DynamicImage, Option<Vec<u8>>) {
    let mut decoder =
        ImageReader::new(Cursor::new(bytes)).with_guessed_format().unwrap().into_decoder().unwrap();
    let (orientation, profile) = (decoder.orientation().unwrap(), decoder.icc_profile().unwrap());
    let mut image = DynamicImage::from_decoder(decoder).unwrap();
    image.apply_orientation(orientation);
    (image, profile)
}

/// How close `actual` is to `expected` scaled to its size by Lanczos3, in decibels. Both are put
/// on grey first, so what transparency hides does not count.
pub fn psnr(actual: &DynamicImage, expected: &DynamicImage) -> f64 {
    let on_grey = |image: &DynamicImage| {
        let pixels = image.to_rgba8();
        RgbImage::from_fn(image.width(), image.height(), |x, y| {
            let [red, green, blue, alpha] = pixels.get_pixel(x, y).0.map(u32::from);
            Rgb([red, green, blue]
                .map(|channel| ((channel * alpha + 128 * (255 - alpha) + 127) / 255) as u8))
        })
    };
    let expected = DynamicImage::from(on_grey(expected)).resize_exact(
        actual.width(),
        actual.height(),
        FilterType::Lanczos3,
    );
    let (actual, expected) = (on_grey(actual), expected.into_rgb8());
    let error: u64 =
        actual.iter().zip(expected.iter()).map(|(a, b)| u64::from(a.abs_diff(*b)).pow(2)).sum();
    10.0 * (255.0 * 255.0 * actual.len() as f64 / error as f64).log10()
}
