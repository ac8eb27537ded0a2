//! JPEG. The decoder is given a file rebuilt from an allow-list of segments, so what it has
//! checked is exactly what may be stored.

use std::collections::BTreeMap;

use attache_model::{Format, Size};
use zune_jpeg::JpegDecoder;
use zune_jpeg::zune_core::colorspace::ColorSpace;
use zune_jpeg::zune_core::options::DecoderOptions;

use super::jpeg_frame::FrameHeader;
use super::jpeg_restarts::Restarts;
use super::jpeg_rows::PlanarRows;
use super::jpeg_segments::{
    DHT, DQT, DRI, EOI, JFIF_START, SOF_BASELINE, SOF_PROGRESSIVE, SOS, Segment, Segments,
};
use super::rows::Widened;
use super::{
    Codec, ColourModel, Consumer, Form, Header, Patchwork, Planes, Profile, Rows, SliceRows,
    Source, Tags, jpeg_shortfall,
};
use crate::error::ImageError;
use crate::orientation::Orientation;

const APP_JFIF: u8 = 0xE0;
pub(super) const APP_EXIF: u8 = 0xE1;
pub(super) const APP_ICC: u8 = 0xE2;
const APP_ADOBE: u8 = 0xEE;

/// Each scan walks the whole picture, so time grows with scans times pixels. Encoders write about
/// ten.
const MAX_SCANS: u64 = 100;
const MAX_SCANNED_PIXELS: u64 = 1_280_000_000;

/// What becomes of wrong fields in the header of a sequential scan.
#[derive(Clone, Copy, PartialEq, Eq)]
pub(super) enum ScanHeaders {
    Mended,
    /// A stored object is named by its digest, so it must rebuild to the same bytes.
    AsWritten,
}

pub(super) fn open(bytes: &[u8], scan_headers: ScanHeaders) -> Result<Source<'_>, ImageError> {
    let mut survey = Survey::default();
    let mut file = Patchwork::new(JFIF_START);
    let mut segments = Segments::new(bytes);
    for segment in &mut segments {
        let segment = segment?;
        if !survey.note(segment)? {
            continue;
        }
        let sequential = survey.frame.is_some_and(|frame| !frame.progressive);
        if segment.marker == SOS && sequential && scan_headers == ScanHeaders::Mended {
            segment.write_as_sequential(file.end());
        } else {
            segment.write_header(file.end());
        }
        file.push(segment.entropy);
    }
    let frame = survey.frame.filter(|_| survey.scans > 0).ok_or_else(ImageError::truncated)?;
    let multi_scan = frame.progressive || survey.scans > 1;
    // The decoder notices a single scan that stops short, but not that later scans are missing.
    if multi_scan && !segments.ended {
        return Err(ImageError::truncated());
    }
    file.push(&[0xFF, EOI]);

    let limit = (MAX_SCANNED_PIXELS / frame.size.pixels().max(1)).clamp(20, MAX_SCANS);
    if survey.scans > limit {
        return Err(ImageError::TooManyScans { scans: survey.scans, limit });
    }
    let (model, adobe_transform) = survey.colour_model(&frame)?;
    if let Some(transform) = adobe_transform {
        let payload = [b"Adobe\0\x64\0\0\0\0".as_slice(), &[transform]].concat();
        let mut adobe = Vec::new();
        Segment::new(APP_ADOBE, &payload).write_header(&mut adobe);
        file.start().splice(2..JFIF_START.len(), adobe);
    }

    let icc: Vec<&[u8]> = survey.icc_pieces.into_values().collect();
    let header = Header {
        buffered_bytes: if multi_scan { frame.samples() * 2 + frame.size.pixels() * 4 } else { 0 },
        model,
        opaque: true,
        profile: (!icc.is_empty()).then(|| Profile::Icc(icc.concat())),
        orientation: survey.exif.map(Orientation::from_exif).unwrap_or_default(),
        subsampled: frame.samples() < frame.size.pixels() * frame.components.len() as u64,
        has_metadata: survey.has_metadata,
        ..Header::plain(frame.size, frame.components.len() as u8)
    };
    let (size, unit, jfif) = (frame.size, frame.unit(), adobe_transform.is_none());
    let planes = frame.planes().filter(|_| jfif);
    let restarts = Restarts::new(size, unit, survey.restart_interval).filter(|_| !multi_scan);
    let ending = if segments.ended { Ending::Marked } else { Ending::Unmarked };
    let codec = Jpeg {
        file,
        size,
        model,
        multi_scan,
        jfif,
        unit,
        planes,
        restarts,
        ending,
        skipped_rows: 0,
    };
    Ok(Source { header, codec: Box::new(codec) })
}

