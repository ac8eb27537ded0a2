//! Opens a file as a header and a stream of rows, whatever its format.

pub(crate) mod animation;
pub(crate) mod bitmap;
mod cut;
mod gif;
mod jpeg;
mod jpeg_frame;
mod jpeg_restarts;
mod jpeg_rows;
pub(crate) mod jpeg_segments;
mod jpeg_shortfall;
mod libwebp;
mod patchwork;
mod planes;
mod png;
mod png_chunks;
mod rows;
mod tags;
mod webp;

use attache_model::{Format, Size};

pub(crate) use self::cut::cut;
use self::jpeg::ScanHeaders;
pub(crate) use self::patchwork::Patchwork;
pub(crate) use self::planes::Planes;
pub(crate) use self::rows::{Rows, SliceRows};
pub(crate) use self::tags::Tags;
use crate::error::ImageError;
use crate::orientation::Orientation;
use crate::raster::{View, is_opaque};

/// A file whose header has been read and whose pixels have not.
pub(crate) struct Source<'a> {
    pub header: Header,
    pub codec: Box<dyn Codec + 'a>,
}

/// All that is known of an image before it is decoded.
pub(crate) struct Header {
    /// As stored, before orientation.
    pub size: Size,
    /// In the file's own colour type and depth, with any palette expanded.
    pub bytes_per_pixel: u8,
    /// What the decoder holds for the whole frame. Zero if it streams rows.
    pub buffered_bytes: u64,
    pub model: ColourModel,
    /// Whether the format rules out transparency. Many pictures that could have it have none.
    pub opaque: bool,
    pub profile: Option<Profile>,
    pub orientation: Orientation,
    /// Whether the source has already given up colour detail, as photos do.
    pub subsampled: bool,
    pub animated: bool,
    pub has_metadata: bool,
    /// Whether it comes from the store. The decoder forgives more damage in RGBA than in planes,
    /// and what any release has stored must open.
    pub is_stored: bool,
    /// Whether a converter wrote it, and not whoever made the user's file.
    pub is_converted: bool,
}

/// What the four bytes of a decoded pixel mean.
#[derive(Debug, Clone, Copy, PartialEq, Eq)]
pub(crate) enum ColourModel {
    /// RGBA with equal red, green and blue.
    Grey,
    Rgb,
    /// Four inks, where 255 is none, as Adobe's JPEG files have them.
    InvertedCmyk,
}

/// How a file says what its colours mean.
#[derive(Clone)]
pub(crate) enum Profile {
    Icc(Vec<u8>),
    Cicp { primaries: u8, transfer: u8, full_range: bool },
}

/// What a codec's rows are like.
#[derive(Clone, Copy)]
pub(crate) struct Form {
    pub size: Size,
    /// `None` for RGBA.
    pub planes: Option<Planes>,
}

/// How much of a picture [`Source::decodes_opaque`] checks.
#[derive(Clone, Copy, PartialEq, Eq)]
pub(crate) enum Scan {
    Whole,
    WhileOpaque,
}

/// Takes the rows of a picture.
pub(crate) type Consumer<'a> = &'a mut dyn FnMut(&mut dyn Rows) -> Result<(), ImageError>;

/// One format's decoder.
pub(crate) trait Codec: Send + Sync {
    /// Starts decoding and lends the rows to `consume`. The `form` is RGBA at the picture's own
    /// size, or what [`Self::cheaper_form`] gave.
    fn decode(&self, form: Form, consume: Consumer<'_>) -> Result<(), ImageError>;

    /// A form that is quicker to decode and to shrink to `wanted`, and is no smaller.
    fn cheaper_form(&self, _wanted: Size) -> Option<Form> {
        None
    }

    /// A codec whose rows begin at `first_row`, if it can get there without decoding those above.
    fn lower_part(&self, _first_row: u32) -> Option<Box<dyn Codec + '_>> {
        None
    }

    /// A codec that fills in what is missing, if the file stops just short of the picture's end.
    /// It may decode the picture to find out.
    fn completed(&self) -> Option<Box<dyn Codec + '_>> {
        None
    }

    /// The file with nothing but its compressed pixels, if every provider could decode that.
    fn clean_file(&self) -> Option<(Format, &Patchwork<'_>)> {
        None
    }

    /// A file of its compressed pixels and `tags` alone, if it decodes to the same picture.
    fn master_file(&self, _tags: &Tags) -> Option<Vec<u8>> {
        None
    }
}

