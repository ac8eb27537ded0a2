//! BMP and TIFF, which are admitted only on request.

use std::io::Cursor;

use attache_model::Size;
use image::{DynamicImage, ImageDecoder, ImageReader};

use super::{Codec, ColourModel, Consumer, Form, Header, Profile, SliceRows, Source};
use crate::error::ImageError;

pub(crate) fn open(bytes: &[u8]) -> Result<Source<'_>, ImageError> {
    let mut decoder = decoder(bytes)?;
    let ((width, height), colour) = (decoder.dimensions(), decoder.color_type());
    let icc = decoder.icc_profile().ok().flatten();
    let header = Header {
        // The TIFF decoder fills a frame of its own before it fills ours.
        buffered_bytes: decoder.total_bytes().saturating_mul(2),
        model: if colour.has_color() { ColourModel::Rgb } else { ColourModel::Grey },
        opaque: !colour.has_alpha(),
        has_metadata: icc.is_some(),
        profile: icc.map(Profile::Icc),
        orientation: decoder.orientation().map(Into::into).unwrap_or_default(),
        ..Header::plain(Size::new(width, height), colour.bytes_per_pixel())
    };
    Source { header, codec: Box::new(Bitmap(bytes)) }.non_empty()
}

/// Whether a file is a TIFF with more than one page.
pub fn has_further_pages(bytes: &[u8]) -> bool {
    tiff::decoder::Decoder::new(Cursor::new(bytes)).is_ok_and(|decoder| decoder.more_images())
}

fn decoder(bytes: &[u8]) -> Result<impl ImageDecoder, ImageError> {
    let reader =
        ImageReader::new(Cursor::new(bytes)).with_guessed_format().map_err(ImageError::corrupt)?;
    if !matches!(reader.format(), Some(image::ImageFormat::Bmp | image::ImageFormat::Tiff)) {
        return Err(ImageError::UnsupportedVariant { variant: "this kind of bitmap" });
    }
    reader.into_decoder().map_err(refuse)
}

fn refuse(error: image::ImageError) -> ImageError {
    match error {
        image::ImageError::Unsupported(_) => {
            ImageError::UnsupportedVariant { variant: "this bitmap's compression or colour type" }
        }
        error => ImageError::corrupt(error),
    }
}

struct Bitmap<'a>(&'a [u8]);

impl Codec for Bitmap<'_> {
    fn decode(&self, _form: Form, consume: Consumer<'_>) -> Result<(), ImageError> {
        let image = DynamicImage::from_decoder(decoder(self.0)?).map_err(refuse)?;
        let colour = image.color();
        if colour.bytes_per_pixel() == colour.channel_count() {
            consume(&mut SliceRows::new(image.into_bytes(), colour.channel_count().into()))
        } else {
            consume(&mut SliceRows::new(image.into_rgba8().into_raw(), 4))
        }
    }
}
