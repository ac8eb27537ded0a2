//! An image file that a document holds.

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

    pub(crate) fn is_icon(&self) -> bool {
        imagesize::blob_size(&self.0)
            .is_ok_and(|size| size.width.max(size.height) <= MAX_ICON_PIXELS)
    }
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
