//! Why an image was refused.

use std::fmt::Display;
use std::panic::{AssertUnwindSafe, catch_unwind};

use attache_model::{Code, Explain, Remedy, Size};

/// Why an image was refused. Each limit error carries the actual value and the limit.
#[derive(Debug, Clone, PartialEq, Eq, thiserror::Error)]
#[allow(missing_docs, reason = "the messages document the variants")]
pub enum ImageError {
    #[error("image source is {bytes} bytes, exceeding the {limit}-byte limit")]
    SourceTooLarge { bytes: u64, limit: u64 },
    #[error("image has {pixels} pixels, exceeding the {limit}-pixel limit")]
    PixelLimit { pixels: u64, limit: u64 },
    #[error("image decodes to {bytes} bytes, exceeding the {limit}-byte decode limit")]
    DecodedTooLarge { bytes: u64, limit: u64 },
    #[error("image needs {bytes} bytes of working memory, exceeding the {limit}-byte limit")]
    DecodeWorkTooLarge { bytes: u64, limit: u64 },
    #[error("JPEG has {scans} scans, exceeding the {limit}-scan limit for an image of its size")]
    TooManyScans { scans: u64, limit: u64 },
    #[error("image is {size}, exceeding the {limit} limit")]
    DimensionsExceeded { size: Size, limit: Size },
    #[error("image encodes to {bytes} bytes at best, exceeding the {limit}-byte limit")]
    EncodedTooLarge { bytes: u64, limit: u64 },
    #[error("the box holds no part of the image, which is {size}")]
    EmptyRegion { size: Size },
    #[error("the bytes are not a PNG, JPEG, GIF or WebP image")]
    UnknownFormat,
    #[error("{variant} is not supported")]
    UnsupportedVariant { variant: &'static str },
    #[error("image is corrupt: {reason}")]
    Corrupt { reason: String },
}

impl Explain for ImageError {
    fn code(&self) -> Code {
        match self {
            Self::SourceTooLarge { .. } => Code::SourceTooLarge,
            Self::PixelLimit { .. } => Code::PixelLimit,
            Self::DecodedTooLarge { .. } => Code::DecodedTooLarge,
            Self::DecodeWorkTooLarge { .. } | Self::TooManyScans { .. } => Code::DecodeWorkTooLarge,
            Self::DimensionsExceeded { .. } => Code::DimensionsExceeded,
            Self::EncodedTooLarge { .. } => Code::EncodedTooLarge,
            Self::UnknownFormat | Self::UnsupportedVariant { .. } => Code::UnsupportedFormat,
            Self::EmptyRegion { .. } => Code::InvalidRange,
            Self::Corrupt { .. } => Code::CorruptImage,
        }
    }

    fn remedies(&self) -> Vec<Remedy> {
        let advice = match self {
            Self::SourceTooLarge { .. } => {
                "save a smaller copy, or raise attachment.image.max_source_bytes"
            }
            Self::PixelLimit { .. }
            | Self::DecodedTooLarge { .. }
            | Self::DecodeWorkTooLarge { .. } => "crop the image or scale it down first",
            Self::DimensionsExceeded { .. } => {
                "scale the image down, or turn on attachment.image.auto_resize"
            }
            Self::EncodedTooLarge { .. } => {
                "use a smaller image, or raise attachment.image.max_encoded_bytes"
            }
            Self::TooManyScans { .. } | Self::UnknownFormat | Self::UnsupportedVariant { .. } => {
                "save it as an ordinary PNG or JPEG"
            }
            Self::EmptyRegion { .. } => "give a box that lies within the image",
            Self::Corrupt { .. } => "save, export or download the image again",
        };
        vec![Remedy::advice(advice)]
    }
}

impl ImageError {
    pub(crate) fn corrupt(reason: impl Display) -> Self {
        Self::Corrupt { reason: reason.to_string().trim().trim_matches('"').to_owned() }
    }

    pub(crate) fn truncated() -> Self {
        Self::corrupt("the file ends before the picture does")
    }
}

/// Runs `work`, reporting a codec's panic as a corrupt image.
pub(crate) fn contain_panics<T>(
    work: impl FnOnce() -> Result<T, ImageError>,
) -> Result<T, ImageError> {
    // Whatever `work` changes is its own and is dropped with it.
    catch_unwind(AssertUnwindSafe(work))
        .unwrap_or_else(|_| Err(ImageError::corrupt("the decoder could not process it")))
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn a_panic_on_a_worker_thread_is_a_corrupt_image() {
        let result = contain_panics(|| {
            rayon::scope(|scope| scope.spawn(|_| panic!("index out of bounds")));
            Ok(())
        });
        assert_eq!(result.unwrap_err().code(), "corrupt_image");
    }
}
