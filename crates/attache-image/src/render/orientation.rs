//! The eight EXIF orientations, applied as each band is written into the result.

use image::metadata::Orientation as Exif;

use crate::geometry::Size;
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

    pub(crate) fn is_upright(self) -> bool {
        self == Self::default()
    }

    /// Divides an upright picture into the rectangles that successive bands of `band_rows` stored
    /// rows land in. Each is a list of row pieces, in the order that [`Self::place`] fills them.
    pub(super) fn regions(
        self,
        pixels: &mut [Pixel],
        size: Size,
        band_rows: u32,
    ) -> Vec<Vec<&mut [Pixel]>> {
        let band_rows = band_rows as usize;
        let stored_rows = size.transposed_if(self.transpose).height as usize;
        let mut regions: Vec<Vec<_>> = Vec::new();
        let pieces = if self.transpose { size.height as usize } else { band_rows };
        regions.resize_with(stored_rows.div_ceil(band_rows), || Vec::with_capacity(pieces));

        let mut rows: Vec<_> = pixels.chunks_mut(size.width as usize).collect();
        if self.mirror_y {
            rows.reverse();
        }
        for (y, row) in rows.into_iter().enumerate() {
            if !self.transpose {
                regions[y / band_rows].push(row);
            } else if self.mirror_x {
                regions
                    .iter_mut()
                    .zip(row.rchunks_mut(band_rows))
                    .for_each(|(to, piece)| to.push(piece));
            } else {
                regions
                    .iter_mut()
                    .zip(row.chunks_mut(band_rows))
                    .for_each(|(to, piece)| to.push(piece));
            }
        }
        regions
    }

    /// Writes a band of stored rows into its region.
    pub(super) fn place(self, band: View<'_>, region: Vec<&mut [Pixel]>) {
        let (width, band) = (band.size.width as usize, band.pixels);
        for (index, piece) in region.into_iter().enumerate() {
            if self.transpose {
                self.fill(piece, band.chunks_exact(width).map(|row| &row[index]));
            } else {
                self.fill(piece, &band[index * width..][..width]);
            }
        }
    }

    /// Reversing a piece afterwards would wait for its writes to reach memory.
    fn fill<'a>(self, piece: &mut [Pixel], pixels: impl IntoIterator<Item = &'a Pixel>) {
        if self.mirror_x {
            piece.iter_mut().rev().zip(pixels).for_each(|(to, from)| *to = *from);
        } else {
            piece.iter_mut().zip(pixels).for_each(|(to, from)| *to = *from);
        }
    }
}
