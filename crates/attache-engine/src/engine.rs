//! The engine's handle and the state behind it. Its commands are in the modules named for them.

use std::collections::{BTreeMap, HashMap};
use std::path::{Path, PathBuf};
use std::sync::{Arc, Mutex, MutexGuard, PoisonError};

use attache_content::{Admitter, Notice, Store, displayable};
use tokio::sync::{Notify, Semaphore, mpsc};
use tokio_util::sync::CancellationToken;

use crate::command::Command;
use crate::completion::PathIndex;
use crate::db::{Database, Result};
use crate::error::EngineError;
use crate::event::{Event, EventKind};
use crate::id::SessionId;
use crate::provider::Providers;
use crate::runner::{MAX_TURNS, RunningTurn};
use crate::session::Session;
use crate::settings::Settings;
use crate::tools::Toolbox;

/// One open database, with its store and providers. Clones share them.
#[derive(Clone)]
pub struct Engine(pub(crate) Arc<State>);

pub(crate) struct State {
    pub settings: Settings,
    pub db: Database,
    pub providers: Providers,
    /// Sessions that get their row with their first prompt.
    pub unsaved: Mutex<HashMap<SessionId, Session>>,
    /// What interrupts each turn that is running in this process.
    pub running: Mutex<HashMap<SessionId, RunningTurn>>,
    /// One for each further turn that may run at once.
    pub turn_slots: Semaphore,
    /// Wakes those who wait for a session's lock or an input's outcome.
    pub progress: Notify,
    /// Interrupts every turn, for good.
    pub closing: CancellationToken,
    /// The tools that a front end has lent to each session.
    pub toolboxes: Mutex<HashMap<SessionId, Arc<dyn Toolbox>>>,
    workspaces: Mutex<HashMap<PathBuf, Arc<Workspace>>>,
    subscribers: Mutex<Vec<mpsc::UnboundedSender<Event>>>,
}

/// A project with its settings.
pub struct Workspace {
    /// Admits attachments under the project's rules.
    pub admitter: Admitter,
    /// Its prompt templates, by name.
    pub commands: BTreeMap<String, Command>,
    pub(crate) paths: PathIndex,
}

impl Engine {
    /// Opens the database, creating or migrating it if need be.
    pub fn open(settings: Settings) -> Result<Self> {
        let db = Database::open(&settings.data_dir, &settings.database)?;
        Ok(Self::over(db, settings))
    }

    /// As [`Self::open`], but it also opens a read-only data folder, to be read, and one on a full
    /// disk, to be read or cleared. Other processes then wait, so keep it only for a short job.
    pub fn open_for_upkeep(settings: Settings) -> Result<Self> {
        let db = Database::open_for_upkeep(&settings.data_dir, &settings.database)?;
        Ok(Self::over(db, settings))
    }

    fn over(db: Database, settings: Settings) -> Self {
        Self(Arc::new(State {
            db,
            settings,
            providers: Providers::default(),
            unsaved: Mutex::default(),
            running: Mutex::default(),
            turn_slots: Semaphore::new(MAX_TURNS),
            progress: Notify::new(),
            closing: CancellationToken::new(),
            toolboxes: Mutex::default(),
            workspaces: Mutex::default(),
            subscribers: Mutex::default(),
        }))
    }

    /// This database's attachment store.
    pub fn store(&self) -> &Store {
        &self.0.db.store
    }

    /// The root of the project that the user is in.
    pub fn project(&self) -> &Path {
        &self.0.settings.project
    }

    /// The project that a session works in. If its folder is gone, no other stands in for it until
    /// [`Self::move_session`] says so.
    pub fn workspace(&self, session: &Session) -> Result<Arc<Workspace>> {
        // A path that is not Unicode is recorded with replacement characters.
        let is_users = session.project.to_string_lossy() == self.project().to_string_lossy();
        let root = if is_users { self.project() } else { &session.project };
        if !root.is_dir() {
            return Err(EngineError::ProjectMoved {
                session: session.id.clone(),
                project: displayable(&root.to_string_lossy(), 1024),
            });
        }
        self.workspace_at(root)
    }

    /// The project whose root is `root`.
    pub fn workspace_at(&self, root: &Path) -> Result<Arc<Workspace>> {
        if let Some(workspace) = lock(&self.0.workspaces).get(root) {
            return Ok(workspace.clone());
        }
        let settings = (self.0.settings.load_project)(root)
            .map_err(|report| EngineError::Project(report.into()))?;
        let admitter = Admitter::new(root, settings.rules)
            .map_err(EngineError::io("open the project folder"))?;
        let workspace = Arc::new(Workspace {
            admitter,
            commands: settings.commands,
            paths: PathIndex::default(),
        });
        Ok(lock(&self.0.workspaces).entry(root.to_owned()).or_insert(workspace).clone())
    }

    /// Every event from now on. None is dropped and no turn waits for the reader, so read promptly.
    pub fn subscribe(&self) -> mpsc::UnboundedReceiver<Event> {
        let (sender, receiver) = mpsc::unbounded_channel();
        lock(&self.0.subscribers).push(sender);
        receiver
    }

    /// Runs blocking work, such as this type's own plain methods, off the async reactor.
    pub async fn blocking<T: Send + 'static>(
        &self,
        work: impl FnOnce(&Self) -> T + Send + 'static,
    ) -> T {
        let engine = self.clone();
        joined(tokio::task::spawn_blocking(move || work(&engine))).await
    }

    pub(crate) fn emit(&self, session: &SessionId, kind: EventKind) {
        let event = Event { session: session.clone(), kind };
        lock(&self.0.subscribers).retain(|subscriber| subscriber.send(event.clone()).is_ok());
    }

    pub(crate) fn notify(&self, session: &SessionId, notice: Notice) {
        self.emit(session, EventKind::Notice(notice));
    }
}

/// Locks a mutex whose every critical section is one step, so that a panic cannot leave it broken.
pub fn lock<T>(mutex: &Mutex<T>) -> MutexGuard<'_, T> {
    mutex.lock().unwrap_or_else(PoisonError::into_inner)
}

/// The result of a task. Its panic is the caller's, and its cancellation is the runtime's end.
pub(crate) async fn joined<T>(task: tokio::task::JoinHandle<T>) -> T {
    match task.await {
        Ok(value) => value,
        Err(error) if error.is_panic() => std::panic::resume_unwind(error.into_panic()),
        Err(_) => std::future::pending().await,
    }
}
