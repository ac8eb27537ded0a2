//! The texts that an export holds in place of documents' files, which keep their hidden content.

use std::collections::HashMap;
use std::io::Write;
use std::sync::Arc;

use attache_content::document::DocumentKind;
use attache_content::{
    AttachmentId, DocumentPart, Message, ObjectRef, ObjectStore, Part, Position, Span, Spool,
    Spooled, Store,
};

use super::Record;
use crate::error::{EngineError, Result};
use crate::session::Session;
use crate::workspace::Workspaces;

pub(super) struct Texts<'a> {
    store: Arc<dyn ObjectStore>,
    workspaces: &'a Workspaces,
    /// Several parts may share a text, as when a document was handed to a child.
    extracted: Vec<(Source, ObjectRef)>,
    objects: HashMap<AttachmentId, Spooled>,
}

/// All that decides a document's text.
#[derive(PartialEq)]
struct Source {
    original: Option<ObjectRef>,
    reach: Option<Span>,
    unmasked: bool,
}

impl<'a> Texts<'a> {
    pub(super) fn new(store: &Store, workspaces: &'a Workspaces) -> Self {
        let store = Arc::new(store.clone());
        Self { store, workspaces, extracted: Vec::new(), objects: HashMap::new() }
    }

    /// A text that was extracted here, and so is in no store.
    pub(super) fn get(&self, id: AttachmentId) -> Option<&Spooled> {
        self.objects.get(&id)
    }

    /// Has each document refer to its whole text, and not to its file.
    pub(super) fn replace_originals(&mut self, record: &mut Record) -> Result<()> {
        let Record { session, messages, pending, detached, .. } = record;
        for entry in messages {
            let (Message::User { parts } | Message::Tool { parts, .. }) = &mut entry.message else {
                continue;
            };
            for (index, part) in (0..).zip(parts) {
                let is_detached = detached.contains(&Position { seq: entry.seq, part: index });
                self.replace_original(session, part, is_detached)?;
            }
        }
        let mut waiting = pending.iter_mut().flat_map(|input| &mut input.parts);
        waiting.try_for_each(|part| self.replace_original(session, part, false))
    }

    fn replace_original(
        &mut self,
        session: &Session,
        part: &mut Part,
        is_detached: bool,
    ) -> Result<()> {
        let Part::Document(document) = part else { return Ok(()) };
        // No model will read on in one that is detached, so it leaves with its view alone.
        // So does a recording, which has no text.
        if document.original.is_some() && !is_detached && document.kind != DocumentKind::Recording {
            document.text = Some(self.text_of(session, document)?);
        }
        document.original = None;
        Ok(())
    }

    fn text_of(&mut self, session: &Session, document: &DocumentPart) -> Result<ObjectRef> {
        let DocumentPart { original, reach, unmasked, .. } = *document;
        let source = Source { original, reach, unmasked };
        if let Some((_, text)) = self.extracted.iter().find(|(known, _)| *known == source) {
            return Ok(*text);
        }
        // A session whose project is gone can still be exported.
        let workspace = match self.workspaces.of(session) {
            Err(EngineError::ProjectMoved { .. }) => {
                self.workspaces.at(&self.workspaces.current)?
            }
            workspace => workspace?,
        };
        let (_, bytes) =
            workspace.admitter.without_original(&self.store, document).map_err(|source| {
                let (source, session) = (Box::new(source), session.id.clone());
                EngineError::NoTextToExport { source, session, document: document.id }
            })?;
        let mut spool = Spool::default();
        spool.write_all(&bytes).map_err(EngineError::io("set a document's text aside"))?;
        let object = spool.finish();
        let text = object.reference();
        self.objects.insert(text.id, object);
        self.extracted.push((source, text));
        Ok(text)
    }
}
