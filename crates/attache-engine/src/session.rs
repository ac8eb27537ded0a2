//! What a session is, and how one asks about sessions.

use std::path::{Path, PathBuf};
use std::time::SystemTime;

use attache_content::{Part, Position};
use serde::{Deserialize, Serialize};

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

/// Which attachments to take out of requests. A document takes every other view of it along.
#[derive(Debug, Clone, PartialEq, Eq)]
pub enum Detach {
    /// Every image. Documents stay.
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

/// Milliseconds since the Unix epoch.
pub(crate) fn now() -> i64 {
    SystemTime::UNIX_EPOCH.elapsed().map_or(0, |elapsed| elapsed.as_millis() as i64)
}
