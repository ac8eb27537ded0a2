//! WebP. The container is read here; libwebp sees only the bitstream of the first frame.

use attache_model::Size;

use super::rows::Frame;
use super::{Codec, Consumer, Form, Header, Profile, Source, Tags, libwebp};
use crate::error::ImageError;
use crate::orientation::Orientation;

pub(super) const RIFF_HEADER_BYTES: usize = 12;
pub(super) const FRAME_HEADER_BYTES: usize = 16;

pub(super) fn open(bytes: &[u8]) -> Result<Source<'_>, ImageError> {
    let body = &bytes[RIFF_HEADER_BYTES..];
    let find =
        |kind: &[u8; 4]| chunks(body).find(|chunk| chunk.kind == kind).map(|chunk| chunk.data);
    let animation = find(b"ANMF").and_then(|frame| frame.split_at_checked(FRAME_HEADER_BYTES));
    let bitstream = bitstream(animation.map_or(body, |(_, chunks)| chunks))?;
    let features = libwebp::features(bitstream)?;

    let mut frame = Frame::covering(features.size);
    let mut canvas = features.size;
    if let (Some((placement, _)), Some(extended)) = (animation, find(b"VP8X")) {
        (frame.left, frame.top) = (u24(placement, 0) * 2, u24(placement, 3) * 2);
        canvas = frame.canvas(Size::new(u24(extended, 4) + 1, u24(extended, 7) + 1));
    }
    let (icc, exif) = (find(b"ICCP"), find(b"EXIF"));
    let header = Header {
        // A lossless decoder keeps a frame of its own, and may put out all its rows at once.
        buffered_bytes: frame.size.pixels() * if features.lossy { 4 } else { 8 },
        profile: icc.map(|icc| Profile::Icc(icc.to_vec())),
        orientation: exif.map(Orientation::from_exif).unwrap_or_default(),
        // In a lossless file the flag is only a hint.
        opaque: features.lossy && !features.alpha && frame.size == canvas,
        subsampled: features.lossy,
        animated: animation.is_some(),
        has_metadata: icc.or(exif).or(find(b"XMP ")).is_some(),
        ..Header::plain(canvas, if features.alpha || frame.size != canvas { 4 } else { 3 })
    };
    let codec = WebP { bitstream, frame, canvas, lossy: features.lossy, alpha: features.alpha };
    Ok(Source { header, codec: Box::new(codec) })
}

pub(super) struct Chunk<'a> {
    pub kind: &'a [u8; 4],
    pub data: &'a [u8],
    /// The offset of the chunk's header.
    start: usize,
}

/// The chunks before the first that the file is too short to hold.
pub(super) fn chunks(body: &[u8]) -> impl Iterator<Item = Chunk<'_>> {
    let mut next = 0;
    std::iter::from_fn(move || {
        let start = next;
        let (kind, rest) = body.get(start..)?.split_first_chunk()?;
        let (length, rest) = rest.split_first_chunk()?;
        let data = rest.get(..u32::from_le_bytes(*length) as usize)?;
        next = start + 8 + data.len().next_multiple_of(2);
        Some(Chunk { kind, data, start })
    })
}

/// The run of chunks from the alpha plane, if there is one, to the end of the picture.
pub(super) fn bitstream(body: &[u8]) -> Result<&[u8], ImageError> {
    let picture = chunks(body).find(|chunk| matches!(chunk.kind, b"VP8 " | b"VP8L"));
    let picture = picture.ok_or_else(ImageError::truncated)?;
    let alpha = chunks(&body[..picture.start]).find(|chunk| chunk.kind == b"ALPH");
    let start = alpha.map_or(picture.start, |alpha| alpha.start);
    Ok(&body[start..picture.start + 8 + picture.data.len()])
}

pub(super) fn u24(bytes: &[u8], at: usize) -> u32 {
    match bytes.get(at..at + 3) {
        Some(&[low, middle, high]) => u32::from_le_bytes([low, middle, high, 0]),
        _ => 0,
    }
}

struct WebP<'a> {
    bitstream: &'a [u8],
    frame: Frame,
    canvas: Size,
    lossy: bool,
    alpha: bool,
}

impl Codec for WebP<'_> {
    fn decode(&self, Form { size, .. }: Form, consume: Consumer<'_>) -> Result<(), ImageError> {
        let size = if size == self.canvas { self.frame.size } else { size };
        self.frame.lend(self.canvas, &mut libwebp::Decoder::new(self.bitstream, size)?, consume)
    }

    /// libwebp can average whole blocks of pixels as it decodes, though only a lossy picture is
    /// quicker for it. Leaving Lanczos3 at least a factor of 1.5 keeps the result as sharp as a
    /// full-size decode.
    fn cheaper_form(&self, wanted: Size) -> Option<Form> {
        let Size { width, height } = self.canvas;
        let block = (2 * width / (3 * wanted.width)).min(2 * height / (3 * wanted.height));
        (self.lossy && block >= 2 && self.frame.size == self.canvas)
            .then(|| Form::rgba(self.canvas.scaled(1, block)))
    }

    /// A lossy picture has colour under all of its alpha plane.
    fn master_file(&self, tags: &Tags) -> Option<Vec<u8>> {
        if self.frame.size != self.canvas || self.bitstream.starts_with(b"ALPH") {
            return None;
        }
        tags.webp_file(self.bitstream, self.canvas, self.alpha)
    }
}
