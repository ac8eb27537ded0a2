//! Sessions and their records.

use std::path::{Path, PathBuf};

use attache_content::{Entry, Part, Position, Project};
use serde::{Deserialize, Serialize};

use crate::db::{Result, history, now, sessions};
use crate::engine::{Engine, lock};
use crate::error::EngineError;
use crate::id::SessionId;
use crate::runner::SessionLock;

/// A conversation.
#[derive(Debug, Clone, PartialEq, Eq, Serialize, Deserialize)]
#[cfg_attr(feature = "schema", derive(schemars::JsonSchema))]
pub struct Session {
    /// Its name.
    pub id: SessionId,
    /// The session that delegated to it, if one did.
    #[serde(rename = "parentId", default)]
    pub parent: Option<SessionId>,
    /// The root that its mentions and tools are confined to.
    #[serde(default, skip_serializing_if = "is_unset")]
    pub project: PathBuf,
    /// The start of its first prompt.
    pub title: String,
    /// The `provider/model` of its latest prompt.
    #[serde(default)]
    pub model: Option<String>,
    /// In milliseconds since the Unix epoch.
    pub created: i64,
    /// When it was last prompted, likewise.
    pub updated: i64,
}

fn is_unset(path: &Path) -> bool {
    path.to_str().is_none_or(str::is_empty)
}

/// Which sessions to list. The default is all that are not children.
#[derive(Debug, Clone, Default)]
pub struct SessionQuery {
    /// Only those of this project.
    pub project: Option<PathBuf>,
    /// The children of this session.
    pub parent: Option<SessionId>,
    /// Only those that come after the session with this `updated` and id, for paging.
    pub before: Option<(i64, SessionId)>,
    /// At most this many.
    pub limit: Option<u32>,
}

/// An attachment in a session's record.
#[derive(Debug, Clone, PartialEq, Serialize)]
#[cfg_attr(feature = "schema", derive(schemars::JsonSchema))]
pub struct AttachmentInfo {
    /// Where it is.
    pub position: Position,
    /// What it is.
    pub part: Part,
    /// Whether it has been taken out of requests.
    pub detached: bool,
}

/// Which attachments to take out of requests.
#[derive(Debug, Clone, PartialEq, Eq)]
pub enum Detach {
    /// Every image.
    AllImages,
    /// Those with these ids, starts of ids, or names.
    Named(Vec<String>),
    /// The one in this place.
    At(Position),
}

impl Session {
    pub(crate) fn new(project: PathBuf, parent: Option<SessionId>) -> Self {
        let now = now();
        Self {
            id: SessionId::generate(),
            parent,
            project,
            title: String::new(),
            model: None,
            created: now,
            updated: now,
        }
    }
}

impl AttachmentInfo {
    pub(crate) fn is_called(&self, wanted: &str) -> bool {
        self.part.has_name(wanted) || self.part.has_id(wanted)
    }
}

impl Engine {
    /// A new session in the project around `folder`. It is saved with its first prompt.
    pub fn begin_session(&self, folder: &Path) -> Result<Session> {
        let session = self.new_session(folder)?;
        lock(&self.0.unsaved).insert(session.id.clone(), session.clone());
        Ok(session)
    }

    /// A new session in the project around `folder`, saved at once.
    pub fn create_session(&self, folder: &Path) -> Result<Session> {
        let session = self.new_session(folder)?;
        self.0.db.write(|db| sessions::insert(db, &session))?;
        Ok(session)
    }

    /// The session with this id.
    pub fn session(&self, id: &SessionId) -> Result<Session> {
        let unsaved = lock(&self.0.unsaved).get(id).cloned();
        unsaved.map_or_else(|| self.0.db.read(|db| sessions::get(db, id)), Ok)
    }

    /// Sessions, the most recently prompted first.
    pub fn sessions(&self, query: &SessionQuery) -> Result<Vec<Session>> {
        self.0.db.read(|db| sessions::list(db, query))
    }

    /// One page of [`Self::sessions`], and the cursor that asks for the next if there is one.
    pub fn session_page(
        &self,
        query: SessionQuery,
        cursor: Option<&str>,
        size: u32,
    ) -> Result<(Vec<Session>, Option<String>)> {
        let parse = |cursor: &str| {
            cursor
                .split_once('.')
                .and_then(|(updated, id)| updated.parse().ok().zip(id.parse().ok()))
        };
        let before = cursor
            .map(|cursor| {
                parse(cursor).ok_or_else(|| EngineError::NoSession("at that cursor".to_owned()))
            })
            .transpose()?;
        let mut page =
            self.sessions(&SessionQuery { before, limit: Some(size.saturating_add(1)), ..query })?;
        let has_more = page.len() > size as usize;
        page.truncate(size as usize);
        let next =
            page.last().filter(|_| has_more).map(|last| format!("{}.{}", last.updated, last.id));
        Ok((page, next))
    }

