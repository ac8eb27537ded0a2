//! Baseline JPEG on every core: strips are encoded apart and joined with restart markers.

use libjpeg_turbo_rs::{PixelFormat, Subsampling, compress};
use rayon::prelude::*;

use crate::decode::jpeg_segments::{
    DHT, DQT, DRI, EOI, JFIF_START, RST0, SOF_BASELINE, SOS, Segment, Segments,
};
use crate::error::ImageError;
use crate::raster::{Pixel, View};

/// How many coding units a strip aims for. The format allows at most 65,535.
const UNITS_PER_STRIP: usize = 2048;

#[derive(Debug, Clone, Copy)]
pub(super) enum Sampling {
    Grey,
    /// 4:4:4, which keeps coloured text sharp.
    FullChroma,
    /// 4:2:0.
    HalfChroma,
}

pub(super) fn encode(
    view: View<'_>,
    quality: u8,
    sampling: Sampling,
) -> Result<Vec<u8>, ImageError> {
    let width = view.size.width as usize;
    let unit_side = if matches!(sampling, Sampling::HalfChroma) { 16 } else { 8 };
    let units_across = width.div_ceil(unit_side);
    let units_down = UNITS_PER_STRIP.div_ceil(units_across);
    let strips = view
        .pixels
        .par_chunks(width * units_down * unit_side)
        .map(|strip| encode_strip(strip, width, quality, sampling))
        .collect::<Result<Vec<_>, _>>()?;
    join(&strips, view.size.height as u16, (units_across * units_down) as u16)
}

fn encode_strip(
    strip: &[Pixel],
    width: usize,
    quality: u8,
    sampling: Sampling,
) -> Result<Vec<u8>, ImageError> {
    let grey: Vec<u8>;
    let (samples, format, subsampling) = match sampling {
        Sampling::Grey => {
            grey = strip.iter().map(|pixel| pixel[1]).collect();
            (&*grey, PixelFormat::Grayscale, Subsampling::S444)
        }
        Sampling::FullChroma => (strip.as_flattened(), PixelFormat::Rgba, Subsampling::S444),
        Sampling::HalfChroma => (strip.as_flattened(), PixelFormat::Rgba, Subsampling::S420),
    };
    compress(samples, width, strip.len() / width, format, quality, subsampling)
        .map_err(ImageError::corrupt)
}

/// A decoder resets its state at a restart marker, just as at the start of a file. So files with
/// the same tables become one by joining their scans with such markers.
fn join(strips: &[Vec<u8>], height: u16, units_per_strip: u16) -> Result<Vec<u8>, ImageError> {
    let mut file = Vec::with_capacity(strips.iter().map(Vec::len).sum::<usize>() + 8);
    file.extend_from_slice(JFIF_START);
    for (index, strip) in strips.iter().enumerate() {
        for segment in Segments::new(strip) {
            let segment = segment?;
            match (index, segment.marker) {
                (0, DQT | DHT) => segment.write(&mut file),
                (0, SOF_BASELINE) => {
                    let mut frame = segment.payload.to_vec();
                    frame[1..3].copy_from_slice(&height.to_be_bytes());
                    Segment::new(SOF_BASELINE, &frame).write(&mut file);
                }
                (0, SOS) => {
                    if strips.len() > 1 {
                        Segment::new(DRI, &units_per_strip.to_be_bytes()).write(&mut file);
                    }
                    segment.write(&mut file);
                }
                (_, SOS) => {
                    file.extend([0xFF, RST0 + ((index - 1) % 8) as u8]);
                    file.extend_from_slice(segment.entropy);
                }
                _ => {}
            }
        }
    }
    file.extend([0xFF, EOI]);
    Ok(file)
}
