//! The client's state, and how each message changes it.

mod completion;
mod dialog;
mod images;
mod keys;
mod open_session;
mod preview;
mod send;
mod slash;

use std::panic::AssertUnwindSafe;

use attache_engine::content::wire::Route;
use attache_engine::content::{Code, Report};
use attache_engine::{Engine, Session};
use futures_util::FutureExt;
use ratatui::crossterm::event::{self, KeyEventKind};
use tokio::sync::mpsc::UnboundedSender;

use self::open_session::OpenSession;
use self::send::Outbox;
use crate::composer::Composer;
use crate::terminal::Surroundings;
use crate::transcript::Item;

pub(crate) use self::completion::Completion;
pub(crate) use self::dialog::Dialog;
pub(crate) use self::images::Images;
pub(crate) use self::open_session::Activity;
pub(crate) use self::preview::Preview;

pub(crate) enum Message {
    Terminal(event::Event),
    /// The terminal has gone, or can no longer be read.
    HangUp,
    /// Background work has ended, and this is what follows from it.
    Apply(Box<dyn FnOnce(&mut App) + Send>),
}

impl Message {
    fn apply(change: impl FnOnce(&mut App) + Send + 'static) -> Self {
        Self::Apply(Box::new(change))
    }
}

pub(crate) struct App {
    engine: Engine,
    messages: UnboundedSender<Message>,
    pub surroundings: Surroundings,
    /// The model that the user chose, if they did.
    model: Option<String>,
    pub route: Result<Route, Report>,
    pub open: OpenSession,
    pub composer: Composer,
    pub images: Images,
    pub outbox: Outbox,
    pub completion: Option<Completion>,
    pub dialog: Option<Dialog>,
    /// Why the last action was refused. It stays until the next one.
    pub refusal: Option<Report>,
    /// Whether the user has asked for this draft's files to be converted.
    converts: bool,
    pub has_quit: bool,
}

impl App {
    pub(crate) fn new(
        engine: Engine,
        session: Session,
        model: Option<String>,
        surroundings: Surroundings,
        messages: UnboundedSender<Message>,
    ) -> Result<Self, Report> {
        let mut app = Self {
            route: engine.route(model.as_deref(), Some(&session)).map_err(Report::from),
            open: OpenSession::load(&engine, &session.id)?,
            engine,
            messages,
            surroundings,
            model,
            composer: Composer::default(),
            images: Images::default(),
            outbox: Outbox::default(),
            completion: None,
            dialog: None,
            refusal: None,
            converts: false,
            has_quit: false,
        };
        app.resume();
        Ok(app)
    }

    pub(crate) fn update(&mut self, message: Message) {
        match message {
            Message::Terminal(event::Event::Key(key)) if key.kind != KeyEventKind::Release => {
                self.press(key)
            }
            Message::Terminal(event::Event::Paste(text)) => {
                self.dialog = None;
                self.completion = None;
                self.refusal = None;
                self.paste(&text);
            }
            Message::HangUp => self.has_quit = true,
            Message::Apply(change) => change(self),
            Message::Terminal(_) => {}
        }
        self.follow_handles();
    }

    fn switch_to(&mut self, session: Session) -> Result<(), Report> {
        self.open = OpenSession::load(&self.engine, &session.id)?;
        self.resume();
        Ok(())
    }

    /// Settles the model, and runs whatever input was left waiting in the session.
    fn resume(&mut self) {
        self.choose_route();
        if !self.open.pending.is_empty() {
            let engine = self.engine.clone();
            let id = self.open.session.id.clone();
            self.spawn(async move { Ok(engine.settle(&id).await?) }, |_, ()| Ok(()));
        }
    }

    fn choose_route(&mut self) {
        let route = self.engine.route(self.model.as_deref(), Some(&self.open.session));
        self.route =
            route.and_then(|route| self.engine.key(&route).map(|_| route)).map_err(Report::from);
        self.refresh_previews();
    }

    /// Runs `work` in the background, then `then` on its result. An error of either is shown.
    fn spawn<T: Send + 'static>(
        &self,
        work: impl Future<Output = Result<T, Report>> + Send + 'static,
        then: impl FnOnce(&mut Self, T) -> Result<(), Report> + Send + 'static,
    ) {
        let messages = self.messages.clone();
        tokio::spawn(async move {
            let crashed =
                |_| Err(Report::new(Code::Internal, "a background task crashed", "try again"));
            let result = AssertUnwindSafe(work).catch_unwind().await.unwrap_or_else(crashed);
            // The receiver is gone only when the client has quit.
            let _ = messages.send(Message::apply(|app| app.attempt(|app| then(app, result?))));
        });
    }

    fn attempt(&mut self, action: impl FnOnce(&mut Self) -> Result<(), Report>) {
        if let Err(report) = action(self) {
            self.refusal = Some(report);
        }
    }

    fn note(&mut self, text: impl Into<String>) {
        self.open.transcript.push(Item::Note(text.into()));
        self.open.transcript.follow();
    }
}
