//! The typed pieces that a prompt or tool result is made of. These are what is stored.

mod document;
mod inline;
mod text;

use serde::{Deserialize, Serialize};

use crate::name::displayable;
use crate::picture::{Changes, Region, Size};
use crate::reference::{AttachmentId, ImageRef, ObjectRef, Reference, Role};

pub use self::document::{Block, DocumentPart, Selection, View};
pub use self::inline::{InlineContent, InlinePart};
pub use self::text::{Extent, Markers, TextKind, TextPart};

/// The longest name, title or media type that a model is shown.
pub const MAX_TITLE_CHARS: usize = 255;
/// The longest description or path that a model is shown.
pub const MAX_DESCRIPTION_CHARS: usize = 1024;

/// A piece of a prompt or tool result.
#[derive(Debug, Clone, PartialEq, Serialize, Deserialize)]
#[cfg_attr(feature = "schema", derive(schemars::JsonSchema))]
#[serde(tag = "type", rename_all = "snake_case")]
#[allow(missing_docs, reason = "a field has a comment where its name is not enough")]
pub enum Part {
    /// The words of the user or tool.
    Text { text: String },
    /// An admitted image.
    Image(ImagePart),
    /// An attached text file, directory listing or piped input.
    File(TextPart),
    /// A document, or text that is too long for a prompt.
    Document(DocumentPart),
    /// Something that is named but never fetched.
    Link(Link),
    /// A file part that was imported with its bytes inline, kept as it was written.
    Inline { row: InlinePart },
}

/// An admitted image, by reference.
#[derive(Debug, Clone, PartialEq, Serialize, Deserialize)]
#[cfg_attr(feature = "schema", derive(schemars::JsonSchema))]
pub struct ImagePart {
    /// The whole picture.
    pub attachment: ImageRef,
    /// The slices of a tall or wide capture, in reading order.
    #[serde(default, skip_serializing_if = "Vec::is_empty")]
    pub tiles: Vec<ImageRef>,
    /// Where each tile lies, in pixels of `origin.size`. Parts that were stored earlier have none.
    #[serde(default, skip_serializing_if = "Vec::is_empty")]
    pub tile_regions: Vec<Region>,
    /// The picture at `origin.size` with no metadata, if it was scaled. Zooms are cut from it.
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub master: Option<ObjectRef>,
    /// Whether any pixel is not opaque, so that some routes need a flattened copy.
    #[serde(default)]
    pub transparent: bool,
    /// Where it lies in the project, if it does.
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub path: Option<String>,
    /// What the client said of it.
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub description: Option<String>,
    /// What it was before admission.
    pub origin: Origin,
    /// Whether it came out of a document, and is not an image that the user attached as one.
    #[serde(default, skip_serializing_if = "std::ops::Not::not")]
    pub page: bool,
}

/// What an image was before admission.
#[derive(Debug, Clone, Copy, PartialEq, Eq, Serialize, Deserialize)]
#[cfg_attr(feature = "schema", derive(schemars::JsonSchema))]
#[allow(missing_docs, reason = "a field has a comment where its name is not enough")]
pub struct Origin {
    /// Its size, once upright.
    pub size: Size,
    /// The length of its file.
    pub bytes: u64,
    pub changes: Changes,
}

/// A resource that is passed to the model by name. Its fields are cleaned as it is rendered.
#[derive(Debug, Clone, Default, PartialEq, Eq, Serialize, Deserialize)]
#[cfg_attr(feature = "schema", derive(schemars::JsonSchema))]
#[serde(default)]
#[allow(missing_docs, reason = "these are the client's own fields")]
pub struct Link {
    pub uri: String,
    pub name: Option<String>,
    pub title: Option<String>,
    pub description: Option<String>,
    pub mime: Option<String>,
}

impl Part {
    /// Plain words.
    pub fn text(text: impl Into<String>) -> Self {
        Self::Text { text: text.into() }
    }

