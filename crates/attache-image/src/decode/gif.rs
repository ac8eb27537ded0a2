//! GIF: the first frame on its canvas.

use attache_model::Size;
use gif::{ColorOutput, DecodeOptions, Decoder, MemoryLimit};

use super::rows::Frame;
use super::{Codec, Consumer, Form, Header, Rows, Source};
use crate::error::ImageError;
use crate::raster::Pixel;

pub(super) fn open(bytes: &[u8]) -> Result<Source<'_>, ImageError> {
    let FirstFrame { decoder, frame, .. } = FirstFrame::open(bytes)?;
    let canvas = frame.canvas(Size::new(decoder.width().into(), decoder.height().into()));
    let header = Header {
        buffered_bytes: frame.size.pixels(),
        // Counting frames would mean reading them all. Animations say how they loop up front.
        animated: decoder.repeat() != gif::Repeat::Finite(0),
        ..Header::plain(canvas, 4)
    };
    Ok(Source { header, codec: Box::new(Gif { bytes, canvas }) })
}

/// A file that has been read up to the pixels of its first frame.
struct FirstFrame<'a> {
    decoder: Decoder<&'a [u8]>,
    frame: Frame,
    transparent_index: Option<u8>,
}

impl<'a> FirstFrame<'a> {
    fn open(bytes: &'a [u8]) -> Result<Self, ImageError> {
        let mut decoder = decoder(bytes)?;
        let info = decoder.next_frame_info().map_err(ImageError::corrupt)?;
        let info = info.ok_or_else(|| ImageError::corrupt("it has no frames"))?;
        let size = Size::new(info.width.into(), info.height.into());
        let frame = Frame { left: info.left.into(), top: info.top.into(), size };
        Ok(Self { frame, transparent_index: info.transparent, decoder })
    }
}

/// A decoder of palette indices that has read up to the first frame.
pub(super) fn decoder(bytes: &[u8]) -> Result<Decoder<&[u8]>, ImageError> {
    let mut options = DecodeOptions::new();
    options.set_color_output(ColorOutput::Indexed);
    // Viewers skip a block that they do not know.
    options.allow_unknown_blocks(true);
    // The caller checks our own limits before the frame is read.
    options.set_memory_limit(MemoryLimit::Unlimited);
    options.read_info(bytes).map_err(ImageError::corrupt)
}

/// The palette of the frame that `decoder` is at. An index beyond it is transparent.
pub(super) fn colours(
    decoder: &Decoder<&[u8]>,
    transparent_index: Option<u8>,
) -> Result<[Pixel; 256], ImageError> {
    let palette: &[[u8; 3]] = decoder.palette().map_err(ImageError::corrupt)?.as_chunks().0;
    Ok(std::array::from_fn(|index| match palette.get(index) {
        Some(&[red, green, blue]) if transparent_index != Some(index as u8) => {
            [red, green, blue, 255]
        }
        _ => [0; 4],
    }))
}

struct Gif<'a> {
    bytes: &'a [u8],
    canvas: Size,
}

impl Codec for Gif<'_> {
    fn decode(&self, _form: Form, consume: Consumer<'_>) -> Result<(), ImageError> {
        let mut first = FirstFrame::open(self.bytes)?;
        let colours = colours(&first.decoder, first.transparent_index)?;
        let mut indices = vec![0; first.decoder.buffer_size()];
        first.decoder.read_into_buffer(&mut indices).map_err(ImageError::corrupt)?;
        first.frame.lend(self.canvas, &mut IndexedRows { indices: &indices, colours }, consume)
    }
}

struct IndexedRows<'a> {
    indices: &'a [u8],
    colours: [Pixel; 256],
}

impl Rows for IndexedRows<'_> {
    fn read(&mut self, out: &mut [Pixel]) -> Result<(), ImageError> {
        let indices = self.indices.split_off(..out.len()).ok_or_else(ImageError::truncated)?;
        for (pixel, &index) in out.iter_mut().zip(indices) {
            *pixel = self.colours[usize::from(index)];
        }
        Ok(())
    }
}
