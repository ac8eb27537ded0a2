//! Baseline JPEG on every core: strips are encoded apart and joined with restart markers.

use attache_model::{Format, Size};
use libjpeg_turbo_rs::{PixelFormat, Subsampling, compress};

use super::Encoded;
use crate::decode::jpeg_segments::{
    DHT, DQT, DRI, EOI, JFIF_START, RST0, SOF_BASELINE, SOS, Segment, Segments,
};
use crate::error::ImageError;
use crate::raster::View;

#[derive(Debug, Clone, Copy)]
pub(super) enum Sampling {
    Grey,
    /// 4:4:4, which keeps coloured text sharp.
    FullChroma,
    /// 4:2:0.
    HalfChroma,
}

/// Some rows as a file of their own.
pub(super) struct Strip {
    file: Vec<u8>,
    /// How many coding units it has.
    units: u32,
}

pub(super) fn strip(view: View<'_>, quality: u8, sampling: Sampling) -> Result<Strip, ImageError> {
    let grey: Vec<u8>;
    let (samples, format, subsampling, unit_side) = match sampling {
        Sampling::Grey => {
            grey = view.pixels.iter().map(|pixel| pixel[1]).collect();
            (&*grey, PixelFormat::Grayscale, Subsampling::S444, 8)
        }
        Sampling::FullChroma => {
            (view.pixels.as_flattened(), PixelFormat::Rgba, Subsampling::S444, 8)
        }
        Sampling::HalfChroma => {
            (view.pixels.as_flattened(), PixelFormat::Rgba, Subsampling::S420, 16)
        }
    };
    let (width, height) = (view.size.width, view.size.height);
    let file = compress(samples, width as usize, height as usize, format, quality, subsampling);
    let units = width.div_ceil(unit_side) * height.div_ceil(unit_side);
    Ok(Strip { file: file.map_err(ImageError::corrupt)?, units })
}

/// A decoder resets its state at a restart marker, just as at the start of a file. So files with
/// the same tables become one by joining their scans with such markers. All but the last must hold
/// the same number of whole units.
pub(super) fn join(strips: &[Strip], size: Size) -> Result<Encoded, ImageError> {
    let mut file = Vec::with_capacity(strips.iter().map(|s| s.file.len()).sum::<usize>() + 8);
    file.extend_from_slice(JFIF_START);
    for (index, strip) in strips.iter().enumerate() {
        for segment in Segments::new(&strip.file) {
            let segment = segment?;
            match (index, segment.marker) {
                (0, DQT | DHT) => segment.write_header(&mut file),
                (0, SOF_BASELINE) => segment.write_with_height(size.height, &mut file),
                (0, SOS) => {
                    if strips.len() > 1 {
                        let interval = u16::try_from(strip.units).map_err(ImageError::corrupt)?;
                        Segment::new(DRI, &interval.to_be_bytes()).write_header(&mut file);
                    }
                    segment.write_header(&mut file);
                }
                (_, SOS) => {
                    file.extend([0xFF, RST0 + ((index - 1) % 8) as u8]);
                }
                _ => {}
            }
            file.extend_from_slice(segment.entropy);
        }
    }
    file.extend([0xFF, EOI]);
    Ok(Encoded { bytes: file, format: Format::Jpeg, size, transparent: false })
}
