//! How records refer to stored objects.

use std::fmt;
use std::str::FromStr;

use crate::picture::{Format, Size};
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

    /// The id that [`Self::hex`] wrote.
    pub fn from_hex(digits: &str) -> Option<Self> {
        let mut digest = [0; 32];
        hex::decode_to_slice(digits, &mut digest).ok().map(|()| Self(digest))
    }
}

/// The id with this SHA-256 digest, for bytes that were hashed a piece at a time.
impl From<[u8; 32]> for AttachmentId {
    fn from(digest: [u8; 32]) -> Self {
        Self(digest)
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

/// What a stored object is to the part that refers to it.
#[derive(Debug, Clone, Copy, PartialEq, Eq)]
pub enum Role {
    /// A whole picture, as a model may get it.
    Picture,
    /// A slice of a picture that is too long to be read whole.
    Tile,
    /// A picture's pixels at full size, from which a closer look is cut.
    Master,
    /// A document as it was attached. It keeps its hidden content, so no model ever gets it.
    Original,
    /// The text of a document.
    Text,
}

/// One of the stored objects that a part needs, of whatever kind.
#[derive(Debug, Clone, Copy, PartialEq, Eq)]
#[allow(missing_docs, reason = "a field has a comment where its name is not enough")]
pub struct Reference<'a> {
    /// What the object is to the part.
    pub role: Role,
    pub id: AttachmentId,
    /// The attachment's name, for messages.
    pub name: &'a DisplayName,
    /// The object's length in bytes.
    pub length: u64,
    /// Its format and size, if it is an image.
    pub image: Option<(Format, Size)>,
}

/// A durable reference to a stored object that is not an image.
#[derive(Debug, Clone, Copy, PartialEq, Eq, Serialize, Deserialize)]
#[cfg_attr(feature = "schema", derive(schemars::JsonSchema))]
pub struct ObjectRef {
    /// The object's digest.
    pub id: AttachmentId,
    /// The object's length.
    pub bytes: u64,
}

impl ObjectRef {
    /// The reference to these bytes.
    pub fn of(bytes: &[u8]) -> Self {
        Self { id: AttachmentId::of(bytes), bytes: bytes.len() as u64 }
    }

    /// It as one of the objects of the attachment called `name`.
    pub fn in_role(self, role: Role, name: &DisplayName) -> Reference<'_> {
        Reference { role, id: self.id, name, length: self.bytes, image: None }
    }
}

/// A durable reference to a stored image. It holds no image bytes.
#[derive(Debug, Clone, PartialEq, Eq, Serialize, Deserialize)]
#[cfg_attr(feature = "schema", derive(schemars::JsonSchema))]
#[serde(rename_all = "camelCase")]
#[allow(missing_docs, reason = "a field has a comment where its name is not enough")]
pub struct ImageRef {
    pub id: AttachmentId,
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
    /// The reference to the image file `bytes` under this name.
    pub fn new(bytes: &[u8], format: Format, size: Size, filename: DisplayName) -> Self {
        Self {
            id: AttachmentId::of(bytes),
            filename,
            media_type: format,
            width: size.width,
            height: size.height,
            encoded_bytes: bytes.len() as u64,
        }
    }

    /// It as one of a part's objects.
    pub fn in_role(&self, role: Role) -> Reference<'_> {
        let image = Some((self.media_type, self.size()));
        Reference { role, id: self.id, name: &self.filename, length: self.encoded_bytes, image }
    }

    /// Its width and height.
    pub fn size(&self) -> Size {
        Size::new(self.width, self.height)
    }
}
