//! Pruning old sessions, collecting unused objects, and checking what is left.

use std::collections::HashSet;
use std::time::{Duration, SystemTime};

use attache_content::{
    AttachmentId, Explain, ObjectStore, Reference, Report, RequestError, Store, StoreError,
    StoredFile, read_checked,
};

use crate::db::{self, Database, inputs, objects, sessions};
use crate::error::{EngineError, Result};
use crate::id::SessionId;
use crate::session::{Session, SessionQuery, now};
use crate::sessions::Sessions;

/// How long an object that nothing refers to is kept after it was last admitted.
pub const DEFAULT_GRACE: Duration = Duration::from_secs(7 * 24 * 60 * 60);
/// A younger temporary file may belong to a write that is still going on.
const TEMPORARY_GRACE: Duration = Duration::from_secs(60 * 60);
/// How many files are removed each time the write lock is taken.
const BATCH: usize = 256;

/// What collection removed.
#[derive(Debug, Clone, Copy, Default, PartialEq, Eq)]
pub struct Collected {
    /// Admitted images, documents and texts.
    pub objects: usize,
    /// Derived copies and unfinished writes.
    pub other_files: usize,
    /// Their size together.
    pub bytes: u64,
}

pub(crate) fn stale_sessions(database: &Database, age: Duration) -> Result<Vec<Session>> {
    let cutoff = now().saturating_sub(age.as_millis().try_into().unwrap_or(i64::MAX));
    let unsettled: HashSet<_> =
        database.read(inputs::sessions_with_unfinished)?.into_iter().collect();
    let is_stale =
        |session: &Session| session.updated <= cutoff && !unsettled.contains(&session.id);
    database.read(|db| {
        let mut stale = Vec::new();
        for root in sessions::list(db, &SessionQuery::default())? {
            if is_stale(&root) && sessions::family(db, &root.id)?.iter().all(is_stale) {
                stale.push(root);
            }
        }
        Ok(stale)
    })
}

pub(crate) fn collect(database: &Database, grace: Duration) -> Result<Collected> {
    let copies = database.unopened_copies();
    let mut used = HashSet::new();
    used.extend(database.read(objects::in_use)?.into_iter().map(|(id, _)| id));
    for copy in &copies {
        used.extend(objects::in_use(copy)?.into_iter().map(|(id, _)| id));
    }
    let mut files = database.store.files()?;
    files.retain(|file| file.id.is_none_or(|id| !used.contains(&id)));

    let cutoff = |grace| SystemTime::now().checked_sub(grace).unwrap_or(SystemTime::UNIX_EPOCH);
    let mut collected = Collected::default();
    let mut remove = |file: &StoredFile| {
        let grace = if file.id.is_some() { grace } else { TEMPORARY_GRACE };
        if let Some(bytes) = database.store.remove_if_older(file, cutoff(grace))? {
            if file.is_object() {
                collected.objects += 1;
            } else {
                collected.other_files += 1;
            }
            collected.bytes += bytes;
        }
        Ok::<_, EngineError>(())
    };
    // A row that refers to an object is written under the same lock, after a look at the file.
    for batch in files.chunks(BATCH) {
        database.write(|db| {
            batch.iter().try_for_each(|file| match file.id {
                Some(id) if objects::is_used(db, id)? => Ok(()),
                _ => remove(file),
            })
        })?;
    }
    database.tidy();
    Ok(collected)
}

pub(crate) fn check(database: &Database, sessions: &Sessions) -> Result<(usize, Vec<Report>)> {
    let (damage, used) = database.read_apart(|db| Ok((db::damage(db)?, objects::in_use(db)?)))?;
    let mut problems: Vec<_> = (damage.into_iter())
        .map(|message| Report { message, ..EngineError::DatabaseDamaged.report() })
        .collect();
    for (id, session) in &used {
        if database.store.verify(*id).is_err() {
            problems.extend(describe_damage(&database.store, sessions, *id, session)?);
        }
    }
    Ok((used.len(), problems))
}

/// Checks all that a reference says of its object. Only an image is held in memory whole.
pub(crate) fn verify(store: &dyn ObjectStore, reference: Reference<'_>) -> Result<(), StoreError> {
    match reference.image {
        Some(_) => read_checked(store, reference).map(drop),
        None => store.read_stream(reference)?.verify(),
    }
}

/// Reads the object again through its reference, so that the report can name it.
fn describe_damage(
    store: &Store,
    sessions: &Sessions,
    id: AttachmentId,
    session: &SessionId,
) -> Result<Option<Report>> {
    let attachments = sessions.attachments(session)?;
    let mut uses = attachments
        .iter()
        .flat_map(|info| info.part.references().map(move |reference| (reference, info.detached)));
    let error = match uses.clone().find(|(reference, detached)| reference.id == id && !detached) {
        Some((reference, _)) => verify(store, reference).err(),
        // Detaching it was the mend.
        None if uses.any(|(reference, _)| reference.id == id) => None,
        None => store.verify(id).err(),
    };
    Ok(error.map(|error| {
        EngineError::Request {
            source: RequestError::Store(error),
            history_of: Some(session.clone()),
        }
        .report()
    }))
}
