//! PNG and APNG. The decoder is given a still file rebuilt from an allow-list of chunks, so what
//! it has checked is exactly what may be stored.

use std::io::{Cursor, Read};

use attache_model::{Format, Size};
use png::{BitDepth, ColorType, DecodeOptions, Decoder, DecodingError, Reader, Transformations};

use super::patchwork::{self, Patchwork};
use super::png_chunks::{Chunk, SIGNATURE, chunks, write_chunk};
use super::rows::{Frame, RowDecoder, Widened};
use super::{Codec, ColourModel, Consumer, Form, Header, Profile, SliceRows, Source, Tags};
use crate::error::ImageError;
use crate::orientation::Orientation;

/// Real profiles stay far below this. A compressed one can claim gigabytes.
const MAX_PROFILE_BYTES: u64 = 8 << 20;

/// The signature and the `IHDR` chunk.
const START_BYTES: usize = 33;

/// The only curves for which narrow-range samples are understood.
const PQ_TRANSFER: u8 = 16;
const HLG_TRANSFER: u8 = 18;

pub(super) fn open(bytes: &[u8]) -> Result<Source<'_>, ImageError> {
    let mut survey = Survey::default();
    let mut chunks = chunks(bytes)?;
    let first = chunks.next().ok_or_else(ImageError::truncated)?;
    if first.kind == b"CgBI" {
        return Err(ImageError::UnsupportedVariant { variant: "Apple's CgBI variant of PNG" });
    }
    chunks.for_each(|chunk| survey.note(chunk));

    let mut decoder = Decoder::new(Cursor::new(bytes));
    let info = decoder.read_header_info().map_err(damaged)?;
    let declared = Size::new(info.width, info.height);
    let frame = survey.hidden_default.unwrap_or(Frame::covering(declared));
    let canvas = frame.canvas(declared);
    let file = survey.rebuild(first, info.color_type)?;

    let (model, channels) = match info.color_type {
        ColorType::Grayscale => (ColourModel::Grey, 1 + u8::from(survey.transparency.is_some())),
        ColorType::GrayscaleAlpha => (ColourModel::Grey, 2),
        ColorType::Rgba => (ColourModel::Rgb, 4),
        _ => (ColourModel::Rgb, 3 + u8::from(survey.transparency.is_some())),
    };
    let deep = info.bit_depth == BitDepth::Sixteen;
    let whole_frame = frame.size.pixels().saturating_mul(channels.into());
    let header = Header {
        buffered_bytes: if info.interlaced { whole_frame } else { 0 },
        model,
        opaque: matches!(channels, 1 | 3) && frame.size == canvas,
        profile: survey.profile(),
        orientation: survey.exif.map(Orientation::from_exif).unwrap_or_default(),
        animated: survey.animated,
        has_metadata: survey.has_metadata,
        ..Header::plain(canvas, if deep { channels * 2 } else { channels })
    };
    let keepable = !deep && !survey.animated;
    // Rows come in 8 bits, so what lies in the low bits of a transparent pixel is never seen.
    let may_be_master = frame.size == canvas && (!deep || header.opaque);
    Ok(Source { header, codec: Box::new(Png { file, frame, canvas, keepable, may_be_master }) })
}

/// What a walk over the chunks has found.
#[derive(Default)]
struct Survey<'a> {
    palette: Option<Chunk<'a>>,
    transparency: Option<Chunk<'a>>,
    /// The `IDAT` or `fdAT` chunks of the picture to show.
    data: Vec<Chunk<'a>>,
    animated: bool,
    frames: usize,
    /// The first frame, when the `IDAT` picture is only a fallback for viewers without APNG.
    hidden_default: Option<Frame>,
    cicp: Option<Profile>,
    icc: Option<&'a [u8]>,
    exif: Option<&'a [u8]>,
    has_metadata: bool,
}

impl<'a> Survey<'a> {
    fn note(&mut self, chunk: Chunk<'a>) {
        let before_data = self.data.is_empty();
        match (chunk.kind, chunk.data) {
            (b"IDAT", _) if self.hidden_default.is_none() => self.data.push(chunk),
            (b"fdAT", _) if self.hidden_default.is_some() && self.frames == 1 => {
                self.data.push(chunk)
            }
            (b"PLTE", _) if before_data => self.palette = Some(chunk),
            (b"tRNS", _) if before_data => self.transparency = Some(chunk),
            (b"acTL", _) if before_data => self.animated = true,
            (b"fcTL", control) if self.animated => {
                self.frames += 1;
                if let (1, false, [_sequence, width, height, left, top, ..]) =
                    (self.frames, before_data, control.as_chunks().0)
                {
                    let [width, height, left, top] =
                        [*width, *height, *left, *top].map(u32::from_be_bytes);
                    self.hidden_default = Some(Frame { left, top, size: Size::new(width, height) });
                    self.data.clear();
                }
            }
            (b"cICP", &[primaries, transfer, 0, range])
                if range == 1 || matches!(transfer, PQ_TRANSFER | HLG_TRANSFER) =>
            {
                self.cicp = Some(Profile::Cicp { primaries, transfer, full_range: range == 1 });
            }
            (b"iCCP", data) => (self.icc, self.has_metadata) = (Some(data), true),
            (b"eXIf", data) => (self.exif, self.has_metadata) = (Some(data), true),
            (b"tEXt" | b"zTXt" | b"iTXt" | b"tIME", _) => self.has_metadata = true,
            _ => {}
        }
    }

