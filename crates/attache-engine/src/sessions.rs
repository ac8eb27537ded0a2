//! Makes, finds, changes and deletes sessions.

use std::collections::{HashMap, HashSet};
use std::path::{Path, PathBuf};
use std::sync::{Arc, Mutex};

use attache_content::document::DocumentKind;
use attache_content::{Entry, Part, Project};

use crate::db::{Database, SessionLock, history, sessions};
use crate::error::{EngineError, Result};
use crate::id::SessionId;
use crate::session::{AttachmentInfo, Detach, Session, SessionQuery};
use crate::tasks::lock;

pub(crate) struct Sessions {
    db: Arc<Database>,
    /// Sessions that get their row with their first prompt.
    unsaved: Mutex<HashMap<SessionId, Session>>,
}

impl Sessions {
    pub(crate) fn new(db: Arc<Database>) -> Self {
        Self { db, unsaved: Mutex::default() }
    }

    /// A new session in the project around `folder`, which is not saved until it has a prompt.
    pub(crate) fn begin(&self, folder: &Path) -> Result<Session> {
        Ok(self.hold_unsaved(Session::new(project_around(folder)?, None)))
    }

    /// As [`Self::begin`], for a helper of `parent`.
    pub(crate) fn begin_child(&self, parent: &Session) -> Session {
        self.hold_unsaved(Session::new(parent.project.clone(), Some(parent.id.clone())))
    }

    pub(crate) fn create(&self, folder: &Path) -> Result<Session> {
        let session = Session::new(project_around(folder)?, None);
        self.db.write(|db| sessions::insert(db, &session))?;
        Ok(session)
    }

    pub(crate) fn is_unsaved(&self, id: &SessionId) -> bool {
        lock(&self.unsaved).contains_key(id)
    }

    /// Lets go of a session that has been saved, or now never will be.
    pub(crate) fn forget_unsaved(&self, id: &SessionId) {
        lock(&self.unsaved).remove(id);
    }

    pub(crate) fn get(&self, id: &SessionId) -> Result<Session> {
        let unsaved = lock(&self.unsaved).get(id).cloned();
        unsaved.map_or_else(|| self.db.read(|db| sessions::get(db, id)), Ok)
    }

    pub(crate) fn list(&self, query: &SessionQuery) -> Result<Vec<Session>> {
        self.db.read(|db| sessions::list(db, query))
    }

    pub(crate) fn page(
        &self,
        query: SessionQuery,
        cursor: Option<&str>,
        size: u32,
    ) -> Result<(Vec<Session>, Option<String>)> {
        let before = cursor.map(parse_cursor).transpose()?;
        let one_more = Some(size.saturating_add(1));
        let mut page = self.list(&SessionQuery { before, limit: one_more, ..query })?;
        let has_more = page.len() > size as usize;
        page.truncate(size as usize);
        let last = page.last().filter(|_| has_more);
        let next = last.map(|last| format!("{}.{}", last.updated, last.id));
        Ok((page, next))
    }

    pub(crate) fn latest_in(&self, project: &Path) -> Result<Session> {
        let project = Some(project.to_owned());
        let mut found =
            self.list(&SessionQuery { project, limit: Some(1), ..Default::default() })?;
        found.pop().ok_or_else(|| EngineError::NoSession("in this project yet".to_owned()))
    }

    pub(crate) fn messages(
        &self,
        id: &SessionId,
        after: u64,
        limit: Option<u32>,
    ) -> Result<Vec<Entry>> {
        self.get(id)?;
        self.db.read(|db| history::after(db, id, after, limit))
    }

    pub(crate) fn attachments(&self, id: &SessionId) -> Result<Vec<AttachmentInfo>> {
        let entries = self.messages(id, 0, None)?;
        let detached = self.db.read(|db| history::detached(db, id))?;
        let parts = entries.iter().flat_map(Entry::parts);
        let attached = parts.filter(|(_, part)| !matches!(part, Part::Text { .. }));
        let describe = |(position, part): (_, &Part)| AttachmentInfo {
            position,
            part: part.clone(),
            detached: detached.contains(&position),
        };
        Ok(attached.map(describe).collect())
    }

