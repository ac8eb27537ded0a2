//! One page of a TIFF file.

use std::borrow::Cow;
use std::io::{Cursor, ErrorKind};

use attache_model::Size;
use image::metadata::Orientation as Exif;
use tiff::decoder::{Decoder, DecodingResult};
use tiff::tags::{CompressionMethod, ExtraSamples, Tag};
use tiff::{ColorType, TiffError, TiffUnsupportedError};

use super::tiff_mend::{has_palette, mend};
use super::tiff_pages::directory_of_page;
use super::tiff_samples::interleaved_bytes;
use crate::decode::{Codec, ColourModel, Consumer, Form, Header, Profile, SliceRows, Source};
use crate::error::ImageError;

/// Reads the header of a page, counted from 0.
pub(crate) fn open(bytes: &[u8], page: usize) -> Result<Source<'_>, ImageError> {
    let directory = match directory_of_page(bytes, page) {
        Some(directory) => directory,
        // It is damaged, which the decoder will say, or holds nothing but a reduced copy.
        None if page == 0 => 0,
        None => return Err(ImageError::corrupt("it has no such page")),
    };
    let mut original = decoder(bytes, directory)?;
    let palette = has_palette(&mut original).then(|| palette(&mut original)).transpose()?;
    let file = mend(bytes, &mut original);

    let mut decoder = decoder(&file, directory)?;
    let (width, height) = decoder.dimensions().map_err(refuse)?;
    let size = Size::new(width, height);
    let colour = decoder.colortype().map_err(refuse)?;
    let meaning = Meaning::of(colour, palette, &mut decoder)?;
    let stored_bytes = decoder.image_buffer_layout().map_err(refuse)?.complete_len as u64;
    let bytes_per_pixel = stored_bytes.div_ceil(size.pixels().max(1)).try_into().unwrap_or(u8::MAX);
    // The samples are narrowed, interleaved and converted, each time into a frame of their own.
    let working_bytes = size.pixels().saturating_mul(u64::from(colour.num_samples()) + 4);
    let icc = decoder.get_tag_u8_vec(Tag::IccProfile).ok();
    let orientation = decoder.get_tag_unsigned(Tag::Orientation).ok().and_then(Exif::from_exif);
    let header = Header {
        buffered_bytes: stored_bytes.saturating_add(working_bytes),
        model: meaning.model(),
        opaque: !matches!(meaning, Meaning::WithAlpha { .. }),
        has_metadata: icc.is_some(),
        profile: icc.map(Profile::Icc),
        orientation: orientation.map(Into::into).unwrap_or_default(),
        ..Header::plain(size, bytes_per_pixel)
    };
    Source { header, codec: Box::new(Page { file, directory, colour, meaning }) }.non_empty()
}

fn decoder(bytes: &[u8], directory: usize) -> Result<Decoder<Cursor<&[u8]>>, ImageError> {
    let mut decoder = Decoder::new(Cursor::new(bytes)).map_err(refuse)?;
    if directory > 0 {
        decoder.seek_to_image(directory).map_err(refuse)?;
    }
    Ok(decoder)
}

/// The colour of each grey level that an index decodes as.
fn palette(page: &mut Decoder<Cursor<&[u8]>>) -> Result<Vec<[u8; 3]>, ImageError> {
    // All the reds come first, then the greens, then the blues.
    let map = page.get_tag_u16_vec(Tag::ColorMap).map_err(refuse)?;
    let count = map.len() / 3;
    if !(2..=256).contains(&count) {
        return Err(ImageError::UnsupportedVariant { variant: "a TIFF palette of this size" });
    }
    let colour = |level: usize| {
        let index = (level * (count - 1)).div_ceil(255);
        [0, 1, 2].map(|channel| (map[channel * count + index] >> 8) as u8)
    };
    Ok((0..256).map(colour).collect())
}

fn refuse(error: TiffError) -> ImageError {
    use CompressionMethod::{Fax3, Huffman, JPEG};
    use TiffUnsupportedError::UnsupportedCompressionMethod as Compression;

    let variant = match error {
        TiffError::UnsupportedError(Compression(Fax3 | Huffman)) => {
            "TIFF's Group 3 fax compression"
        }
        TiffError::UnsupportedError(Compression(JPEG)) => "TIFF's obsolete JPEG compression",
        TiffError::UnsupportedError(Compression(_)) => "this TIFF's compression",
        TiffError::UnsupportedError(_) => "this TIFF's colour type",
        TiffError::IoError(error) if error.kind() == ErrorKind::UnexpectedEof => {
            return ImageError::truncated();
        }
        error => return ImageError::corrupt(error),
    };
    ImageError::UnsupportedVariant { variant }
}

/// What a pixel's samples stand for.
enum Meaning {
    /// Of several bands, the first is shown.
    Grey,
    Rgb,
    WithAlpha {
        model: ColourModel,
        is_premultiplied: bool,
    },
    Palette(Vec<[u8; 3]>),
    YCbCr,
    Cmyk,
}