/// What a walk over the segments has found.
#[derive(Default)]
struct Survey<'a> {
    frame: Option<FrameHeader<'a>>,
    scans: u64,
    restart_interval: u16,
    jfif: bool,
    adobe_transform: Option<u8>,
    exif: Option<&'a [u8]>,
    icc_pieces: BTreeMap<u8, &'a [u8]>,
    has_metadata: bool,
}

impl<'a> Survey<'a> {
    /// Takes note of a segment, and says whether the pixels need it.
    fn note(&mut self, Segment { marker, payload, .. }: Segment<'a>) -> Result<bool, ImageError> {
        let unsupported = |variant| Err(ImageError::UnsupportedVariant { variant });
        match marker {
            SOF_BASELINE..=SOF_PROGRESSIVE if self.frame.is_some() => {
                return Err(ImageError::corrupt("it has two frame headers"));
            }
            SOF_BASELINE..=SOF_PROGRESSIVE => {
                self.frame = Some(FrameHeader::parse(marker, payload)?)
            }
            0xC3 => return unsupported("lossless JPEG"),
            0xC5..=0xC7 => return unsupported("hierarchical JPEG"),
            0xC9..=0xCF => return unsupported("arithmetic-coded JPEG"),
            0xF7 => return unsupported("JPEG-LS"),
            SOS => self.scans += 1,
            DRI if self.scans == 0 => {
                self.restart_interval = payload.try_into().map_or(0, u16::from_be_bytes)
            }
            DHT | DQT | DRI => {}
            _ => {
                self.note_annotation(marker, payload);
                return Ok(false);
            }
        }
        Ok(true)
    }

    fn note_annotation(&mut self, marker: u8, payload: &'a [u8]) {
        match marker {
            APP_JFIF if payload.starts_with(b"JFIF\0") => return self.jfif = true,
            APP_ADOBE if payload.starts_with(b"Adobe") => {
                return self.adobe_transform = payload.get(11).copied();
            }
            APP_EXIF if payload.starts_with(b"Exif\0") => {
                self.exif = self.exif.or(payload.get(6..))
            }
            APP_ICC => {
                if let Some([index, _count, piece @ ..]) = payload.strip_prefix(b"ICC_PROFILE\0") {
                    self.icc_pieces.insert(*index, piece);
                }
            }
            _ => {}
        }
        self.has_metadata = true;
    }

    /// The colour model by libjpeg's rules, and the Adobe transform that states it where a JFIF
    /// header cannot.
    fn colour_model(
        &self,
        frame: &FrameHeader<'_>,
    ) -> Result<(ColourModel, Option<u8>), ImageError> {
        Ok(match (frame.components, self.adobe_transform) {
            ([_], _) => (ColourModel::Grey, None),
            ([_, _, _], Some(0)) | ([[b'R', ..], [b'G', ..], [b'B', ..]], None) if !self.jfif => {
                (ColourModel::Rgb, Some(0))
            }
            ([_, _, _], _) => (ColourModel::Rgb, None),
            ([_, _, _, _], transform) => (ColourModel::InvertedCmyk, transform.or(Some(0))),
            _ => {
                let variant = "JPEG that is not grey, RGB or CMYK";
                return Err(ImageError::UnsupportedVariant { variant });
            }
        })
    }
}

