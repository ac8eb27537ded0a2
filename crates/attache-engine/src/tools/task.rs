//! `task`: delegates to a child session, which has its own inbox and history.

use std::sync::Arc;

use attache_content::{Admitted, Code, Report};
use attache_tools::{Context, Tool, ToolOutput, ToolResult, admit_named};
use futures_util::future::BoxFuture;
use schemars::JsonSchema;
use serde::Deserialize;
use tokio_util::sync::CancellationToken;

use crate::error::{EngineError, Result};
use crate::event::{Outcome, Status};
use crate::id::SessionId;
use crate::input::Submission;
use crate::session::Session;
use crate::sessions::Sessions;
use crate::tasks::blocking;

/// A session may have children and grandchildren, and no more.
const MAX_DEPTH: usize = 2;
const MAX_ATTACHMENTS: usize = 16;

/// Runs a prompt in a child session. The runner does, and a tool knows it only by this.
pub(crate) trait RunChild: Send + Sync {
    /// Submits and runs the prompt, and withdraws it once `stop` is cancelled.
    fn run_child(
        &self,
        child: SessionId,
        submission: Submission,
        stop: CancellationToken,
    ) -> BoxFuture<'_, Result<Outcome>>;
}

pub(super) struct Task {
    pub sessions: Arc<Sessions>,
    pub children: Arc<dyn RunChild>,
    pub parent: Arc<Session>,
    /// The parent's `provider/model`, which the child uses too.
    pub model: String,
}

#[derive(Deserialize, JsonSchema)]
pub(super) struct Arguments {
    /// All that the helper needs to know
    prompt: String,
    /// Paths, or ids or names of attachments
    attachments: Option<Vec<String>>,
    /// An earlier helper's id, to continue with it
    #[schemars(with = "Option<String>")]
    session: Option<SessionId>,
}

pub(super) fn may_delegate(sessions: &Sessions, session: &Session) -> Result<bool> {
    let mut parent = session.parent.clone();
    for _ in 0..MAX_DEPTH {
        let Some(id) = parent else { return Ok(true) };
        parent = sessions.get(&id)?.parent;
    }
    Ok(false)
}

impl Tool for Task {
    const NAME: &'static str = "task";
    const DESCRIPTION: &'static str = "Hands a self-contained question to a helper that sees nothing else, and returns its answer.";
    type Arguments = Arguments;

    async fn run(&self, context: &Context, arguments: Arguments) -> ToolResult {
        let (sessions, parent, for_child) =
            (self.sessions.clone(), self.parent.clone(), context.clone());
        let (child, prompt) =
            blocking(move || prepare(&sessions, &parent, &for_child, arguments)).await?;
        let submission = Submission { model: Some(self.model.clone()), ..Submission::new(prompt) };
        let outcome =
            self.children.run_child(child.clone(), submission, context.interrupt.clone()).await?;
        if let Some(error) = outcome.error {
            return Err(error);
        }
        let state = if outcome.status == Status::Answered { "answered" } else { "stopped early" };
        Ok(ToolOutput::text(format!("Helper {child} {state}:\n{}", outcome.answer)))
    }
}

fn prepare(
    sessions: &Sessions,
    session: &Session,
    context: &Context,
    arguments: Arguments,
) -> Result<(SessionId, Admitted), Report> {
    if !may_delegate(sessions, session)? {
        return Err(Report::new(
            Code::DepthLimit,
            format!("helpers go at most {MAX_DEPTH} deep"),
            "do this part yourself",
        ));
    }
    let names = arguments.attachments.unwrap_or_default();
    if names.len() > MAX_ATTACHMENTS {
        let message = format!("{} attachments exceed the limit of {MAX_ATTACHMENTS}", names.len());
        return Err(Report::new(Code::TooManyReferences, message, "hand over fewer"));
    }
    let mut prompt = Admitted::default();
    for name in &names {
        prompt.extend(admit_named(context, name)?);
    }
    let child = match arguments.session {
        Some(id) if sessions.get(&id)?.parent.as_ref() == Some(&session.id) => id,
        Some(id) => {
            return Err(EngineError::NoSession(format!("{id} among this session's helpers")).into());
        }
        None => sessions.begin_child(session).id,
    };
    Ok((child, prompt.with_text(&arguments.prompt)))
}
