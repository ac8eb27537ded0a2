//! `task`: delegates to a child session, which has its own inbox and history.

use std::sync::Arc;

use attache_content::{Admitted, Code, Report};
use attache_tools::{Context, Tool, ToolOutput, ToolResult, admit_named};
use schemars::JsonSchema;
use serde::Deserialize;

use crate::db::Result;
use crate::engine::{Engine, lock};
use crate::error::EngineError;
use crate::event::Status;
use crate::id::SessionId;
use crate::inbox::Submission;
use crate::session::Session;

/// A session may have children and grandchildren, and no more.
const MAX_DEPTH: usize = 2;
const MAX_ATTACHMENTS: usize = 16;

pub(super) struct Task {
    pub engine: Engine,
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

pub(super) fn may_delegate(engine: &Engine, session: &Session) -> Result<bool> {
    let mut parent = session.parent.clone();
    for _ in 0..MAX_DEPTH {
        let Some(id) = parent else { return Ok(true) };
        parent = engine.session(&id)?.parent;
    }
    Ok(false)
}

impl Tool for Task {
    const NAME: &'static str = "task";
    const DESCRIPTION: &'static str = "Hands a self-contained question to a helper that sees nothing else, and returns its answer.";
    type Arguments = Arguments;

    async fn run(&self, context: &Context, arguments: Arguments) -> ToolResult {
        let engine = &self.engine;
        let preparation = {
            let parent = self.parent.clone();
            let context = context.clone();
            move |engine: &Engine| prepare(engine, &parent, &context, arguments)
        };
        let (child, prompt) = engine.blocking(preparation).await?;
        let input = engine
            .submit(
                &child,
                Submission { model: Some(self.model.clone()), ..Submission::new(prompt) },
            )
            .await;
        lock(&engine.0.unsaved).remove(&child);
        let input = input?;

        let outcome = engine.run_until(&child, &input, context.interrupt.cancelled()).await?;
        if let Some(error) = outcome.error {
            return Err(error);
        }
        let state = if outcome.status == Status::Answered { "answered" } else { "stopped early" };
        Ok(ToolOutput::text(format!("Helper {child} {state}:\n{}", outcome.answer)))
    }
}

fn prepare(
    engine: &Engine,
    session: &Session,
    context: &Context,
    arguments: Arguments,
) -> Result<(SessionId, Admitted), Report> {
    if !may_delegate(engine, session)? {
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
        Some(id) if engine.session(&id)?.parent.as_ref() == Some(&session.id) => id,
        Some(id) => {
            return Err(EngineError::NoSession(format!("{id} among this session's helpers")).into());
        }
        None => {
            let child = Session::new(session.project.clone(), Some(session.id.clone()));
            lock(&engine.0.unsaved).insert(child.id.clone(), child.clone());
            child.id
        }
    };
    Ok((child, prompt.with_text(&arguments.prompt)))
}
