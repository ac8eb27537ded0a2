//! A picture that is put together from bands, each of which was made upright by itself.
//!
//! A transposed band is a column of the picture. Writing that into every row would miss the cache
//! each time, so each column stays in one piece, and rows are gathered a strip at a time.

use std::ops::ControlFlow;
use std::sync::Mutex;
use std::sync::atomic::AtomicBool;
use std::sync::atomic::Ordering::Relaxed;

use attache_model::Size;
use rayon::prelude::*;

use super::pipeline::Pipeline;
use super::{Job, lock};
use crate::error::ImageError;
use crate::raster::{Pixel, Raster, View, strip_rows};

pub(crate) struct Columns {
    size: Size,
    /// From left to right. Bands that were not transposed make up one column together.
    widths: Vec<usize>,
    /// All the rows of each column in turn.
    pixels: Vec<Pixel>,
    transparent: bool,
}

impl Columns {
    pub(super) fn render(job: Job<'_>) -> Result<Self, ImageError> {
        let (size, orientation, bands) = (job.target, job.source.header.orientation, job.bands());
        let mut pixels = vec![[0; 4]; size.pixels() as usize];
        let band_pixels = bands.target.width as usize * bands.rows_per_band as usize;
        let mut places: Vec<_> = if orientation.reverses_rows() {
            pixels.rchunks_mut(band_pixels).rev().collect()
        } else {
            pixels.chunks_mut(band_pixels).collect()
        };
        let widths = if orientation.transpose {
            places.iter().map(|place| place.len() / size.height as usize).collect()
        } else {
            vec![size.width as usize]
        };
        if orientation.reverses_rows() {
            places.reverse();
        }

        let (places, transparent) = (Mutex::new(places), AtomicBool::new(false));
        Pipeline::run(job, &|index, band| {
            let place = std::mem::take(&mut lock(&places)[index as usize]);
            orientation.turn(band, place);
            transparent.fetch_or(band.transparent, Relaxed);
            ControlFlow::Continue(())
        })?;
        Ok(Self { size, widths, pixels, transparent: transparent.into_inner() })
    }

    /// This may need a second copy, but only after the decoder has let go of its own.
    pub(super) fn into_raster(self) -> Raster {
        let Self { size, transparent, .. } = self;
        if self.widths.len() == 1 {
            return Raster { size, pixels: self.pixels, transparent };
        }
        let (mut pixels, rows) = (vec![[0; 4]; self.pixels.len()], strip_rows(size.width) as usize);
        let strips = pixels.par_chunks_mut(rows * size.width as usize);
        strips.enumerate().for_each(|(index, strip)| self.gather(index * rows, strip));
        Raster { size, pixels, transparent }
    }

    /// Gives what `map` makes of each strip, or `None` as soon as it does.
    pub(super) fn map_strips<T: Send>(
        &self,
        map: impl Fn(View<'_>) -> Option<T> + Sync,
    ) -> Option<Vec<T>> {
        let (Size { width, height }, rows) = (self.size, strip_rows(self.size.width));
        let tops = (0..height).into_par_iter().step_by(rows as usize);
        let strips = tops.map_init(Vec::new, |pixels, top| {
            let size = Size::new(width, rows.min(height - top));
            pixels.resize(size.pixels() as usize, [0; 4]);
            self.gather(top as usize, pixels);
            map(View { size, pixels, transparent: self.transparent })
        });
        strips.collect()
    }

    /// Fills `out` with whole rows, from the row `top` down.
    fn gather(&self, top: usize, out: &mut [Pixel]) {
        let mut left = 0;
        for &width in &self.widths {
            let pieces =
                self.pixels[left * self.size.height as usize + top * width..].chunks(width);
            for (row, piece) in out.chunks_mut(self.size.width as usize).zip(pieces) {
                row[left..][..width].copy_from_slice(piece);
            }
            left += width;
        }
    }
}
