//! How records refer to stored images.

use std::fmt;
use std::str::FromStr;

use attache_image::{Encoded, Format, Size};
use serde::{Deserialize, Serialize};
use sha2::{Digest, Sha256};

use crate::name::DisplayName;

/// The SHA-256 digest of an object, written `sha256:<hex>`.
#[derive(Clone, Copy, PartialEq, Eq, PartialOrd, Ord, Hash, Serialize, Deserialize)]
#[cfg_attr(feature = "schema", derive(schemars::JsonSchema))]
#[serde(try_from = "String", into = "String")]
pub struct AttachmentId([u8; 32]);

impl AttachmentId {
    /// The id that these bytes have.
    pub fn of(bytes: &[u8]) -> Self {
        Self(Sha256::digest(bytes).into())
    }

    /// The digest without its `sha256:` prefix.
    pub fn hex(&self) -> String {
        hex::encode(self.0)
    }

    pub(crate) fn from_hex(digits: &str) -> Option<Self> {
        let mut digest = [0; 32];
        hex::decode_to_slice(digits, &mut digest).ok().map(|()| Self(digest))
    }
}

impl fmt::Display for AttachmentId {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        write!(f, "sha256:{}", self.hex())
    }
}

impl fmt::Debug for AttachmentId {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        fmt::Display::fmt(self, f)
    }
}

impl FromStr for AttachmentId {
    type Err = &'static str;

    fn from_str(text: &str) -> Result<Self, Self::Err> {
        let id = text.strip_prefix("sha256:").and_then(Self::from_hex);
        id.ok_or("an attachment id is \"sha256:\" and 64 hexadecimal digits")
    }
}

impl TryFrom<String> for AttachmentId {
    type Error = &'static str;

    fn try_from(text: String) -> Result<Self, Self::Error> {
        text.parse()
    }
}

impl From<AttachmentId> for String {
    fn from(id: AttachmentId) -> Self {
        id.to_string()
    }
}

/// A durable reference to a stored image. It holds no image bytes.
#[derive(Debug, Clone, PartialEq, Eq, Serialize, Deserialize)]
#[cfg_attr(feature = "schema", derive(schemars::JsonSchema))]
#[serde(rename_all = "camelCase")]
pub struct ImageRef {
    /// The object's digest.
    pub id: AttachmentId,
    /// What to call it.
    #[serde(default)]
    pub filename: DisplayName,
    /// PNG or JPEG.
    pub media_type: Format,
    /// In pixels.
    pub width: u32,
    /// In pixels.
    pub height: u32,
    /// The object's length.
    pub encoded_bytes: u64,
}

impl ImageRef {
    /// The reference to `image` under this name.
    pub fn new(image: &Encoded, filename: DisplayName) -> Self {
        Self {
            id: AttachmentId::of(&image.bytes),
            filename,
            media_type: image.format,
            width: image.size.width,
            height: image.size.height,
            encoded_bytes: image.bytes.len() as u64,
        }
    }

    /// Its width and height.
    pub fn size(&self) -> Size {
        Size::new(self.width, self.height)
    }
}
