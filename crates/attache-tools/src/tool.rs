//! What a tool is.

use attache_model::{ToolCall, ToolSpec};
use futures_util::future::BoxFuture;
use schemars::JsonSchema;
use serde::de::DeserializeOwned;

use crate::context::Context;
use crate::output::ToolResult;
use crate::schema;

/// A function that a model may call.
pub trait Tool: Send + Sync + 'static {
    /// What the model calls it by: letters, digits, `_` and `-`.
    const NAME: &'static str;
    /// Tells the model what it is for.
    const DESCRIPTION: &'static str;

    /// A struct of the arguments. The model reads the doc comments of its fields.
    type Arguments: DeserializeOwned + JsonSchema + Send;

    /// Runs one call, and ends soon after [`Context::interrupt`] is cancelled.
    fn run(
        &self,
        context: &Context,
        arguments: Self::Arguments,
    ) -> impl Future<Output = ToolResult> + Send;

    /// The tool as a request describes it.
    fn spec() -> ToolSpec {
        ToolSpec {
            name: Self::NAME.to_owned(),
            description: Self::DESCRIPTION.to_owned(),
            parameters: schema::of::<Self::Arguments>(),
        }
    }
}

/// Tools that are known only at run time, such as those of MCP servers.
pub trait Toolbox: Send + Sync {
    /// What is on offer. A change here changes the start of every later request.
    fn tools(&self) -> Vec<ToolSpec>;

    /// Runs a call, or gives `None` if it has no such tool. An interruption drops the future, and
    /// it is never polled if the arguments are malformed.
    fn call<'a>(&'a self, call: &'a ToolCall) -> Option<BoxFuture<'a, ToolResult>>;
}
