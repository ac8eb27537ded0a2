//! How much two frames differ to the eye.

use attache_model::Size;

use crate::raster::Pixel;

/// Frames are compared in square cells, whose means even out dithering and a codec's noise.
const MIN_CELL_SIDE: usize = 4;
const CELLS_ALONG: usize = 480;
/// A cell has changed if a channel of its mean has, by more than this.
const VISIBLE_STEP: u8 = 14;
/// One changed cell in this many is taken for noise.
const CELLS_PER_SPECK: usize = 50_000;
/// The longest side of a text cursor, in cells.
const CURSOR_CELLS: usize = 12;

/// A frame's pixels, and the mean of each of its cells.
pub(super) struct Picture {
    pub size: Size,
    pub pixels: Vec<Pixel>,
    cell_side: usize,
    cells: Vec<Pixel>,
}

/// The smallest rectangle around some points, and their number.
struct Spread {
    left: usize,
    top: usize,
    width: usize,
    height: usize,
    count: usize,
}

impl Picture {
    pub(super) fn new(size: Size, pixels: Vec<Pixel>) -> Self {
        let width = size.width.max(1) as usize;
        let cell_side = (width.max(size.height as usize) / CELLS_ALONG).max(MIN_CELL_SIDE);
        let mut cells = Vec::new();
        let mut columns = vec![[0_u32; 4]; width];
        for band in pixels.chunks(width * cell_side) {
            columns.fill([0; 4]);
            for row in band.chunks(width) {
                for (sum, &sample) in columns.as_flattened_mut().iter_mut().zip(row.as_flattened())
                {
                    *sum += u32::from(sample);
                }
            }
            let rows = band.len().div_ceil(width);
            cells.extend(columns.chunks(cell_side).map(|columns| mean(columns, rows)));
        }
        Self { size, pixels, cell_side, cells }
    }

    /// How many cells differ.
    pub(super) fn distance(&self, other: &Self) -> usize {
        if self.size != other.size {
            return self.cells.len();
        }
        let cells = self.cells.iter().zip(&other.cells);
        cells.map(|(&a, &b)| u32::from(has_changed(a, b))).sum::<u32>() as usize
    }

    /// Whether nothing but noise or a text cursor sets them apart.
    pub(super) fn looks_like(&self, other: &Self) -> bool {
        let distance = self.distance(other);
        let may_be_cursor = distance <= CURSOR_CELLS * CURSOR_CELLS && self.size == other.size;
        distance <= self.cells.len() / CELLS_PER_SPECK
            || may_be_cursor && self.differs_by_cursor(other)
    }

    /// A cursor is one small, solid, oblong block. A letter or digit that changes is not solid.
    fn differs_by_cursor(&self, other: &Self) -> bool {
        let (width, height) = (self.size.width as usize, self.size.height as usize);
        let side = self.cell_side;
        let across = width.div_ceil(side);
        let changed = (0..self.cells.len())
            .filter(|&cell| has_changed(self.cells[cell], other.cells[cell]))
            .map(|cell| (cell % across, cell / across));
        let Some(cells) = Spread::of(changed) else { return true };
        // In a small picture, such as an icon, a block of that size is the subject.
        if cells.width.max(cells.height) > CURSOR_CELLS || cells.count * 50 > self.cells.len() {
            return false;
        }
        let columns = cells.left * side..((cells.left + cells.width) * side).min(width);
        let rows = cells.top * side..((cells.top + cells.height) * side).min(height);
        let points = rows.flat_map(|y| columns.clone().map(move |x| (x, y)));
        let step_at =
            |(x, y): (usize, usize)| step(self.pixels[y * width + x], other.pixels[y * width + x]);
        // Compression blurs the edges, so only the stronger half of the change counts.
        let strongest = points.clone().map(step_at).max().unwrap_or(0);
        Spread::of(points.filter(|&point| step_at(point) > strongest / 2)).is_some_and(|block| {
            let is_solid = block.count * 5 >= block.width * block.height * 4;
            let is_oblong = block.width.max(block.height) * 2 >= block.width.min(block.height) * 3;
            is_solid && is_oblong
        })
    }
}

impl Spread {
    fn of(mut points: impl Iterator<Item = (usize, usize)>) -> Option<Self> {
        let (mut left, mut top) = points.next()?;
        let (mut right, mut bottom) = (left, top);
        let mut count = 1;
        for (x, y) in points {
            (left, right) = (left.min(x), right.max(x));
            (top, bottom) = (top.min(y), bottom.max(y));
            count += 1;
        }
        Some(Self { left, top, width: right - left + 1, height: bottom - top + 1, count })
    }
}

/// The mean of a cell, from the sums of its columns over this many rows.
fn mean(columns: &[[u32; 4]], rows: usize) -> Pixel {
    let share = 1.0 / (columns.len() * rows) as f32;
    let mut total = [0.0; 4];
    for column in columns {
        total = std::array::from_fn(|channel| total[channel] + column[channel] as f32);
    }
    total.map(|sum| (sum * share) as u8)
}

/// With no early exit, so that a loop over cells vectorises.
fn has_changed(a: Pixel, b: Pixel) -> bool {
    let excess = |channel: usize| a[channel].abs_diff(b[channel]).saturating_sub(VISIBLE_STEP);
    u32::from_ne_bytes(std::array::from_fn(excess)) != 0
}

/// The largest difference in any channel.
fn step(a: Pixel, b: Pixel) -> u8 {
    a.into_iter().zip(b).map(|(a, b)| a.abs_diff(b)).fold(0, u8::max)
}