    /// The stored objects that the part refers to.
    pub fn references(&self) -> impl Iterator<Item = Reference<'_>> + Clone {
        let of_image = self.as_image().into_iter().flat_map(ImagePart::references);
        of_image.chain(self.as_document().into_iter().flat_map(DocumentPart::references))
    }

    /// The document, if this is one.
    pub fn as_document(&self) -> Option<&DocumentPart> {
        match self {
            Self::Document(document) => Some(document),
            _ => None,
        }
    }

    /// The image, if this is an admitted one.
    pub fn as_image(&self) -> Option<&ImagePart> {
        match self {
            Self::Image(image) => Some(image),
            _ => None,
        }
    }

    /// The admitted image that it is, or those in its view.
    pub fn pictures(&self) -> impl Iterator<Item = &ImagePart> {
        let in_view = self.as_document().into_iter().flat_map(|document| document.view.pictures());
        self.as_image().into_iter().chain(in_view)
    }

    /// Whether it is an image that came out of a document.
    pub fn is_page(&self) -> bool {
        self.as_image().is_some_and(|image| image.page)
    }

    /// Whether a request would carry this part as an image.
    pub fn is_image(&self) -> bool {
        match self {
            Self::Inline { row } => matches!(row.content(), InlineContent::Image { .. }),
            part => part.as_image().is_some(),
        }
    }

    /// What to call the attachment, or `None` for plain words.
    pub fn name(&self) -> Option<String> {
        match self {
            Self::Text { .. } => None,
            Self::Image(image) => Some(image.attachment.filename.to_string()),
            Self::File(file) => Some(file.title()),
            Self::Document(document) => Some(document.title()),
            Self::Link(link) => {
                Some(displayable(link.name.as_ref().unwrap_or(&link.uri), MAX_TITLE_CHARS))
            }
            Self::Inline { row } => Some(row.name().unwrap_or_default().to_string()),
        }
    }

    /// Where the attachment lies in the project, if it does.
    pub fn project_path(&self) -> Option<&str> {
        match self {
            Self::Image(image) => image.path.as_deref(),
            Self::File(file) => file.path.as_deref(),
            Self::Document(document) => document.path.as_deref(),
            _ => None,
        }
    }

    /// The digest of the attachment's image, text or file.
    pub fn id(&self) -> Option<AttachmentId> {
        match self {
            Self::Image(image) => Some(image.attachment.id),
            Self::File(file) => Some(AttachmentId::of(file.text.as_bytes())),
            Self::Document(document) => Some(document.id),
            _ => None,
        }
    }

    /// Whether `wanted` is the attachment's name or its path.
    pub fn has_name(&self, wanted: &str) -> bool {
        let other_name = match self {
            Self::Image(image) => image.path.as_deref(),
            Self::File(file) => Some(file.name.as_str()),
            Self::Document(document) => Some(document.name.as_str()),
            _ => None,
        };
        self.name().is_some_and(|name| name == wanted) || other_name == Some(wanted)
    }

    /// Whether `wanted` is at least eight digits of the id of the attachment or one of its tiles.
    pub fn has_id(&self, wanted: &str) -> bool {
        let digits = wanted.strip_prefix("sha256:").unwrap_or(wanted);
        let is_id = digits.len() >= 8 && digits.bytes().all(|digit| digit.is_ascii_hexdigit());
        let tiles = self.references().map(|reference| reference.id);
        is_id && self.id().into_iter().chain(tiles).any(|id| id.hex().starts_with(digits))
    }

    /// The part as text alone, with an image as `[Attached diagram.png (image/png)]`.
    pub fn to_text(&self) -> String {
        let attached = |name: Option<_>, format: crate::Format| match name {
            Some(name) => format!("[Attached {name} ({})]", format.media_type()),
            None => format!("[Attached {}]", format.media_type()),
        };
        match self {
            Self::Text { text } => text.clone(),
            Self::Image(ImagePart { attachment, .. }) => {
                attached(Some(attachment.filename.clone()), attachment.media_type)
            }
            Self::File(file) => file.render(),
            Self::Document(document) => document.render(),
            Self::Link(link) => link.render(),
            Self::Inline { row } => match row.content() {
                InlineContent::Image { format, .. } => attached(row.name(), format),
                InlineContent::Link(link) => link.render(),
                InlineContent::Nothing => String::new(),
            },
        }
    }
}

impl ImagePart {
    /// The part for a reference of which nothing else is known.
    pub fn of(attachment: ImageRef) -> Self {
        let origin = Origin {
            size: attachment.size(),
            bytes: attachment.encoded_bytes,
            changes: Changes::default(),
        };
        Self {
            attachment,
            tiles: Vec::new(),
            tile_regions: Vec::new(),
            master: None,
            transparent: false,
            path: None,
            description: None,
            origin,
            page: false,
        }
    }

    /// The whole picture, then its tiles, and then its master.
    pub fn references(&self) -> impl Iterator<Item = Reference<'_>> + Clone {
        let tiles = self.tiles.iter().map(|tile| tile.in_role(Role::Tile));
        let name = &self.attachment.filename;
        let master = self.master.map(|master| master.in_role(Role::Master, name));
        std::iter::once(self.attachment.in_role(Role::Picture)).chain(tiles).chain(master)
    }

    /// Everything that admission did to it, in a word or two each.
    pub fn steps(&self) -> Vec<String> {
        let Changes { rotated, recoloured, first_frame, stripped, reencoded } = self.origin.changes;
        let tiles = format!("{} tiles", self.tiles.len());
        let steps = [
            (first_frame, "first frame"),
            (rotated, "turned upright"),
            (self.tiles.is_empty() && self.attachment.size() != self.origin.size, "scaled"),
            (!self.tiles.is_empty(), &tiles),
            (recoloured, "to sRGB"),
            (stripped, "metadata removed"),
            (reencoded, "re-encoded"),
            (!reencoded, "pixels kept"),
        ];
        steps.into_iter().filter(|(done, _)| *done).map(|(_, step)| step.to_owned()).collect()
    }
}

impl Link {
    fn render(&self) -> String {
        let name = self.name.as_deref().filter(|name| !name.is_empty());
        let name = name.map(|name| crate::DisplayName::new(name).to_string());
        let fields = [
            ("name", &name, MAX_TITLE_CHARS),
            ("title", &self.title, MAX_TITLE_CHARS),
            ("type", &self.mime, MAX_TITLE_CHARS),
            ("description", &self.description, MAX_DESCRIPTION_CHARS),
        ];
        let mut text =
            format!("[Linked resource, not fetched]\nuri: {}", displayable(&self.uri, usize::MAX));
        for (label, value, cap) in fields {
            let value = displayable(value.as_deref().unwrap_or_default(), cap);
            if !value.is_empty() {
                text.extend(["\n", label, ": ", &value]);
            }
        }
        text
    }
}