/// Reads the header of a PNG, JPEG, GIF or WebP file.
pub(crate) fn open(bytes: &[u8]) -> Result<Source<'_>, ImageError> {
    open_with(bytes, ScanHeaders::Mended)
}

fn open_with(bytes: &[u8], scan_headers: ScanHeaders) -> Result<Source<'_>, ImageError> {
    let source = match Format::sniff(bytes).ok_or(ImageError::UnknownFormat)? {
        Format::Png => png::open(bytes),
        Format::Jpeg => jpeg::open(bytes, scan_headers),
        Format::Gif => gif::open(bytes),
        Format::WebP => webp::open(bytes),
    }?;
    source.non_empty()
}

/// As [`open`], for an image that was admitted earlier.
pub(crate) fn open_stored(bytes: &[u8]) -> Result<Source<'_>, ImageError> {
    let mut source = open_with(bytes, ScanHeaders::AsWritten)?;
    source.header.is_stored = true;
    Ok(source)
}

impl Form {
    pub(crate) fn rgba(size: Size) -> Self {
        Self { size, planes: None }
    }

    /// How many pixels' room a row takes.
    pub(crate) fn row_length(self) -> u32 {
        self.planes.map_or(self.size.width, Planes::row_length)
    }
}

impl Header {
    /// A still, upright, untagged RGB image that is decoded row by row.
    pub(crate) fn plain(size: Size, bytes_per_pixel: u8) -> Self {
        Self {
            size,
            bytes_per_pixel,
            buffered_bytes: 0,
            model: ColourModel::Rgb,
            opaque: false,
            profile: None,
            orientation: Orientation::default(),
            subsampled: false,
            animated: false,
            has_metadata: false,
            is_stored: false,
            is_converted: false,
        }
    }

    pub(crate) fn upright_size(&self) -> Size {
        self.size.transposed_if(self.orientation.transpose)
    }

    pub(crate) fn decoded_bytes(&self) -> u64 {
        self.size.pixels().saturating_mul(self.bytes_per_pixel.into())
    }
}

impl<'a> From<View<'a>> for Source<'a> {
    fn from(view: View<'a>) -> Self {
        let header = Header { opaque: !view.transparent, ..Header::plain(view.size, 4) };
        Self { header, codec: Box::new(view) }
    }
}

impl Codec for View<'_> {
    fn decode(&self, _form: Form, consume: Consumer<'_>) -> Result<(), ImageError> {
        consume(&mut SliceRows::new(self.pixels.as_flattened(), 4))
    }
}

impl Source<'_> {
    fn non_empty(self) -> Result<Self, ImageError> {
        match self.header.size {
            size if size.pixels() == 0 => Err(ImageError::corrupt(format!("its size is {size}"))),
            _ => Ok(self),
        }
    }

    /// The form in which to decode it for a picture of the size `wanted`, before orientation.
    pub(crate) fn form(&self, wanted: Size) -> Form {
        let cheaper = self.codec.cheaper_form(wanted).filter(|_| !self.header.is_stored);
        cheaper.unwrap_or(Form::rgba(self.header.size))
    }

    /// Decodes the picture to find out, without keeping it.
    pub(crate) fn decodes_opaque(&self, extent: Scan) -> Result<bool, ImageError> {
        let Header { size, opaque: known_opaque, .. } = self.header;
        // Where no pixel is looked at, any form will do.
        let form = if known_opaque { self.form(Size::new(1, 1)) } else { Form::rgba(size) };
        let mut opaque = true;
        self.codec.decode(form, &mut |rows| {
            let mut row = vec![[0; 4]; form.row_length() as usize];
            for _ in 0..form.size.height {
                rows.read(&mut row)?;
                opaque = opaque && (known_opaque || is_opaque(&row));
                if !opaque && extent == Scan::WhileOpaque {
                    return Ok(());
                }
            }
            rows.finish()
        })?;
        Ok(opaque)
    }
}
