//! Text that is too long for a prompt becomes a document: an outline, and the whole in the store.

use std::io::{Read, Write};

use attache_model::document::DocumentKind;
use attache_model::{Code, DocumentPart, Notice, Part, Span, View};
use attache_store::Spool;

use super::changes::Changes;
use super::chunk::Chunk;
use super::clean::Cleaner;
use super::ends::Ends;
use super::failures::Failures;
use super::outline;
use crate::admit::details::AttachmentDetails;
use crate::admit::{Admitted, Admitter};
use crate::error::AdmitErrorKind;

/// Keeps a range as it streams by, in case it proves too long.
pub(super) struct Keeper {
    spool: Spool,
    changes: Changes,
    is_log: bool,
    failures: Failures,
}

impl Keeper {
    pub(super) fn new(is_log: bool) -> Self {
        Self {
            spool: Spool::default(),
            changes: Changes::default(),
            is_log,
            failures: Failures::default(),
        }
    }

    /// Takes the next chunk of the range.
    pub(super) fn push(&mut self, chunk: &Chunk) -> Result<(), AdmitErrorKind> {
        self.changes.add(chunk);
        if self.is_log {
            self.failures.scan(chunk);
        }
        let written = self.spool.write_all(chunk.text.as_bytes());
        written.map_err(|error| AdmitErrorKind::TemporaryFile(error.kind()))
    }

    /// The document, once `source` has been read to its end.
    pub(super) fn into_document(
        self,
        admitter: &Admitter,
        ends: &Ends,
        source: &Cleaner<'_, impl Read>,
        details: AttachmentDetails,
    ) -> Result<Admitted, AdmitErrorKind> {
        let name = details.display_name("text");
        let text = self.spool.finish();
        let (first, last) = ends.lines();
        let again = Cleaner::of_clean(admitter, text.open(), name.clone(), first);
        let view = outline::view(ends, self.failures, again, admitter.rules.text)?;

        let shown = format!(
            "{name}: the first view holds {}; the rest can be searched and read",
            view.extent
        );
        let mut admitted = Admitted::default();
        admitted.notices.push(Notice::new(Code::PartShown, shown));
        admitted.notices.extend(self.changes.notices(&name, source.encoding()));
        admitted.parts.push(Part::Document(DocumentPart {
            id: text.reference().id,
            kind: DocumentKind::Text,
            name,
            path: details.path,
            description: details.description,
            source_bytes: source.bytes_read(),
            original: None,
            text: Some(text.reference()),
            reach: (first > 1 || last < source.last_line()).then_some(Span::new(first, last)),
            unmasked: admitter.options.allow_denied,
            view: View { notes: self.changes.notes(source.encoding()), ..view },
        }));
        admitted.objects.insert_spooled(text);
        Ok(admitted)
    }
}
