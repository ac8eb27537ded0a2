//! What a parser makes of a document, and how it is asked.
//!
//! A document is a row of numbered [`Section`]s: its pages, slides, sheets or cells. One that flows,
//! such as a Word file, is a single section, and is addressed by lines.

mod error;
mod hidden;
mod kind;
mod signature;

use std::fmt::Debug;
use std::ops::RangeInclusive;
use std::sync::Arc;

use serde::{Deserialize, Serialize};

use crate::picture::Size;

pub use self::error::ParseError;
pub use self::hidden::{Hidden, HiddenKind};
pub use self::kind::DocumentKind;
pub use self::signature::Signature;

/// The most bytes that a container may unpack to.
pub const MAX_UNPACKED_BYTES: u64 = 1 << 30;
/// The most members that a container may hold.
pub const MAX_MEMBERS: usize = 10_000;

/// A file's contents, shared by all who read it.
pub type FileBytes = Arc<Vec<u8>>;
/// Says whether the user has asked for the work to stop.
pub type Interrupt = Arc<dyn Fn() -> bool + Send + Sync>;

/// Opens documents, in this process or in another.
pub trait Parser: Debug + Send + Sync {
    /// Opens `file`, which begins as `signature` says. It does no more than [`Overview`] needs.
    fn open(
        &self,
        file: FileBytes,
        signature: Signature,
        interrupt: Interrupt,
    ) -> Result<Box<dyn Document>, ParseError>;
}

/// An open document. Nothing that it gives holds what a viewer would not show.
pub trait Document {
    /// What is known without reading its sections.
    fn overview(&self) -> Overview;

    /// Reads from the start of `numbers`, which lie within [`Overview::sections`].
    ///
    /// It gives at least one section. It may stop once it has `enough_bytes` of text, or sooner to
    /// let the caller show progress, and the caller then asks for the rest.
    fn read(
        &mut self,
        numbers: RangeInclusive<usize>,
        enough_bytes: usize,
    ) -> Result<Vec<Section>, ParseError>;

    /// One image file for each of `figures`, or why there is none. Admission normalises them. Their
    /// sections need not have been read first.
    fn draw(&mut self, figures: &[FigureId]) -> Vec<Result<Vec<u8>, ParseError>>;

    /// An image file of a part of a figure, drawn afresh at a larger scale. It is `None` where the
    /// figure is made of pixels, so that [`Self::draw`] already gives all the detail that there is.
    fn draw_closer(&mut self, _closeup: Closeup) -> Result<Option<Vec<u8>>, ParseError> {
        Ok(None)
    }

    /// The contents of the member at this index in [`Overview::members`].
    fn member(&mut self, _index: usize) -> Result<Vec<u8>, ParseError> {
        Err(ParseError::failed("it has no members"))
    }
}

/// A document as a whole.
#[derive(Debug, Clone, PartialEq, Eq, Serialize, Deserialize)]
pub struct Overview {
    /// What it turned out to be.
    pub kind: DocumentKind,
    /// How many sections it has, which is at least one.
    pub sections: usize,
    /// Its bookmarks, its slides' titles, or its sheets with their sizes. Where this is empty, the
    /// reader takes the Markdown headings of a document that flows.
    pub outline: Vec<Heading>,
    /// The files in an archive, or attached to a mail.
    pub members: Vec<Member>,
    /// What is left out that belongs to no section, such as a hidden sheet.
    pub hidden: Hidden,
}

impl Overview {
    /// A document with no outline, no members and nothing hidden.
    pub fn new(kind: DocumentKind, sections: usize) -> Self {
        Self { kind, sections, outline: Vec::new(), members: Vec::new(), hidden: Hidden::default() }
    }
}

/// One entry of an outline.
#[derive(Debug, Clone, PartialEq, Eq, Serialize, Deserialize)]
pub struct Heading {
    /// How deeply it is nested, from 1.
    pub level: usize,
    /// Its words.
    pub title: String,
    /// Where it stands, counted in the document's [`DocumentKind::unit`].
    pub at: usize,
}

/// A file inside another.
#[derive(Debug, Clone, PartialEq, Eq, Serialize, Deserialize)]
pub struct Member {
    /// Its path inside the container, with `/` between folders. No two are the same.
    pub path: String,
    /// Its length once unpacked, as the container states it.
    pub bytes: u64,
}

/// A page, slide, sheet or cell, or the whole of a document that flows.
#[derive(Debug, Clone, Default, PartialEq, Eq, Serialize, Deserialize)]
pub struct Section {
    /// What the reader puts beside its number, such as a sheet's name.
    pub title: Option<String>,
    /// Markdown with Unix line ends, and no line that marks the section's start.
    pub text: String,
    /// How many first lines head a table, and are repeated when a view starts below them.
    pub header_lines: usize,
    /// Its pictures, in the order of their places.
    pub figures: Vec<Figure>,
    /// What was left out of it because a viewer would not show it.
    pub hidden: Hidden,
    /// What a viewer would show and is missing all the same, as clauses such as `a font could not
    /// be drawn`.
    pub gaps: Vec<String>,
}

/// A picture in a section, or of it.
#[derive(Debug, Clone, PartialEq, Eq, Serialize, Deserialize)]
pub struct Figure {
    /// How many lines of the section's text come before it.
    pub after_lines: usize,
    /// What the document says it shows, such as its alternative text.
    pub caption: Option<String>,
    /// Whether the text does not tell it all. Other figures are sent only on request.
    pub is_needed: bool,
}

/// Names a figure.
#[derive(Debug, Clone, Copy, PartialEq, Eq, Serialize, Deserialize)]
pub struct FigureId {
    /// The section's number, from 1.
    pub section: usize,
    /// The index in [`Section::figures`].
    pub index: usize,
}

/// A part of a figure, and how large to draw it.
#[derive(Debug, Clone, Copy, PartialEq, Serialize, Deserialize)]
pub struct Closeup {
    /// The figure.
    pub figure: FigureId,
    /// The part's left, top, right and bottom edges, from 0 to 1 of the figure's width and height.
    pub edges: [f64; 4],
    /// The size to fill, which has the part's shape.
    pub size: Size,
}
