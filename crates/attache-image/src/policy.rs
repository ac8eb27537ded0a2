//! What an admitted image, and a provider's copy of it, must fit.

use attache_model::Size;

use crate::geometry::Bounds;

/// The admission policy.
#[derive(Debug, Clone, Copy, PartialEq, Eq)]
pub struct Policy {
    /// Whether an image over the limits is shrunk rather than refused. Default: `true`.
    pub auto_resize: bool,
    /// The largest source file. Default: 20 MiB.
    pub max_source_bytes: u64,
    /// Default: 2000.
    pub max_width: u32,
    /// Default: 2000.
    pub max_height: u32,
    /// The largest area. Lowering it also lowers the limit on decoded bytes. Default: 4,000,000.
    pub max_pixels: u64,
    /// The largest result, in raw bytes. Default: 5 MiB.
    pub max_encoded_bytes: u64,
    /// When the pixels are compressed again. Default: only when needed.
    pub reencode: Reencode,
    /// The most tiles that a tall or wide capture is cut into; 1 turns tiling off. Default: 10.
    pub max_tiles: u32,
    /// Whether a picture that is scaled also gives a full-size master. Default: `true`.
    pub keep_master: bool,
}

impl Default for Policy {
    fn default() -> Self {
        Self {
            auto_resize: true,
            max_source_bytes: 20 << 20,
            max_width: 2000,
            max_height: 2000,
            max_pixels: 4_000_000,
            max_encoded_bytes: 5 << 20,
            reencode: Reencode::WhenNeeded,
            max_tiles: 10,
            keep_master: true,
        }
    }
}

impl Policy {
    pub(crate) fn bounds(&self) -> Bounds {
        Bounds::new(self.max_width, self.max_height, self.max_pixels)
    }
}

/// When admission compresses an image again.
#[derive(Debug, Clone, Copy, PartialEq, Eq)]
pub enum Reencode {
    /// Keep the compressed pixels of a JPEG or small opaque PNG in which no pixel must change.
    WhenNeeded,
    /// Always write a new JPEG, or a PNG if the image is transparent.
    Always,
}

/// What one provider route accepts of a single image.
#[derive(Debug, Clone, Copy, PartialEq, Eq, Hash)]
pub struct ImageRequestPolicy {
    /// Default: 2000.
    pub max_width: u32,
    /// Default: 2000.
    pub max_height: u32,
    /// Default: 4,000,000.
    pub max_pixels: u64,
    /// In raw bytes. Default: 5 MiB.
    pub max_encoded_bytes: u64,
    /// Whether the route treats transparency soundly. Default: `false`, which flattens it.
    pub alpha: bool,
}

impl Default for ImageRequestPolicy {
    fn default() -> Self {
        let Policy { max_width, max_height, max_pixels, max_encoded_bytes, .. } = Policy::default();
        Self { max_width, max_height, max_pixels, max_encoded_bytes, alpha: false }
    }
}

impl ImageRequestPolicy {
    /// Some providers reject an image with a shorter side than this.
    const MIN_SIDE: u32 = 32;

    /// Whether an image can be sent as it is, with no derived copy.
    pub fn accepts(&self, size: Size, encoded_bytes: u64, transparent: bool) -> bool {
        self.sent_size(size) == size
            && encoded_bytes <= self.max_encoded_bytes
            && (self.alpha || !transparent)
    }

    /// The size at which an image is sent, unless its bytes force it smaller still.
    pub fn sent_size(&self, size: Size) -> Size {
        self.padded(self.bounds().fit(size))
    }

    pub(crate) fn padded(&self, size: Size) -> Size {
        let padded = Size::new(size.width.max(Self::MIN_SIDE), size.height.max(Self::MIN_SIDE));
        if self.bounds().contains(padded) { padded } else { size }
    }

    pub(crate) fn bounds(&self) -> Bounds {
        Bounds::new(self.max_width, self.max_height, self.max_pixels)
    }
}
