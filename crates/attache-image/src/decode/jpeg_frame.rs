//! A JPEG's frame header: its size, and how each component is sampled.

use attache_model::Size;

use super::Planes;
use super::jpeg_segments::SOF_PROGRESSIVE;
use crate::error::ImageError;

#[derive(Clone, Copy)]
pub(super) struct FrameHeader<'a> {
    pub size: Size,
    pub progressive: bool,
    /// Each is an id, the two sampling factors in one byte, and a table number.
    pub components: &'a [[u8; 3]],
}

impl<'a> FrameHeader<'a> {
    pub(super) fn parse(marker: u8, payload: &'a [u8]) -> Result<Self, ImageError> {
        match *payload {
            [8, h0, h1, w0, w1, _count, ref components @ ..] => Ok(Self {
                size: Size::new(
                    u16::from_be_bytes([w0, w1]).into(),
                    u16::from_be_bytes([h0, h1]).into(),
                ),
                progressive: marker == SOF_PROGRESSIVE,
                components: components.as_chunks().0,
            }),
            [12, ..] => Err(ImageError::UnsupportedVariant { variant: "12-bit JPEG" }),
            _ => Err(ImageError::corrupt("its frame header is invalid")),
        }
    }

    /// The size of a coding unit in a scan of all components.
    pub(super) fn unit(&self) -> Size {
        let side = |shift: u8| {
            let factors = self.components.iter().map(|c| u32::from(c[1] >> shift & 15));
            8 * factors.max().filter(|_| self.components.len() > 1).unwrap_or(1).max(1)
        };
        Size::new(side(4), side(0))
    }

    /// Its rows as planes, if it is grey, 4:4:4, 4:4:0, 4:2:2 or 4:2:0.
    pub(super) fn planes(&self) -> Option<Planes> {
        let width = self.size.width;
        let chroma_width = match self.components {
            [[_, 0x11, _]] => 0,
            [[_, 0x11 | 0x12, _], [_, 0x11, _], [_, 0x11, _]] => width,
            [[_, 0x21 | 0x22, _], [_, 0x11, _], [_, 0x11, _]] => width.div_ceil(2),
            _ => return None,
        };
        Some(Planes { width, chroma_width })
    }

    /// The number of samples in all components together.
    pub(super) fn samples(&self) -> u64 {
        let density = self.components.iter().map(|c| u64::from(c[1] >> 4) * u64::from(c[1] & 15));
        self.size.pixels() * density.clone().sum::<u64>() / density.max().unwrap_or(1).max(1)
    }
}
