//! The eight EXIF orientations, applied to one band at a time.

use attache_model::{Region, Size};
use image::metadata::Orientation as Exif;

use crate::raster::{Pixel, View};

/// What makes a stored picture upright: first a transposition, then mirroring.
#[derive(Debug, Clone, Copy, Default, PartialEq, Eq)]
pub(crate) struct Orientation {
    pub transpose: bool,
    mirror_x: bool,
    mirror_y: bool,
}

impl From<Exif> for Orientation {
    fn from(exif: Exif) -> Self {
        let code = exif.to_exif();
        Self {
            transpose: code >= 5,
            mirror_x: matches!(code, 2 | 3 | 6 | 7),
            mirror_y: matches!(code, 3 | 4 | 7 | 8),
        }
    }
}

impl Orientation {
    /// Reads the tag from an EXIF block. A missing or invalid one means upright.
    pub(crate) fn from_exif(block: &[u8]) -> Self {
        // Some writers copy JPEG's prefix into containers that have none.
        let tiff = block.strip_prefix(b"Exif\0\0").unwrap_or(block);
        Exif::from_exif_chunk(tiff).map(Self::from).unwrap_or_default()
    }

    /// An EXIF block that holds this and nothing else, unless the picture is upright.
    pub(crate) fn to_exif(self) -> Option<Vec<u8>> {
        const HEADER_AND_TAG: &[u8] = b"II*\0\x08\0\0\0\x01\0\x12\x01\x03\0\x01\0\0\0";
        let code = (2..=8).find(|&code| Exif::from_exif(code).map(Self::from) == Some(self))?;
        let no_further_directory = [0; 4];
        Some([HEADER_AND_TAG, &[code, 0, 0, 0], &no_further_directory].concat())
    }

    /// Where a region of the upright picture, whose size is `upright`, lies in the stored one.
    pub(crate) fn stored_region(self, region: Region, upright: Size) -> Region {
        let Region { mut left, mut top, mut right, mut bottom } = region;
        if self.mirror_x {
            (left, right) = (upright.width - right, upright.width - left);
        }
        if self.mirror_y {
            (top, bottom) = (upright.height - bottom, upright.height - top);
        }
        if self.transpose {
            Region { left: top, top: left, right: bottom, bottom: right }
        } else {
            Region { left, top, right, bottom }
        }
    }

    pub(crate) fn is_upright(self) -> bool {
        self == Self::default()
    }

    /// Whether the first stored row ends up at the bottom or on the right.
    pub(crate) fn reverses_rows(self) -> bool {
        if self.transpose { self.mirror_x } else { self.mirror_y }
    }

    /// Writes a band of stored rows as an upright picture of its own.
    pub(crate) fn turn(self, band: View<'_>, out: &mut [Pixel]) {
        let Size { width: out_width, height } = band.size.transposed_if(self.transpose);
        let (width, band) = (band.size.width as usize, band.pixels);
        for (y, row) in out.chunks_mut(out_width as usize).enumerate() {
            let index = if self.mirror_y { height as usize - 1 - y } else { y };
            if self.transpose {
                self.fill(row, band.chunks_exact(width).map(|stored| &stored[index]));
            } else {
                self.fill(row, &band[index * width..][..width]);
            }
        }
    }

    /// Reversing a row afterwards would wait for its writes to reach memory.
    fn fill<'a>(self, row: &mut [Pixel], pixels: impl IntoIterator<Item = &'a Pixel>) {
        if self.mirror_x {
            row.iter_mut().rev().zip(pixels).for_each(|(to, from)| *to = *from);
        } else {
            row.iter_mut().zip(pixels).for_each(|(to, from)| *to = *from);
        }
    }
}