    pub(crate) fn detach(&self, id: &SessionId, which: &Detach) -> Result<Vec<AttachmentInfo>> {
        let (mut chosen, others): (Vec<_>, Vec<_>) =
            self.attachments(id)?.into_iter().partition(|info| match which {
                Detach::AllImages => info.part.is_image() || is_recording(&info.part),
                Detach::Named(names) => names.iter().any(|name| info.is_called(name)),
                Detach::At(position) => info.position == *position,
            });
        if let Detach::Named(names) = which
            && let Some(unknown) =
                names.iter().find(|name| !chosen.iter().any(|info| info.is_called(name)))
        {
            return Err(EngineError::NoAttachment(unknown.clone()));
        }
        let (twins, others): (Vec<_>, Vec<_>) = others.into_iter().partition(|other| {
            chosen
                .iter()
                .any(|info| are_one_animation(info, other) || are_one_animation(other, info))
        });
        chosen.extend(twins);
        // Another view of a document would keep it within the tools' reach.
        let document_id = |info: &AttachmentInfo| Some(info.part.as_document()?.id);
        let documents: HashSet<_> = chosen.iter().filter_map(document_id).collect();
        let is_view = |info: &_| document_id(info).is_some_and(|id| documents.contains(&id));
        chosen.extend(others.into_iter().filter(is_view));
        self.db.write(|db| {
            chosen.iter().try_for_each(|info| history::detach(db, id, info.position))
        })?;
        Ok(chosen.into_iter().map(|info| AttachmentInfo { detached: true, ..info }).collect())
    }

    pub(crate) fn move_to(&self, id: &SessionId, folder: &Path) -> Result<PathBuf> {
        let project = project_around(folder)?;
        self.db.write(|db| {
            let family = sessions::family(db, id)?;
            let _idle = self.lock_all(&family)?;
            family.iter().try_for_each(|session| sessions::set_project(db, &session.id, &project))
        })?;
        Ok(project)
    }

    /// Deletes up to the first failure. The database is rewritten only once.
    pub(crate) fn delete<'a>(&self, ids: impl IntoIterator<Item = &'a SessionId>) -> Result<()> {
        let mut has_deleted = false;
        let outcome = ids
            .into_iter()
            .try_for_each(|id| self.delete_family(id).inspect(|()| has_deleted = true));
        let erased = if has_deleted { self.db.erase_deleted() } else { Ok(()) };
        outcome.and(erased)
    }

    fn delete_family(&self, id: &SessionId) -> Result<()> {
        let mut family = Vec::new();
        let mut locks = Vec::new();
        let at_once = self.db.write(|db| {
            family = sessions::family(db, id)?;
            locks = self.lock_all(&family)?;
            sessions::delete(db, id)
        });
        match at_once {
            // The log needs room for all that one transaction erases.
            Err(EngineError::DiskFull) if !locks.is_empty() => self.delete_piecemeal(&family)?,
            other => other?,
        }
        locks.into_iter().for_each(SessionLock::remove);
        Ok(())
    }

    fn delete_piecemeal(&self, family: &[Session]) -> Result<()> {
        self.db.release_reserve();
        for Session { id, .. } in family.iter().rev() {
            while self.db.write_in_little_room(|db| sessions::delete_last_message(db, id))? {}
            self.db.write_in_little_room(|db| sessions::delete(db, id))?;
        }
        Ok(())
    }

    fn lock_all(&self, sessions: &[Session]) -> Result<Vec<SessionLock>> {
        sessions.iter().map(|session| self.db.lock_idle(&session.id)).collect()
    }

    fn hold_unsaved(&self, session: Session) -> Session {
        lock(&self.unsaved).insert(session.id.clone(), session.clone());
        session
    }
}

fn parse_cursor(cursor: &str) -> Result<(i64, SessionId)> {
    let parts = cursor.split_once('.');
    let place = parts.and_then(|(updated, id)| updated.parse().ok().zip(id.parse().ok()));
    place.ok_or_else(|| EngineError::NoSession("at that cursor".to_owned()))
}

fn project_around(folder: &Path) -> Result<PathBuf> {
    let project = folder.read_dir().and_then(|_| Project::around(folder));
    Ok(project.map_err(EngineError::io("open the project folder"))?.root().to_owned())
}

fn is_recording(part: &Part) -> bool {
    part.as_document().is_some_and(|document| document.kind == DocumentKind::Recording)
}

/// An animation is two parts: its first frame, and then the rest as a recording.
fn are_one_animation(first: &AttachmentInfo, rest: &AttachmentInfo) -> bool {
    let name = first.part.as_image().map(|image| &image.attachment.filename);
    is_recording(&rest.part)
        && rest.part.as_document().map(|recording| &recording.name) == name
        && rest.position.seq == first.position.seq
        && rest.position.part == first.position.part + 1
}
