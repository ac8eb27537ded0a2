//! Finished pixels: upright, sRGB, 8-bit RGBA.

use std::ops::Range;

use attache_model::Size;
use rayon::prelude::*;

/// Red, green, blue and straight alpha. Until its colours are converted, a JPEG may hold four inks
/// here, or four samples of its [`Planes`](crate::decode::Planes).
pub(crate) type Pixel = [u8; 4];

/// Whether no pixel lets the background through.
pub(crate) fn is_opaque(pixels: &[Pixel]) -> bool {
    // The fold has no early exit, so it vectorises. Chunks give the early exit back.
    let all_bits = |chunk: &[Pixel]| chunk.iter().fold(!0, |bits, &p| bits & u32::from_le_bytes(p));
    pixels.chunks(4096).all(|chunk| all_bits(chunk) >> 24 == 0xFF)
}

/// How many rows of a picture are compressed together: whole JPEG blocks, and few enough to stay in
/// a core's cache. It depends on the width alone, so the same pixels always give the same file.
pub(crate) fn strip_rows(width: u32) -> u32 {
    const STRIP_PIXELS: u32 = 30_000;
    STRIP_PIXELS.div_ceil(width).next_multiple_of(16)
}

/// An owned picture.
pub(crate) struct Raster {
    pub size: Size,
    pub pixels: Vec<Pixel>,
    pub transparent: bool,
}

/// A borrowed picture: all of a [`Raster`], or some of its rows.
#[derive(Clone, Copy)]
pub(crate) struct View<'a> {
    pub size: Size,
    pub pixels: &'a [Pixel],
    pub transparent: bool,
}

impl Raster {
    pub(crate) fn view(&self) -> View<'_> {
        View { size: self.size, pixels: &self.pixels, transparent: self.transparent }
    }

    pub(crate) fn rows(&self, rows: Range<u32>) -> View<'_> {
        let width = self.size.width as usize;
        let pixels = &self.pixels[rows.start as usize * width..rows.end as usize * width];
        View {
            size: Size::new(self.size.width, rows.end - rows.start),
            pixels,
            transparent: self.transparent && !is_opaque(pixels),
        }
    }

    /// A copy of some of its columns.
    pub(crate) fn columns(&self, columns: Range<u32>) -> Self {
        let (left, right) = (columns.start as usize, columns.end as usize);
        let rows = self.pixels.chunks(self.size.width as usize).map(|row| &row[left..right]);
        let pixels = rows.collect::<Vec<_>>().concat();
        Self {
            size: Size::new(columns.end - columns.start, self.size.height),
            transparent: self.transparent && !is_opaque(&pixels),
            pixels,
        }
    }

    /// Blends the picture onto the grey level `ground`.
    pub(crate) fn flatten(&mut self, ground: u8) {
        let rows = self.pixels.par_chunks_mut(self.size.width as usize);
        rows.flat_map_iter(|row| row.iter_mut().filter(|pixel| pixel[3] < 255)).for_each(|pixel| {
            let alpha = u16::from(pixel[3]);
            let behind = u16::from(ground) * (255 - alpha) + 127;
            let blend = |channel: u8| ((u16::from(channel) * alpha + behind) / 255) as u8;
            *pixel = [blend(pixel[0]), blend(pixel[1]), blend(pixel[2]), 255];
        });
        self.transparent = false;
    }
}

impl View<'_> {
    /// White, black or mid grey: whichever hides the least of the picture when put behind it.
    pub(crate) fn contrasting_ground(&self) -> u8 {
        const LEGIBLE_CONTRAST: usize = 80;
        let mut coverage = [0u64; 256];
        // A prime stride samples large pictures without locking on to a column.
        let stride = if self.pixels.len() > 1 << 20 { 7 } else { 1 };
        for &[red, green, blue, alpha] in self.pixels.iter().step_by(stride) {
            let luma =
                (77 * usize::from(red) + 150 * usize::from(green) + 29 * usize::from(blue)) >> 8;
            coverage[luma] += u64::from(alpha);
        }
        let negligible = coverage.iter().sum::<u64>() / 100;
        let hidden_by = |&ground: &u8| {
            let close = |(luma, _): &(usize, _)| luma.abs_diff(ground.into()) < LEGIBLE_CONTRAST;
            let hidden: u64 = coverage.iter().enumerate().filter(close).map(|(_, area)| area).sum();
            hidden.max(negligible)
        };
        [255, 0, 128].into_iter().min_by_key(hidden_by).unwrap_or(255)
    }

    /// The picture at the top left of a larger one, so that coordinates in it still hold.
    pub(crate) fn padded(&self, size: Size, fill: Pixel) -> Raster {
        let mut pixels = vec![fill; size.pixels() as usize];
        let rows = self.pixels.chunks(self.size.width as usize);
        for (padded, row) in pixels.chunks_mut(size.width as usize).zip(rows) {
            padded[..row.len()].copy_from_slice(row);
        }
        Raster { size, pixels, transparent: self.transparent }
    }
}