impl Meaning {
    fn of(
        colour: ColorType,
        palette: Option<Vec<[u8; 3]>>,
        page: &mut Decoder<Cursor<&[u8]>>,
    ) -> Result<Self, ImageError> {
        let extra = page.get_tag_unsigned(Tag::ExtraSamples).ok().and_then(ExtraSamples::from_u16);
        let is_premultiplied = extra == Some(ExtraSamples::AssociatedAlpha);
        let has_alpha = is_premultiplied || extra == Some(ExtraSamples::UnassociatedAlpha);
        Ok(match (colour, palette) {
            (_, Some(palette)) => Self::Palette(palette),
            (ColorType::Multiband { num_samples: 2, .. }, _) if has_alpha => {
                Self::WithAlpha { model: ColourModel::Grey, is_premultiplied }
            }
            (ColorType::Gray(_) | ColorType::Multiband { .. }, _) => Self::Grey,
            (ColorType::RGB(_), _) => Self::Rgb,
            (ColorType::RGBA(_), _) => {
                Self::WithAlpha { model: ColourModel::Rgb, is_premultiplied }
            }
            (ColorType::YCbCr(_), _) => Self::YCbCr,
            (ColorType::CMYK(_) | ColorType::CMYKA(_), _) => Self::Cmyk,
            _ => return Err(ImageError::UnsupportedVariant { variant: "this TIFF's colour type" }),
        })
    }

    fn model(&self) -> ColourModel {
        match *self {
            Self::Grey => ColourModel::Grey,
            Self::Rgb | Self::Palette(_) | Self::YCbCr => ColourModel::Rgb,
            Self::WithAlpha { model, .. } => model,
            Self::Cmyk => ColourModel::InvertedCmyk,
        }
    }

    /// Rows in [`Self::model`].
    fn rows(&self, mut samples: Vec<u8>, channels: usize) -> SliceRows<Vec<u8>> {
        let pixels = samples.chunks_exact(channels);
        match self {
            Self::Grey if channels > 1 => SliceRows::new(pixels.map(|bands| bands[0]).collect(), 1),
            Self::Palette(colours) => {
                SliceRows::new(pixels.flat_map(|pixel| colours[usize::from(pixel[0])]).collect(), 3)
            }
            Self::YCbCr => SliceRows::new(pixels.flat_map(ycbcr_to_rgb).collect(), 3),
            Self::Cmyk => SliceRows::new(pixels.flat_map(inverted_inks).collect(), 4),
            Self::WithAlpha { is_premultiplied: true, .. } => {
                samples.chunks_exact_mut(channels).for_each(divide_by_alpha);
                SliceRows::new(samples, channels)
            }
            Self::Grey | Self::Rgb | Self::WithAlpha { .. } => SliceRows::new(samples, channels),
        }
    }
}

/// As JPEG defines it.
fn ycbcr_to_rgb(pixel: &[u8]) -> [u8; 3] {
    let luma = f32::from(pixel[0]);
    let [blue, red] = [pixel[1], pixel[2]].map(|chroma| f32::from(chroma) - 128.0);
    [luma + 1.402 * red, luma - 0.344_136 * blue - 0.714_136 * red, luma + 1.772 * blue]
        .map(|level| (level + 0.5) as u8)
}

/// Where a fifth sample makes the inks transparent, the paper shows.
fn inverted_inks(pixel: &[u8]) -> [u8; 4] {
    let alpha = pixel.get(4).map_or(255, |&alpha| u16::from(alpha));
    std::array::from_fn(|ink| !((u16::from(pixel[ink]) * alpha / 255) as u8))
}

fn divide_by_alpha(pixel: &mut [u8]) {
    if let [colour @ .., alpha @ 1..=254] = pixel {
        for sample in colour {
            *sample = (u16::from(*sample) * 255 / u16::from(*alpha)).min(255) as u8;
        }
    }
}

struct Page<'a> {
    file: Cow<'a, [u8]>,
    directory: usize,
    colour: ColorType,
    meaning: Meaning,
}

impl Codec for Page<'_> {
    fn decode(&self, form: Form, consume: Consumer<'_>) -> Result<(), ImageError> {
        let mut decoded = DecodingResult::U8(Vec::new());
        let mut decoder = decoder(&self.file, self.directory)?;
        let layout = decoder.read_image_to_buffer(&mut decoded).map_err(refuse)?;
        // Past a limit of its own, the decoder reads only the first plane.
        if decoded.as_buffer(0).byte_len() < layout.complete_len {
            return Err(refuse(TiffError::LimitsExceeded));
        }
        let samples = interleaved_bytes(decoded, &layout, self.colour, form.size.width as usize);
        consume(&mut self.meaning.rows(samples, self.colour.num_samples().into()))
    }
}
