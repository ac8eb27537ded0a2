//! From high dynamic range to sRGB. Light is measured here in multiples of reference white, which
//! is the white of paper or of a window, and is far below the most that the signal can carry.

use std::array;

use moxcms::{
    CicpColorPrimaries, CicpProfile, ColorProfile, MatrixCoefficients, TransferCharacteristics,
};

use crate::raster::Pixel;

/// From ITU-R BT.2408.
const REFERENCE_WHITE_NITS: f32 = 203.0;
const PQ_PEAK_NITS: f32 = 10_000.0;
/// The display on which HLG's reference white has that brightness, and its system gamma.
const HLG_PEAK_NITS: f32 = 1000.0;
const HLG_GAMMA: f32 = 1.2;

/// Light up to here is shown as it is, and all the rest shares what room is left. That puts
/// reference white at 248 of 255.
const KNEE: f32 = 0.875;
const SRGB_LUMINANCE: [f32; 3] = [0.2126, 0.7152, 0.0722];
/// Enough that no sRGB level is skipped near black.
const LIGHT_STEPS: usize = 4096;

/// The two curves of ITU-R BT.2100.
#[derive(Clone, Copy, PartialEq, Eq)]
enum Curve {
    Pq,
    Hlg,
}

pub(crate) struct ToneMap {
    curve: Curve,
    /// The linear value of each sample, from 0 to 1.
    linear: [f32; 256],
    to_srgb_primaries: [[f32; 3]; 3],
    srgb_levels: [u8; LIGHT_STEPS],
}

impl ToneMap {
    /// The map for these H.273 code points, if the transfer function is PQ or HLG.
    pub(super) fn new(primaries: u8, transfer: u8, full_range: bool) -> Option<Self> {
        let curve = match transfer.try_into().ok()? {
            TransferCharacteristics::Smpte2084 => Curve::Pq,
            TransferCharacteristics::Hlg => Curve::Hlg,
            _ => return None,
        };
        let (black, peak) = if full_range { (0.0, 255.0) } else { (16.0, 235.0) };
        let signal = |sample: usize| ((sample as f32 - black) / (peak - black)).clamp(0.0, 1.0);
        Some(Self {
            curve,
            linear: array::from_fn(|sample| curve.linear(signal(sample))),
            to_srgb_primaries: matrix_to_srgb(primaries),
            srgb_levels: array::from_fn(|step| srgb_level(step as f32 / (LIGHT_STEPS - 1) as f32)),
        })
    }

    pub(super) fn apply(&self, pixels: &mut [Pixel]) {
        for [samples @ .., _alpha] in pixels {
            let light = fit_highlights(self.light(*samples));
            *samples = light.map(|channel| {
                self.srgb_levels[(channel * (LIGHT_STEPS - 1) as f32 + 0.5) as usize]
            });
        }
    }

    /// What an HDR display would give off, in sRGB's primaries and clipped to its gamut.
    fn light(&self, samples: [u8; 3]) -> [f32; 3] {
        let linear = samples.map(|sample| self.linear[usize::from(sample)]);
        let linear = self.to_srgb_primaries.map(|row| dot(row, linear).max(0.0));
        let nits = match self.curve {
            Curve::Pq => PQ_PEAK_NITS,
            Curve::Hlg => HLG_PEAK_NITS * dot(SRGB_LUMINANCE, linear).powf(HLG_GAMMA - 1.0),
        };
        linear.map(|channel| channel * (nits / REFERENCE_WHITE_NITS))
    }
}

impl Curve {
    /// PQ's EOTF or HLG's inverse OETF, with the constants named as in BT.2100.
    fn linear(self, signal: f32) -> f32 {
        match self {
            Self::Pq => {
                const M1: f32 = 2610.0 / 16384.0;
                const M2: f32 = 2523.0 / 32.0;
                const C1: f32 = 3424.0 / 4096.0;
                const C2: f32 = 2413.0 / 128.0;
                const C3: f32 = 2392.0 / 128.0;
                let root = signal.powf(M2.recip());
                ((root - C1).max(0.0) / (C2 - C3 * root)).powf(M1.recip())
            }
            Self::Hlg if signal <= 0.5 => signal * signal / 3.0,
            Self::Hlg => {
                const A: f32 = 0.178_832_77;
                const B: f32 = 1.0 - 4.0 * A;
                const C: f32 = 0.559_910_7;
                (((signal - C) / A).exp() + B) / 12.0
            }
        }
    }
}

/// Primaries that are unspecified or unknown are taken for BT.2020's, which BT.2100 prescribes.
fn matrix_to_srgb(primaries: u8) -> [[f32; 3]; 3] {
    let stated = CicpColorPrimaries::try_from(primaries)
        .ok()
        .filter(|&primaries| moxcms::ColorPrimaries::try_from(primaries).is_ok());
    let source = ColorProfile::new_from_cicp(CicpProfile {
        color_primaries: stated.unwrap_or(CicpColorPrimaries::Bt2020),
        transfer_characteristics: TransferCharacteristics::Linear,
        matrix_coefficients: MatrixCoefficients::Identity,
        full_range: true,
    });
    source.transform_matrix(&ColorProfile::new_srgb()).to_f32().v
}

/// Brings every channel below 1. All three are scaled alike, so a bright colour keeps its hue.
fn fit_highlights(light: [f32; 3]) -> [f32; 3] {
    const ROOM: f32 = 1.0 - KNEE;
    let brightest = light.into_iter().fold(0.0, f32::max);
    if brightest <= KNEE {
        return light;
    }
    let excess = brightest - KNEE;
    let fitted = KNEE + ROOM * excess / (ROOM + excess);
    light.map(|channel| channel * (fitted / brightest))
}

fn srgb_level(light: f32) -> u8 {
    let signal =
        if light <= 0.003_130_8 { 12.92 * light } else { 1.055 * light.powf(1.0 / 2.4) - 0.055 };
    (signal * 255.0).round() as u8
}

fn dot(left: [f32; 3], right: [f32; 3]) -> f32 {
    left[0] * right[0] + left[1] * right[1] + left[2] * right[2]
}
