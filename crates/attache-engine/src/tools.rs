//! Connects a turn to its tools: the built-in ones, `task`, and those that a front end has lent.

mod attached;
mod task;

use std::sync::Arc;

use attache_content::wire::{Route, ToolCall, ToolSpec};
use attache_content::{Code, Part, Report};
use attache_tools::{Context, Tool, ToolOutput, ToolResult, ToolSet};
use tokio_util::sync::CancellationToken;

use self::attached::SessionAttachments;
use self::task::Task;
use crate::db::Result;
use crate::engine::{Engine, lock};
use crate::id::SessionId;
use crate::session::Session;

pub use attache_tools::Toolbox;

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
    let mut tools = ToolSet::builtin().specs();
    tools.extend(task::may_delegate(engine, session)?.then(Task::spec));
    tools.extend(engine.toolbox(session).iter().flat_map(|toolbox| toolbox.tools()));
    Ok(tools)
}

/// The turn that a tool is called in.
pub(crate) struct ToolContext {
    pub engine: Engine,
    pub session: Arc<Session>,
    pub route: Route,
    pub interrupt: CancellationToken,
    pub enabled: bool,
}

impl ToolContext {
    /// The call's output, and whether it failed. A failure is the model's to deal with.
    pub(crate) async fn call(&self, call: &ToolCall) -> (ToolOutput, bool) {
        let output = self.dispatch(call).await.unwrap_or_else(ToolOutput::failure);
        let is_error = output.is_error;
        (output, is_error)
    }

    async fn dispatch(&self, call: &ToolCall) -> ToolResult {
        let Self { engine, session, route, .. } = self;
        if !self.enabled {
            let message = "tools are turned off";
            return Err(Report::new(Code::UnknownTool, message, "answer without them"));
        }
        let task = Task { engine: engine.clone(), parent: session.clone(), model: route.id() };
        let tools = ToolSet::builtin().with(task).with_toolboxes(engine.toolbox(session));
        let output = tools.call(&self.context().await?, call).await;

        // An image that the model cannot take must not enter the history, where it would block it.
        if output.parts.iter().any(Part::is_image)
            && engine.discover(route.clone(), true).await?.vision != Some(true)
        {
            let message = "the result is an image, and this model takes none";
            return Err(Report::new(Code::UnsupportedCapability, message, "tell the user"));
        }
        Ok(output)
    }

    async fn context(&self) -> Result<Context> {
        let session = self.session.clone();
        let workspace = self.engine.blocking(move |engine| engine.workspace(&session)).await?;
        let attachments =
            SessionAttachments { engine: self.engine.clone(), session: self.session.clone() };
        Ok(Context {
            admitter: workspace.admitter.clone(),
            interrupt: self.interrupt.clone(),
            attachments: Arc::new(attachments),
        })
    }
}
