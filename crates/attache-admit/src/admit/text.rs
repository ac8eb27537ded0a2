//! Plain text of any length. It streams through one cleaning step, and only what will be shown is
//! held in memory.

mod changes;
mod chunk;
mod clean;
mod decode;
mod ends;
mod failures;
mod long;
mod outline;
mod row;
mod stream;

use std::io::{Cursor, Read};

use attache_model::document::DocumentKind;
use attache_model::{Code, DocumentPart, Extent, Notice, Role, Selection, Span, TextKind, Unit};
use attache_store::ObjectStore;
use encoding_rs::{Encoding, UTF_8};

use self::changes::Changes;
use self::chunk::Chunk;
use self::clean::Cleaner;
use self::ends::{Ends, Excerpt};
use self::long::Keeper;
use super::details::{AttachmentDetails, joined};
use super::kind::Kind;
use super::load::{Content, LongText};
use super::{Admitted, Admitter};
use crate::error::AdmitErrorKind;
use crate::rules::Oversize;

pub(super) use self::chunk::{after_lines, count_lines, first_lines};
pub use self::stream::TextStream;

impl Admitter {
    /// What text that begins with `start` is in, unless a byte-order mark says otherwise.
    pub(super) fn encoding_for(&self, start: &[u8]) -> &'static Encoding {
        // A setting holds for every file and tool result, and most of those are UTF-8 all the same.
        let is_utf8 = || {
            !start.contains(&0)
                && str::from_utf8(start).err().is_none_or(|error| error.error_len().is_none())
        };
        self.options.encoding.or(self.rules.encoding.filter(|_| !is_utf8())).unwrap_or(UTF_8)
    }

    pub(super) fn admit_long_text(
        &self,
        LongText { file, length, encoding }: LongText,
        details: AttachmentDetails,
    ) -> Result<Admitted, AdmitErrorKind> {
        let limit = self.rules.document.max_bytes;
        if length > limit && details.lines.is_none() && self.needs_all_text() {
            return Err(AdmitErrorKind::TextTooLongToKeep { limit });
        }
        self.admit_text(file.take(length), encoding, details)
    }

    pub(super) fn admit_text(
        &self,
        source: impl Read,
        encoding: &'static Encoding,
        details: AttachmentDetails,
    ) -> Result<Admitted, AdmitErrorKind> {
        let oversize = self.oversize();
        let mut text = Cleaner::new(self, source, encoding, &details);
        let range = details.lines.unwrap_or(Span::ALL);
        let column = details.column.filter(|_| oversize == Oversize::KeepStart);
        let mut keeper = (oversize == Oversize::Outline).then(|| Keeper::new(details.is_log()));
        let mut room = if self.needs_all_text() { self.rules.document.max_bytes } else { u64::MAX };
        let ends = self.read_ends(&mut text, range, column, |chunk| {
            let limit = self.rules.document.max_bytes;
            room = (room.checked_sub(chunk.text.len() as u64))
                .ok_or(AdmitErrorKind::TextTooLongToKeep { limit })?;
            keeper.as_mut().map_or(Ok(()), |keeper| keeper.push(chunk))
        })?;

        let total = text.last_line();
        if total == 0 && !details.piped && oversize != Oversize::KeepStart {
            return Err(AdmitErrorKind::Empty);
        }
        let excerpt = match (oversize, keeper) {
            _ if ends.fits() => ends.first_page(total)?,
            (_, Some(keeper)) => return keeper.into_document(self, &ends, &text, details),
            (Oversize::KeepStart, _) => ends.first_page(total)?,
            (Oversize::KeepEnd, _) => ends.last_page(),
            _ => return Err(ends.too_large()),
        };
        Ok(attach(excerpt, text.encoding(), details))
    }

    /// A page of a long text that was attached earlier, with its lines numbered as in its source.
    /// The last line of its reach counts as the last there is.
    pub(crate) fn page_stored_text(
        &self,
        store: &dyn ObjectStore,
        document: &DocumentPart,
        selection: Selection,
    ) -> Result<Admitted, AdmitErrorKind> {
        if selection.pages.is_some() {
            return Err(AdmitErrorKind::NoPages { kind: DocumentKind::Text });
        }
        let range = selection.lines.or(document.reach).unwrap_or(Span::ALL);
        if let Some(reach) = document.reach.filter(|reach| !reach.contains(range.start)) {
            return Err(AdmitErrorKind::OutOfReach { reach, unit: Unit::Lines });
        }
        let object = document.text.ok_or(AdmitErrorKind::OriginalNotKept)?;
        let stream = store.read_stream(object.in_role(Role::Text, &document.name));
        let stream = stream.map_err(AdmitErrorKind::Store)?;
        let first_line = document.reach.map_or(1, |reach| reach.start.max(1));
        let mut text = Cleaner::of_clean(self, stream, document.name.clone(), first_line);
        let ends = self.read_ends(&mut text, range, selection.column, |_| Ok(()))?;
        let details = AttachmentDetails {
            name: Some(document.name.clone()),
            path: document.path.clone(),
            description: document.description.clone(),
            ..AttachmentDetails::default()
        };
        Ok(attach(ends.first_page(text.last_line())?, UTF_8, details))
    }

    /// All the text of a source as a model may get it, whatever range `details` has.
    pub(crate) fn cleaned(
        &self,
        details: &AttachmentDetails,
        content: Content,
    ) -> Result<TextStream<'_>, AdmitErrorKind> {
        let (source, encoding): (Box<dyn Read>, _) = match content {
            Content::LongText(LongText { file, length, encoding }) => {
                (Box::new(file.take(length)), encoding)
            }
            Content::Bytes { bytes, .. } => {
                let encoding = self.encoding_for(&bytes);
                match Kind::of(&bytes, encoding) {
                    Kind::Text(_) => (Box::new(Cursor::new(bytes)), encoding),
                    Kind::Binary(refusal) => return Err(refusal),
                    Kind::Image(_) | Kind::Convertible(_) => {
                        return Err(AdmitErrorKind::UnknownBinary);
                    }
                }
            }
            Content::Streamed(text) => (text.open(), UTF_8),
            Content::Folder(_) => return Err(AdmitErrorKind::Directory),
        };
        Ok(TextStream::new(Cleaner::new(self, source, encoding, details)))
    }

    /// Reads `text` to its end, and shows `take` each chunk of `range`. `column` counts from 1.
    fn read_ends(
        &self,
        text: &mut Cleaner<'_, impl Read>,
        range: Span,
        column: Option<usize>,
        mut take: impl FnMut(&Chunk) -> Result<(), AdmitErrorKind>,
    ) -> Result<Ends, AdmitErrorKind> {
        let mut ends =
            Ends::new(self.rules.text, range.start, column.unwrap_or(1).saturating_sub(1));
        while let Some(chunk) = text.next_chunk()? {
            if let Some(chunk) = chunk.within(range) {
                take(&chunk)?;
                ends.push(chunk);
            }
        }
        check_range(range, text.last_line())?;
        Ok(ends)
    }

    fn oversize(&self) -> Oversize {
        match self.options.oversize {
            Oversize::Outline => self.rules.oversize,
            chosen => chosen,
        }
    }

    /// Whether the whole of a text counts, and not only one end of it.
    fn needs_all_text(&self) -> bool {
        matches!(self.oversize(), Oversize::Outline | Oversize::Refuse)
    }
}

