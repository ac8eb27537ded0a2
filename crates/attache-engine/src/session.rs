//! Sessions and their records.

use std::path::{Path, PathBuf};

use attache_content::{Entry, Part, Position, Project};
use serde::{Deserialize, Serialize};

use crate::db::{Result, history, now, sessions};
use crate::engine::{Engine, lock};
use crate::error::EngineError;
use crate::id::SessionId;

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
    /// Whether `wanted` is its name, its path, or at least eight digits of the id of it or a tile.
    pub(crate) fn is_called(&self, wanted: &str) -> bool {
        let digits = wanted.strip_prefix("sha256:").unwrap_or(wanted);
        let other_name = match &self.part {
            Part::Image(image) => image.path.as_deref(),
            Part::File(file) => Some(file.name.as_str()),
            _ => None,
        };
        self.part.name().is_some_and(|name| name == wanted)
            || other_name == Some(wanted)
            || (digits.len() >= 8
                && self.part.references().any(|reference| reference.id.hex().starts_with(digits)))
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

    /// Deletes a session and its children, unless one is running. Collection removes their images.
    pub fn delete_session(&self, id: &SessionId) -> Result<()> {
        let mut locks = Vec::new();
        self.0.db.write(|db| {
            for session in sessions::family(db, id)? {
                locks.push(self.try_lock(&session.id)?.ok_or(EngineError::Busy(session.id))?);
            }
            sessions::delete(db, id)
        })?;
        locks.into_iter().for_each(|lock| lock.remove());
        Ok(())
    }

    fn new_session(&self, folder: &Path) -> Result<Session> {
        let project =
            Project::around(folder).map_err(EngineError::io("open the project folder"))?;
        Ok(Session::new(project.root().to_owned(), None))
    }
}
