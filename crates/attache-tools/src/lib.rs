//! The tools that a model may call. The built-in ones only read, and only inside one project.
//!
//! A [`ToolSet`] describes its tools to the model and runs the calls that come back. All that a call
//! can reach is in its [`Context`], so no session or provider is needed. To add a tool, implement
//! [`Tool`] and pass it to [`ToolSet::with`].

mod context;
mod failure;
mod glob;
mod grep;
pub mod mcp;
mod named;
mod output;
mod read;
mod schema;
mod set;
mod tool;
mod walk;
mod zoom;

pub use context::{Attachments, Context, InReach};
pub use failure::invalid_arguments;
pub use glob::Glob;
pub use grep::Grep;
pub use named::admit_named;
pub use output::{ToolOutput, ToolResult};
pub use read::Read;
pub use set::ToolSet;
pub use tool::{Tool, Toolbox};
pub use zoom::Zoom;
