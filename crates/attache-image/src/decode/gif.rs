//! GIF: the first frame on its canvas.

use gif::{ColorOutput, DecodeOptions, Decoder, MemoryLimit};

use super::rows::Frame;
use super::{Codec, Consumer, Header, SliceRows, Source};
use crate::error::ImageError;
use crate::geometry::Size;

pub(super) fn open(bytes: &[u8]) -> Result<Source<'_>, ImageError> {
    let (decoder, frame) = first_frame(bytes)?;
    let canvas = frame.canvas(Size::new(decoder.width().into(), decoder.height().into()));
    let header = Header {
        buffered_bytes: frame.size.pixels() * 4,
        // Counting frames would mean reading them all. Animations say how they loop up front.
        animated: decoder.repeat() != gif::Repeat::Finite(0),
        ..Header::plain(canvas, 4)
    };
    Ok(Source { header, codec: Box::new(Gif { bytes, canvas }) })
}

/// Reads up to the pixels of the first frame.
fn first_frame(bytes: &[u8]) -> Result<(Decoder<&[u8]>, Frame), ImageError> {
    let mut options = DecodeOptions::new();
    options.set_color_output(ColorOutput::RGBA);
    // The caller checks our own limits before the frame is read.
    options.set_memory_limit(MemoryLimit::Unlimited);
    let mut decoder = options.read_info(bytes).map_err(ImageError::corrupt)?;
    let info = decoder.next_frame_info().map_err(ImageError::corrupt)?;
    let info = info.ok_or_else(|| ImageError::corrupt("it has no frames"))?;
    let size = Size::new(info.width.into(), info.height.into());
    let frame = Frame { left: info.left.into(), top: info.top.into(), size };
    Ok((decoder, frame))
}

struct Gif<'a> {
    bytes: &'a [u8],
    canvas: Size,
}

impl Codec for Gif<'_> {
    fn decode(&self, _wanted: Size, consume: Consumer<'_>) -> Result<(), ImageError> {
        let (mut decoder, frame) = first_frame(self.bytes)?;
        let mut samples = vec![0; decoder.buffer_size()];
        decoder.read_into_buffer(&mut samples).map_err(ImageError::corrupt)?;
        frame.lend(self.canvas, &mut SliceRows::new(samples, 4), consume)
    }
}
