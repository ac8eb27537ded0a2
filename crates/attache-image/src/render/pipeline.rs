//! Keeps every core busy with a decoder that only one can run.
//!
//! The thread that decodes leaves the rest of the work on each band to the shared pool. When the
//! pool falls behind it does that work itself, which bounds memory without blocking.

use std::ops::{ControlFlow, Range};
use std::sync::Mutex;
use std::sync::atomic::Ordering::Relaxed;
use std::sync::atomic::{AtomicBool, AtomicU32};

use attache_model::Size;
use rayon::Scope;

use super::bands::{Band, Bands};
use super::resize::{Resizer, Scratch};
use super::{Job, ToSrgb, lock};
use crate::decode::{Codec, Form, Rows};
use crate::error::ImageError;
use crate::raster::{Pixel, View, is_opaque};

/// A picture up to this size is decoded in the pool, so that no more threads run than there are
/// cores. A larger one would keep other pictures waiting, and stays on the calling thread.
const BRIEF_PIXELS: u64 = 1 << 23;
/// What lies between rows must not pass for transparency.
const PADDING: Pixel = [255; 4];

/// Takes each finished band and its index, on any thread, and may call off the rest. They come in
/// any order, except that the first band of a source that may be transparent comes first.
type Sink<'a> = &'a (dyn Fn(u32, View<'_>) -> ControlFlow<()> + Sync);

pub(super) struct Pipeline<'a> {
    form: Form,
    bands: Bands,
    resizer: Resizer,
    opaque: bool,
    to_srgb: Option<&'a ToSrgb>,
    sink: Sink<'a>,
    /// Buffers are reused, since touching fresh pages costs as much as resizing them.
    spare_sources: Mutex<Vec<Vec<Pixel>>>,
    spare_scratch: Mutex<Vec<Scratch>>,
    in_flight: AtomicU32,
    called_off: AtomicBool,
}

impl<'a> Pipeline<'a> {
    pub(super) fn run(job: Job<'a>, sink: Sink<'a>) -> Result<(), ImageError> {
        let (form, bands) = (job.form(), job.bands());
        let pipeline = Self {
            form,
            bands,
            resizer: Resizer::new(bands, form),
            opaque: job.source.header.opaque,
            to_srgb: job.to_srgb,
            sink,
            spare_sources: Mutex::default(),
            spare_scratch: Mutex::default(),
            in_flight: AtomicU32::new(0),
            called_off: AtomicBool::new(false),
        };
        pipeline.decode(&*job.source.codec)
    }

    /// Where the codec allows, the two halves of the picture are decoded at once.
    fn decode(&self, codec: &dyn Codec) -> Result<(), ImageError> {
        let (count, middle) = (self.bands.count(), self.bands.count() / 2);
        let split_row = self.bands.get(middle).source_rows.start;
        let decode = |codec: &dyn Codec, indices: Range<u32>| {
            codec.decode(self.form, &mut |rows| {
                if self.form.size.pixels() <= BRIEF_PIXELS {
                    rayon::scope(|scope| self.distribute(rows, indices.clone(), scope))
                } else {
                    rayon::in_place_scope(|scope| self.distribute(rows, indices.clone(), scope))
                }
            })
        };
        match self.bands.are_small().then(|| codec.lower_part(split_row)).flatten() {
            None => decode(codec, 0..count),
            Some(lower) => {
                let (upper, lower) =
                    rayon::join(|| decode(codec, 0..middle), || decode(&*lower, middle..count));
                upper.and(lower)
            }
        }
    }

    /// Works through some bands, with `rows` at the start of the first.
    fn distribute<'s>(
        &'s self,
        rows: &mut dyn Rows,
        indices: Range<u32>,
        scope: &Scope<'s>,
    ) -> Result<(), ImageError> {
        let (length, stride) = (self.form.row_length() as usize, self.resizer.stride());
        if indices.len() > 1 {
            scope.spawn(|_| self.resizer.prepare());
        }
        // It begins with the rows that the band shares with the one before.
        let (mut next, mut shared) = (self.spare_source(), 0);
        for index in indices.take_while(|_| !self.called_off.load(Relaxed)) {
            let (band, mut source) = (self.bands.get(index), std::mem::take(&mut next));
            source.resize(band.source_rows.len() * stride, PADDING);
            source[shared..]
                .chunks_mut(stride)
                .try_for_each(|row| rows.read(&mut row[..length]))?;
            let is_last = index + 1 == self.bands.count();
            if is_last {
                rows.finish()?;
            } else {
                let passed = self.bands.get(index + 1).source_rows.start - band.source_rows.start;
                let overlap = &source[passed as usize * stride..];
                (next, shared) = (self.spare_source(), overlap.len());
                next.resize(next.len().max(shared), PADDING);
                next[..shared].copy_from_slice(overlap);
            }

            let crowded = self.in_flight.fetch_add(1, Relaxed) >= self.bands.most_handed_on();
            let leads = index == 0 && !self.opaque;
            if crowded || leads || is_last {
                self.finish(&band, source);
            } else {
                scope.spawn(move |_| self.finish(&band, source));
            }
        }
        Ok(())
    }

    fn spare_source(&self) -> Vec<Pixel> {
        let most = self.bands.most_source_rows() as usize * self.resizer.stride();
        lock(&self.spare_sources).pop().unwrap_or_else(|| Vec::with_capacity(most))
    }

    fn finish(&self, band: &Band, mut source: Vec<Pixel>) {
        let mut scratch = lock(&self.spare_scratch).pop().unwrap_or_default();
        let blended = !self.opaque && !is_opaque(&source);
        let pixels = self.resizer.resize(band, &mut source, blended, &mut scratch);
        if let Some(to_srgb) = self.to_srgb {
            to_srgb.apply(pixels);
        }
        let transparent = blended && !is_opaque(pixels);
        if transparent {
            // What a transparent pixel hides could be anything, secrets included.
            pixels.iter_mut().for_each(|p| *p = if p[3] == 0 { [0; 4] } else { *p });
        } else {
            // Rounding in the filter can leave an alpha of 254.
            pixels
                .iter_mut()
                .for_each(|p| *p = (u32::from_le_bytes(*p) | 0xFF << 24).to_le_bytes());
        }
        let size = Size::new(self.bands.target.width, band.target_rows.len() as u32);
        if (self.sink)(band.index, View { size, pixels, transparent }).is_break() {
            self.called_off.store(true, Relaxed);
        }
        lock(&self.spare_sources).push(source);
        lock(&self.spare_scratch).push(scratch);
        self.in_flight.fetch_sub(1, Relaxed);
    }
}
