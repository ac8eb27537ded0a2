//! The marker segments that a JPEG file is made of.

use crate::error::ImageError;

pub(crate) const SOF_BASELINE: u8 = 0xC0;
pub(crate) const SOF_PROGRESSIVE: u8 = 0xC2;
pub(crate) const DHT: u8 = 0xC4;
pub(crate) const RST0: u8 = 0xD0;
pub(crate) const EOI: u8 = 0xD9;
pub(crate) const SOS: u8 = 0xDA;
pub(crate) const DQT: u8 = 0xDB;
pub(crate) const DRI: u8 = 0xDD;

/// The start of every grey or YCbCr file that is written: JFIF 1.1, square pixels, no thumbnail.
pub(crate) const JFIF_START: &[u8] = b"\xFF\xD8\xFF\xE0\0\x10JFIF\0\x01\x01\0\0\x01\0\x01\0\0";

/// A marker, its payload and, for a scan, the entropy-coded data after it.
#[derive(Clone, Copy)]
pub(crate) struct Segment<'a> {
    pub marker: u8,
    pub payload: &'a [u8],
    pub entropy: &'a [u8],
}

impl<'a> Segment<'a> {
    pub(crate) fn new(marker: u8, payload: &'a [u8]) -> Self {
        Self { marker, payload, entropy: &[] }
    }

    /// Writes all but the entropy-coded data.
    pub(crate) fn write_header(&self, out: &mut Vec<u8>) {
        out.extend([0xFF, self.marker]);
        out.extend((self.payload.len() as u16 + 2).to_be_bytes());
        out.extend_from_slice(self.payload);
    }

    /// Writes the header of a sequential scan, which has every coefficient at full precision. Some
    /// encoders leave zeros in the fields that say so. Viewers ignore them; strict decoders refuse.
    pub(crate) fn write_as_sequential(&self, out: &mut Vec<u8>) {
        const WHOLE_SPECTRUM: [u8; 3] = [0, 63, 0];
        match self.payload.split_last_chunk::<3>() {
            Some((components, _)) => {
                Segment::new(SOS, &[components, &WHOLE_SPECTRUM].concat()).write_header(out);
            }
            None => self.write_header(out),
        }
    }

    /// Writes a frame header for a picture of another height.
    pub(crate) fn write_with_height(&self, height: u32, out: &mut Vec<u8>) {
        let field = out.len() + 5..out.len() + 7;
        self.write_header(out);
        out[field].copy_from_slice(&(height as u16).to_be_bytes());
    }
}

/// The segments of the first image in a file. Stray bytes between them are skipped, as browsers
/// skip them, and whatever follows the end marker is never read.
pub(crate) struct Segments<'a> {
    rest: &'a [u8],
    /// Whether the end marker has been reached.
    pub ended: bool,
}

impl<'a> Segments<'a> {
    pub(crate) fn new(file: &'a [u8]) -> Self {
        Self { rest: file.get(2..).unwrap_or_default(), ended: false }
    }

    fn take_segment(&mut self, marker: u8) -> Option<Segment<'a>> {
        let (length, rest) = std::mem::take(&mut self.rest).split_first_chunk()?;
        let length = usize::from(u16::from_be_bytes(*length)).checked_sub(2)?;
        let (payload, rest) = rest.split_at_checked(length)?;
        let entropy_length =
            if marker == SOS { next_marker(rest).unwrap_or(rest.len()) } else { 0 };
        let (entropy, rest) = rest.split_at(entropy_length);
        self.rest = rest;
        Some(Segment { marker, payload, entropy })
    }
}

impl<'a> Iterator for Segments<'a> {
    type Item = Result<Segment<'a>, ImageError>;

    fn next(&mut self) -> Option<Self::Item> {
        let at = next_marker(self.rest)?;
        let marker = self.rest[at + 1];
        self.rest = &self.rest[at + 2..];
        if marker == EOI {
            (self.rest, self.ended) = (&[], true);
            return None;
        }
        Some(self.take_segment(marker).ok_or_else(ImageError::truncated))
    }
}

/// The offset of the next marker that is not a stuffed zero, a fill byte or a restart.
fn next_marker(bytes: &[u8]) -> Option<usize> {
    memchr::memchr_iter(0xFF, bytes)
        .find(|&at| !matches!(bytes.get(at + 1), None | Some(0x00 | 0xD0..=0xD7 | 0xFF)))
}
