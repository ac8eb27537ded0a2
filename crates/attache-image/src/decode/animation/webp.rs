//! The frames of an animated WebP file.

use attache_model::Size;

use super::{Disposal, Frame, Patch, Patches, blank};
use crate::decode::webp::{FRAME_HEADER_BYTES, RIFF_HEADER_BYTES, bitstream, chunks, u24};
use crate::decode::{Rows, libwebp};
use crate::error::ImageError;

const CLEARS: u8 = 1;
const REPLACES: u8 = 2;

pub(super) struct WebP<'a> {
    frames: Box<dyn Iterator<Item = &'a [u8]> + 'a>,
    is_cut_short: bool,
}

pub(super) fn open(bytes: &[u8]) -> WebP<'_> {
    let frames = chunks(&bytes[RIFF_HEADER_BYTES..]).filter(|chunk| chunk.kind == b"ANMF");
    let declared = bytes[4..].first_chunk().map_or(0, |length| u32::from_le_bytes(*length));
    WebP {
        frames: Box::new(frames.map(|chunk| chunk.data)),
        is_cut_short: bytes.len() < declared as usize,
    }
}

impl Patches for WebP<'_> {
    fn next_patch(&mut self, canvas: Size) -> Result<Option<Patch>, ImageError> {
        let Some(frame) = self.frames.next() else {
            return if self.is_cut_short { Err(ImageError::truncated()) } else { Ok(None) };
        };
        let (header, body) =
            frame.split_first_chunk::<FRAME_HEADER_BYTES>().ok_or_else(ImageError::truncated)?;
        let bitstream = bitstream(body)?;
        let size = libwebp::features(bitstream)?.size;
        let mut pixels = blank(size, canvas)?;
        let mut rows = libwebp::Decoder::new(bitstream, size)?;
        pixels.chunks_mut(size.width as usize).try_for_each(|row| rows.read(row))?;
        let [.., flags] = *header;
        Ok(Some(Patch {
            place: Frame { left: u24(header, 0) * 2, top: u24(header, 3) * 2, size },
            pixels,
            delay_ms: u24(header, 12),
            blends: flags & REPLACES == 0,
            disposal: if flags & CLEARS == 0 { Disposal::Keep } else { Disposal::Clear },
        }))
    }
}
