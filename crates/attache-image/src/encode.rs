//! Compresses a picture until it fits a byte limit.

mod jpeg;
mod png;

use self::jpeg::Sampling;
use crate::decode::{ColourModel, Header};
use crate::error::ImageError;
use crate::format::Format;
use crate::geometry::Size;
use crate::raster::{Raster, View};
use crate::render;

/// The largest opaque image that is worth its bytes as a PNG.
pub(crate) const MAX_LOSSLESS_BYTES: u64 = 1 << 20;

const QUALITIES: [u8; 5] = [90, 80, 70, 60, 50];
const SHRINK_PERCENT: u32 = 85;

/// An upright, 8-bit, sRGB PNG or JPEG file with no metadata.
#[derive(Debug, Clone, PartialEq, Eq)]
pub struct Encoded {
    /// The file.
    pub bytes: Vec<u8>,
    /// PNG or JPEG.
    pub format: Format,
    /// Its dimensions.
    pub size: Size,
    /// Whether any pixel is not fully opaque.
    pub transparent: bool,
}

/// Tries falling JPEG qualities, or PNG for a transparent picture, at falling sizes.
pub(crate) struct Ladder {
    sampling: Sampling,
    limit: u64,
    may_shrink: bool,
}

impl Ladder {
    pub(crate) fn new(source: &Header, limit: u64, may_shrink: bool) -> Self {
        let sampling = match source.model {
            ColourModel::Grey => Sampling::Grey,
            _ if source.subsampled => Sampling::HalfChroma,
            _ => Sampling::FullChroma,
        };
        Self { sampling, limit, may_shrink }
    }

    pub(crate) fn encode(&self, picture: View<'_>) -> Result<Encoded, ImageError> {
        self.encode_framed(picture, |_| None)
    }

    /// As [`Self::encode`], but `frame` may replace the picture at each size before it is tried.
    pub(crate) fn encode_framed(
        &self,
        picture: View<'_>,
        frame: impl Fn(View<'_>) -> Option<Raster>,
    ) -> Result<Encoded, ImageError> {
        let mut shrunk: Option<Raster> = None;
        loop {
            let view = shrunk.as_ref().map_or(picture, Raster::view);
            let encoded = self.best_at_size(frame(view).as_ref().map_or(view, Raster::view))?;
            let bytes = encoded.bytes.len() as u64;
            if bytes <= self.limit {
                return Ok(encoded);
            }
            if !self.may_shrink || view.size.pixels() == 1 {
                return Err(ImageError::EncodedTooLarge { bytes, limit: self.limit });
            }
            // Going back to the first picture each time keeps blur from adding up.
            shrunk = Some(render::resample(picture, view.size.scaled(SHRINK_PERCENT, 100))?);
        }
    }

    /// The best encoding that fits, or else the smallest.
    fn best_at_size(&self, view: View<'_>) -> Result<Encoded, ImageError> {
        if view.transparent {
            return lossless(view);
        }
        let mut bytes = Vec::new();
        for quality in QUALITIES {
            bytes = jpeg::encode(view, quality, self.sampling)?;
            if bytes.len() as u64 <= self.limit {
                break;
            }
        }
        Ok(Encoded { bytes, format: Format::Jpeg, size: view.size, transparent: false })
    }
}

pub(crate) fn lossless(view: View<'_>) -> Result<Encoded, ImageError> {
    let bytes = png::encode(view).map_err(ImageError::corrupt)?;
    Ok(Encoded { bytes, format: Format::Png, size: view.size, transparent: view.transparent })
}