/// How the source file ends.
#[derive(Clone, Copy, PartialEq, Eq)]
enum Ending {
    /// With its end marker. Data that runs out before then has a hole in it, which may be anywhere.
    Marked,
    /// Without one, so it may have been cut short.
    Unmarked,
    /// It was cut short, and the decoder is to fill in the rest.
    Filled,
}

struct Jpeg<'a> {
    file: Patchwork<'a>,
    size: Size,
    model: ColourModel,
    multi_scan: bool,
    /// Whether the file is grey or YCbCr.
    jfif: bool,
    unit: Size,
    planes: Option<Planes>,
    restarts: Option<Restarts>,
    ending: Ending,
    /// How many rows at the top are decoded and dropped.
    skipped_rows: u32,
}

impl Codec for Jpeg<'_> {
    fn decode(&self, form: Form, consume: Consumer<'_>) -> Result<(), ImageError> {
        let output = match self.model {
            ColourModel::InvertedCmyk => ColorSpace::CMYK,
            _ if self.jfif => ColorSpace::RGBA,
            _ => ColorSpace::RGB,
        };
        let options = DecoderOptions::new_fast()
            .set_strict_mode(self.ending != Ending::Filled)
            .set_max_width(u16::MAX.into())
            .set_max_height(u16::MAX.into())
            .jpeg_set_max_scans(MAX_SCANS as usize)
            .jpeg_set_out_colorspace(output);
        let mut decoder = JpegDecoder::new_with_options(self.file.reader(), options);
        let mut lend = |rows: &mut dyn Rows| {
            let mut row = vec![[0; 4]; form.row_length() as usize];
            (0..self.skipped_rows).try_for_each(|_| rows.read(&mut row))?;
            consume(rows)
        };
        if let Some(planes) = form.planes {
            decoder.decode_headers().map_err(ImageError::corrupt)?;
            return lend(&mut PlanarRows::new(decoder.raw_output(), planes, self.unit.height)?);
        }
        // No row is ready before the last scan, so nothing is gained by asking for one at a time.
        if self.multi_scan {
            let samples = decoder.decode().map_err(ImageError::corrupt)?;
            drop(decoder);
            return lend(&mut SliceRows::new(samples, output.num_components()));
        }
        lend(&mut Widened::new(decoder.scanline_output(), output.num_components()))
    }

    /// Planes repeat subsampled colour instead of interpolating it, which shows unless the picture
    /// is shrunk by about this much.
    fn cheaper_form(&self, wanted: Size) -> Option<Form> {
        let planes = self.planes.filter(|_| 2 * self.size.height >= 3 * wanted.height)?;
        Some(Form { size: self.size, planes: Some(planes) })
    }

    fn lower_part(&self, first_row: u32) -> Option<Box<dyn Codec + '_>> {
        let (file, top) = self.restarts?.cut_above(&self.file, first_row)?;
        Some(Box::new(Jpeg { file, restarts: None, skipped_rows: first_row - top, ..*self }))
    }

    fn completed(&self) -> Option<Box<dyn Codec + '_>> {
        if self.ending != Ending::Unmarked {
            return None;
        }
        // Planes are ruled out so that it is rendered just as it is measured here.
        let filled = Jpeg {
            file: self.file.borrowed(),
            planes: None,
            restarts: None,
            ending: Ending::Filled,
            ..*self
        };
        jpeg_shortfall::is_slight(self, &filled, self.size, self.unit)
            .then(|| Box::new(filled) as _)
    }

    fn clean_file(&self) -> Option<(Format, &Patchwork<'_>)> {
        (self.jfif && self.ending != Ending::Filled).then_some((Format::Jpeg, &self.file))
    }

    fn master_file(&self, tags: &Tags) -> Option<Vec<u8>> {
        let segments = tags.jpeg_segments().filter(|_| self.ending != Ending::Filled)?;
        // A JFIF header must come straight after the start marker.
        Some(self.file.to_vec_with(&segments, if self.jfif { JFIF_START.len() } else { 2 }))
    }
}
