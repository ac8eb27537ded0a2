//! Where a tall capture is cut so that its text stays legible.

use std::ops::Range;

use attache_model::Size;

use crate::policy::Policy;

/// Neighbours share at least this fraction of a tile, so a line cut by one is whole in the next.
const OVERLAP_DIVISOR: u32 = 20;

/// Equal, evenly spaced slices of a picture rendered at `canvas` size.
pub(crate) struct Tiling {
    pub canvas: Size,
    tile_height: u32,
    count: u32,
}

impl Tiling {
    /// Plans tiles for a picture over three times as tall as wide that `fitted` more than halves.
    pub(crate) fn plan(original: Size, fitted: Size, policy: &Policy) -> Option<Self> {
        let tall = u64::from(original.height) > 3 * u64::from(original.width);
        let illegible = u64::from(fitted.height) * 2 < u64::from(original.height);
        if !tall || !illegible || policy.max_tiles < 2 {
            return None;
        }
        let bounds = policy.bounds();
        let widest = original.width.min(bounds.sides.width);
        (1..=widest).rev().find_map(|width| {
            let canvas = original.scaled(width, original.width);
            let tallest = (bounds.pixels / u64::from(width)).min(bounds.sides.height.into()) as u32;
            let overlap = tallest / OVERLAP_DIVISOR;
            if tallest == 0 || canvas.height <= tallest.max(fitted.height) {
                return None;
            }
            let count = (canvas.height - overlap).div_ceil(tallest - overlap);
            let tile_height = (canvas.height - overlap).div_ceil(count) + overlap;
            (count <= policy.max_tiles).then_some(Self { canvas, tile_height, count })
        })
    }

    /// The canvas rows of each tile, from the top.
    pub(crate) fn rows(&self) -> impl Iterator<Item = Range<u32>> {
        let travel = u64::from(self.canvas.height - self.tile_height);
        (0..self.count).map(move |index| {
            let top = (travel * u64::from(index) / u64::from(self.count - 1)) as u32;
            top..top + self.tile_height
        })
    }
}
