//! The reader: a part of a file or of an earlier attachment, all of its text, or a search through it.
//!
//! Tools and commands are thin faces of it, so a model and a person are given the same answers.

mod page;
mod search;
mod zoom;

use std::io;
use std::sync::Arc;

use attache_image::Format;
use attache_model::document::DocumentKind;
use attache_model::{DocumentPart, Part, Role, Selection, Span, Unit};
use attache_store::ObjectStore;

use self::search::{Origin, Search};
use crate::admit::{
    Admitted, Admitter, AttachmentDetails, Content, Loaded, OpenDocument, TextStream,
};
use crate::convertible::ConvertibleFormat;
use crate::document::sections_of;
use crate::error::{AdmitError, AdmitErrorKind};
use crate::rules::{Oversize, TextLimits};
use crate::source::Attachment;

pub use self::search::{Found, InvalidPattern, Match, Pattern};
pub use self::zoom::Zoom;

/// Reads within an admitter's rules. What it reads of a document is cached by digest, and a file
/// that it reads is not stored.
#[derive(Clone)]
pub struct Reader {
    admitter: Admitter,
    store: Arc<dyn ObjectStore>,
}

/// What to read.
#[derive(Debug, Clone)]
#[allow(clippy::large_enum_variant, reason = "one is made for a call, and consumed by it")]
pub enum Subject {
    /// A file as it is now.
    File(Attachment),
    /// An earlier attachment, whose objects are in the reader's store.
    Attached {
        /// The attachment.
        part: Part,
        /// The path of a file inside it.
        member: Option<String>,
    },
}

/// One bounded answer.
#[derive(Debug, Clone)]
pub struct Reading {
    /// What was read. Its pictures are not yet published.
    pub content: Admitted,
    /// What to ask for to go on, if there is more.
    pub next: Option<Selection>,
}

/// All the text of a file.
pub enum Whole<'a> {
    /// Plain text, of any length.
    Text(Box<TextStream<'a>>),
    /// A document with no limit on its text, or whatever else the file is.
    Parts(Admitted),
}

#[allow(clippy::large_enum_variant, reason = "one is made for a call, and consumed by it")]
enum Opened {
    Document(OpenDocument),
    /// Text, an image or a folder.
    Plain(AttachmentDetails, Content),
    StoredText(DocumentPart),
    /// An attachment that its part holds whole.
    Part(Part),
}

impl Subject {
    fn label(&self) -> String {
        match self {
            Self::File(attachment) => attachment.label(),
            Self::Attached { part, member } => {
                let steps = part.name().into_iter().chain(member.clone());
                steps.collect::<Vec<_>>().join("/")
            }
        }
    }
}

impl Reader {
    /// A reader whose earlier attachments, and whose cache, are in `store`.
    pub fn new(admitter: Admitter, store: Arc<dyn ObjectStore>) -> Self {
        Self { admitter, store }
    }

    /// As much of `selection` as a prompt may hold. With no selection, that is the first view.
    pub fn view(&self, subject: Subject, selection: Selection) -> Result<Reading, AdmitError> {
        self.with_opened(subject, |opened| self.view_opened(opened, selection))
    }

    /// The first `limit` lines that match, in a file and in the files inside it.
    pub fn search(
        &self,
        subject: Subject,
        pattern: &Pattern,
        limit: usize,
    ) -> Result<Found, AdmitError> {
        self.search_within(subject, Selection::default(), pattern, limit)
    }

    /// As [`Self::search`], but only in these pages, and in these lines of each.
    pub fn search_within(
        &self,
        subject: Subject,
        within: Selection,
        pattern: &Pattern,
        limit: usize,
    ) -> Result<Found, AdmitError> {
        let mut search = Search::new(pattern, within, limit);
        self.with_opened(subject, |opened| {
            self.search_opened(self.made_legible(opened), &mut search)
        })?;
        Ok(search.finish())
    }

