//! The stream of rows that every decoder yields.

use attache_model::Size;

use super::Consumer;
use crate::error::ImageError;
use crate::raster::Pixel;

/// Rows from the top down, in the [`Form`](super::Form) that was asked for.
pub(crate) trait Rows: Send {
    /// Fills `out`, which is one row long, with the next row.
    fn read(&mut self, out: &mut [Pixel]) -> Result<(), ImageError>;

    /// Checks whatever follows the last row.
    fn finish(&mut self) -> Result<(), ImageError> {
        Ok(())
    }
}

/// Rows of a picture that is already in memory, with one to four 8-bit channels.
pub(crate) struct SliceRows<B> {
    samples: B,
    channels: usize,
    position: usize,
}

impl<B: AsRef<[u8]>> SliceRows<B> {
    pub(crate) fn new(samples: B, channels: usize) -> Self {
        Self { samples, channels, position: 0 }
    }
}

impl<B: AsRef<[u8]> + Send> Rows for SliceRows<B> {
    fn read(&mut self, out: &mut [Pixel]) -> Result<(), ImageError> {
        let range = self.position..self.position + out.len() * self.channels;
        self.position = range.end;
        let samples = self.samples.as_ref().get(range).ok_or_else(ImageError::truncated)?;
        widen(samples, self.channels, out);
        Ok(())
    }
}

/// Rows from a decoder that writes one row of one to four 8-bit channels at a time.
pub(super) struct Widened<D> {
    decoder: D,
    channels: usize,
    narrow_row: Vec<u8>,
}

/// A decoder that writes rows in its own channel count.
pub(super) trait RowDecoder: Send {
    fn read_row(&mut self, row: &mut [u8]) -> Result<(), ImageError>;
    fn finish(&mut self) -> Result<(), ImageError>;
}

impl<D> Widened<D> {
    pub(super) fn new(decoder: D, channels: usize) -> Self {
        Self { decoder, channels, narrow_row: Vec::new() }
    }
}

impl<D: RowDecoder> Rows for Widened<D> {
    fn read(&mut self, out: &mut [Pixel]) -> Result<(), ImageError> {
        if self.channels == 4 {
            return self.decoder.read_row(out.as_flattened_mut());
        }
        self.narrow_row.resize(out.len() * self.channels, 0);
        self.decoder.read_row(&mut self.narrow_row)?;
        widen(&self.narrow_row, self.channels, out);
        Ok(())
    }

    fn finish(&mut self) -> Result<(), ImageError> {
        self.decoder.finish()
    }
}

/// Expands grey, grey and alpha, RGB or RGBA samples to RGBA.
fn widen(samples: &[u8], channels: usize, out: &mut [Pixel]) {
    fn each<const N: usize>(samples: &[u8], out: &mut [Pixel], to_rgba: impl Fn([u8; N]) -> Pixel) {
        for (pixel, &sample) in out.iter_mut().zip(samples.as_chunks().0) {
            *pixel = to_rgba(sample);
        }
    }
    match channels {
        1 => each(samples, out, |[grey]| [grey, grey, grey, 255]),
        2 => each(samples, out, |[grey, alpha]| [grey, grey, grey, alpha]),
        3 => {
            let count = out.len() as u32;
            yuv::rgb_to_rgba(samples, count * 3, out.as_flattened_mut(), count * 4, count, 1)
                .expect("both hold the same number of pixels");
        }
        _ => out.as_flattened_mut().copy_from_slice(samples),
    }
}

/// Where the first frame of an animation lies on its otherwise transparent canvas.
#[derive(Debug, Clone, Copy)]
pub(super) struct Frame {
    pub left: u32,
    pub top: u32,
    pub size: Size,
}

impl Frame {
    pub(super) fn covering(size: Size) -> Self {
        Self { left: 0, top: 0, size }
    }

    /// The smallest canvas that holds the frame and is at least `declared`. Browsers grow a
    /// canvas that is too small for its first frame.
    pub(super) fn canvas(self, declared: Size) -> Size {
        Size::new(
            declared.width.max(self.left.saturating_add(self.size.width)),
            declared.height.max(self.top.saturating_add(self.size.height)),
        )
    }

    /// Lends the frame's rows to `consume` as those of the `canvas` that holds it.
    pub(super) fn lend(
        self,
        canvas: Size,
        rows: &mut dyn Rows,
        consume: Consumer<'_>,
    ) -> Result<(), ImageError> {
        if self.size == canvas {
            return consume(rows);
        }
        consume(&mut CanvasRows { frame: self, next_row: 0, rows })
    }
}

struct CanvasRows<'a> {
    frame: Frame,
    next_row: u32,
    rows: &'a mut dyn Rows,
}

impl Rows for CanvasRows<'_> {
    fn read(&mut self, out: &mut [Pixel]) -> Result<(), ImageError> {
        let Frame { left, top, size } = self.frame;
        out.fill([0; 4]);
        if (top..top + size.height).contains(&self.next_row) {
            self.rows.read(&mut out[left as usize..][..size.width as usize])?;
        }
        self.next_row += 1;
        Ok(())
    }

    fn finish(&mut self) -> Result<(), ImageError> {
        self.rows.finish()
    }
}
