//! The `session` table.

use std::path::{Path, PathBuf};

use rusqlite::{Connection, Row};

use super::{Result, change, rows};
use crate::error::EngineError;
use crate::id::SessionId;
use crate::session::{Session, SessionQuery, now};

/// Says whether the session is new.
pub(crate) fn insert(db: &Connection, session: &Session) -> Result<bool> {
    let Session { id, parent, project, title, model, created, updated } = session;
    let values = (id, parent, project.to_string_lossy(), title, model, created, updated);
    change(db, "INSERT OR IGNORE INTO session VALUES (?, ?, ?, ?, ?, ?, ?)", values)
}

pub(crate) fn get(db: &Connection, id: &SessionId) -> Result<Session> {
    let mut found: Vec<_> = rows(db, "SELECT * FROM session WHERE id = ?", [id], read)?;
    found.pop().ok_or_else(|| EngineError::NoSession(id.to_string()))
}

/// Newest first.
pub(crate) fn list(db: &Connection, query: &SessionQuery) -> Result<Vec<Session>> {
    let project = query.project.as_ref().map(|project| project.to_string_lossy());
    // Two statements, so that each can use its own index.
    let in_project = if project.is_some() { "project = ?1" } else { "?1 IS NULL" };
    let sql = format!(
        "SELECT * FROM session WHERE {in_project} AND parent IS ?2 AND (updated, id) < (?3, ?4)
         ORDER BY updated DESC, id DESC LIMIT ?5"
    );
    let (updated, id) =
        query.before.as_ref().map_or((i64::MAX, ""), |(updated, id)| (*updated, id.as_str()));
    let limit = query.limit.map_or(-1, i64::from);
    rows(db, &sql, (project, &query.parent, updated, id, limit), read)
}

/// A session and all its descendants, each after its parent.
pub(crate) fn family(db: &Connection, id: &SessionId) -> Result<Vec<Session>> {
    let mut family = vec![get(db, id)?];
    let mut next = 0;
    while let Some(parent) = family.get(next).map(|session| session.id.clone()) {
        family.extend(list(db, &SessionQuery { parent: Some(parent), ..SessionQuery::default() })?);
        next += 1;
    }
    Ok(family)
}

/// Notes a new prompt. The first one gives the session its title.
pub(crate) fn note_prompt(
    db: &Connection,
    id: &SessionId,
    title: &str,
    model: Option<&str>,
) -> Result<()> {
    let sql = "UPDATE session SET title = iif(title = '', ?2, title), model = ?3, updated = ?4 WHERE id = ?1";
    change(db, sql, (id, title, model, now()))?
        .then_some(())
        .ok_or_else(|| EngineError::NoSession(id.to_string()))
}

pub(crate) fn set_project(db: &Connection, id: &SessionId, project: &Path) -> Result<()> {
    let sql = "UPDATE session SET project = ? WHERE id = ?";
    change(db, sql, (project.to_string_lossy(), id)).map(drop)
}

/// Says whether there was one.
pub(crate) fn delete_last_message(db: &Connection, id: &SessionId) -> Result<bool> {
    let sql = "DELETE FROM message
               WHERE session = ?1 AND seq = (SELECT max(seq) FROM message WHERE session = ?1)";
    change(db, sql, [id])
}

/// Deletes a session with its descendants and everything in them.
pub(crate) fn delete(db: &Connection, id: &SessionId) -> Result<()> {
    change(db, "DELETE FROM session WHERE id = ?", [id]).map(drop)
}

fn read(row: &Row<'_>) -> rusqlite::Result<Session> {
    let (id, parent, project, title, model, created, updated) = row.try_into()?;
    Ok(Session {
        id,
        parent,
        project: <PathBuf as From<String>>::from(project),
        title,
        model,
        created,
        updated,
    })
}
