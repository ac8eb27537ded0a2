//! The JPEG decoder's two ways of giving out rows.

use zune_jpeg::{
    RawDecodeSession, RawImcuRowStatus, ScanlineDecodeSession, ScanlineReadStatus, ScanlineStatus,
};

use super::patchwork::Reader;
use super::rows::RowDecoder;
use super::{Planes, Rows};
use crate::error::ImageError;
use crate::raster::Pixel;

impl RowDecoder for ScanlineDecodeSession<'_, Reader<'_>> {
    fn read_row(&mut self, row: &mut [u8]) -> Result<(), ImageError> {
        match self.read_scanlines(row, row.len()).map_err(ImageError::corrupt)? {
            ScanlineReadStatus::RowsProcessed { rows: 1 } => Ok(()),
            _ => Err(ImageError::truncated()),
        }
    }

    fn finish(&mut self) -> Result<(), ImageError> {
        match ScanlineDecodeSession::finish(self).map_err(ImageError::corrupt)? {
            ScanlineStatus::Complete => Ok(()),
            _ => Err(ImageError::truncated()),
        }
    }
}

/// Rows as [`Planes`]. Where two rows share their colour samples, each gets a copy.
pub(super) struct PlanarRows<'a> {
    session: RawDecodeSession<'a, Reader<'a>>,
    /// Each component's samples in the latest row of coding units.
    stripes: Vec<Vec<u8>>,
    widths: Vec<usize>,
    stripe_height: usize,
    /// Within the stripe.
    next_row: usize,
}

impl<'a> PlanarRows<'a> {
    pub(super) fn new(
        session: RawDecodeSession<'a, Reader<'a>>,
        planes: Planes,
        stripe_height: u32,
    ) -> Result<Self, ImageError> {
        let layout = session.layout().ok_or_else(ImageError::truncated)?;
        let components = &layout[..if planes.chroma_width == 0 { 1 } else { 3 }];
        let stripes = components.iter().map(|c| vec![0; c.width * c.vertical_sampling_factor * 8]);
        let mut rows = Self {
            session,
            stripes: stripes.collect(),
            widths: components.iter().map(|component| component.width).collect(),
            stripe_height: stripe_height as usize,
            next_row: 0,
        };
        // All of a progressive file is decoded for this, which should not hold up the shared pool.
        rows.refill()?;
        Ok(rows)
    }

    fn refill(&mut self) -> Result<(), ImageError> {
        self.next_row = 0;
        match self.next_stripe()? {
            RawImcuRowStatus::RowReady { .. } => Ok(()),
            _ => Err(ImageError::truncated()),
        }
    }

    fn next_stripe(&mut self) -> Result<RawImcuRowStatus, ImageError> {
        let mut stripes: Vec<_> = self.stripes.iter_mut().map(Vec::as_mut_slice).collect();
        self.session.decode_next_imcu_row(&mut stripes, &self.widths).map_err(ImageError::corrupt)
    }
}

impl Rows for PlanarRows<'_> {
    fn read(&mut self, out: &mut [Pixel]) -> Result<(), ImageError> {
        if self.next_row == self.stripe_height {
            self.refill()?;
        }
        let mut start = 0;
        for (stripe, &width) in self.stripes.iter().zip(&self.widths) {
            let y = self.next_row * (stripe.len() / width) / self.stripe_height;
            out.as_flattened_mut()[start..][..width].copy_from_slice(&stripe[y * width..][..width]);
            start += width;
        }
        self.next_row += 1;
        Ok(())
    }

    fn finish(&mut self) -> Result<(), ImageError> {
        match self.next_stripe()? {
            RawImcuRowStatus::Complete => Ok(()),
            _ => Err(ImageError::truncated()),
        }
    }
}
