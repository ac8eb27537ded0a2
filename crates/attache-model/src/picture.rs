//! What a record says of a picture: its format, its size and what was done to it.

use std::fmt;

use serde::{Deserialize, Serialize};

/// An image format. It serialises as its media type.
#[derive(Debug, Clone, Copy, PartialEq, Eq, Hash, Serialize, Deserialize)]
#[cfg_attr(feature = "schema", derive(schemars::JsonSchema))]
pub enum Format {
    /// PNG, including APNG.
    #[serde(rename = "image/png")]
    Png,
    /// JPEG, including MPO.
    #[serde(rename = "image/jpeg")]
    Jpeg,
    /// GIF. Never an output.
    #[serde(rename = "image/gif")]
    Gif,
    /// WebP. Never an output.
    #[serde(rename = "image/webp")]
    WebP,
}

impl Format {
    /// Detects the format from the first bytes of a file.
    pub fn sniff(bytes: &[u8]) -> Option<Self> {
        match bytes {
            [0x89, b'P', b'N', b'G', ..] => Some(Self::Png),
            // A damaged signature before an intact header is a corrupt PNG, not an unknown file.
            [_, _, _, _, _, _, _, _, 0, 0, 0, 13, b'I', b'H', b'D', b'R', ..] => Some(Self::Png),
            [0xFF, 0xD8, 0xFF, ..] => Some(Self::Jpeg),
            [b'G', b'I', b'F', b'8', b'7' | b'9', b'a', ..] => Some(Self::Gif),
            [b'R', b'I', b'F', b'F', _, _, _, _, b'W', b'E', b'B', b'P', ..] => Some(Self::WebP),
            _ => None,
        }
    }

    /// The canonical media type, such as `image/png`.
    pub fn media_type(self) -> &'static str {
        match self {
            Self::Png => "image/png",
            Self::Jpeg => "image/jpeg",
            Self::Gif => "image/gif",
            Self::WebP => "image/webp",
        }
    }

    /// The usual file extension, without a dot.
    pub fn extension(self) -> &'static str {
        match self {
            Self::Png => "png",
            Self::Jpeg => "jpg",
            Self::Gif => "gif",
            Self::WebP => "webp",
        }
    }
}

impl fmt::Display for Format {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.write_str(match self {
            Self::Png => "PNG",
            Self::Jpeg => "JPEG",
            Self::Gif => "GIF",
            Self::WebP => "WebP",
        })
    }
}

/// A width and height in pixels.
#[derive(Debug, Clone, Copy, PartialEq, Eq, Hash, Serialize, Deserialize)]
#[cfg_attr(feature = "schema", derive(schemars::JsonSchema))]
#[allow(missing_docs, reason = "a field has a comment where its name is not enough")]
pub struct Size {
    pub width: u32,
    pub height: u32,
}

impl Size {
    /// A size of `width` by `height`.
    pub const fn new(width: u32, height: u32) -> Self {
        Self { width, height }
    }

    /// Width times height, which cannot overflow.
    pub fn pixels(self) -> u64 {
        u64::from(self.width) * u64::from(self.height)
    }

    /// Both sides times `numerator / denominator`, rounded down to no less than one pixel.
    #[must_use]
    pub fn scaled(self, numerator: u32, denominator: u32) -> Self {
        let side = |side: u32| {
            (u64::from(side) * u64::from(numerator) / u64::from(denominator)).max(1) as u32
        };
        Self::new(side(self.width), side(self.height))
    }

    /// The size after a quarter turn, if `transpose` is set.
    #[must_use]
    pub fn transposed_if(self, transpose: bool) -> Self {
        if transpose { Self::new(self.height, self.width) } else { self }
    }
}

impl fmt::Display for Size {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        write!(f, "{}x{}", self.width, self.height)
    }
}

/// A box of pixels, counted from the top left. The right and bottom edges lie just outside it.
#[derive(Debug, Clone, Copy, PartialEq, Eq, Hash, Serialize, Deserialize)]
#[cfg_attr(feature = "schema", derive(schemars::JsonSchema))]
#[allow(missing_docs, reason = "a field has a comment where its name is not enough")]
pub struct Region {
    pub left: u32,
    pub top: u32,
    pub right: u32,
    pub bottom: u32,
}

impl Region {
    /// All of a picture of this size.
    pub const fn covering(size: Size) -> Self {
        Self { left: 0, top: 0, right: size.width, bottom: size.height }
    }

    /// Its width and height. A side whose edges are reversed is zero.
    pub const fn size(self) -> Size {
        Size::new(self.right.saturating_sub(self.left), self.bottom.saturating_sub(self.top))
    }
}

/// What admission did to an image, besides resizing it.
#[derive(Debug, Clone, Copy, Default, PartialEq, Eq, Serialize, Deserialize)]
#[cfg_attr(feature = "schema", derive(schemars::JsonSchema))]
#[serde(rename_all = "camelCase")]
pub struct Changes {
    /// It was turned or mirrored to be upright.
    pub rotated: bool,
    /// Its colours were converted to sRGB.
    pub recoloured: bool,
    /// It was an animation, of which the first frame is kept.
    pub first_frame: bool,
    /// It carried metadata, which is gone.
    pub stripped: bool,
    /// Its pixels were compressed again.
    pub reencoded: bool,
}