/// A range may end past the last line, and line 1 of an empty text may be asked for.
pub(super) fn check_range(range: Span, total_lines: usize) -> Result<(), AdmitErrorKind> {
    let Span { start, end } = range;
    if start == 0 || start > total_lines.max(1) || end.is_some_and(|end| end < start) {
        return Err(AdmitErrorKind::invalid_range(range, total_lines, Unit::Lines));
    }
    Ok(())
}

/// The part for text within the limits. Its description tells the model what was done to it.
fn attach(
    excerpt: Excerpt,
    encoding: &'static Encoding,
    mut details: AttachmentDetails,
) -> Admitted {
    let name = details.display_name("text");
    let changes = Changes::of(&excerpt.chunk);
    let Excerpt { chunk: Chunk { text, .. }, extent } = excerpt;
    let mut notices = changes.notices(&name, encoding);
    if let Some(cut @ (Extent::LastLines { .. } | Extent::LastBytes { .. })) = extent {
        let message = format!("{name} is too long, so the model gets {cut}");
        notices.insert(0, Notice::new(Code::TextTruncated, message));
    }
    let mut remarks = changes.notes(encoding);
    if text.is_empty() && extent.is_none() && !details.piped {
        remarks.push("the file is empty".to_owned());
    }
    // Ours go first, since a long description loses its end.
    details.description = joined(remarks.into_iter().chain(details.description.take()));
    Admitted { notices, ..details.text(TextKind::File, text, extent).into() }
}
