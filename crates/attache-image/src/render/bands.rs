//! How a resize is divided into horizontal bands that can be worked on apart.
//!
//! The division depends on the two sizes alone, so the result is the same on any number of cores.

use std::ops::Range;

use super::resize::LOBES;
use crate::geometry::Size;

/// Bands are a multiple of this high where they can be, since JPEG codes that many rows together.
pub(crate) const BLOCK_ROWS: u32 = 16;

/// The source pixels in a band of a narrow picture. Small bands share out evenly.
const BAND_PIXELS: u64 = 1 << 16;

/// Each band repeats the filter's reach on both sides, so it should be this thick if memory allows.
const THICK_BAND_ROWS: u64 = 32;
const MAX_THICK_BAND_PIXELS: u64 = 3 << 20;
const MIN_BAND_ROWS: u64 = 4;

#[derive(Clone, Copy)]
pub(super) struct Bands {
    pub source: Size,
    pub target: Size,
    /// In target rows. The last band may have fewer.
    pub rows_per_band: u32,
}

pub(super) struct Band {
    pub index: u32,
    pub target_rows: Range<u32>,
    /// Every source row that the filter reads for `target_rows`.
    pub source_rows: Range<u32>,
}

impl Bands {
    pub(super) fn new(source: Size, target: Size) -> Self {
        let rows_in = |pixels: u64| pixels * u64::from(target.height) / source.pixels();
        let thick = rows_in(MAX_THICK_BAND_PIXELS).clamp(MIN_BAND_ROWS, THICK_BAND_ROWS);
        let rows = rows_in(BAND_PIXELS).max(thick) as u32;
        let rows = if rows > BLOCK_ROWS { rows - rows % BLOCK_ROWS } else { rows };
        Self { source, target, rows_per_band: rows.min(target.height) }
    }

    pub(super) fn count(&self) -> u32 {
        self.target.height.div_ceil(self.rows_per_band)
    }

    pub(super) fn get(&self, index: u32) -> Band {
        let start = index * self.rows_per_band;
        let end = (start + self.rows_per_band).min(self.target.height);
        let first = (self.source_y(start) - self.reach()).floor() as u32;
        let last = (self.source_y(end) + self.reach()).ceil() as u32;
        Band { index, target_rows: start..end, source_rows: first..last.min(self.source.height) }
    }

    /// Where the top edge of a target row lies in the source.
    pub(super) fn source_y(&self, target_row: u32) -> f64 {
        f64::from(target_row) * f64::from(self.source.height) / f64::from(self.target.height)
    }

    /// An upper bound on the pixels and filter weights that one band holds while it is resized.
    pub(super) fn bytes_per_band(&self) -> u64 {
        // A weight is kept as both `f64` and `i16`, and each source pixel is under six of them.
        const WEIGHT_BYTES: u64 = 6 * 10;
        let source_rows = (self.source_y(self.rows_per_band) + 2.0 * self.reach()) as u64 + 2;
        let source_rows = source_rows.min(self.source.height.into());
        let (width, target_rows) = (u64::from(self.source.width), u64::from(self.rows_per_band));
        if self.source == self.target {
            return width * source_rows * 4;
        }
        let pixels =
            width * (source_rows + target_rows) + u64::from(self.target.width) * target_rows;
        pixels * 4 + (width + source_rows) * WEIGHT_BYTES
    }

    /// How many source rows beyond a band's edge the filter reads.
    fn reach(&self) -> f64 {
        if self.source.height == self.target.height { 0.0 } else { LOBES * self.source_y(1) }
    }
}
