//! The durable inbox: every prompt is checked and committed here before anything runs.

use std::path::Path;

use attache_content::wire::Route;
use attache_content::{
    Admitted, Assembled, Assembler, Conversation, Layout, Notice, Part, displayable,
};
use serde::{Deserialize, Serialize};

use crate::db::{Result, inputs, sessions};
use crate::engine::{Engine, lock};
use crate::error::EngineError;
use crate::event::{EventKind, Status};
use crate::id::{InputId, SessionId};
use crate::session::Session;

const MAX_PENDING: usize = 256;
const TITLE_CHARS: usize = 72;

/// A prompt on its way into the inbox.
#[derive(Debug, Clone)]
pub struct Submission {
    /// Its name. Submitting it again does nothing.
    pub id: InputId,
    /// What it says and holds.
    pub prompt: Admitted,
    /// When it runs.
    pub delivery: Delivery,
    /// The `provider/model` to answer it, if not the default.
    pub model: Option<String>,
    /// Whether the model may call tools.
    pub tools: bool,
}

/// When an input runs, if a turn is running already.
#[derive(Debug, Clone, Copy, Default, PartialEq, Eq, Serialize, Deserialize)]
#[cfg_attr(feature = "schema", derive(schemars::JsonSchema))]
#[serde(rename_all = "snake_case")]
pub enum Delivery {
    /// After that turn.
    #[default]
    Queue,
    /// In that turn, before its next call to the model.
    Steer,
}

/// A prompt in the inbox. [`Submission`] documents the fields.
#[derive(Debug, Clone, PartialEq, Serialize, Deserialize)]
#[cfg_attr(feature = "schema", derive(schemars::JsonSchema))]
#[allow(missing_docs, reason = "documented once, on the submission")]
pub struct Input {
    pub id: InputId,
    pub parts: Vec<Part>,
    pub delivery: Delivery,
    pub model: Option<String>,
    pub tools: bool,
    /// What admission had to say.
    #[serde(default, skip_serializing_if = "Vec::is_empty")]
    pub notices: Vec<Notice>,
}

impl Submission {
    /// A queued prompt for the default model, with tools.
    pub fn new(prompt: Admitted) -> Self {
        Self {
            id: InputId::generate(),
            prompt,
            delivery: Delivery::Queue,
            model: None,
            tools: true,
        }
    }
}

impl Engine {
    /// Commits a prompt to the inbox, or refuses it if the model could not be sent it. It is durable
    /// when this returns, and [`Self::run`] answers it.
    pub async fn submit(&self, session: &SessionId, submission: Submission) -> Result<InputId> {
        let Submission { id, prompt, delivery, model, tools } = submission;
        let (session_id, input_id) = (session.clone(), id.clone());
        let look_up = move |engine: &Self| {
            Ok::<_, EngineError>((
                engine.session(&session_id)?,
                engine.knows_input(&session_id, &input_id)?,
            ))
        };
        let (session, known) = self.blocking(look_up).await?;
        if known {
            return Ok(id);
        }
        if prompt.parts.is_empty() {
            return Err(EngineError::EmptyPrompt);
        }

        let route = self.route(model.as_deref(), Some(&session))?;
        self.key(&route)?;
        let route = self.discover(route, prompt.parts.iter().any(Part::is_image)).await?;
        let input = Input {
            id,
            parts: prompt.parts.clone(),
            delivery,
            model: Some(route.id()),
            tools,
            notices: prompt.notices.clone(),
        };
        let (session, prompt, input) = self
            .resolving(move |engine| {
                engine
                    .check_fit(&session, &prompt, &input, &route)
                    .map(|()| (session, prompt, input))
            })
            .await?;
        self.blocking(move |engine| engine.commit(&session, &prompt, input)).await
    }

    /// The request that `submission` would make next in a session. Its images are stored, but
    /// nothing is recorded or sent, and no key is needed.
    pub fn pack(
        &self,
        session: &Session,
        submission: &Submission,
        route: &Route,
    ) -> Result<Assembled> {
        let Submission { prompt, tools, .. } = submission;
        if prompt.parts.is_empty() {
            return Err(EngineError::EmptyPrompt);
        }
        // The server is not asked what the model takes, since that would be sending something.
        let route = Route { vision: route.vision.or(Some(true)), ..route.clone() };
        prompt.publish(self.store())?;
        let (conversation, layout) =
            self.conversation(session, &route, *tools, None, [&prompt.parts])?;
        self.assemble(session, &route, &conversation, &layout)
    }

