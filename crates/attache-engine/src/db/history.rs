//! The `message`, `detached` and `layout` tables.

use std::collections::{BTreeMap, BTreeSet};

use attache_content::{Entry, Layout, Message, Position};
use rusqlite::{Connection, Row};

use super::{Json, Result, change, objects, rows};
use crate::id::SessionId;

pub(crate) fn next_seq(db: &Connection, session: &SessionId) -> Result<u64> {
    let mut query =
        db.prepare_cached("SELECT ifnull(max(seq), 0) + 1 FROM message WHERE session = ?")?;
    Ok(query.query_row([session], |row| row.get(0))?)
}

pub(crate) fn append(db: &Connection, session: &SessionId, message: Message) -> Result<()> {
    insert(db, session, &Entry::new(next_seq(db, session)?, message))
}

pub(crate) fn insert(db: &Connection, session: &SessionId, entry: &Entry) -> Result<()> {
    let is_summary = matches!(entry.message, Message::Summary { .. });
    let values = (session, entry.seq, is_summary, entry.failed, Json(&entry.message));
    change(db, "INSERT INTO message VALUES (?, ?, ?, ?, ?)", values)?;
    objects::hold(db, session, None, entry.message.parts())
}

/// The record as it was written, from after `seq`.
pub(crate) fn after(
    db: &Connection,
    session: &SessionId,
    seq: u64,
    limit: Option<u32>,
) -> Result<Vec<Entry>> {
    let sql =
        "SELECT seq, failed, body FROM message WHERE session = ? AND seq > ? ORDER BY seq LIMIT ?";
    rows(db, sql, (session, seq.min(i64::MAX as u64), limit.map_or(-1, i64::from)), read)
}

/// What a model is shown: the latest summary, in the place of the last message that it covers, and
/// the messages after that.
pub(crate) fn context(db: &Connection, session: &SessionId) -> Result<Vec<Entry>> {
    let sql = "SELECT seq, failed, body FROM message INDEXED BY summary
               WHERE session = ? AND is_summary ORDER BY seq DESC LIMIT 1";
    let mut entries: Vec<Entry> = rows(db, sql, [session], read)?;
    let mut covered = 0;
    if let [Entry { seq, message: Message::Summary { through, .. }, .. }] = &mut entries[..] {
        (*seq, covered) = (*through, *through);
    }
    let later = after(db, session, covered, None)?;
    entries.extend(
        later.into_iter().filter(|entry| !matches!(entry.message, Message::Summary { .. })),
    );
    Ok(entries)
}

pub(crate) fn mark_failed(db: &Connection, session: &SessionId, from: u64) -> Result<()> {
    change(
        db,
        "UPDATE message SET failed = 1 WHERE session = ? AND seq >= ? AND NOT is_summary",
        (session, from),
    )
    .map(drop)
}

pub(crate) fn detach(db: &Connection, session: &SessionId, position: Position) -> Result<()> {
    change(
        db,
        "INSERT OR IGNORE INTO detached VALUES (?, ?, ?)",
        (session, position.seq, position.part),
    )
    .map(drop)
}

pub(crate) fn detached(db: &Connection, session: &SessionId) -> Result<BTreeSet<Position>> {
    let read = |row: &Row<'_>| row.try_into().map(|(seq, part)| Position { seq, part });
    rows(db, "SELECT seq, part FROM detached WHERE session = ?", [session], read)
}

/// By `provider/model`.
pub(crate) fn layouts(db: &Connection, session: &SessionId) -> Result<BTreeMap<String, Layout>> {
    let read = |row: &Row<'_>| row.try_into().map(|(model, Json(layout))| (model, layout));
    rows(db, "SELECT model, body FROM layout WHERE session = ?", [session], read)
}

/// What `model` was last sent, which is nothing if it has never been asked.
pub(crate) fn layout(db: &Connection, session: &SessionId, model: &str) -> Result<Layout> {
    let sql = "SELECT body FROM layout WHERE session = ? AND model = ?";
    let mut found: Vec<_> =
        rows(db, sql, (session, model), |row| row.get(0).map(|Json(layout)| layout))?;
    Ok(found.pop().unwrap_or_default())
}

pub(crate) fn save_layout(
    db: &Connection,
    session: &SessionId,
    model: &str,
    layout: &Layout,
) -> Result<()> {
    change(db, "INSERT OR REPLACE INTO layout VALUES (?, ?, ?)", (session, model, Json(layout)))
        .map(drop)
}

fn read(row: &Row<'_>) -> rusqlite::Result<Entry> {
    row.try_into().map(|(seq, failed, Json(message))| Entry { seq, failed, message })
}
