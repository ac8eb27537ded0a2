//! HEIC through the parser. AVIF, and HEIC that the parser cannot decode, go through a program that
//! the user has installed.

use std::ffi::OsString;
use std::sync::Arc;

use attache_image::{Converted, ImageError, Normalized, Policy, Size};
use attache_model::document::{FigureId, Interrupt, ParseError, Parser, Signature};
use memchr::memmem;

use super::{ConvertError, ConverterFolder, failed};
use crate::admit::Rules;
use crate::convertible::ConvertibleFormat;
use crate::error::AdmitErrorKind;
use crate::rules::Conversion;

/// libheif's command has had two names.
const LIBHEIF: [&[&str]; 2] =
    [&["heif-dec", "{input}", "{output}"], &["heif-convert", "{input}", "{output}"]];
const SIPS: &[&str] = &["sips", "--setProperty", "format", "png", "{input}", "--out", "{output}"];
/// 64 megapixels of noise at 16 bits.
const MAX_OUTPUT_BYTES: u64 = 512 << 20;

/// The main picture of a file, and whether there are more.
type Picture = (Normalized, bool);

pub(super) fn convert(
    format: ConvertibleFormat,
    bytes: &[u8],
    rules: &Rules,
    interrupt: &Interrupt,
) -> Result<Picture, AdmitErrorKind> {
    check_sizes(bytes, &rules.image)?;
    let Conversion { parser, heif_command, .. } = &rules.conversion;
    let is_built_in = format == ConvertibleFormat::Heic && heif_command.is_empty();
    let Some(parser) = parser.as_deref().filter(|_| is_built_in) else {
        return run_converter(format, bytes, rules);
    };
    match decode(parser, bytes, interrupt) {
        Ok((png, has_more)) => Ok((
            attache_image::normalize_converted(&png, Converted::default(), &rules.image)?,
            has_more,
        )),
        Err(ParseError::Unsupported { .. }) => run_converter(format, bytes, rules),
        // Advice to install a converter would not help with a file that is damaged.
        Err(error @ (ParseError::Damaged { .. } | ParseError::Failed { .. })) => {
            run_converter(format, bytes, rules).map_err(|_| error.into())
        }
        Err(error) => Err(error.into()),
    }
}

/// Properties come before the pixels, in which any four bytes may occur by chance.
fn properties(bytes: &[u8]) -> &[u8] {
    &bytes[..memmem::find(bytes, b"mdat").unwrap_or(bytes.len())]
}

fn check_sizes(bytes: &[u8], policy: &Policy) -> Result<(), ImageError> {
    let properties = properties(bytes);
    memmem::find_iter(properties, b"\0\0\0\x14ispe")
        .filter_map(|at| properties.get(at + 12..at + 20)?.as_chunks().0.first_chunk())
        .map(|&[width, height]| Size::new(u32::from_be_bytes(width), u32::from_be_bytes(height)))
        .try_for_each(|size| attache_image::check_size(size, policy))
}

/// The main picture as an upright PNG file, and whether there are more.
fn decode(
    parser: &dyn Parser,
    bytes: &[u8],
    interrupt: &Interrupt,
) -> Result<(Vec<u8>, bool), ParseError> {
    let mut photo = parser.open(Arc::new(bytes.to_vec()), Signature::Heic, interrupt.clone())?;
    let png = photo.draw(&[FigureId { section: 1, index: 0 }]).pop();
    let png = png.ok_or_else(|| ParseError::failed("the parser gave no picture"))??;
    Ok((png, photo.overview().sections > 1))
}

fn run_converter(
    format: ConvertibleFormat,
    bytes: &[u8],
    rules: &Rules,
) -> Result<Picture, AdmitErrorKind> {
    let folder = ConverterFolder::new(
        if format == ConvertibleFormat::Avif { "in.avif" } else { "in.heic" },
        bytes,
    )?;
    let output = folder.path().join("out.png");
    let run = |words: &[&str]| {
        let fill = |word: &&str| {
            word.replace("{input}", &folder.input.to_string_lossy())
                .replace("{output}", &output.to_string_lossy())
        };
        folder.run(format, &words.iter().map(fill).map(OsString::from).collect::<Vec<_>>())
    };
    let configured: Vec<_> = rules.conversion.heif_command.iter().map(String::as_str).collect();
    let is_sips =
        configured.first().map_or(cfg!(target_os = "macos"), |program| program.ends_with(SIPS[0]));
    match (&configured[..], is_sips) {
        ([], false) => run(LIBHEIF[0]).or_else(|error| {
            if matches!(error, ConvertError::NoConverter(_)) { run(LIBHEIF[1]) } else { Err(error) }
        }),
        ([], true) => run(SIPS),
        (words, _) => run(words),
    }?;

    let has_more = !output.exists();
    let output = if has_more { folder.path().join("out-1.png") } else { output };
    let length = output.metadata().map_err(|_| failed("the converter wrote no picture"))?.len();
    if length > MAX_OUTPUT_BYTES {
        return Err(AdmitErrorKind::SourceTooLarge { bytes: length, limit: MAX_OUTPUT_BYTES });
    }
    // libheif, which nearly every converter uses, turns the pixels yet may copy the tag. It also
    // leaves colour code points behind.
    let properties = properties(bytes);
    let colour =
        memmem::find(properties, b"colrnclx").and_then(|at| properties.get(at + 8..at + 12));
    let converted = Converted {
        is_upright: !is_sips,
        code_points: colour.map(|points| (points[1], points[3])),
    };
    Ok((
        attache_image::normalize_converted(&std::fs::read(output)?, converted, &rules.image)?,
        has_more,
    ))
}
