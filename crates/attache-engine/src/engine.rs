//! The engine's handle. It puts the parts together and passes each command to the one whose job it is.

use std::io::{Read, Write};
use std::path::{Path, PathBuf};
use std::sync::Arc;
use std::time::Duration;

use attache_content::wire::Route;
use attache_content::{Admitted, Assembled, Entry, Notice, Report, Store};
use attache_provider::{ModelInfo, Providers, Secret};
use attache_tools::Toolbox;
use futures_util::future::BoxFuture;
use tokio::sync::mpsc;

use crate::abandoned;
use crate::bus::EventBus;
use crate::compaction::Compactor;
use crate::db::{Database, inputs};
use crate::error::Result;
use crate::event::{Event, EventKind, Outcome};
use crate::follower::Follower;
use crate::id::{InputId, SessionId};
use crate::inbox::Inbox;
use crate::input::{Input, Submission};
use crate::maintenance::{self, Collected};
use crate::requests::{Requests, resolving};
use crate::runner::Runner;
use crate::session::{AttachmentInfo, Detach, Session, SessionQuery};
use crate::sessions::Sessions;
use crate::settings::Settings;
use crate::snapshot::Snapshot;
use crate::tasks::{self, lock};
use crate::tools::SessionTools;
use crate::transfer::{self, ExportContents};
use crate::turn::Services;
use crate::workspace::{Workspace, Workspaces};

