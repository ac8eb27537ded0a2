//! A document in a conversation: a reference to it, and the view of it that was sent.

use std::fmt;

use serde::{Deserialize, Serialize};

use super::text::Markers;
use super::{ImagePart, MAX_DESCRIPTION_CHARS};
use crate::document::DocumentKind;
use crate::moment::Moment;
use crate::name::{DisplayName, displayable};
use crate::reference::{AttachmentId, ObjectRef, Reference, Role};
use crate::span::Span;

/// An attachment that is not plain text or a still image, or that is too long for a prompt.
#[derive(Debug, Clone, PartialEq, Serialize, Deserialize)]
#[cfg_attr(feature = "schema", derive(schemars::JsonSchema))]
#[serde(rename_all = "camelCase")]
#[allow(missing_docs, reason = "a field has a comment where its name is not enough")]
pub struct DocumentPart {
    /// What the model asks for it by: the digest of its file, or of its text if that is all it is.
    pub id: AttachmentId,
    pub kind: DocumentKind,
    pub name: DisplayName,
    /// Where it lies in the project, if it does.
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub path: Option<String>,
    /// What the client said of it.
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub description: Option<String>,
    /// The length of its file.
    pub source_bytes: u64,
    /// The file, from which the rest is read on demand. A tool's result keeps none, nor does long
    /// text, nor an export unless it is asked to.
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub original: Option<ObjectRef>,
    /// All that a model may be sent of it: long text as UTF-8, or the sections of an exported
    /// document as JSON.
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub text: Option<ObjectRef>,
    /// The range that the user attached, in the unit of its kind. The model reaches nothing else.
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub reach: Option<Span>,
    /// Whether the user allowed its secrets to be sent.
    #[serde(default, skip_serializing_if = "std::ops::Not::not")]
    pub unmasked: bool,
    /// What was sent. It never changes.
    pub view: View,
}

/// A bounded part of a document.
#[derive(Debug, Clone, Default, PartialEq, Serialize, Deserialize)]
#[cfg_attr(feature = "schema", derive(schemars::JsonSchema))]
pub struct View {
    /// Which part of the whole this is, such as `pages 1-12 of 300`.
    pub extent: String,
    /// Text and pictures, in reading order.
    pub blocks: Vec<Block>,
    /// What was left out or replaced, as sentences for the model.
    #[serde(default, skip_serializing_if = "Vec::is_empty")]
    pub notes: Vec<String>,
    /// What to ask for to go on, if the view stops short of what was asked.
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub next: Option<Selection>,
}

/// A piece of a view.
#[derive(Debug, Clone, PartialEq, Serialize, Deserialize)]
#[cfg_attr(feature = "schema", derive(schemars::JsonSchema))]
#[serde(tag = "type", rename_all = "snake_case")]
#[allow(missing_docs, reason = "the names say it all")]
#[allow(clippy::large_enum_variant, reason = "a view has few blocks, and many are pictures")]
pub enum Block {
    Text {
        text: String,
    },
    /// Its description says where in the document it is from.
    Picture(ImagePart),
}

/// A part of a document to look at. The default is its first view.
#[derive(Debug, Clone, Copy, Default, PartialEq, Eq, Serialize, Deserialize)]
#[cfg_attr(feature = "schema", derive(schemars::JsonSchema))]
#[serde(default)]
pub struct Selection {
    /// Its pages, slides, sheets or cells.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub pages: Option<Span>,
    /// Its lines, counted from the start of the first of those pages.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub lines: Option<Span>,
    /// The byte of the first line to start at, from 1, for a line that is longer than a view.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub column: Option<usize>,
    /// A moment of a recording.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub at: Option<Moment>,
}

/// As the arguments of the `read` tool, such as `pages "3-5", offset 40`.
impl fmt::Display for Selection {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        let limit = |lines: Span| Some(lines.end?.saturating_sub(lines.start).saturating_add(1));
        let arguments = [
            self.pages.map(|pages| format!("pages \"{pages}\"")),
            self.lines.map(|lines| format!("offset {}", lines.start)),
            self.lines.and_then(limit).map(|limit| format!("limit {limit}")),
            self.column.map(|column| format!("column {column}")),
            self.at.map(|at| format!("at \"{at}\"")),
        ];
        f.write_str(&arguments.into_iter().flatten().collect::<Vec<_>>().join(", "))
    }
}

impl DocumentPart {
    /// Its project-relative path, or else its name.
    pub fn title(&self) -> String {
        displayable(self.path.as_deref().unwrap_or(self.name.as_str()), MAX_DESCRIPTION_CHARS)
    }

    /// Whether it is stored, so that more of it can be read by its id.
    pub fn is_kept(&self) -> bool {
        self.original.is_some() || self.text.is_some()
    }

    /// Its file, its text and the pictures of its view.
    pub fn references(&self) -> impl Iterator<Item = Reference<'_>> + Clone {
        let original = self.original.map(|object| object.in_role(Role::Original, &self.name));
        let text = self.text.map(|object| object.in_role(Role::Text, &self.name));
        original.into_iter().chain(text).chain(self.view.pictures().flat_map(ImagePart::references))
    }

    /// The lines that set its view apart from the prompt. The last is followed by the view's notes.
    pub fn markers(&self) -> Markers {
        let remarks =
            [Some(format!("{}, {}", self.kind, self.view.extent)), self.description.clone()];
        let subject = format!("DOCUMENT {}", self.title());
        let mut markers = Markers::around(&self.view.text(), subject, &remarks);
        for note in &self.view.notes {
            markers.end += &format!("\n[{}]", displayable(note, MAX_DESCRIPTION_CHARS));
        }
        markers
    }

    /// The view as text alone.
    pub(crate) fn render(&self) -> String {
        self.markers().enclose(&self.view.text())
    }
}

impl View {
    /// Its pictures, in order.
    pub fn pictures(&self) -> impl Iterator<Item = &ImagePart> + Clone {
        self.blocks.iter().filter_map(|block| match block {
            Block::Picture(picture) => Some(picture),
            Block::Text { .. } => None,
        })
    }

    /// Its text, without the pictures.
    pub fn text(&self) -> String {
        let texts = self.blocks.iter().filter_map(|block| match block {
            Block::Text { text } => Some(text.as_str()),
            Block::Picture(_) => None,
        });
        texts.collect()
    }
}
