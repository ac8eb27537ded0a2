//! Compresses a picture until it fits a byte limit.

mod jpeg;
mod png;

use std::sync::OnceLock;
use std::sync::atomic::AtomicU64;
use std::sync::atomic::Ordering::Relaxed;

use attache_model::{Format, Size};
use rayon::iter::Either;
use rayon::prelude::*;

use self::jpeg::Sampling;
use crate::decode::{ColourModel, Header};
use crate::error::ImageError;
use crate::geometry::MAX_SIDE;
use crate::raster::{Raster, View, strip_rows};
use crate::render::{self, Job, Strips};

/// The largest opaque image that is worth its bytes as a PNG.
pub(crate) const MAX_LOSSLESS_BYTES: u64 = 1 << 20;

/// The same for a master that has to be encoded. Screens stay below it, and photos do not.
pub(crate) const MAX_LOSSLESS_MASTER_BYTES: u64 = 4 << 20;

const QUALITIES: [u8; 5] = [90, 80, 70, 60, 50];
const ZOOM_QUALITIES: [u8; 5] = [92, 80, 70, 60, 50];
const MASTER_QUALITY: u8 = 95;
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
    qualities: [u8; 5],
    limit: u64,
    may_shrink: bool,
}

impl Ladder {
    pub(crate) fn new(source: &Header, limit: u64, may_shrink: bool) -> Self {
        let sampling = match finest_sampling(source) {
            Sampling::FullChroma if source.subsampled => Sampling::HalfChroma,
            finest => finest,
        };
        Self { sampling, qualities: QUALITIES, limit, may_shrink }
    }

    /// A zoom is asked for to see detail, so it keeps more than a whole picture does.
    pub(crate) fn for_zoom(source: &Header, limit: u64) -> Self {
        let sampling = finest_sampling(source);
        Self { sampling, qualities: ZOOM_QUALITIES, limit, may_shrink: true }
    }

    /// Renders and encodes. Nearly every picture fits at the first try, which is made as it is decoded.
    pub(crate) fn encode_job(&self, job: Job<'_>) -> Result<Encoded, ImageError> {
        let picture = job.strips()?;
        match self.first_try(&picture, job.target)? {
            Some(encoded) if encoded.bytes.len() as u64 <= self.limit => Ok(encoded),
            _ => self.encode(picture.into_raster()?.view()),
        }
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
            let framed = frame(view);
            let framed = framed.as_ref().map_or(view, Raster::view);
            let mut bytes = 0;
            for &quality in if framed.transparent { &self.qualities[..1] } else { &self.qualities }
            {
                let encoded = self.try_at(framed, quality)?;
                bytes = encoded.bytes.len() as u64;
                if bytes <= self.limit {
                    return Ok(encoded);
                }
            }
            if !self.may_shrink || view.size.pixels() == 1 {
                return Err(ImageError::EncodedTooLarge { bytes, limit: self.limit });
            }
            // Going back to the first picture each time keeps blur from adding up.
            shrunk = Some(render::resample(picture, view.size.scaled(SHRINK_PERCENT, 100))?);
        }
    }

    fn try_at(&self, view: View<'_>, quality: u8) -> Result<Encoded, ImageError> {
        if view.transparent {
            return png::join(&strips(view, |rows| png::strip(rows, true))?, view.size, true);
        }
        jpeg::join(&strips(view, |rows| jpeg::strip(rows, quality, self.sampling))?, view.size)
    }

    /// The first strip decides between JPEG and PNG. Gives `None` if transparency begins below it.
    fn first_try(&self, picture: &Strips<'_>, size: Size) -> Result<Option<Encoded>, ImageError> {
        let first_is_transparent = OnceLock::new();
        let strips = picture.map(|rows| {
            match (first_is_transparent.get_or_init(|| rows.transparent), rows.transparent) {
                (true, _) => Some(Either::Left(png::strip(rows, true))),
                (false, false) => {
                    Some(Either::Right(jpeg::strip(rows, self.qualities[0], self.sampling)))
                }
                (false, true) => None,
            }
        })?;
        let Some(strips) = strips else { return Ok(None) };
        let (mut lossless, mut lossy) = (Vec::new(), Vec::new());
        for strip in strips {
            match strip {
                Either::Left(strip) => lossless.push(strip?),
                Either::Right(strip) => lossy.push(strip?),
            }
        }
        if lossy.is_empty() {
            png::join(&lossless, size, true).map(Some)
        } else {
            jpeg::join(&lossy, size).map(Some)
        }
    }
}

fn finest_sampling(source: &Header) -> Sampling {
    if source.model == ColourModel::Grey { Sampling::Grey } else { Sampling::FullChroma }
}

/// Renders and encodes with no loss that a zoom would show: as a PNG, or as a fine JPEG if the
/// picture is a photo. The caller says whether any pixel is `transparent`.
pub(crate) fn finely(job: Job<'_>, transparent: bool) -> Result<Encoded, ImageError> {
    let (header, size, picture) = (&job.source.header, job.target, job.strips()?);
    let must_be_png = transparent || size.width.max(size.height) > MAX_SIDE;
    if must_be_png || !header.subsampled {
        let spent = AtomicU64::new(0);
        let strips = picture.map(|rows| {
            let strip = png::strip(rows, transparent);
            let bytes = strip.as_ref().map_or(0, png::Strip::compressed_bytes);
            let total = spent.fetch_add(bytes, Relaxed) + bytes;
            (must_be_png || total <= MAX_LOSSLESS_MASTER_BYTES).then_some(strip)
        })?;
        if let Some(strips) = strips {
            let strips: Vec<_> = strips.into_iter().collect::<Result<_, _>>()?;
            return png::join(&strips, size, transparent);
        }
    }
    let sampling = finest_sampling(header);
    let strips = picture.map(|rows| Some(jpeg::strip(rows, MASTER_QUALITY, sampling)))?;
    let strips = strips.expect("no strip calls off the rest");
    jpeg::join(&strips.into_iter().collect::<Result<Vec<_>, _>>()?, size)
}

/// A PNG of at most `limit` bytes, if there is one. The work stops once it is plain that there is not.
pub(crate) fn lossless_within(view: View<'_>, limit: u64) -> Result<Option<Encoded>, ImageError> {
    let (alpha, spent) = (view.transparent, AtomicU64::new(0));
    let strips = strips(view, |rows| {
        let strip = (spent.load(Relaxed) <= limit).then(|| png::strip(rows, alpha)).transpose()?;
        Ok(strip.inspect(|strip| _ = spent.fetch_add(strip.compressed_bytes(), Relaxed)))
    })?;
    let Some(strips) = strips.into_iter().collect::<Option<Vec<_>>>() else { return Ok(None) };
    let encoded = png::join(&strips, view.size, alpha)?;
    Ok(Some(encoded).filter(|encoded| encoded.bytes.len() as u64 <= limit))
}

fn strips<T: Send>(
    view: View<'_>,
    encode: impl Fn(View<'_>) -> Result<T, ImageError> + Sync,
) -> Result<Vec<T>, ImageError> {
    let width = view.size.width;
    let strips =
        view.pixels.par_chunks(width as usize * strip_rows(width) as usize).map(|pixels| {
            encode(View { size: Size::new(width, pixels.len() as u32 / width), pixels, ..view })
        });
    strips.collect()
}
