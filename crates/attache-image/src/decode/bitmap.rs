//! BMP and TIFF, which no model takes as they are.

mod bmp;
mod tiff;
mod tiff_mend;
mod tiff_pages;
mod tiff_samples;

use super::Source;
use crate::error::ImageError;

pub(crate) use self::tiff::open as open_tiff_page;
pub use self::tiff_pages::{count_pages, has_further_pages};

/// Reads the header of a BMP file, or of the first page of a TIFF file.
pub(crate) fn open(bytes: &[u8]) -> Result<Source<'_>, ImageError> {
    match bytes {
        [b'B', b'M', ..] => bmp::open(bytes),
        [b'I', b'I', ..] | [b'M', b'M', ..] => tiff::open(bytes, 0),
        _ => Err(ImageError::UnsupportedVariant { variant: "this kind of bitmap" }),
    }
}
