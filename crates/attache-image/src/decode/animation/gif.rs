//! The frames of a GIF file.

use attache_model::Size;
use gif::{ColorOutput, DecodeOptions, Decoder, DisposalMethod, MemoryLimit};

use super::{Disposal, Frame, Patch, Patches, blank};
use crate::error::ImageError;

pub(super) fn open(bytes: &[u8]) -> Result<Decoder<&[u8]>, ImageError> {
    let mut options = DecodeOptions::new();
    options.set_color_output(ColorOutput::RGBA);
    options.allow_unknown_blocks(true);
    // Each frame's size is checked before it is read.
    options.set_memory_limit(MemoryLimit::Unlimited);
    options.read_info(bytes).map_err(ImageError::corrupt)
}

impl Patches for Decoder<&[u8]> {
    fn next_patch(&mut self, canvas: Size) -> Result<Option<Patch>, ImageError> {
        let Some(info) = self.next_frame_info().map_err(ImageError::corrupt)? else {
            return Ok(None);
        };
        let size = Size::new(info.width.into(), info.height.into());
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
        self.read_into_buffer(patch.pixels.as_flattened_mut()).map_err(ImageError::corrupt)?;
        Ok(Some(patch))
    }
}
