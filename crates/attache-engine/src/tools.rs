//! The tools that a model may call. Its own only read, and only inside the session's project.

mod named;
mod read;
mod search;
mod task;

use std::path::{Path, PathBuf};
use std::sync::Arc;

use attache_content::wire::{Route, ToolCall, ToolSpec};
use attache_content::{Admitted, Admitter, Code, Part, Report};
use futures_util::future::BoxFuture;
use serde::de::DeserializeOwned;
use serde_json::{Map, Value, json};
use tokio_util::sync::CancellationToken;

use crate::db::Result;
use crate::engine::{Engine, lock};
use crate::id::SessionId;
use crate::session::Session;

/// What a tool gives, or what the model is told went wrong.
type ToolResult = Result<Admitted, Report>;

/// Tools from outside the engine, such as those of an editor's MCP servers.
pub trait Toolbox: Send + Sync {
    /// What is on offer. A change here changes the start of every later request.
    fn tools(&self) -> Vec<ToolSpec>;

    /// Runs a call, or gives `None` if it has no such tool. An interruption drops the future, and
    /// it is never polled if the arguments are malformed.
    fn call<'a>(&'a self, call: &'a ToolCall) -> Option<BoxFuture<'a, Result<Admitted, Report>>>;
}

impl Engine {
    /// Offers more tools in a session's turns, for as long as this engine runs them.
    pub fn lend_tools(&self, session: &SessionId, toolbox: Arc<dyn Toolbox>) {
        lock(&self.0.toolboxes).insert(session.clone(), toolbox);
    }

    fn toolbox(&self, session: &Session) -> Option<Arc<dyn Toolbox>> {
        lock(&self.0.toolboxes).get(&session.id).cloned()
    }
}

pub(crate) fn definitions(engine: &Engine, session: &Session) -> Result<Vec<ToolSpec>> {
    let mut tools = vec![read::definition(), search::glob_definition(), search::grep_definition()];
    tools.extend(task::may_delegate(engine, session)?.then(task::definition));
    tools.extend(engine.toolbox(session).iter().flat_map(|toolbox| toolbox.tools()));
    Ok(tools)
}

/// The turn that a tool is called in.
#[derive(Clone)]
pub(crate) struct ToolContext {
    pub engine: Engine,
    pub session: Arc<Session>,
    pub route: Route,
    pub interrupt: CancellationToken,
    pub enabled: bool,
}

impl ToolContext {
    /// The call's output, and whether it failed. A failure is the model's to deal with.
    pub(crate) async fn call(&self, call: &ToolCall) -> (Admitted, bool) {
        match self.dispatch(call).await {
            Ok(output) => (output, false),
            Err(report) => (Part::text(report.to_string()).into(), true),
        }
    }

    async fn dispatch(&self, call: &ToolCall) -> ToolResult {
        let output = match call.name.as_str() {
            _ if !self.enabled => {
                Err(Report::new(Code::UnknownTool, "tools are turned off", "answer without them"))
            }
            "read" => self.off_reactor(read::read, arguments(call)?).await,
            "glob" => self.off_reactor(search::glob, arguments(call)?).await,
            "grep" => self.off_reactor(search::grep, arguments(call)?).await,
            "task" => task::delegate(self, arguments(call)?).await,
            _ => self.call_lent(call).await,
        }?;
        // An image that the model cannot take must not enter the history, where it would block it.
        if output.parts.iter().any(Part::is_image)
            && self.engine.discover(self.route.clone(), true).await?.vision != Some(true)
        {
            return Err(Report::new(
                Code::UnsupportedCapability,
                "the result is an image, and this model takes none",
                "tell the user",
            ));
        }
        Ok(output)
    }

    async fn call_lent(&self, call: &ToolCall) -> ToolResult {
        let toolbox = self.engine.toolbox(&self.session);
        let unknown = || {
            Report::new(
                Code::UnknownTool,
                format!("there is no tool \"{}\"", call.name),
                "use one that is offered",
            )
        };
        let work = toolbox.as_ref().and_then(|toolbox| toolbox.call(call)).ok_or_else(unknown)?;
        argument_object(call)?;
        self.interrupt.run_until_cancelled(work).await.unwrap_or_else(|| Err(interrupted()))
    }

    async fn off_reactor<A: Send + 'static>(
        &self,
        tool: fn(&Self, A) -> ToolResult,
        arguments: A,
    ) -> ToolResult {
        let context = self.clone();
        let work = self.engine.blocking(move |_| tool(&context, arguments));
        self.interrupt.run_until_cancelled(work).await.unwrap_or_else(|| Err(interrupted()))
    }

    /// The project's admitter, with nothing that the user allowed for their own attachments.
    fn admitter(&self) -> Result<Admitter> {
        Ok(self.engine.workspace(&self.session)?.admitter.clone())
    }
}

/// Models often write a path inside the project as an absolute one.
fn project_relative(admitter: &Admitter, path: &str) -> PathBuf {
    Path::new(path).strip_prefix(admitter.project().root()).unwrap_or(Path::new(path)).to_owned()
}

fn tool(name: &str, description: &str, properties: Value, required: &[&str]) -> ToolSpec {
    let parameters = json!({ "type": "object", "properties": properties, "required": required });
    ToolSpec { name: name.to_owned(), description: description.to_owned(), parameters }
}

fn arguments<A: DeserializeOwned>(call: &ToolCall) -> Result<A, Report> {
    serde_json::from_value(argument_object(call)?.into()).map_err(|error| invalid_arguments(&error))
}

/// For a call with no arguments, providers send an empty object, `null` or nothing at all.
fn argument_object(call: &ToolCall) -> Result<Map<String, Value>, Report> {
    if call.arguments.trim().is_empty() {
        return Ok(Map::new());
    }
    serde_json::from_str(&call.arguments).map(Option::unwrap_or_default).map_err(|error| {
        invalid_arguments(&format_args!("the arguments are not a JSON object: {error}"))
    })
}

fn invalid_arguments(error: &dyn std::fmt::Display) -> Report {
    Report::new(Code::InvalidArguments, error.to_string(), "correct the arguments and call again")
}

fn interrupted() -> Report {
    Report::new(Code::Interrupted, "the user interrupted the call", "wait for their next message")
}
