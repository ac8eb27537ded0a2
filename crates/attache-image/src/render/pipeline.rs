//! Keeps every core busy with a decoder that only one can run.
//!
//! One thread of the pool decodes band after band, and leaves the rest of the work on each to the
//! others. When they fall behind it does that work itself, so no thread waits for another.

use std::ops::Range;
use std::sync::Mutex;
use std::sync::atomic::{AtomicU32, Ordering::Relaxed};

use super::bands::{Band, Bands};
use super::resize::{Resizer, Scratch};
use super::{ToSrgb, lock};
use crate::decode::{Codec, Rows};
use crate::error::ImageError;
use crate::geometry::Size;
use crate::raster::{Pixel, View, is_opaque};

/// The band that makes this many is finished by the thread that decoded it, which bounds memory.
pub(super) const MAX_BANDS_IN_FLIGHT: u32 = 4;

/// Takes each finished band and its index, in any order and on any thread.
pub(super) type Sink<'a> = &'a (dyn Fn(u32, View<'_>) + Sync);

pub(super) struct Pipeline<'a> {
    bands: Bands,
    resizer: Resizer,
    opaque: bool,
    to_srgb: Option<&'a ToSrgb>,
    sink: Sink<'a>,
    /// Buffers are reused, since touching fresh pages costs as much as resizing them.
    spare: Mutex<Vec<Workspace>>,
    in_flight: AtomicU32,
}

#[derive(Default)]
struct Workspace {
    source: Vec<Pixel>,
    scratch: Scratch,
}

impl<'a> Pipeline<'a> {
    pub(super) fn new(
        bands: Bands,
        opaque: bool,
        to_srgb: Option<&'a ToSrgb>,
        sink: Sink<'a>,
    ) -> Self {
        let (spare, in_flight) = Default::default();
        Self { bands, resizer: Resizer::new(bands), opaque, to_srgb, sink, spare, in_flight }
    }

    pub(super) fn run(&self, codec: &dyn Codec) -> Result<(), ImageError> {
        let (count, middle) = (self.bands.count(), self.bands.count() / 2);
        let split_row = self.bands.get(middle).source_rows.start;
        let decode = |codec: &dyn Codec, indices: Range<u32>| {
            codec.decode(self.bands.source, &mut |rows| self.distribute(rows, indices.clone()))
        };
        match codec.lower_part(split_row) {
            None => decode(codec, 0..count),
            Some(lower) => {
                let (upper, lower) =
                    rayon::join(|| decode(codec, 0..middle), || decode(&*lower, middle..count));
                upper.and(lower)
            }
        }
    }

    /// Works through some bands, with `rows` at the start of the first.
    fn distribute(&self, rows: &mut dyn Rows, indices: Range<u32>) -> Result<(), ImageError> {
        let width = self.bands.source.width as usize;
        rayon::scope(|scope| {
            scope.spawn(|_| self.resizer.prepare());
            // The rows that the previous band shares with the next.
            let mut overlap: Vec<Pixel> = Vec::new();
            for index in indices.clone() {
                let band = self.bands.get(index);
                let mut workspace = lock(&self.spare).pop().unwrap_or_default();
                workspace.source.resize(band.source_rows.len() * width, [0; 4]);
                let (shared, fresh) = workspace.source.split_at_mut(overlap.len());
                shared.copy_from_slice(&overlap);
                rows.read(fresh)?;
                if index + 1 == self.bands.count() {
                    rows.finish()?;
                } else {
                    let passed =
                        self.bands.get(index + 1).source_rows.start - band.source_rows.start;
                    workspace.source[passed as usize * width..].clone_into(&mut overlap);
                }

                let crowded = self.in_flight.fetch_add(1, Relaxed) + 1 >= MAX_BANDS_IN_FLIGHT;
                let sink_needs_it_first = index == 0 && !self.opaque;
                if crowded || sink_needs_it_first {
                    self.finish(&band, workspace);
                } else {
                    scope.spawn(move |_| self.finish(&band, workspace));
                }
            }
            Ok(())
        })
    }

    fn finish(&self, band: &Band, mut workspace: Workspace) {
        let Workspace { source, scratch } = &mut workspace;
        let blended = !self.opaque && !is_opaque(source);
        let pixels = self.resizer.resize(band, source, blended, scratch);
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
        (self.sink)(band.index, View { size, pixels, transparent });
        lock(&self.spare).push(workspace);
        self.in_flight.fetch_sub(1, Relaxed);
    }
}
