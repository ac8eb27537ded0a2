//! The frames of a GIF file.

use attache_model::Size;
use gif::{Decoder, DisposalMethod};

use super::{Disposal, Frame, Patch, Patches, blank};
use crate::decode::gif::colours;
use crate::error::ImageError;

impl Patches for Decoder<&[u8]> {
    fn next_patch(&mut self, canvas: Size) -> Result<Option<Patch>, ImageError> {
        let Some(info) = self.next_frame_info().map_err(ImageError::corrupt)? else {
            return Ok(None);
        };
        let size = Size::new(info.width.into(), info.height.into());
        let transparent_index = info.transparent;
        let mut patch = Patch {
            place: Frame { left: info.left.into(), top: info.top.into(), size },
            pixels: blank(size, canvas)?,
            delay_ms: u32::from(info.delay) * 10,
            blends: true,
            disposal: match info.dispose {
                DisposalMethod::Any | DisposalMethod::Keep => Disposal::Keep,
                DisposalMethod::Background => Disposal::Clear,
                DisposalMethod::Previous => Disposal::Restore,
            },
        };
        let colours = colours(self, transparent_index)?;
        let mut indices = vec![0; patch.pixels.len()];
        self.read_into_buffer(&mut indices).map_err(ImageError::corrupt)?;
        for (pixel, index) in patch.pixels.iter_mut().zip(indices) {
            *pixel = colours[usize::from(index)];
        }
        Ok(Some(patch))
    }
}
