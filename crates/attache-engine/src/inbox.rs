//! The durable inbox: every prompt is checked and committed here before anything runs.

use std::sync::Arc;

use attache_content::{Admitted, Part, displayable};
use attache_provider::Providers;

use crate::bus::EventBus;
use crate::db::{Database, inputs, sessions};
use crate::error::{EngineError, Result};
use crate::event::{EventKind, Status};
use crate::id::{InputId, SessionId};
use crate::input::{Input, Submission};
use crate::requests::{Requests, resolving};
use crate::session::Session;
use crate::sessions::Sessions;
use crate::tasks::blocking;
use crate::tools::SessionTools;

const MAX_PENDING: usize = 256;
const TITLE_CHARS: usize = 72;

#[derive(Clone)]
pub(crate) struct Inbox {
    pub db: Arc<Database>,
    pub sessions: Arc<Sessions>,
    pub providers: Arc<Providers>,
    pub requests: Requests,
    pub tools: Arc<SessionTools>,
    pub bus: Arc<EventBus>,
}

impl Inbox {
    pub(crate) async fn submit(
        &self,
        session: &SessionId,
        submission: Submission,
    ) -> Result<InputId> {
        let Submission { id, prompt, delivery, model, tools } = submission;
        let (inbox, session_id, input_id) = (self.clone(), session.clone(), id.clone());
        let look_up = blocking(move || -> Result<_> {
            Ok((inbox.sessions.get(&session_id)?, inbox.knows(&session_id, &input_id)?))
        });
        let (session, is_known) = look_up.await?;
        if is_known {
            return Ok(id);
        }
        if prompt.parts.is_empty() {
            return Err(EngineError::EmptyPrompt);
        }

        let route = self.providers.route(model.as_deref(), session.model.as_deref())?;
        self.providers.key(&route)?;
        let route = self.providers.discover(route, prompt.parts.iter().any(Part::is_image)).await?;
        let input = Input {
            id,
            parts: prompt.parts.clone(),
            delivery,
            model: Some(route.id()),
            tools,
            notices: prompt.notices.clone(),
        };
        let inbox = self.clone();
        let check = resolving(move || -> Result<_> {
            inbox.requests.check_fit(
                &session,
                &prompt,
                inbox.tools.specs(&session, &route, tools)?,
                &route,
            )?;
            Ok((inbox, session, prompt))
        });
        let (inbox, session, prompt) = check.await?;
        blocking(move || inbox.commit(&session, &prompt, input)).await
    }

    pub(crate) fn knows(&self, session: &SessionId, input: &InputId) -> Result<bool> {
        Ok(self.db.read(|db| inputs::outcome(db, session, input))?.is_some())
    }

    pub(crate) fn pending(&self, session: &SessionId) -> Result<Vec<Input>> {
        self.sessions.get(session)?;
        self.db.read(|db| inputs::pending(db, session))
    }

    pub(crate) fn cancel(&self, session: &SessionId, input: &InputId) -> Result<()> {
        self.sessions.get(session)?;
        if !self.db.write(|db| inputs::cancel(db, session, input))? {
            return Err(EngineError::NoInput(input.clone()));
        }
        let inputs = vec![input.clone()];
        self.bus.emit(session, EventKind::Finished { inputs, outcome: Status::Cancelled.into() });
        self.bus.announce_ending();
        Ok(())
    }

    fn commit(&self, session: &Session, prompt: &Admitted, input: Input) -> Result<InputId> {
        let is_unsaved = self.sessions.is_unsaved(&session.id);
        let is_new = self.db.write(|db| {
            if is_unsaved {
                sessions::insert(db, session)?;
            }
            if inputs::unfinished(db, &session.id)?.len() >= MAX_PENDING {
                return Err(EngineError::InboxFull { limit: MAX_PENDING });
            }
            // Collection deletes only under the write lock, so what is there now stays.
            prompt.restore(&self.db.store)?;
            sessions::note_prompt(db, &session.id, &title(&input.parts), input.model.as_deref())?;
            inputs::insert(db, &session.id, &input)
        })?;
        self.sessions.forget_unsaved(&session.id);
        let id = input.id.clone();
        if is_new {
            self.bus.emit(&session.id, EventKind::Queued { input });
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
