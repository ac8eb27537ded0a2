//! BMP.

use std::io::Cursor;

use attache_model::Size;
use image::codecs::bmp::BmpDecoder;
use image::{DynamicImage, ImageDecoder};

use crate::decode::{Codec, ColourModel, Consumer, Form, Header, Profile, SliceRows, Source};
use crate::error::ImageError;

pub(super) fn open(bytes: &[u8]) -> Result<Source<'_>, ImageError> {
    let mut decoder = BmpDecoder::new(Cursor::new(bytes)).map_err(refuse)?;
    let ((width, height), colour) = (decoder.dimensions(), decoder.color_type());
    let icc = decoder.icc_profile().ok().flatten();
    let header = Header {
        buffered_bytes: decoder.total_bytes(),
        model: if colour.has_color() { ColourModel::Rgb } else { ColourModel::Grey },
        opaque: !colour.has_alpha(),
        has_metadata: icc.is_some(),
        profile: icc.map(Profile::Icc),
        ..Header::plain(Size::new(width, height), colour.bytes_per_pixel())
    };
    Source { header, codec: Box::new(Bmp(bytes)) }.non_empty()
}

fn refuse(error: image::ImageError) -> ImageError {
    match error {
        image::ImageError::Unsupported(_) => {
            ImageError::UnsupportedVariant { variant: "this bitmap's compression or colour type" }
        }
        error => ImageError::corrupt(error),
    }
}

struct Bmp<'a>(&'a [u8]);

impl Codec for Bmp<'_> {
    fn decode(&self, _form: Form, consume: Consumer<'_>) -> Result<(), ImageError> {
        let decoder = BmpDecoder::new(Cursor::new(self.0));
        let image = decoder.and_then(DynamicImage::from_decoder).map_err(refuse)?;
        let channels = image.color().channel_count().into();
        consume(&mut SliceRows::new(image.into_bytes(), channels))
    }
}
