//! How a resize is divided into horizontal bands that can be worked on apart.
//!
//! The division depends on the two sizes alone, so the result is the same on any number of cores.

use std::ops::Range;

use attache_model::Size;

use super::resize::LOBES;
use crate::orientation::Orientation;
use crate::raster::strip_rows;

/// A band is thinner than a strip only to stay near this many source pixels.
const MAX_BAND_PIXELS: u64 = 2 << 20;
/// Each band repeats the filter's reach on both sides, so thinner ones would be mostly waste.
const MIN_BAND_ROWS: u64 = 4;
const SMALL_BAND_BYTES: u64 = 16 << 20;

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
    pub(super) fn new(source: Size, upright_target: Size, orientation: Orientation) -> Self {
        let target = upright_target.transposed_if(orientation.transpose);
        // Transposed rows become columns, and narrow columns are slow to gather.
        let wanted = strip_rows(target.width) * if orientation.transpose { 2 } else { 1 };
        let most =
            (MAX_BAND_PIXELS * u64::from(target.height) / source.pixels()).max(MIN_BAND_ROWS);
        let rows = most.min(wanted.min(target.height).into());
        Self { source, target, rows_per_band: rows as u32 }
    }

    pub(super) fn are_resized(&self) -> bool {
        self.source != self.target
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

    pub(super) fn most_source_rows(&self) -> u32 {
        let rows = self.source_y(self.rows_per_band) + 2.0 * self.reach() + 2.0;
        (rows as u32).min(self.source.height)
    }

    /// Whether many bands can be held at once, as they can for all but absurd shapes.
    pub(super) fn are_small(&self) -> bool {
        self.bytes_per_band() <= SMALL_BAND_BYTES
    }

    /// How many bands may wait for the pool or be with it.
    pub(super) fn most_handed_on(&self) -> u32 {
        if self.are_small() { 3 } else { 1 }
    }

    /// An upper bound on the memory of all the bands that are held at once.
    pub(super) fn working_bytes(&self) -> u64 {
        // Each decoder holds the band that it has read, and the start of the next.
        let decoders = if self.are_small() { 2 } else { 1 };
        self.bytes_per_band() * u64::from(self.count().min(self.most_handed_on() + 2 * decoders))
    }

    /// The pixels and filter weights that one band needs while it is resized.
    fn bytes_per_band(&self) -> u64 {
        // Each source pixel is under six weights, and one takes at most an `f64` and an `i16`.
        const WEIGHT_BYTES: u64 = 6 * 10;
        let source_rows = u64::from(self.most_source_rows());
        let (width, target_rows) = (u64::from(self.source.width), u64::from(self.rows_per_band));
        if !self.are_resized() {
            return width * source_rows * 4;
        }
        let pixels =
            width * (source_rows + target_rows) + u64::from(self.target.width) * target_rows;
        pixels * 4 + (width + source_rows) * WEIGHT_BYTES
    }

    /// How many source rows beyond a band's edge the filter reads.
    fn reach(&self) -> f64 {
        // To enlarge, the filter keeps its own width.
        let stretch = self.source_y(1).max(1.0);
        if self.source.height == self.target.height { 0.0 } else { LOBES * stretch }
    }
}
