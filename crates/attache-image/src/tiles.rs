//! Where a tall or wide capture is cut so that its text stays legible.

use attache_model::{Region, Size};

use crate::decode::Header;
use crate::policy::Policy;

/// Neighbours share at least this fraction of a tile, so a line cut by one is whole in the next.
const TALL_OVERLAP_DIVISOR: u32 = 20;
/// An upright cut runs through lines, so neighbours share enough for a phrase.
const WIDE_OVERLAP_DIVISOR: u32 = 5;
/// A wide photo that is taller than this is a camera's panorama, and not a row of screens.
const MAX_SCREEN_HEIGHT: u32 = 2400;

/// Equal, evenly spaced slices of a picture rendered at `canvas` size.
pub(crate) struct Tiling {
    pub canvas: Size,
    original: Size,
    is_wide: bool,
    /// Along the picture's longer side.
    tile_length: u32,
    count: u32,
}

impl Tiling {
    /// Plans tiles for a picture over three times as long as broad that `fitted` more than halves.
    pub(crate) fn plan(header: &Header, fitted: Size, policy: &Policy) -> Option<Self> {
        let original = header.upright_size();
        let is_wide = original.width > original.height;
        let is_panorama = is_wide && header.subsampled && original.height > MAX_SCREEN_HEIGHT;
        // A wide picture is planned as if it stood on end.
        let bounds = policy.bounds();
        let [standing, fitted, sides] =
            [original, fitted, bounds.sides].map(|size| size.transposed_if(is_wide));
        let long = u64::from(standing.height) > 3 * u64::from(standing.width);
        let illegible = u64::from(fitted.height) * 2 < u64::from(standing.height);
        if !long || !illegible || is_panorama || policy.max_tiles < 2 {
            return None;
        }
        let divisor = if is_wide { WIDE_OVERLAP_DIVISOR } else { TALL_OVERLAP_DIVISOR };
        (1..=standing.width.min(sides.width)).rev().find_map(|width| {
            let canvas = standing.scaled(width, standing.width);
            let longest = (bounds.pixels / u64::from(width)).min(sides.height.into()) as u32;
            let overlap = longest / divisor;
            if longest == 0 || canvas.height <= longest.max(fitted.height) {
                return None;
            }
            let count = (canvas.height - overlap).div_ceil(longest - overlap);
            let tile_length = (canvas.height - overlap).div_ceil(count) + overlap;
            let canvas = canvas.transposed_if(is_wide);
            let tiling = Self { canvas, original, is_wide, tile_length, count };
            (count <= policy.max_tiles).then_some(tiling)
        })
    }

    /// Where each tile lies on the canvas, from the top or from the left.
    pub(crate) fn on_canvas(&self) -> impl Iterator<Item = Region> {
        let travel = u64::from(self.canvas.transposed_if(self.is_wide).height - self.tile_length);
        (0..self.count).map(move |index| {
            let start = (travel * u64::from(index) / u64::from(self.count - 1)) as u32;
            let (end, whole) = (start + self.tile_length, Region::covering(self.canvas));
            if self.is_wide {
                Region { left: start, right: end, ..whole }
            } else {
                Region { top: start, bottom: end, ..whole }
            }
        })
    }

    /// Where each tile lies in the upright source.
    pub(crate) fn in_original(&self) -> impl Iterator<Item = Region> {
        let Self { canvas, original, .. } = *self;
        self.on_canvas().map(move |Region { left, top, right, bottom }| {
            let rescale = |at: u32, from: u32, to: u32| {
                (u64::from(at) * u64::from(to) / u64::from(from)) as u32
            };
            let [left, right] = [left, right].map(|x| rescale(x, canvas.width, original.width));
            let [top, bottom] = [top, bottom].map(|y| rescale(y, canvas.height, original.height));
            Region { left, top, right, bottom }
        })
    }
}
