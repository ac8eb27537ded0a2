//! Writes a document, holding one image in memory at a time.

use std::collections::BTreeMap;
use std::io::{self, Write};
use std::path::PathBuf;

use attache_content::{RequestError, read_checked};

use super::{FORMAT, Record, VERSION};
use crate::db::{Database, history, inputs, sessions};
use crate::error::{EngineError, Result};
use crate::id::SessionId;
use crate::session::Session;

pub(crate) fn export(
    database: &Database,
    id: &SessionId,
    inline: bool,
    out: &mut dyn Write,
) -> Result<()> {
    let records = database.read_apart(|db| {
        let record = |session: Session| {
            let own = &session.id;
            Ok(Record {
                messages: history::after(db, own, 0, None)?,
                pending: inputs::pending(db, own)?,
                detached: history::detached(db, own)?,
                layouts: history::layouts(db, own)?,
                // The project, the model and the first session's parent belong to this machine.
                session: Session {
                    project: PathBuf::new(),
                    model: None,
                    parent: session.parent.clone().filter(|_| own != id),
                    ..session
                },
            })
        };
        sessions::family(db, id)?.into_iter().map(record).collect::<Result<Vec<_>>>()
    })?;

    // An image that is lost, but detached everywhere, need not keep its session from leaving.
    let mut objects = BTreeMap::new();
    for record in records.iter().filter(|_| inline) {
        for (reference, detached) in record.references() {
            let needed_by = &mut objects.entry(reference.id).or_insert((reference, None)).1;
            *needed_by = needed_by.or((!detached).then_some(&record.session.id));
        }
    }

    let failed = EngineError::io("write the export");
    write!(out, "{{\"format\":\"{FORMAT}\",\"version\":{VERSION},\n\"sessions\":")
        .map_err(&failed)?;
    serde_json::to_writer(&mut *out, &records).map_err(io::Error::from).map_err(&failed)?;
    out.write_all(b",\n\"objects\":[").map_err(&failed)?;
    let mut separator = "";
    for (id, (reference, needed_by)) in objects {
        let bytes = match (read_checked(&database.store, reference), needed_by) {
            (Ok(bytes), _) => bytes,
            (Err(_), None) => continue,
            (Err(error), session) => {
                return Err(EngineError::Request {
                    source: RequestError::Store(error),
                    history_of: session.cloned(),
                });
            }
        };
        let media_type =
            reference.image.map_or("application/octet-stream", |(format, _)| format.media_type());
        let data = base64_simd::STANDARD.encode_to_string(bytes);
        write!(out, "{separator}\n{{\"id\":\"{id}\",\"url\":\"data:{media_type};base64,{data}\"}}")
            .map_err(&failed)?;
        separator = ",";
    }
    out.write_all(b"]}\n").and_then(|()| out.flush()).map_err(failed)
}
