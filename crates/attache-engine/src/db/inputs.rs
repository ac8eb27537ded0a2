//! The `input` table, which is the inbox.

use attache_content::{Entry, Message};
use rusqlite::{Connection, OptionalExtension};

use super::{Json, Result, change, history, objects, rows};
use crate::event::{Outcome, Status};
use crate::id::{InputId, SessionId};
use crate::inbox::Input;

/// Says whether the input is new.
pub(crate) fn insert(db: &Connection, session: &SessionId, input: &Input) -> Result<bool> {
    let sql = "INSERT OR IGNORE INTO input (session, id, body) VALUES (?, ?, ?)";
    let inserted = change(db, sql, (session, &input.id, Json(input)))?;
    if inserted {
        objects::hold(db, session, Some(&input.id), &input.parts)?;
    }
    Ok(inserted)
}

/// Oldest first.
pub(crate) fn pending(db: &Connection, session: &SessionId) -> Result<Vec<Input>> {
    let sql = "SELECT body FROM input INDEXED BY unfinished_input
               WHERE session = ? AND outcome IS NULL AND seq IS NULL ORDER BY number";
    rows(db, sql, [session], |row| row.get(0).map(|Json(input)| input))
}

/// Those that are pending or running, oldest first.
pub(crate) fn unfinished(db: &Connection, session: &SessionId) -> Result<Vec<InputId>> {
    let sql = "SELECT id FROM input INDEXED BY unfinished_input WHERE session = ? AND outcome IS NULL ORDER BY number";
    rows(db, sql, [session], |row| row.get(0))
}

pub(crate) fn sessions_with_unfinished(db: &Connection) -> Result<Vec<SessionId>> {
    rows(db, "SELECT DISTINCT session FROM input WHERE outcome IS NULL", [], |row| row.get(0))
}

/// `None` if there is no such input, and `Some(None)` while it is unfinished.
pub(crate) fn outcome(
    db: &Connection,
    session: &SessionId,
    id: &InputId,
) -> Result<Option<Option<Outcome>>> {
    let mut query = db.prepare_cached("SELECT outcome FROM input WHERE session = ? AND id = ?")?;
    let found =
        query.query_row((session, id), |row| row.get::<_, Option<Json<Outcome>>>(0)).optional()?;
    Ok(found.map(|outcome| outcome.map(|Json(outcome)| outcome)))
}

pub(crate) fn last_outcome(db: &Connection, session: &SessionId) -> Result<Option<Outcome>> {
    let sql = "SELECT outcome FROM input WHERE session = ? AND outcome IS NOT NULL ORDER BY number DESC LIMIT 1";
    Ok(db
        .prepare_cached(sql)?
        .query_row([session], |row| row.get(0))
        .optional()?
        .map(|Json(outcome)| outcome))
}

/// Moves a pending input into the history as message `seq`. Says whether it was still pending.
pub(crate) fn promote(
    db: &Connection,
    session: &SessionId,
    input: &Input,
    seq: u64,
) -> Result<bool> {
    let sql = "UPDATE input SET seq = ?3, body = NULL WHERE session = ?1 AND id = ?2 AND seq IS NULL AND outcome IS NULL";
    let promoted = change(db, sql, (session, &input.id, seq))?;
    if promoted {
        history::insert(
            db,
            session,
            &Entry::new(seq, Message::User { parts: input.parts.clone() }),
        )?;
        objects::release(db, session, &input.id)?;
    }
    Ok(promoted)
}

pub(crate) fn finish(
    db: &Connection,
    session: &SessionId,
    id: &InputId,
    outcome: &Outcome,
) -> Result<()> {
    let sql = "UPDATE input SET outcome = ?3 WHERE session = ?1 AND id = ?2 AND outcome IS NULL";
    change(db, sql, (session, id, Json(outcome))).map(drop)
}

/// Says whether the input was still pending.
pub(crate) fn cancel(db: &Connection, session: &SessionId, id: &InputId) -> Result<bool> {
    let sql = "UPDATE input SET outcome = ?3, body = NULL WHERE session = ?1 AND id = ?2 AND seq IS NULL AND outcome IS NULL";
    let cancelled = change(db, sql, (session, id, Json(Outcome::from(Status::Cancelled))))?;
    if cancelled {
        objects::release(db, session, id)?;
    }
    Ok(cancelled)
}

/// Closes the turn of a process that died. Only the holder of the session's lock may call this.
pub(crate) fn close_abandoned(db: &Connection, session: &SessionId) -> Result<()> {
    let sql = "UPDATE input INDEXED BY unfinished_input SET outcome = ?2
               WHERE session = ?1 AND outcome IS NULL AND seq IS NOT NULL";
    change(db, sql, (session, Json(Outcome::from(Status::Interrupted)))).map(drop)
}