    /// Stores content and shows its images exactly as `route` would get them. Derived copies are
    /// cached, so submitting the content afterwards has nothing left to wait for.
    pub async fn preview(
        &self,
        project: &Path,
        content: &Admitted,
        route: &Route,
    ) -> Result<Assembled> {
        let (session, content) = (Session::new(project.to_owned(), None), content.clone());
        // An image is shown even if the model takes none, since the user may yet choose another.
        let is_text_alone = route.vision == Some(false) && content.parts.iter().any(Part::is_page);
        let route = Route { vision: Some(!is_text_alone), ..route.clone() };
        self.resolving(move |engine| {
            content.publish(engine.store())?;
            engine.assemble(&session, &route, &Conversation::of(content.parts), &Layout::default())
        })
        .await
    }

    /// Whether an input of this id has been submitted to the session, whatever became of it.
    pub fn knows_input(&self, session: &SessionId, input: &InputId) -> Result<bool> {
        Ok(self.0.db.read(|db| inputs::outcome(db, session, input))?.is_some())
    }

    /// The inputs that have not started, oldest first.
    pub fn pending(&self, session: &SessionId) -> Result<Vec<Input>> {
        self.session(session)?;
        self.0.db.read(|db| inputs::pending(db, session))
    }

    /// Takes back an input that has not started.
    pub fn cancel(&self, session: &SessionId, input: &InputId) -> Result<()> {
        self.session(session)?;
        if !self.0.db.write(|db| inputs::cancel(db, session, input))? {
            return Err(EngineError::NoInput(input.clone()));
        }
        self.emit(
            session,
            EventKind::Finished { inputs: vec![input.clone()], outcome: Status::Cancelled.into() },
        );
        self.0.progress.notify_waiters();
        Ok(())
    }

    /// Stores the prompt's images and checks that a request can hold the prompt.
    fn check_fit(
        &self,
        session: &Session,
        prompt: &Admitted,
        input: &Input,
        route: &Route,
    ) -> Result<()> {
        let policy = self.workspace(session)?.admitter.rules().image;
        if route.vision == Some(false) {
            let (conversation, layout) =
                self.conversation(session, route, false, None, [&input.parts])?;
            let checked = Assembler::new(self.store(), &policy, route)
                .check_capability(&conversation, &layout);
            checked.map_err(|source| EngineError::Request {
                source,
                history_of: Some(session.id.clone()),
            })?;
        }
        let alone = Conversation {
            entries: Conversation::of(input.parts.clone()).entries,
            ..self.preamble(session, input.tools)?
        };
        let attempt = || {
            prompt.publish(self.store())?;
            self.assemble(session, route, &alone, &Layout::default()).map(drop)
        };
        match attempt() {
            // Collection with no grace period got there first. The write lock keeps it away.
            Err(EngineError::Request { source, .. }) if source.object().is_some() => {
                self.0.db.write(|_| attempt())
            }
            result => result,
        }
    }

    fn commit(&self, session: &Session, prompt: &Admitted, input: Input) -> Result<InputId> {
        let is_unsaved = lock(&self.0.unsaved).contains_key(&session.id);
        let is_new = self.0.db.write(|db| {
            if is_unsaved {
                sessions::insert(db, session)?;
            }
            if inputs::unfinished(db, &session.id)?.len() >= MAX_PENDING {
                return Err(EngineError::InboxFull { limit: MAX_PENDING });
            }
            // Collection deletes only under the write lock, so what is there now stays.
            prompt.restore(self.store())?;
            sessions::note_prompt(db, &session.id, &title(&input.parts), input.model.as_deref())?;
            inputs::insert(db, &session.id, &input)
        })?;
        lock(&self.0.unsaved).remove(&session.id);
        let id = input.id.clone();
        if is_new {
            self.emit(&session.id, EventKind::Queued { input });
        }
        Ok(id)
    }
}

/// The first line of the prompt's words, or else the name of its last attachment.
fn title(parts: &[Part]) -> String {
    let words = parts.iter().rfind(|part| matches!(part, Part::Text { .. })).map(Part::to_text);
    let text = words.or_else(|| parts.last()?.name()).unwrap_or_default();
    displayable(text.trim().lines().next().unwrap_or_default(), TITLE_CHARS)
}