    /// The latest session of the user's project.
    pub fn latest_session(&self) -> Result<Session> {
        let query = SessionQuery {
            project: Some(self.project().to_owned()),
            limit: Some(1),
            ..Default::default()
        };
        self.sessions(&query)?
            .pop()
            .ok_or_else(|| EngineError::NoSession("in this project yet".to_owned()))
    }

    /// A session's record as it was written, from after message `after`.
    pub fn messages(&self, id: &SessionId, after: u64, limit: Option<u32>) -> Result<Vec<Entry>> {
        self.session(id)?;
        self.0.db.read(|db| history::after(db, id, after, limit))
    }

    /// Every attachment in a session's record, oldest first.
    pub fn attachments(&self, id: &SessionId) -> Result<Vec<AttachmentInfo>> {
        let (entries, detached) =
            (self.messages(id, 0, None)?, self.0.db.read(|db| history::detached(db, id))?);
        let attached = entries
            .iter()
            .flat_map(Entry::parts)
            .filter(|(_, part)| !matches!(part, Part::Text { .. }));
        let describe = |(position, part): (_, &Part)| AttachmentInfo {
            position,
            part: part.clone(),
            detached: detached.contains(&position),
        };
        Ok(attached.map(describe).collect())
    }

    /// Takes attachments out of all future requests, and gives them. The record stays as it is.
    pub fn detach(&self, id: &SessionId, which: &Detach) -> Result<Vec<AttachmentInfo>> {
        let mut chosen = self.attachments(id)?;
        if let Detach::Named(names) = which
            && let Some(unknown) =
                names.iter().find(|name| !chosen.iter().any(|info| info.is_called(name)))
        {
            return Err(EngineError::NoAttachment(unknown.clone()));
        }
        chosen.retain(|info| match which {
            Detach::AllImages => info.part.is_image(),
            Detach::Named(names) => names.iter().any(|name| info.is_called(name)),
            Detach::At(position) => info.position == *position,
        });
        self.0.db.write(|db| {
            chosen.iter().try_for_each(|info| history::detach(db, id, info.position))
        })?;
        Ok(chosen.into_iter().map(|info| AttachmentInfo { detached: true, ..info }).collect())
    }

    /// Points a session and its children at the project around `folder`, unless one is running.
    /// Gives that project's root.
    pub fn move_session(&self, id: &SessionId, folder: &Path) -> Result<PathBuf> {
        let project = project_around(folder)?;
        self.0.db.write(|db| {
            let family = sessions::family(db, id)?;
            let _idle = self.lock_all(&family)?;
            family.iter().try_for_each(|session| sessions::set_project(db, &session.id, &project))
        })?;
        Ok(project)
    }

    /// Deletes a session and its children, unless one is running, and erases their text from the
    /// database's files. Collection removes their images.
    pub fn delete_session(&self, id: &SessionId) -> Result<()> {
        self.delete_sessions([id])
    }

    /// As [`Self::delete_session`], up to the first failure. The database is rewritten only once.
    pub fn delete_sessions<'a>(&self, ids: impl IntoIterator<Item = &'a SessionId>) -> Result<()> {
        let mut has_deleted = false;
        let outcome = ids
            .into_iter()
            .try_for_each(|id| self.delete_family(id).inspect(|()| has_deleted = true));
        let erased = if has_deleted { self.0.db.erase_deleted() } else { Ok(()) };
        outcome.and(erased)
    }

    fn delete_family(&self, id: &SessionId) -> Result<()> {
        let database = &self.0.db;
        let (mut family, mut locks) = (Vec::new(), Vec::new());
        let at_once = database.write(|db| {
            family = sessions::family(db, id)?;
            locks = self.lock_all(&family)?;
            sessions::delete(db, id)
        });
        match at_once {
            // The log needs room for all that one transaction erases.
            Err(EngineError::DiskFull) if !locks.is_empty() => {
                database.release_reserve();
                for Session { id, .. } in family.iter().rev() {
                    while database
                        .write_in_little_room(|db| sessions::delete_last_message(db, id))?
                    {
                    }
                    database.write_in_little_room(|db| sessions::delete(db, id))?;
                }
            }
            other => other?,
        }
        locks.into_iter().for_each(SessionLock::remove);
        Ok(())
    }

    fn lock_all(&self, sessions: &[Session]) -> Result<Vec<SessionLock>> {
        let lock = |Session { id, .. }: &Session| {
            self.try_lock(id)?.ok_or_else(|| EngineError::Busy(id.clone()))
        };
        sessions.iter().map(lock).collect()
    }

    fn new_session(&self, folder: &Path) -> Result<Session> {
        Ok(Session::new(project_around(folder)?, None))
    }
}

fn project_around(folder: &Path) -> Result<PathBuf> {
    let project = folder.read_dir().and_then(|_| Project::around(folder));
    Ok(project.map_err(EngineError::io("open the project folder"))?.root().to_owned())
}
