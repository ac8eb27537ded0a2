//! A HEIC photo. Its pictures are decoded, cropped and turned, and admission converts their colours.
//!
//! A gain map is ignored, which leaves the picture that an ordinary screen shows.

use std::borrow::Cow;
use std::ops::RangeInclusive;

use attache_model::document::{
    Document, DocumentKind, FigureId, FileBytes, Overview, ParseError, Section,
};
use heifer::FileTypeResult;
use heifer::heifer_hevc_dec::nal::NalUnit;
use heifer::heifer_hevc_dec::params::ParameterSets;
use heifer::heifer_isobmff::boxes::{ColorInfo, Property};
use heifer::heifer_isobmff::{HeifFile, ItemId};

use crate::tiff::picture_section;

/// A larger picture is encoded again by admission, so compressing it here would be wasted. A smaller
/// one may be kept as it is.
const MAX_COMPRESSED_PIXELS: u64 = 1_000_000;
/// How many derived pictures, such as grids, may lie between a picture and its pixels.
const MAX_DERIVATIONS: usize = 4;
/// H.273's code for a colour property that is not stated.
const UNSPECIFIED: u8 = 2;

pub(crate) fn open(file: FileBytes) -> Result<Box<dyn Document>, ParseError> {
    let pictures = match HeifFile::parse(&file) {
        Ok(container) => container.top_level_image_ids().len(),
        // A sequence is laid out as a film is.
        Err(_) if heifer::check_file_type(&file) == FileTypeResult::Unsupported => {
            return Err(rare_kind());
        }
        Err(error) => return Err(ParseError::damaged(error)),
    };
    Ok(Box::new(Heic { file, pictures }))
}

/// The first section is the primary picture. Those of a burst follow, and cannot be drawn.
struct Heic {
    file: FileBytes,
    pictures: usize,
}

impl Document for Heic {
    fn overview(&self) -> Overview {
        Overview::new(DocumentKind::Heic, self.pictures)
    }

    fn read(
        &mut self,
        numbers: RangeInclusive<usize>,
        _: usize,
    ) -> Result<Vec<Section>, ParseError> {
        let section = |number| if number == 1 { picture_section() } else { Section::default() };
        Ok(numbers.map(section).collect())
    }

    fn draw(&mut self, figures: &[FigureId]) -> Vec<Result<Vec<u8>, ParseError>> {
        let draw = |figure: &FigureId| match figure.section {
            1 => primary_as_png(&self.file),
            _ => Err(ParseError::failed("only its main picture is read")),
        };
        figures.iter().map(draw).collect()
    }
}

fn primary_as_png(bytes: &[u8]) -> Result<Vec<u8>, ParseError> {
    let options = heifer::Options { max_threads: rayon::current_num_threads(), max_pixels: 0 };
    let image = heifer::decode_rgba8(bytes, &options).map_err(|error| match error {
        heifer::Error::Unsupported(_) => rare_kind(),
        error => ParseError::damaged(error),
    })?;
    let file = HeifFile::parse(bytes).map_err(ParseError::damaged)?;
    let icc = file.icc_profile(file.primary_id).map_err(ParseError::damaged)?;
    let code_points = if icc.is_none() { code_points(&file) } else { None };
    write_png(image, icc, code_points).map_err(ParseError::failed)
}

fn rare_kind() -> ParseError {
    ParseError::Unsupported { what: "a rare kind of HEIF image".to_owned() }
}

fn write_png(
    image: heifer::Image<u8>,
    icc: Option<&[u8]>,
    code_points: Option<[u8; 2]>,
) -> Result<Vec<u8>, png::EncodingError> {
    let mut info = png::Info::with_size(image.width, image.height);
    info.color_type = if image.has_alpha { png::ColorType::Rgba } else { png::ColorType::Rgb };
    info.icc_profile = icc.map(Cow::Borrowed);
    let is_large = u64::from(image.width) * u64::from(image.height) > MAX_COMPRESSED_PIXELS;
    let samples = if image.has_alpha { image.data } else { image.into_rgb8() };

    let mut file = Vec::new();
    let mut encoder = png::Encoder::with_info(&mut file, info)?;
    if is_large {
        encoder.set_compression(png::Compression::NoCompression);
    }
    let mut writer = encoder.write_header()?;
    if let Some([primaries, transfer]) = code_points {
        // The samples are RGB, and use their full range.
        writer.write_chunk(png::chunk::cICP, &[primaries, transfer, 0, 1])?;
    }
    writer.write_image_data(&samples)?;
    writer.finish()?;
    Ok(file)
}

/// The primary picture's colour primaries and transfer function. A grid may leave them to its tiles.
fn code_points(file: &HeifFile<'_>) -> Option<[u8; 2]> {
    let first_source = |&item: &ItemId| file.referenced_items(item, b"dimg").first().copied();
    std::iter::successors(Some(file.primary_id), first_source)
        .take(MAX_DERIVATIONS + 1)
        .flat_map(|item| [stated_by_container(file, item), stated_by_stream(file, item)])
        .flatten()
        .find(|&points| points != [UNSPECIFIED; 2])
}

fn stated_by_container(file: &HeifFile<'_>, item: ItemId) -> Option<[u8; 2]> {
    file.item_properties(item).ok()?.find_map(|property| match *property {
        Property::Color(ColorInfo::Nclx { primaries, transfer, .. }) => {
            Some([primaries.try_into().ok()?, transfer.try_into().ok()?])
        }
        _ => None,
    })
}

fn stated_by_stream(file: &HeifFile<'_>, item: ItemId) -> Option<[u8; 2]> {
    let mut sets = ParameterSets::default();
    for unit in &file.hevc_config(item).ok()??.nal_units {
        sets.add(&NalUnit::parse(unit).ok()?).ok()?;
    }
    let video = sets.sps.iter().flatten().find_map(|sequence| sequence.vui.as_ref())?;
    Some([video.colour_primaries, video.transfer_characteristics])
}
