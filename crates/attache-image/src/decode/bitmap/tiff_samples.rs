//! From TIFF's many kinds of sample to one byte each, pixel by pixel.

use std::num::NonZero;

use tiff::ColorType;
use tiff::decoder::{BufferLayoutPreference, DecodingResult};

/// Each pixel's samples side by side, from 0 to 255.
pub(super) fn interleaved_bytes(
    decoded: DecodingResult,
    layout: &BufferLayoutPreference,
    colour: ColorType,
    width: usize,
) -> Vec<u8> {
    let channels = usize::from(colour.num_samples());
    let is_planar = layout.planes > 1;
    let samples = match decoded {
        DecodingResult::U8(packed) if colour.bit_depth() < 8 => {
            let row_bytes = layout.row_stride.map_or(1, NonZero::get);
            let row_samples = if is_planar { width } else { width * channels };
            unpack(&packed, colour.bit_depth().into(), row_bytes, row_samples)
        }
        decoded => narrow(decoded, channels == 1),
    };
    if !is_planar {
        return samples;
    }
    let pixels = samples.len() / layout.planes;
    let mut interleaved = vec![0; pixels * channels];
    for (channel, plane) in samples.chunks(pixels).take(channels).enumerate() {
        let places = interleaved[channel..].iter_mut().step_by(channels);
        places.zip(plane).for_each(|(place, &sample)| *place = sample);
    }
    interleaved
}

/// Samples of fewer than eight bits. Each row starts on a byte.
fn unpack(packed: &[u8], bits: usize, row_bytes: usize, row_samples: usize) -> Vec<u8> {
    let max = (1 << bits) - 1;
    let levels: Vec<_> = (0..=max).map(|level| (level * 255 / max) as u8).collect();
    let mut samples = Vec::with_capacity(packed.len() / row_bytes * row_samples);
    for row in packed.chunks_exact(row_bytes) {
        samples.extend((0..row_samples).map(|index| {
            let (byte, bit) = (index * bits / 8, index * bits % 8);
            let pair = u16::from_be_bytes([row[byte], row.get(byte + 1).copied().unwrap_or(0)]);
            levels[usize::from(pair) >> (16 - bits - bit) & max]
        }));
    }
    samples
}

fn narrow(decoded: DecodingResult, is_grey: bool) -> Vec<u8> {
    match decoded {
        DecodingResult::U8(samples) => samples,
        DecodingResult::U16(samples) => {
            samples.iter().map(|&sample| ((u32::from(sample) + 128) / 257) as u8).collect()
        }
        DecodingResult::U32(samples) => stretch(samples.iter().map(|&sample| sample.into())),
        DecodingResult::U64(samples) => stretch(samples.iter().map(|&sample| sample as f64)),
        DecodingResult::I8(samples) => stretch(samples.iter().map(|&sample| sample.into())),
        DecodingResult::I16(samples) => stretch(samples.iter().map(|&sample| sample.into())),
        DecodingResult::I32(samples) => stretch(samples.iter().map(|&sample| sample.into())),
        DecodingResult::I64(samples) => stretch(samples.iter().map(|&sample| sample as f64)),
        DecodingResult::F16(samples) => {
            floats(samples.iter().map(|&sample| sample.into()), is_grey)
        }
        DecodingResult::F32(samples) => {
            floats(samples.iter().map(|&sample| sample.into()), is_grey)
        }
        DecodingResult::F64(samples) => floats(samples.iter().copied(), is_grey),
    }
}

/// A picture's samples run from 0 to 1. A single channel that goes beyond holds measurements.
fn floats(samples: impl Iterator<Item = f64> + Clone, is_grey: bool) -> Vec<u8> {
    if is_grey && samples.clone().any(|sample| !(0.0..=1.0).contains(&sample)) {
        return stretch(samples);
    }
    samples.map(level).collect()
}

/// Measurements, such as heights, have no white of their own. The highest is shown as white.
fn stretch(samples: impl Iterator<Item = f64> + Clone) -> Vec<u8> {
    // Maps mark a place that has no value with the most extreme number there is.
    let values = samples.clone().filter(|sample| sample.abs() < 1e38);
    let low = values.clone().fold(f64::MAX, f64::min);
    let high = values.fold(f64::MIN, f64::max);
    samples.map(|sample| level((sample - low) / (high - low))).collect()
}

/// The cast clamps, and makes 0 of what is not a number.
fn level(fraction: f64) -> u8 {
    (fraction * 255.0 + 0.5) as u8
}
