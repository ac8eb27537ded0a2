//! The box that an image must fit.

use attache_model::Size;

/// The longest side that JPEG decoders accept, and so the longest that is ever written.
pub(crate) const MAX_SIDE: u32 = 65_500;

/// Limits on each side and on the area.
#[derive(Debug, Clone, Copy)]
pub(crate) struct Bounds {
    pub sides: Size,
    pub pixels: u64,
}

impl Bounds {
    pub(crate) fn new(width: u32, height: u32, pixels: u64) -> Self {
        let sides = Size::new(width.clamp(1, MAX_SIDE), height.clamp(1, MAX_SIDE));
        Self { sides, pixels: pixels.clamp(1, sides.pixels()) }
    }

    pub(crate) fn contains(self, size: Size) -> bool {
        size.width <= self.sides.width
            && size.height <= self.sides.height
            && size.pixels() <= self.pixels
    }

    /// The largest size within the bounds that has the shape of `size` and is no larger.
    pub(crate) fn fit(self, size: Size) -> Size {
        let by_width = size.scaled(self.sides.width.min(size.width), size.width);
        let by_height = size.scaled(self.sides.height.min(size.height), size.height);
        let within_sides =
            Size::new(by_width.width.min(by_height.width), by_width.height.min(by_height.height));
        if within_sides.pixels() <= self.pixels {
            return within_sides;
        }
        let scale = (self.pixels as f64 / size.pixels() as f64).sqrt();
        let side = |side: u32| (f64::from(side) * scale) as u64;
        // A side rounded up to one pixel leaves less for the other.
        let width = side(size.width).clamp(1, self.pixels);
        let height = side(size.height).clamp(1, self.pixels / width);
        Size::new(width as u32, height as u32)
    }
}