/// One open database, with its store and providers. Clones share them.
#[derive(Clone)]
pub struct Engine {
    services: Services,
    sessions: Arc<Sessions>,
    workspaces: Arc<Workspaces>,
    inbox: Inbox,
    runner: Arc<Runner>,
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
        let Settings { project, load_project, catalogue, model, keys, timeouts, .. } = settings;
        let db = Arc::new(db);
        let bus = Arc::new(EventBus::default());
        let providers = Arc::new(Providers::new(catalogue, model, keys, timeouts));
        let sessions = Arc::new(Sessions::new(db.clone()));
        let workspaces = Arc::new(Workspaces::new(project, load_project));
        let requests = Requests { db: db.clone(), workspaces: workspaces.clone() };
        let compactor =
            Compactor { db: db.clone(), providers: providers.clone(), bus: bus.clone() };
        let tools = Arc::new(SessionTools {
            db: db.clone(),
            sessions: sessions.clone(),
            workspaces: workspaces.clone(),
            providers: providers.clone(),
            lent: Default::default(),
        });
        let inbox = Inbox {
            db: db.clone(),
            sessions: sessions.clone(),
            providers: providers.clone(),
            requests: requests.clone(),
            tools: tools.clone(),
            bus: bus.clone(),
        };
        let services = Services { db, providers, requests, tools, compactor, bus };
        let runner = Arc::new(Runner::new(services.clone(), sessions.clone(), inbox.clone()));
        Self { services, sessions, workspaces, inbox, runner }
    }

    /// Runs blocking work, such as this type's own plain methods, off the async reactor.
    pub async fn blocking<T: Send + 'static>(
        &self,
        work: impl FnOnce(&Self) -> T + Send + 'static,
    ) -> T {
        let engine = self.clone();
        tasks::blocking(move || work(&engine)).await
    }

    /// This database's attachment store.
    pub fn store(&self) -> &Store {
        &self.services.db.store
    }

    // Projects.

    /// The root of the project that the user is in.
    pub fn project(&self) -> &Path {
        &self.workspaces.current
    }

    /// The project that a session works in, unless its folder is gone.
    pub fn workspace(&self, session: &Session) -> Result<Arc<Workspace>> {
        self.workspaces.of(session)
    }

    /// The project whose root is `root`.
    pub fn workspace_at(&self, root: &Path) -> Result<Arc<Workspace>> {
        self.workspaces.at(root)
    }

    // Models.

    /// The route to the model of this name, or else to the default: the one in the settings, the
    /// session's last, or the usual one of a provider whose key is set.
    pub fn route(&self, model: Option<&str>, session: Option<&Session>) -> Result<Route> {
        Ok(self.services.providers.route(model, last_model(session))?)
    }

    /// As [`Self::route`], but with no model to be had it gives a typical one, for showing what a
    /// request would be.
    pub fn route_or_example(
        &self,
        model: Option<&str>,
        session: Option<&Session>,
    ) -> Result<Route> {
        Ok(self.services.providers.route_or_example(model, last_model(session))?)
    }

    /// The route's key, or `None` if it needs none.
    pub fn key(&self, route: &Route) -> Result<Option<&Secret>> {
        Ok(self.services.providers.key(route)?)
    }

    /// The listed models whose key is set, those that a running Ollama has, and the default.
    pub async fn models(&self) -> Vec<ModelInfo> {
        self.services.providers.models().await
    }

    /// Fills in what the server says of a model, where the answer matters.
    pub async fn discover(&self, route: Route, has_images: bool) -> Result<Route> {
        Ok(self.services.providers.discover(route, has_images).await?)
    }

    // Sessions.

    /// A new session in the project around `folder`. It is saved with its first prompt.
    pub fn begin_session(&self, folder: &Path) -> Result<Session> {
        self.sessions.begin(folder)
    }

    /// A new session in the project around `folder`, saved at once.
    pub fn create_session(&self, folder: &Path) -> Result<Session> {
        self.sessions.create(folder)
    }

    /// The session with this id.
    pub fn session(&self, id: &SessionId) -> Result<Session> {
        self.sessions.get(id)
    }

    /// Sessions, the most recently prompted first.
    pub fn sessions(&self, query: &SessionQuery) -> Result<Vec<Session>> {
        self.sessions.list(query)
    }

    /// One page of [`Self::sessions`], and the cursor that asks for the next if there is one.
    pub fn session_page(
        &self,
        query: SessionQuery,
        cursor: Option<&str>,
        size: u32,
    ) -> Result<(Vec<Session>, Option<String>)> {
        self.sessions.page(query, cursor, size)
    }

    /// The latest session of the user's project.
    pub fn latest_session(&self) -> Result<Session> {
        self.sessions.latest_in(self.project())
    }

    /// A session's record as it was written, from after message `after`.
    pub fn messages(&self, id: &SessionId, after: u64, limit: Option<u32>) -> Result<Vec<Entry>> {
        self.sessions.messages(id, after, limit)
    }

    /// Every attachment in a session's record, oldest first.
    pub fn attachments(&self, id: &SessionId) -> Result<Vec<AttachmentInfo>> {
        self.sessions.attachments(id)
    }

    /// Takes attachments out of all future requests, and gives them. The record stays as it is.
    pub fn detach(&self, id: &SessionId, which: &Detach) -> Result<Vec<AttachmentInfo>> {
        self.sessions.detach(id, which)
    }

    /// Points a session and its children at the project around `folder`, unless one is running.
    /// Gives that project's root.
    pub fn move_session(&self, id: &SessionId, folder: &Path) -> Result<PathBuf> {
        self.sessions.move_to(id, folder)
    }

    /// Deletes a session and its children, unless one is running, and erases their text from the
    /// database's files. Collection removes their objects.
    pub fn delete_session(&self, id: &SessionId) -> Result<()> {
        self.sessions.delete([id])
    }

    /// As [`Self::delete_session`], up to the first failure. The database is rewritten only once.
    pub fn delete_sessions<'a>(&self, ids: impl IntoIterator<Item = &'a SessionId>) -> Result<()> {
        self.sessions.delete(ids)
    }

    /// Replaces all that has been answered in an idle session with a summary, in future requests.
    /// Gives a notice that says so, or `None` if there was nothing to summarise.
    pub async fn compact(&self, id: &SessionId, model: Option<&str>) -> Result<Option<Notice>> {
        let wanted = id.clone();
        let claim = self.blocking(move |engine| -> Result<_> {
            let session = engine.session(&wanted)?;
            let session_lock = engine.services.db.lock_idle(&wanted)?;
            abandoned::close(&engine.services.db, &wanted, &session_lock)?;
            Ok((session, session_lock))
        });
        let (session, _lock) = claim.await?;
        let route = self.route(model, Some(&session))?;
        let notice = self.services.compactor.summarise(id, &route, None).await?;
        Ok(notice.inspect(|notice| self.services.bus.emit(id, EventKind::Notice(notice.clone()))))
    }

    // Showing a session.

    /// All that a client needs to show a session as it stands.
    pub fn snapshot(&self, id: &SessionId) -> Result<Snapshot> {
        Ok(self.follow(id)?.0)
    }

    /// A snapshot, and the session's events from exactly there, whichever process runs its turns.
    pub fn follow(&self, id: &SessionId) -> Result<(Snapshot, Follower)> {
        let signal = self.services.bus.watch(id);
        Follower::start(self.services.db.clone(), self.sessions.clone(), id, signal)
    }

    /// Every event of this process from now on, in any session. None is dropped and no turn waits for
    /// the reader, so read promptly.
    pub fn subscribe(&self) -> mpsc::UnboundedReceiver<Event> {
        self.services.bus.subscribe()
    }

    // The inbox.

    /// Commits a prompt to the inbox, or refuses it if the model could not be sent it. It is durable
    /// when this returns, and [`Self::run`] answers it.
    pub async fn submit(&self, session: &SessionId, submission: Submission) -> Result<InputId> {
        self.inbox.submit(session, submission).await
    }

    /// Whether an input of this id has been submitted to the session, whatever became of it.
    pub fn knows_input(&self, session: &SessionId, input: &InputId) -> Result<bool> {
        self.inbox.knows(session, input)
    }

    /// The inputs that have not started, oldest first.
    pub fn pending(&self, session: &SessionId) -> Result<Vec<Input>> {
        self.inbox.pending(session)
    }

    /// Takes back an input that has not started.
    pub fn cancel(&self, session: &SessionId, input: &InputId) -> Result<()> {
        self.inbox.cancel(session, input)
    }

    /// The request that `submission` would make next in a session. Its objects are stored, but
    /// nothing is recorded or sent, and no key is needed.
    pub fn pack(
        &self,
        session: &Session,
        submission: &Submission,
        route: &Route,
    ) -> Result<Assembled> {
        let tools = self.services.tools.specs(session, route, submission.tools)?;
        self.services.requests.pack(session, &submission.prompt, tools, route)
    }

    /// Stores content and shows its images exactly as `route` would get them. Derived copies are
    /// cached, so submitting the content afterwards has nothing left to wait for.
    pub async fn preview(
        &self,
        project: &Path,
        content: &Admitted,
        route: &Route,
    ) -> Result<Assembled> {
        let session = Session::new(project.to_owned(), None);
        let (requests, content, route) =
            (self.services.requests.clone(), content.clone(), route.clone());
        resolving(move || requests.preview(&session, content, &route)).await
    }

    // Turns.

    /// Runs a session's inbox, oldest first, until `input` is done with, and gives its outcome. If
    /// another task or process is running the session, this waits its turn.
    ///
    /// The work is a task of its own: it starts at once, and goes on if the future is dropped.
    pub fn run(&self, session: &SessionId, input: &InputId) -> BoxFuture<'static, Result<Outcome>> {
        self.runner.run(session, input)
    }

    /// As [`Self::run`], but once `stop` resolves the input is [withdrawn](Self::withdraw).
    pub async fn run_until(
        &self,
        session: &SessionId,
        input: &InputId,
        stop: impl Future<Output = ()>,
    ) -> Result<Outcome> {
        self.runner.run_until(session, input, stop).await
    }

    /// Runs whatever is pending in a session, and returns once it is idle.
    pub async fn settle(&self, session: &SessionId) -> Result<()> {
        self.runner.settle(session).await
    }

    /// As [`Self::settle`], in a task of its own that waits out a shortage of file handles or disk.
    pub fn settle_in_background(&self, session: &SessionId) {
        tokio::spawn(self.runner.clone().settle_unattended(session.clone()));
    }

    /// Whether this process is running a turn of the session.
    pub fn is_running(&self, session: &SessionId) -> bool {
        self.runner.is_running(session)
    }

    /// Stops the session's turn, keeping what has been said. Says whether this process had one.
    pub fn interrupt(&self, session: &SessionId) -> bool {
        self.runner.interrupt(session)
    }

    /// Stops work on an input for its owner. One that a turn has taken up is interrupted, and stays
    /// in the history. One that is still waiting is cancelled.
    pub fn withdraw(&self, session: &SessionId, input: &InputId) {
        self.runner.withdraw(session, input);
    }

    /// Interrupts every turn in this process and waits until they are recorded. Pending input stays
    /// in the inbox, and no more of it is run.
    pub async fn shut_down(&self) {
        self.runner.shut_down().await;
    }

    /// Offers more tools in a session's turns, for as long as this engine runs them.
    pub fn lend_tools(&self, session: &SessionId, toolbox: Arc<dyn Toolbox>) {
        lock(&self.services.tools.lent).insert(session.clone(), toolbox);
    }

    /// How the session's latest input to end has ended.
    pub fn last_outcome(&self, session: &SessionId) -> Result<Option<Outcome>> {
        self.services.db.read(|db| inputs::last_outcome(db, session))
    }

    /// The sessions with input that is pending or running, here or in another process.
    pub fn unsettled_sessions(&self) -> Result<Vec<SessionId>> {
        self.services.db.read(inputs::sessions_with_unfinished)
    }

    // Export and upkeep.

    /// Writes a session and its children as one JSON document. Documents that have not been read to
    /// their end are, unless `contents` leaves their text out.
    pub fn export(
        &self,
        id: &SessionId,
        contents: ExportContents,
        out: &mut dyn Write,
    ) -> Result<()> {
        transfer::export(&self.services.db, &self.workspaces, id, contents, out)
    }

    /// Restores an exported session and its children into the user's project, with the same ids.
    /// Every object is checked and none is encoded again. Zuno's export shape is taken too.
    pub fn import(&self, document: impl Read) -> Result<SessionId> {
        transfer::import(&self.services.db, self.project(), document)
    }

    /// The sessions of any project in which nothing, children included, has happened for `age`
    /// and no input is waiting.
    pub fn stale_sessions(&self, age: Duration) -> Result<Vec<Session>> {
        maintenance::stale_sessions(&self.services.db, age)
    }

    /// Removes the objects that nothing in this database has referred to or admitted for `grace`.
    pub fn collect(&self, grace: Duration) -> Result<Collected> {
        maintenance::collect(&self.services.db, grace)
    }

    /// Checks the database and every object that it refers to. Gives the number of objects, and what
    /// is wrong with how to mend it.
    pub fn check(&self) -> Result<(usize, Vec<Report>)> {
        maintenance::check(&self.services.db, &self.sessions)
    }

    /// The stores, by their path in the data folder, that a renamed or deleted database has left
    /// behind. They are never collected, since that database may only have been moved away.
    pub fn unclaimed_stores(&self) -> Vec<String> {
        self.services.db.unclaimed_stores()
    }
}

fn last_model(session: Option<&Session>) -> Option<&str> {
    session?.model.as_deref()
}