    /// A file's text, however long it is.
    pub fn whole(&self, attachment: Attachment) -> Result<Whole<'_>, AdmitError> {
        let text = TextLimits { max_bytes: usize::MAX, max_lines: usize::MAX };
        let unbounded = Self { admitter: self.admitter.clone().within(text), ..self.clone() };
        self.with_opened(Subject::File(attachment), |opened| match opened {
            Opened::Plain(details, content) if is_text(&content) && details.lines.is_none() => {
                Ok(Whole::Text(Box::new(self.admitter.cleaned(&details, content)?)))
            }
            opened => {
                Ok(Whole::Parts(unbounded.view_opened(opened, Selection::default())?.content))
            }
        })
    }

    fn with_opened<T>(
        &self,
        subject: Subject,
        work: impl FnOnce(Opened) -> Result<T, AdmitErrorKind>,
    ) -> Result<T, AdmitError> {
        let label = subject.label();
        let opened = match subject {
            Subject::File(attachment) => {
                let Loaded { details, content, .. } = self.admitter.load(attachment)?;
                self.admitter.unpack(details, content).and_then(|file| self.open_file(file))
            }
            Subject::Attached { part, member } => self.open_attached(part, member),
        };
        opened.and_then(work).map_err(|reason| AdmitError::new(label, reason))
    }

    fn open_file(
        &self,
        (details, content): (AttachmentDetails, Content),
    ) -> Result<Opened, AdmitErrorKind> {
        let signature = match &content {
            Content::Bytes { bytes, .. } => self.admitter.document_signature(bytes, &details),
            _ => None,
        };
        match (content, signature) {
            (Content::Bytes { bytes, .. }, Some(signature)) => {
                let cache = Some(self.store.clone());
                let open = self.admitter.open_document(Arc::new(bytes), signature, details, cache);
                open.map(Opened::Document)
            }
            (content, _) => Ok(Opened::Plain(details, content)),
        }
    }

    fn open_attached(&self, part: Part, member: Option<String>) -> Result<Opened, AdmitErrorKind> {
        match (part, member) {
            (Part::Document(recording), None) if recording.kind == DocumentKind::Recording => {
                Ok(Opened::Part(Part::Document(recording)))
            }
            (Part::Document(text), None) if text.kind == DocumentKind::Text => {
                Ok(Opened::StoredText(text))
            }
            (Part::Document(document), member) if document.kind != DocumentKind::Text => {
                let mut open = self.admitter.reopen_document(&self.store, document)?;
                match member {
                    Some(path) => self.open_file(self.admitter.find_member(&mut open, &path)?),
                    None => Ok(Opened::Document(open)),
                }
            }
            (part, None) => Ok(Opened::Part(part)),
            (_, Some(_)) => Err(AdmitErrorKind::NotFound { near: Vec::new() }),
        }
    }

    fn view_opened(&self, opened: Opened, selection: Selection) -> Result<Reading, AdmitErrorKind> {
        let admitter = &self.admitter;
        let is_plain = !matches!(opened, Opened::Document(_));
        // Models often ask for the first pages of whatever they read.
        if is_plain && selection.pages.is_some_and(|pages| pages.start != 1) {
            return Err(AdmitErrorKind::NoPages { kind: DocumentKind::Text });
        }
        let in_lines = Selection { pages: None, at: None, ..selection };
        match opened {
            Opened::Plain(details, Content::Bytes { bytes, .. })
                if admitter.is_recording(&bytes) =>
            {
                Ok(page::reading(admitter.read_recording(&bytes, details, selection.at)?, None))
            }
            Opened::Part(Part::Document(recording)) => {
                let content = admitter.reread_recording(&self.store, recording, selection.at)?;
                Ok(page::reading(content, None))
            }
            _ if selection.at.is_some_and(|at| at.start > 0) => Err(AdmitErrorKind::NoTimes),
            Opened::Document(mut open) => {
                open.part.original = None;
                open.part.text = None;
                Ok(page::reading(admitter.view_document(open, selection)?, None))
            }
            Opened::Plain(details, content) if in_lines == Selection::default() => {
                Ok(page::reading(admitter.interpret(details, content)?, None))
            }
            Opened::Plain(mut details, content) => {
                let last = details.lines.and_then(|range| range.end);
                let within_range = |lines: Span| Span { end: lines.end.or(last), ..lines };
                details.lines = selection.lines.map(within_range).or(details.lines);
                details.column = selection.column;
                let pager = admitter.clone().keeping(Oversize::KeepStart);
                Ok(page::reading(pager.interpret(details, content)?, last))
            }
            Opened::StoredText(text) => {
                Ok(page::reading(admitter.page_stored_text(&*self.store, &text, in_lines)?, None))
            }
            Opened::Part(Part::File(file)) => page::of_attached(file, selection.lines),
            Opened::Part(Part::Image(image)) => {
                let content =
                    Admitted::reopen(&*self.store, image).map_err(|error| error.reason)?;
                Ok(Reading { content, next: None })
            }
            Opened::Part(part) => Ok(Reading { content: part.into(), next: None }),
        }
    }

    /// A log often holds NULs or another encoding after a crash. A search takes what is legible of a
    /// file that admission would refuse for that.
    fn made_legible(&self, opened: Opened) -> Opened {
        let Opened::Plain(details, content @ Content::Bytes { bytes, .. }) = &opened else {
            return opened;
        };
        let is_sound = memchr::memchr(0, bytes).is_none() && str::from_utf8(bytes).is_ok();
        if is_sound || !is_text(content) {
            return opened;
        }
        let cleaned = self.admitter.cleaned(details, content.clone());
        match cleaned.and_then(|text| Ok(io::copy(&mut text.into_bytes(), &mut io::sink())?)) {
            Err(AdmitErrorKind::UnknownBinary | AdmitErrorKind::BadEncoding { .. }) => {
                let bytes = String::from_utf8_lossy(bytes).replace('\0', "").into_bytes();
                Opened::Plain(details.clone(), Content::Bytes { bytes, declared: None })
            }
            _ => opened,
        }
    }

    fn search_opened(&self, opened: Opened, search: &mut Search<'_>) -> Result<(), AdmitErrorKind> {
        let from_line = |name, first_line| Origin { name, section: None, first_line };
        match opened {
            Opened::Document(open) => self.search_document(open, search)?,
            _ if search.within.pages.is_some_and(|pages| pages.start != 1) => {
                return Err(AdmitErrorKind::NoPages { kind: DocumentKind::Text });
            }
            Opened::Plain(details, content) if is_text(&content) => {
                search.within.lines = search.within.lines.or(details.lines);
                let text = self.admitter.cleaned(&details, content)?.into_bytes();
                search.through(text, &from_line(&details.title(), 1))?;
            }
            Opened::StoredText(document) => {
                let object = document.text.ok_or(AdmitErrorKind::OriginalNotKept)?;
                let text = self.store.read_stream(object.in_role(Role::Text, &document.name));
                let first_line = document.reach.map_or(1, |reach| reach.start);
                let text = text.map_err(AdmitErrorKind::Store)?;
                search.through(text, &from_line(&document.title(), first_line))?;
            }
            Opened::Part(Part::File(file)) => {
                let first_line = file.first_line();
                search.through(file.text.as_bytes(), &from_line(&file.title(), first_line))?;
            }
            Opened::Plain(_, Content::Folder(_)) => return Err(AdmitErrorKind::Directory),
            Opened::Plain(..) | Opened::Part(_) => return Err(AdmitErrorKind::NoText),
        }
        Ok(())
    }

    fn search_document(
        &self,
        mut open: OpenDocument,
        search: &mut Search<'_>,
    ) -> Result<(), AdmitErrorKind> {
        let name = open.part.title();
        let unit = open.part.kind.unit();
        let reach = open.part.reach;
        let numbers = sections_of(open.extraction.overview(), search.within.pages, reach)?;
        let mut pictured = 0;
        for number in numbers.clone() {
            let section = &open.extraction.section(number, *numbers.end(), usize::MAX)?.content;
            pictured += usize::from(section.text.trim().is_empty() && !section.figures.is_empty());
            let (text, origin) = match reach.filter(|_| unit == Unit::Lines) {
                Some(lines) => {
                    let origin = Origin { name: &name, section: None, first_line: lines.start };
                    (page::lines_of(&section.text, lines), origin)
                }
                None => {
                    let place = (unit != Unit::Lines).then_some((unit, number));
                    (section.text.as_str(), Origin { name: &name, section: place, first_line: 1 })
                }
            };
            search.through(text.as_bytes(), &origin)?;
            if search.found.has_more {
                return Ok(());
            }
        }
        if pictured > 0 && unit != Unit::Lines {
            let note =
                format!("In {name}, {pictured} of the {unit} are pictures with no text to search.");
            search.note(note);
        }
        let is_whole = reach.is_none() && search.within == Selection::default();
        if is_whole { self.search_members(&mut open, search) } else { Ok(()) }
    }

    fn search_members(
        &self,
        container: &mut OpenDocument,
        search: &mut Search<'_>,
    ) -> Result<(), AdmitErrorKind> {
        for (index, member) in container.extraction.overview().members.clone().iter().enumerate() {
            if !search.may_unpack(member.bytes) {
                search.passed_over += 1;
                continue;
            }
            let member = self.admitter.take_member(container, index);
            let opened = member.and_then(|member| self.open_file(member));
            match opened.and_then(|opened| self.search_opened(opened, search)) {
                Err(reason) if reason.is_interruption() => return Err(reason),
                Err(_) => search.passed_over += 1,
                Ok(()) if search.found.has_more => break,
                Ok(()) => {}
            }
        }
        Ok(())
    }
}

/// Whether it would be read as plain text, if at all.
fn is_text(content: &Content) -> bool {
    match content {
        Content::Bytes { bytes, .. } => {
            Format::sniff(bytes).is_none() && ConvertibleFormat::sniff(bytes).is_none()
        }
        Content::Folder(_) => false,
        _ => true,
    }
}
