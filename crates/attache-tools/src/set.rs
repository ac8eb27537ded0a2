//! Finds the tool that a call names, and runs it.

use std::sync::Arc;

use attache_model::{Code, Report, ToolCall, ToolSpec};
use futures_util::future::BoxFuture;
use serde_json::{Map, Value};

use crate::context::Context;
use crate::failure::{interrupted, invalid_arguments};
use crate::glob::Glob;
use crate::grep::Grep;
use crate::output::{ToolOutput, ToolResult};
use crate::read::Read;
use crate::tool::{Tool, Toolbox};

/// The tools that a model is offered. The default has none.
#[derive(Clone, Default)]
pub struct ToolSet {
    tools: Vec<Arc<dyn AnyTool>>,
    toolboxes: Vec<Arc<dyn Toolbox>>,
}

impl ToolSet {
    /// `read`, `glob` and `grep`.
    pub fn builtin() -> Self {
        Self::default().with(Read).with(Glob).with(Grep)
    }

    /// Adds a tool.
    #[must_use]
    pub fn with(mut self, tool: impl Tool) -> Self {
        self.tools.push(Arc::new(tool));
        self
    }

    /// Adds toolboxes, whose tools come after all others.
    #[must_use]
    pub fn with_toolboxes(mut self, toolboxes: impl IntoIterator<Item = Arc<dyn Toolbox>>) -> Self {
        self.toolboxes.extend(toolboxes);
        self
    }

    /// The tools as a request describes them, in the order in which they were added.
    pub fn specs(&self) -> Vec<ToolSpec> {
        let from_toolboxes = self.toolboxes.iter().flat_map(|toolbox| toolbox.tools());
        self.tools.iter().map(|tool| tool.describe()).chain(from_toolboxes).collect()
    }

    /// Runs a call. A failure is the model's to deal with, so it is an output too.
    pub async fn call(&self, context: &Context, call: &ToolCall) -> ToolOutput {
        self.dispatch(context, call).await.unwrap_or_else(ToolOutput::failure)
    }

    async fn dispatch(&self, context: &Context, call: &ToolCall) -> ToolResult {
        if let Some(tool) = self.tools.iter().find(|tool| tool.name() == call.name) {
            return tool.run_json(context, argument_object(call)?).await;
        }
        let Some(work) = self.toolboxes.iter().find_map(|toolbox| toolbox.call(call)) else {
            let message = format!("there is no tool \"{}\"", call.name);
            return Err(Report::new(Code::UnknownTool, message, "use one that is offered"));
        };
        argument_object(call)?;
        context.interrupt.run_until_cancelled(work).await.unwrap_or_else(|| Err(interrupted()))
    }
}

/// A [`Tool`] with the type of its arguments erased, so that different ones fit in one list.
trait AnyTool: Send + Sync {
    fn name(&self) -> &'static str;
    fn describe(&self) -> ToolSpec;
    fn run_json<'a>(&'a self, context: &'a Context, arguments: Value) -> BoxFuture<'a, ToolResult>;
}

impl<T: Tool> AnyTool for T {
    fn name(&self) -> &'static str {
        T::NAME
    }

    fn describe(&self) -> ToolSpec {
        T::spec()
    }

    fn run_json<'a>(&'a self, context: &'a Context, arguments: Value) -> BoxFuture<'a, ToolResult> {
        Box::pin(async move {
            let arguments = serde_json::from_value(arguments).map_err(invalid_arguments)?;
            self.run(context, arguments).await
        })
    }
}

/// For a call with no arguments, providers send an empty object, `null` or nothing at all.
fn argument_object(call: &ToolCall) -> Result<Value, Report> {
    if call.arguments.trim().is_empty() {
        return Ok(Map::new().into());
    }
    match serde_json::from_str::<Option<Map<String, Value>>>(&call.arguments) {
        Ok(object) => Ok(object.unwrap_or_default().into()),
        Err(error) => {
            Err(invalid_arguments(format!("the arguments are not a JSON object: {error}")))
        }
    }
}
