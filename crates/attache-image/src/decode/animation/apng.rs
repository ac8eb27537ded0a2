//! The frames of an animated PNG file.

use std::io::Cursor;

use attache_model::Size;
use png::{BlendOp, Decoder, DisposeOp, Reader, Transformations};

use super::{Disposal, Frame, Patch, Patches, blank};
use crate::decode::{Rows, SliceRows};
use crate::error::ImageError;

/// What a delay's denominator of zero stands for.
const HUNDREDTHS: u32 = 100;

pub(super) struct Apng<'a> {
    reader: Reader<Cursor<&'a [u8]>>,
    samples: Vec<u8>,
    frames_left: u32,
}

pub(super) fn open(bytes: &[u8]) -> Result<Apng<'_>, ImageError> {
    let mut decoder = Decoder::new(Cursor::new(bytes));
    decoder.set_transformations(Transformations::normalize_to_color8());
    decoder.set_ignore_text_chunk(true);
    decoder.set_ignore_iccp_chunk(true);
    let mut reader = decoder.read_info().map_err(ImageError::corrupt)?;
    let mut samples = vec![0; reader.output_buffer_size().ok_or_else(ImageError::truncated)?];
    let frames_left = reader.info().animation_control.map_or(0, |control| control.num_frames);
    // A picture with no frame control is only a fallback for viewers without APNG.
    if reader.info().frame_control.is_none() {
        reader.next_frame(&mut samples).map_err(ImageError::corrupt)?;
    }
    Ok(Apng { reader, samples, frames_left })
}

impl Patches for Apng<'_> {
    fn next_patch(&mut self, canvas: Size) -> Result<Option<Patch>, ImageError> {
        let Some(frames_left) = self.frames_left.checked_sub(1) else { return Ok(None) };
        self.frames_left = frames_left;
        let output = self.reader.next_frame(&mut self.samples).map_err(ImageError::corrupt)?;
        let control = self.reader.info().frame_control.ok_or_else(ImageError::truncated)?;
        let size = Size::new(output.width, output.height);
        let mut pixels = blank(size, canvas)?;
        SliceRows::new(&self.samples, output.color_type.samples()).read(&mut pixels)?;
        let per_second = if control.delay_den == 0 { HUNDREDTHS } else { control.delay_den.into() };
        Ok(Some(Patch {
            place: Frame { left: control.x_offset, top: control.y_offset, size },
            pixels,
            delay_ms: u32::from(control.delay_num) * 1000 / per_second,
            blends: control.blend_op == BlendOp::Over,
            disposal: match control.dispose_op {
                DisposeOp::None => Disposal::Keep,
                DisposeOp::Background => Disposal::Clear,
                DisposeOp::Previous => Disposal::Restore,
            },
        }))
    }
}
