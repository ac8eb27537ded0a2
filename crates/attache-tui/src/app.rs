//! The client's state, and how each message changes it.

mod completion;
mod dialog;
mod images;
mod keys;
mod send;
mod slash;

use std::panic::AssertUnwindSafe;
use std::sync::Arc;

use attache_engine::content::wire::Route;
use attache_engine::content::{Code, Part, Report};
use attache_engine::{Engine, Event, EventKind, Input, Session, Status, Workspace};
use futures_util::FutureExt;
use ratatui::crossterm::event::{self, KeyEventKind};
use tokio::sync::mpsc::UnboundedSender;

use self::send::Outbox;
use crate::composer::{self, Composer, Origin, Unit};
use crate::terminal::Surroundings;
use crate::transcript::{Item, Transcript};

pub(crate) use self::completion::Completion;
pub(crate) use self::dialog::Dialog;
pub(crate) use self::images::{Images, Preview};

pub(crate) enum Message {
    Terminal(event::Event),
    Engine(Event),
    /// Background work has ended, and this is what follows from it.
    Apply(Box<dyn FnOnce(&mut App) + Send>),
}

impl Message {
    pub(crate) fn apply(change: impl FnOnce(&mut App) + Send + 'static) -> Self {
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
    outbox: Outbox,
    pub completion: Option<Completion>,
    pub dialog: Option<Dialog>,
    /// Why the last action was refused. It stays until the next one.
    pub refusal: Option<Report>,
    /// Whether the user has asked for this draft's files to be converted.
    converts: bool,
    pub has_quit: bool,
}

/// The session on the screen.
pub(crate) struct OpenSession {
    pub session: Session,
    workspace: Arc<Workspace>,
    pub transcript: Transcript,
    pub pending: Vec<Input>,
    /// What it is doing, if anything.
    pub activity: Option<&'static str>,
    /// Earlier prompts that had no pasted image, and how far back the user has gone in them.
    recall: (Vec<Vec<Unit>>, usize),
    /// Whether it was opened in the middle of a turn, whose start was therefore missed.
    joined_late: bool,
}

impl OpenSession {
    fn load(engine: &Engine, session: Session) -> Result<Self, Report> {
        let entries = engine.messages(&session.id, 0, None)?;
        let prompts = entries
            .iter()
            .filter(|entry| matches!(entry.message, attache_engine::content::Message::User { .. }));
        let recallable = prompts.rev().filter_map(|entry| match entry.message.parts() {
            [attached @ .., Part::Text { text }] if !attached.iter().any(Part::is_image) => {
                Some(composer::units(text, Origin::Typed))
            }
            _ => None,
        });
        let mut recall: Vec<_> = recallable.take(100).collect();
        recall.reverse();
        let joined_late = engine.unsettled_sessions()?.contains(&session.id);
        Ok(Self {
            workspace: engine.workspace(&session)?,
            pending: engine.pending(&session.id)?,
            transcript: Transcript::of(entries),
            activity: joined_late.then_some("working"),
            recall: (recall, 0),
            joined_late,
            session,
        })
    }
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
            open: OpenSession::load(&engine, session)?,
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
            Message::Engine(event) if event.session == self.open.session.id => {
                self.observe(event.kind)
            }
            Message::Apply(change) => change(self),
            Message::Terminal(_) | Message::Engine(_) => {}
        }
    }

    fn observe(&mut self, event: EventKind) {
        let open = &mut self.open;
        let item = match event {
            EventKind::Queued { input } => return open.pending.push(input),
            EventKind::Started { input, parts, .. } => {
                open.pending.retain(|pending| pending.id != input);
                open.activity = Some("working");
                Item::Prompt { parts, failed: false }
            }
            EventKind::Text { text } => Item::Answer(text),
            EventKind::Reasoning { text } => Item::Reasoning(text),
            EventKind::ToolCall { call } => Item::Call(call),
            EventKind::ToolResult { parts, is_error, .. } => Item::Result { parts, is_error },
            EventKind::Notice(notice) => Item::Note(notice.message),
            EventKind::Finished { inputs, outcome } => {
                // A prompt that failed before it started is in no record, so it is shown here.
                let unsent: Vec<_> =
                    open.pending.extract_if(.., |pending| inputs.contains(&pending.id)).collect();
                if outcome.status == Status::Cancelled {
                    return;
                }
                open.activity = None;
                unsent.into_iter().for_each(|input| {
                    open.transcript.push(Item::Prompt { parts: input.parts, failed: false })
                });
                match (outcome.error, outcome.status) {
                    (Some(error), _) => Item::Error(error),
                    (None, Status::Interrupted) => Item::Note("interrupted".to_owned()),
                    _ => return,
                }
            }
        };
        open.transcript.push(item);
    }

    fn switch_to(&mut self, session: Session) -> Result<(), Report> {
        self.open = OpenSession::load(&self.engine, session)?;
        self.resume();
        Ok(())
    }

    /// Settles the model, and runs whatever input was left waiting in the session.
    fn resume(&mut self) {
        self.choose_route();
        if self.open.joined_late {
            let engine = self.engine.clone();
            let id = self.open.session.id.clone();
            self.spawn(async move { Ok(engine.settle(&id).await.map(|()| id)?) }, |app, id| {
                if app.open.session.id == id {
                    app.open = OpenSession::load(&app.engine, app.open.session.clone())?;
                }
                Ok(())
            });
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
