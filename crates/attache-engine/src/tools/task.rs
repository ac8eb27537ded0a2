//! `task`: delegates to a child session, which has its own inbox and history.

use attache_content::wire::ToolSpec;
use attache_content::{Admitted, Code, Part, Report};
use serde::Deserialize;
use serde_json::json;

use super::named::Named;
use super::{ToolContext, ToolResult, invalid_arguments, tool};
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

pub(super) fn definition() -> ToolSpec {
    let properties = json!({
        "prompt": { "type": "string", "description": "All that the helper needs to know" },
        "attachments": { "type": "array", "items": { "type": "string" }, "description": "Paths, or ids or names of attachments" },
        "session": { "type": "string", "description": "An earlier helper's id, to continue with it" },
    });
    tool(
        "task",
        "Hands a self-contained question to a helper that sees nothing else, and returns its answer.",
        properties,
        &["prompt"],
    )
}

#[derive(Deserialize)]
pub(super) struct Arguments {
    prompt: String,
    attachments: Option<Vec<String>>,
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

pub(super) async fn delegate(context: &ToolContext, arguments: Arguments) -> ToolResult {
    let (engine, parent) = (&context.engine, context.clone());
    let (child, prompt) = engine.blocking(move |_| prepare(&parent, arguments)).await?;
    let input = engine
        .submit(&child, Submission { model: Some(context.route.id()), ..Submission::new(prompt) })
        .await;
    lock(&engine.0.unsaved).remove(&child);
    let input = input?;

    let outcome = engine.run_until(&child, &input, context.interrupt.cancelled()).await?;
    if let Some(error) = outcome.error {
        return Err(error);
    }
    let state = if outcome.status == Status::Answered { "answered" } else { "stopped early" };
    Ok(Part::text(format!("Helper {child} {state}:\n{}", outcome.answer)).into())
}

fn prepare(context: &ToolContext, arguments: Arguments) -> Result<(SessionId, Admitted), Report> {
    let ToolContext { engine, session, .. } = context;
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
        let named = Named::find(context, name)?;
        if let Some(meanings) = named.ambiguity() {
            return Err(invalid_arguments(&format_args!("\"{name}\" is ambiguous. {meanings}")));
        }
        prompt.extend(named.open(context, None)?);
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
