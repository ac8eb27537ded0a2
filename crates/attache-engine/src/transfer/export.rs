//! Writes an export, holding one image, or one piece of a longer object, in memory at a time.

use std::collections::BTreeMap;
use std::io::{self, Read, Write};
use std::path::PathBuf;

use attache_content::{
    AttachmentId, ObjectStore, Reference, RequestError, Role, StoreError, read_checked,
};

use super::texts::Texts;
use super::{FIRST_VERSION, FORMAT, Record, VERSION};
use crate::db::{Database, history, inputs, sessions};
use crate::error::{EngineError, Result};
use crate::id::SessionId;
use crate::maintenance::verify;
use crate::session::Session;
use crate::workspace::Workspaces;

/// A JSON reader holds a whole string, so a text or an original is written in pieces of this length.
const PIECE_BYTES: u64 = 3 << 20;

/// Which stored objects an export holds.
#[derive(Debug, Clone, Copy, Default, PartialEq, Eq)]
pub enum ExportContents {
    /// None, so only a store that has them can import it.
    References,
    /// What a model could be sent: pictures, their masters, and the whole text of each document.
    #[default]
    Visible,
    /// Pictures, and each document as it was attached, with its hidden content and secrets.
    Originals,
}

pub(crate) fn export(
    database: &Database,
    workspaces: &Workspaces,
    id: &SessionId,
    contents: ExportContents,
    out: &mut dyn Write,
) -> Result<()> {
    let mut records = read_family(database, id)?;
    let mut texts = Texts::new(&database.store, workspaces);
    for record in &mut records {
        if contents == ExportContents::Visible {
            texts.replace_originals(record)?;
        }
        // The project, the model and the first session's parent belong to this machine.
        record.session.project = PathBuf::new();
        record.session.model = None;
        record.session.parent.take_if(|_| record.session.id == *id);
    }

    let version =
        if records.iter().any(Record::needs_second_version) { VERSION } else { FIRST_VERSION };
    write!(out, "{{\"format\":\"{FORMAT}\",\"version\":{version},\n\"sessions\":")
        .map_err(unwritable)?;
    serde_json::to_writer(&mut *out, &records).map_err(|error| unwritable(error.into()))?;
    out.write_all(b",\n\"objects\":[").map_err(unwritable)?;
    if contents != ExportContents::References {
        write_objects(&records, &database.store, &texts, &mut ObjectList { out, is_empty: true })?;
    }
    out.write_all(b"]}\n").and_then(|()| out.flush()).map_err(unwritable)
}

fn read_family(database: &Database, id: &SessionId) -> Result<Vec<Record>> {
    database.read_apart(|db| {
        let record = |session: Session| {
            Ok(Record {
                messages: history::after(db, &session.id, 0, None)?,
                pending: inputs::pending(db, &session.id)?,
                detached: history::detached(db, &session.id)?,
                layouts: history::layouts(db, &session.id)?,
                session,
            })
        };
        sessions::family(db, id)?.into_iter().map(record).collect()
    })
}

fn write_objects(
    records: &[Record],
    store: &dyn ObjectStore,
    texts: &Texts<'_>,
    list: &mut ObjectList<'_>,
) -> Result<()> {
    let mut objects = BTreeMap::new();
    for record in records {
        for (reference, detached) in record.references() {
            let (known, needed_by) = objects.entry(reference.id).or_insert((reference, None));
            // One image's master may be another's picture, and must then be written as a picture.
            if known.role == Role::Master {
                *known = reference;
            }
            let is_needed = !detached && reference.role != Role::Master;
            *needed_by = needed_by.or(is_needed.then_some(&record.session.id));
        }
    }
    for (id, (reference, needed_by)) in objects {
        let written = match texts.get(id) {
            Some(text) => list.write_in_pieces(reference, text.open()),
            // A lost master, or a lost object that is detached, need not keep its session from leaving.
            None if needed_by.is_none() && verify(store, reference).is_err() => continue,
            None => list.copy(store, reference),
        };
        written.map_err(|error| match error {
            EngineError::Store(error) => EngineError::Request {
                source: RequestError::Store(error),
                history_of: needed_by.cloned(),
            },
            other => other,
        })?;
    }
    Ok(())
}

/// The entries of `objects`.
struct ObjectList<'a> {
    out: &'a mut dyn Write,
    is_empty: bool,
}

impl ObjectList<'_> {
    fn copy(&mut self, store: &dyn ObjectStore, reference: Reference<'_>) -> Result<()> {
        match reference.image {
            Some((format, _)) => {
                let bytes = read_checked(store, reference)?;
                self.write(reference.id, format.media_type(), &bytes, false)
            }
            None => self.write_in_pieces(reference, store.read_stream(reference)?),
        }
    }

    fn write_in_pieces(&mut self, reference: Reference<'_>, mut source: impl Read) -> Result<()> {
        let media_type = match reference.role {
            Role::Text => "text/plain;charset=utf-8",
            _ => "application/octet-stream",
        };
        let mut piece = Vec::new();
        loop {
            piece.clear();
            source.by_ref().take(PIECE_BYTES).read_to_end(&mut piece).map_err(unreadable)?;
            let more = piece.len() as u64 == PIECE_BYTES;
            self.write(reference.id, media_type, &piece, more)?;
            if !more {
                return Ok(());
            }
        }
    }

    fn write(
        &mut self,
        id: AttachmentId,
        media_type: &str,
        bytes: &[u8],
        more: bool,
    ) -> Result<()> {
        let separator = if self.is_empty { "" } else { "," };
        self.is_empty = false;
        let data = base64_simd::STANDARD.encode_to_string(bytes);
        let more = if more { ",\"more\":true" } else { "" };
        write!(
            self.out,
            "{separator}\n{{\"id\":\"{id}\",\"url\":\"data:{media_type};base64,{data}\"{more}}}"
        )
        .map_err(unwritable)
    }
}

fn unreadable(error: io::Error) -> EngineError {
    match StoreError::behind(&error) {
        Some(damage) => damage.into(),
        None => EngineError::io("read a stored document")(error),
    }
}

fn unwritable(error: io::Error) -> EngineError {
    EngineError::io("write the export")(error)
}
