//! Conversion to sRGB.

use std::sync::Arc;

use moxcms::{
    CicpProfile, ColorProfile, DataColorSpace, Layout, MatrixCoefficients, Transform8BitExecutor,
    TransformOptions,
};

use super::tone_map::ToneMap;
use crate::decode::{ColourModel, Header, Profile};
use crate::error::contain_panics;
use crate::raster::Pixel;

/// Screenshots are mostly flat, so a group of this many pixels is often the same as the one before.
const GROUP: usize = 8;
/// How many groups pass through a profile at a time, via buffers on the stack.
const GROUPS_AT_ONCE: usize = 256;

/// What turns an image's own colours into sRGB.
pub(crate) enum ToSrgb {
    Rgb(Arc<Transform8BitExecutor>),
    /// The sRGB level of each grey level.
    Grey(Box<[u8; 256]>),
    Cmyk(Arc<Transform8BitExecutor>),
    /// Inks with no profile, mixed the way browsers mix them.
    PlainCmyk,
    /// PQ or HLG, whose white a plain conversion would leave dark.
    Hdr(Box<ToneMap>),
}

impl ToSrgb {
    /// The conversion for an image, or `None` if it is sRGB already. A profile that is damaged or
    /// describes another colour model is ignored.
    pub(crate) fn new(header: &Header) -> Option<Self> {
        let profiled = contain_panics(|| Ok(Self::from_profile(header))).ok().flatten();
        match header.model {
            ColourModel::InvertedCmyk => profiled.or(Some(Self::PlainCmyk)),
            ColourModel::Grey | ColourModel::Rgb => profiled,
        }
    }

    fn from_profile(header: &Header) -> Option<Self> {
        match *header.profile.as_ref()? {
            Profile::Icc(ref bytes) => {
                let profile = ColorProfile::new_from_slice(bytes).ok()?;
                let cicp = profile.cicp.filter(|_| header.model != ColourModel::InvertedCmyk);
                // The tag's range is that of a video signal, not of the pixels that it comes with.
                let hdr = cicp.and_then(|cicp| {
                    Self::hdr(cicp.color_primaries as u8, cicp.transfer_characteristics as u8, true)
                });
                hdr.or_else(|| Self::sdr(&profile, header.model))
            }
            Profile::Cicp { primaries, transfer, full_range } => {
                Self::hdr(primaries, transfer, full_range).or_else(|| {
                    let profile = ColorProfile::new_from_cicp(CicpProfile {
                        color_primaries: primaries.try_into().ok()?,
                        transfer_characteristics: transfer.try_into().ok()?,
                        matrix_coefficients: MatrixCoefficients::Identity,
                        full_range,
                    });
                    Self::sdr(&profile, header.model)
                })
            }
        }
    }

    fn hdr(primaries: u8, transfer: u8, full_range: bool) -> Option<Self> {
        ToneMap::new(primaries, transfer, full_range).map(|map| Self::Hdr(Box::new(map)))
    }

    fn sdr(profile: &ColorProfile, model: ColourModel) -> Option<Self> {
        let transform = |from, to| {
            let srgb = ColorProfile::new_srgb();
            profile.create_transform_8bit(from, &srgb, to, TransformOptions::default()).ok()
        };
        let conversion = match (profile.color_space, model) {
            (DataColorSpace::Cmyk, ColourModel::InvertedCmyk) => {
                return transform(Layout::Rgba, Layout::Rgba).map(Self::Cmyk);
            }
            (DataColorSpace::Gray, ColourModel::Grey) => {
                let levels: [u8; 256] = std::array::from_fn(|level| level as u8);
                let mut rgb = [[0; 3]; 256];
                transform(Layout::Gray, Layout::Rgb)?
                    .transform(&levels, rgb.as_flattened_mut())
                    .ok()?;
                Self::Grey(Box::new(rgb.map(|[_, green, _]| green)))
            }
            (DataColorSpace::Rgb, ColourModel::Rgb | ColourModel::Grey) => {
                Self::Rgb(transform(Layout::Rgba, Layout::Rgba)?)
            }
            _ => return None,
        };
        conversion.is_worth_applying().then_some(conversion)
    }

    /// Tries the conversion on a lattice of colours. The many spellings of sRGB move none of them
    /// visibly, and a damaged profile does not keep white light and black dark.
    fn is_worth_applying(&self) -> bool {
        const LEVELS: [u8; 6] = [0, 24, 64, 128, 200, 255];
        let lattice: Vec<Pixel> = match self {
            Self::Grey(_) => LEVELS.map(|grey| [grey, grey, grey, 255]).into(),
            _ => {
                (0..216).map(|i| [LEVELS[i / 36], LEVELS[i / 6 % 6], LEVELS[i % 6], 255]).collect()
            }
        };
        let mut converted = lattice.clone();
        self.apply(&mut converted);
        let (black, white) = (converted[0], converted[converted.len() - 1]);
        let sane = (0..3).all(|channel| black[channel] < 96 && white[channel] > 160);
        let mut samples = lattice.as_flattened().iter().zip(converted.as_flattened());
        sane && samples.any(|(before, after)| before.abs_diff(*after) > 2)
    }

    pub(super) fn apply(&self, pixels: &mut [Pixel]) {
        match self {
            Self::Rgb(transform) => through(transform, pixels, |pixel| pixel),
            Self::Cmyk(transform) => through(transform, pixels, |inks| inks.map(|ink| !ink)),
            Self::Hdr(map) => map.apply(pixels),
            Self::Grey(levels) => pixels.iter_mut().for_each(|pixel| {
                let grey = levels[usize::from(pixel[0])];
                *pixel = [grey, grey, grey, pixel[3]];
            }),
            Self::PlainCmyk => pixels.iter_mut().for_each(|pixel| {
                let mix = |ink: u8| ((u16::from(ink) * u16::from(pixel[3]) + 127) / 255) as u8;
                *pixel = [mix(pixel[0]), mix(pixel[1]), mix(pixel[2]), 255];
            }),
        }
    }
}

/// Converts `pixels`, leaving out each group that repeats the one before it.
fn through(
    transform: &Arc<Transform8BitExecutor>,
    pixels: &mut [Pixel],
    prepare: impl Fn(Pixel) -> Pixel,
) {
    let convert = |from: &[Pixel], to: &mut [Pixel]| {
        let converted = transform.transform(from.as_flattened(), to.as_flattened_mut());
        converted.expect("both buffers hold the same number of four-byte pixels");
    };
    let [mut distinct, mut converted] = [[[[0; 4]; GROUP]; GROUPS_AT_ONCE]; 2];
    let mut places = [0; GROUPS_AT_ONCE];
    let (groups, rest) = pixels.as_chunks_mut::<GROUP>();
    for groups in groups.chunks_mut(GROUPS_AT_ONCE) {
        let mut last = 0;
        for (index, group) in groups.iter().enumerate() {
            last += usize::from(index > 0 && *group != groups[index - 1]);
            (distinct[last], places[index]) = (group.map(&prepare), last);
        }
        convert(distinct[..=last].as_flattened(), converted[..=last].as_flattened_mut());
        groups.iter_mut().zip(&places).for_each(|(group, &place)| *group = converted[place]);
    }
    convert(&rest.iter().copied().map(prepare).collect::<Vec<_>>(), rest);
}
