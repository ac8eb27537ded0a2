//! `glob`: finds project files by name.

use schemars::JsonSchema;
use serde::Deserialize;

use crate::context::Context;
use crate::output::ToolResult;
use crate::tool::Tool;
use crate::walk::{self, MAX_RESULTS};

/// The `glob` tool, which finds files by name.
pub struct Glob;

impl Tool for Glob {
    const NAME: &'static str = "glob";
    const DESCRIPTION: &'static str = "Finds project files by name.";
    type Arguments = GlobArguments;

    async fn run(&self, context: &Context, arguments: GlobArguments) -> ToolResult {
        context.blocking(|context| glob(context, arguments)).await
    }
}

#[derive(Deserialize, JsonSchema)]
pub struct GlobArguments {
    /// Such as *.rs or src/**/*.png
    pattern: String,
    /// The folder to search, if not the whole project
    path: Option<String>,
}

fn glob(context: &Context, arguments: GlobArguments) -> ToolResult {
    let start = walk::resolve(context, arguments.path.as_deref().unwrap_or("."))?;
    let mut names = walk::files(context, start, Some(&arguments.pattern))?.map(|(_, name)| name);
    let shown = names.by_ref().take(MAX_RESULTS).collect();
    Ok(walk::listing(shown, names.next().is_some(), Vec::new()))
}
