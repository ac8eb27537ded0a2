//! The `object_use` table: which objects the records refer to.

use attache_content::{AttachmentId, Part};
use rusqlite::{Connection, Row};

use super::{Result, change, rows};
use crate::id::{InputId, SessionId};

/// Keeps the objects of `parts` for a pending input, or for the history.
pub(super) fn hold(
    db: &Connection,
    session: &SessionId,
    input: Option<&InputId>,
    parts: &[Part],
) -> Result<()> {
    let holder = input.map_or("", InputId::as_str);
    for reference in parts.iter().flat_map(Part::references) {
        change(
            db,
            "INSERT OR IGNORE INTO object_use VALUES (?, ?, ?)",
            (session, holder, reference.id.to_string()),
        )?;
    }
    Ok(())
}

pub(super) fn release(db: &Connection, session: &SessionId, input: &InputId) -> Result<()> {
    change(db, "DELETE FROM object_use WHERE session = ? AND input = ?", (session, input)).map(drop)
}

pub(crate) fn is_used(db: &Connection, id: AttachmentId) -> Result<bool> {
    Ok(db.prepare_cached("SELECT 1 FROM object_use WHERE object = ?")?.exists([id.to_string()])?)
}

/// Every object that is referred to, with one session that does so.
pub(crate) fn in_use(db: &Connection) -> Result<Vec<(AttachmentId, SessionId)>> {
    let read = |row: &Row<'_>| {
        let (object, session): (String, _) = row.try_into()?;
        Ok(object.parse().ok().map(|id| (id, session)))
    };
    let found: Vec<_> =
        rows(db, "SELECT object, max(session) FROM object_use GROUP BY object", [], read)?;
    Ok(found.into_iter().flatten().collect())
}
