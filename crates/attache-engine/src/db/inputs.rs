//! The `input` table, which is the inbox.

use attache_content::{Entry, Message};
use rusqlite::{Connection, OptionalExtension};
use serde::{Deserialize, Serialize};

use super::{Json, Result, change, history, objects, rows};
use crate::event::{Outcome, Status};
use crate::id::{InputId, SessionId};
use crate::input::Input;

/// An input at any stage: pending, running or ended.
pub(crate) struct InputRow {
    /// Rises with each input of the database.
    pub number: i64,
    pub id: InputId,
    body: Option<Input>,
    /// Its message, once it has started.
    pub seq: Option<u64>,
    pub ending: Option<Ending>,
}

/// The `outcome` column.
#[derive(Serialize, Deserialize)]
pub(crate) struct Ending {
    #[serde(flatten)]
    pub outcome: Outcome,
    /// The last message of the input's turn.
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub through: Option<u64>,
}

impl InputRow {
    /// The input, if it is still waiting.
    pub(crate) fn pending(&self) -> Option<&Input> {
        self.body.as_ref().filter(|_| self.seq.is_none() && self.ending.is_none())
    }
}

/// A session's inputs from row `number` on, oldest first.
pub(crate) fn from_row(db: &Connection, session: &SessionId, number: i64) -> Result<Vec<InputRow>> {
    let sql = "SELECT number, id, body, seq, outcome FROM input WHERE session = ? AND number >= ? ORDER BY number";
    rows(db, sql, (session, number), |row| {
        let (number, id, body, seq, ending): (_, _, Option<Json<_>>, _, Option<Json<_>>) =
            row.try_into()?;
        Ok(InputRow {
            number,
            id,
            body: body.map(|Json(input)| input),
            seq,
            ending: ending.map(|Json(ending)| ending),
        })
    })
}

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

/// Those of the turn that has not ended, each with its message, in the history's order.
pub(crate) fn started(db: &Connection, session: &SessionId) -> Result<Vec<(InputId, u64)>> {
    let sql = "SELECT id, seq FROM input INDEXED BY unfinished_input
               WHERE session = ? AND outcome IS NULL AND seq IS NOT NULL ORDER BY seq";
    rows(db, sql, [session], |row| row.try_into())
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

/// Moves pending inputs into the history, and gives the first one's sequence number. If any is no
/// longer pending, none moves.
pub(crate) fn promote(
    db: &Connection,
    session: &SessionId,
    inputs: &[Input],
) -> Result<Option<u64>> {
    let waiting = unfinished(db, session)?;
    if !inputs.iter().all(|input| waiting.contains(&input.id)) {
        return Ok(None);
    }
    let first = history::next_seq(db, session)?;
    for (seq, input) in (first..).zip(inputs) {
        let sql = "UPDATE input SET seq = ?3, body = NULL WHERE session = ?1 AND id = ?2";
        change(db, sql, (session, &input.id, seq))?;
        history::insert(
            db,
            session,
            &Entry::new(seq, Message::User { parts: input.parts.clone() }),
        )?;
        objects::release(db, session, &input.id)?;
    }
    Ok(Some(first))
}

/// Ends the turn of these inputs at the session's last message.
pub(crate) fn finish(
    db: &Connection,
    session: &SessionId,
    ids: &[InputId],
    outcome: Outcome,
) -> Result<()> {
    let ending = Ending { outcome, through: Some(history::next_seq(db, session)? - 1) };
    let sql = "UPDATE input SET outcome = ?3 WHERE session = ?1 AND id = ?2 AND outcome IS NULL";
    ids.iter().try_for_each(|id| change(db, sql, (session, id, Json(&ending))).map(drop))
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