    fn rebuild(&self, ihdr: Chunk<'a>, colour: ColorType) -> Result<Patchwork<'a>, ImageError> {
        if self.data.is_empty() {
            return Err(ImageError::truncated());
        }
        let mut file = Patchwork::new(SIGNATURE);
        match self.hidden_default {
            Some(Frame { size, .. }) => {
                let sides = [size.width.to_be_bytes(), size.height.to_be_bytes()];
                write_chunk(file.end(), b"IHDR", &[sides.as_flattened(), &ihdr.data[8..]].concat());
            }
            None => file.push(ihdr.raw),
        }
        // Where these chunks do not affect the pixels they could carry anything.
        let palette = self.palette.filter(|_| colour == ColorType::Indexed);
        let transparency = self.transparency.filter(|chunk| match colour {
            ColorType::Grayscale => chunk.data.len() == 2,
            ColorType::Rgb => chunk.data.len() == 6,
            ColorType::Indexed => chunk.data.len() <= 256,
            ColorType::GrayscaleAlpha | ColorType::Rgba => false,
        });
        for chunk in palette.iter().chain(&transparency).chain(&self.data) {
            match (chunk.kind, chunk.data.get(4..)) {
                (b"fdAT", Some(data)) if chunk.is_intact() => {
                    write_chunk(file.end(), b"IDAT", data)
                }
                (b"fdAT", _) => return Err(ImageError::corrupt("its first frame is damaged")),
                _ => file.push(chunk.raw),
            }
        }
        write_chunk(file.end(), b"IEND", &[]);
        Ok(file)
    }

    fn profile(&mut self) -> Option<Profile> {
        self.cicp.take().or_else(|| {
            let chunk = self.icc?;
            let compressed = chunk.get(memchr::memchr(0, chunk)? + 2..)?;
            let mut profile = Vec::new();
            let inflater = flate2::bufread::ZlibDecoder::new(compressed);
            inflater.take(MAX_PROFILE_BYTES).read_to_end(&mut profile).ok()?;
            Some(Profile::Icc(profile))
        })
    }
}

struct Png<'a> {
    file: Patchwork<'a>,
    frame: Frame,
    canvas: Size,
    keepable: bool,
    may_be_master: bool,
}

impl Codec for Png<'_> {
    fn decode(&self, _form: Form, consume: Consumer<'_>) -> Result<(), ImageError> {
        let mut options = DecodeOptions::default();
        options.set_ignore_adler32(false);
        let mut decoder = Decoder::new_with_options(self.file.reader(), options);
        decoder.set_transformations(Transformations::normalize_to_color8());
        let mut reader = decoder.read_info().map_err(damaged)?;
        let channels = reader.output_color_type().0.samples();
        if reader.info().interlaced {
            let mut samples = vec![0; self.frame.size.pixels() as usize * channels];
            reader.next_frame(&mut samples).map_err(damaged)?;
            return self.frame.lend(self.canvas, &mut SliceRows::new(samples, channels), consume);
        }
        self.frame.lend(self.canvas, &mut Widened::new(reader, channels), consume)
    }

    fn clean_file(&self) -> Option<(Format, &Patchwork<'_>)> {
        self.keepable.then_some((Format::Png, &self.file))
    }

    fn master_file(&self, tags: &Tags) -> Option<Vec<u8>> {
        self.may_be_master.then(|| self.file.to_vec_with(&tags.png_chunks(), START_BYTES))
    }
}

impl RowDecoder for Reader<patchwork::Reader<'_>> {
    fn read_row(&mut self, row: &mut [u8]) -> Result<(), ImageError> {
        Reader::read_row(self, row).map_err(damaged)?.map(drop).ok_or_else(ImageError::truncated)
    }

    fn finish(&mut self) -> Result<(), ImageError> {
        Reader::finish(self).map_err(damaged)
    }
}

fn damaged(error: DecodingError) -> ImageError {
    match error.to_string() {
        // The decoder's own words for this are a dump of its chunk type.
        text if text.starts_with("CRC error") => ImageError::corrupt("a checksum does not match"),
        text => ImageError::corrupt(text.trim_end_matches('.')),
    }
}
