//! An image file that a document holds.

use std::io::Cursor;
use std::sync::Arc;

/// No side of a bullet, a spacer or an icon is longer than this.
const MAX_ICON_PIXELS: usize = 48;

/// An image file. A clone shares its bytes, so a logo on every slide is held once.
#[derive(Debug, Clone, PartialEq, Eq, Hash)]
pub(crate) struct Picture(Arc<[u8]>);

impl Picture {
    pub(crate) fn bytes(&self) -> &[u8] {
        &self.0
    }

    /// Whether admission can make an image of it.
    pub(crate) fn is_sendable(&self) -> bool {
        use imagesize::ImageType::{Bmp, Gif, Jpeg, Png, Tiff, Webp};
        matches!(imagesize::image_type(&self.0), Ok(Png | Jpeg | Gif | Webp | Bmp | Tiff))
    }

    /// Whether it is sure that nothing shows through it.
    pub(crate) fn is_opaque(&self) -> bool {
        use imagesize::ImageType::{Bmp, Jpeg, Png};
        match imagesize::image_type(&self.0) {
            Ok(Jpeg | Bmp) => true,
            Ok(Png) => is_opaque_png(&self.0).unwrap_or(false),
            _ => false,
        }
    }

    pub(crate) fn is_icon(&self) -> bool {
        imagesize::blob_size(&self.0)
            .is_ok_and(|size| size.width.max(size.height) <= MAX_ICON_PIXELS)
    }
}

/// Screenshots have an alpha channel that they do not use, so only the pixels tell.
fn is_opaque_png(file: &[u8]) -> Result<bool, png::DecodingError> {
    let mut decoder = png::Decoder::new(Cursor::new(file));
    decoder.set_transformations(png::Transformations::normalize_to_color8());
    let mut reader = decoder.read_info()?;
    let (colours, _) = reader.output_color_type();
    if !matches!(colours, png::ColorType::Rgba | png::ColorType::GrayscaleAlpha) {
        return Ok(true);
    }
    while let Some(row) = reader.next_row()? {
        if row.data().chunks(colours.samples()).any(|pixel| pixel.last() != Some(&u8::MAX)) {
            return Ok(false);
        }
    }
    Ok(true)
}

impl From<Vec<u8>> for Picture {
    fn from(file: Vec<u8>) -> Self {
        Self(file.into())
    }
}

impl From<&[u8]> for Picture {
    fn from(file: &[u8]) -> Self {
        Self(file.into())
    }
}

impl From<Arc<[u8]>> for Picture {
    fn from(file: Arc<[u8]>) -> Self {
        Self(file)
    }
}
