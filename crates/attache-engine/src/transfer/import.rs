//! Reads an export, holding one of its `objects` in memory at a time, and restores all of it or nothing.

use std::collections::HashSet;
use std::fmt;
use std::io::{BufReader, Read};
use std::path::Path;

use attache_content::document::DocumentKind;
use attache_content::{DocumentPart, Message, Span, displayable};
use serde::de::{
    DeserializeSeed, Deserializer, Error as _, IgnoredAny, MapAccess, SeqAccess, Visitor,
};

use super::incoming::Incoming;
use super::{FORMAT, Record, VERSION, bad, zuno};
use crate::db::{self, Database, history, inputs, sessions};
use crate::error::{EngineError, Result};
use crate::id::SessionId;
use crate::input::Input;
use crate::session::Session;

/// Keeps sequence numbers exact in any JSON reader, with room to go on.
const MAX_SEQ: u64 = 1 << 48;

pub(crate) fn import(
    database: &Database,
    project: &Path,
    document: impl Read,
) -> Result<SessionId> {
    let mut reader = DocumentReader { objects: Incoming::new(&database.store), refusal: None };
    let text = encoding_rs_io::DecodeReaderBytesBuilder::new().strip_bom(true).build(document);
    let mut json = serde_json::Deserializer::from_reader(BufReader::with_capacity(1 << 16, text));
    let records =
        json.deserialize_map(&mut reader).and_then(|records| json.end().map(|()| records));
    let records = records.map_err(|error| reader.refusal.take().unwrap_or_else(|| bad(error)))?;
    check_shape(&records)?;
    records.iter().flat_map(Record::documents).try_for_each(check_document)?;
    let mut objects = reader.objects;

    database.write(|db| {
        db::check_migrated(db)?;
        for record in &records {
            for (reference, is_detached) in record.references() {
                objects.check(reference, is_detached)?;
            }
            restore(db, project, record)?;
        }
        objects.publish()
    })?;
    Ok(records[0].session.id.clone())
}

fn restore(db: &rusqlite::Connection, project: &Path, record: &Record) -> Result<()> {
    let Record { session, messages, pending, detached, layouts } = record;
    let id = &session.id;
    // A document decides neither which provider is called nor that its prompts may read files.
    let pending = pending.iter().map(|input| Input { model: None, tools: false, ..input.clone() });
    let title = displayable(&session.title, 255);
    if !sessions::insert(
        db,
        &Session { project: project.to_owned(), title, model: None, ..session.clone() },
    )? {
        return Err(EngineError::SessionExists(id.clone()));
    }
    messages.iter().try_for_each(|entry| history::insert(db, id, entry))?;
    pending.clone().try_for_each(|input| inputs::insert(db, id, &input).map(drop))?;
    detached.iter().try_for_each(|position| history::detach(db, id, *position))?;
    layouts.iter().try_for_each(|(model, layout)| history::save_layout(db, id, model, layout))
}

/// Checks what the engine takes for granted of its own records.
fn check_shape(records: &[Record]) -> Result<()> {
    let mut seen = HashSet::new();
    for Record { session, messages, detached, .. } in records {
        if session.parent.as_ref().map_or(!seen.is_empty(), |parent| !seen.contains(parent)) {
            return Err(bad(format!("session {} does not follow its parent", session.id)));
        }
        seen.insert(&session.id);
        let (mut last, mut calls) = (0, HashSet::new());
        for entry in messages {
            let in_place = match &entry.message {
                Message::User { .. } => {
                    calls.clear();
                    true
                }
                Message::Assistant { reply, .. } => {
                    calls = reply.calls().map(|call| &call.id).collect();
                    true
                }
                Message::Tool { call_id, .. } => calls.contains(call_id),
                Message::Summary { through, .. } => *through <= last,
            };
            if !in_place || !(last + 1..MAX_SEQ).contains(&entry.seq) {
                return Err(bad(format!(
                    "message {} of session {} is out of order",
                    entry.seq, session.id
                )));
            }
            last = entry.seq;
        }
        if detached.iter().any(|position| position.seq > last) {
            return Err(bad(format!("session {} detaches a message that it lacks", session.id)));
        }
    }
    if records.is_empty() { Err(bad("it holds no session")) } else { Ok(()) }
}

/// Checks what the reader takes for granted of a part that admission made. Its words are cleaned
/// wherever they are shown.
fn check_document(document: &DocumentPart) -> Result<()> {
    let DocumentPart { id, kind, name, original, reach, .. } = document;
    let is_empty = |Span { start, end }| start == 0 || end.is_some_and(|end| end < start);
    let fault = if original.is_some_and(|file| file.id != *id) {
        "has the id of another file"
    } else if *kind == DocumentKind::Heic || (*kind == DocumentKind::Text && original.is_some()) {
        "is of a kind that is never kept as a file"
    } else if reach.is_some_and(is_empty) {
        "has an empty range"
    } else {
        return Ok(());
    };
    Err(bad(format!("the attachment {name} {fault}")))
}

struct DocumentReader<'a> {
    objects: Incoming<'a>,
    /// The typed reason behind a failure that had to pass through the JSON reader as text.
    refusal: Option<EngineError>,
}

impl<'de> Visitor<'de> for &mut DocumentReader<'_> {
    type Value = Vec<Record>;

    fn expecting(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.write_str("an exported session")
    }

    fn visit_map<A: MapAccess<'de>>(self, mut map: A) -> Result<Self::Value, A::Error> {
        let (mut is_ours, mut records, mut info, mut messages) = (false, Vec::new(), None, None);
        while let Some(key) = map.next_key::<String>()? {
            match key.as_str() {
                "format" => is_ours = map.next_value::<String>()? == FORMAT,
                "version" => match map.next_value()? {
                    1..=VERSION => {}
                    other => {
                        return Err(A::Error::custom(format!(
                            "it is of version {other}, and this attache reads up to {VERSION}"
                        )));
                    }
                },
                "sessions" => records = map.next_value()?,
                "objects" => map.next_value_seed(Objects(self))?,
                "info" => info = Some(map.next_value()?),
                "messages" => messages = Some(map.next_value()?),
                _ => _ = map.next_value::<IgnoredAny>()?,
            }
        }
        match (info, messages) {
            _ if is_ours => Ok(records),
            (Some(info), Some(messages)) => {
                zuno::record(&info, messages).map(|record| vec![record]).map_err(A::Error::custom)
            }
            _ => Err(A::Error::custom("it is not an export of Attaché or Zuno")),
        }
    }
}

struct Objects<'a, 'store>(&'a mut DocumentReader<'store>);

impl<'de> DeserializeSeed<'de> for Objects<'_, '_> {
    type Value = ();

    fn deserialize<D: Deserializer<'de>>(self, deserializer: D) -> Result<(), D::Error> {
        deserializer.deserialize_seq(self)
    }
}

impl<'de> Visitor<'de> for Objects<'_, '_> {
    type Value = ();

    fn expecting(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.write_str("a list of objects")
    }

    fn visit_seq<A: SeqAccess<'de>>(self, mut objects: A) -> Result<(), A::Error> {
        while let Some(piece) = objects.next_element()? {
            let received = self.0.objects.receive(piece);
            received.map_err(|error| A::Error::custom(self.0.refusal.insert(error)))?;
        }
        Ok(())
    }
}
