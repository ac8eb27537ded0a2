//! A client for MCP servers that run as child processes. Their tools become one [`Toolbox`].

mod output;
mod process;
mod server;

use std::collections::{BTreeMap, HashSet};
use std::sync::{Mutex, MutexGuard, OnceLock, PoisonError};

use attache_admit::{Admitter, Options, Oversize};
use attache_model::{Code, Part, Report, ToolCall, ToolSpec, displayable};
use futures_util::FutureExt;
use futures_util::future::{BoxFuture, join_all};

use self::server::{RemoteTool, Server};
use crate::failure::GO_ON;
use crate::output::{ToolOutput, ToolResult};
use crate::tool::Toolbox;

pub use self::server::ServerCommand;

/// The longest tool name that every provider takes.
const MAX_NAME_BYTES: usize = 64;
const MAX_REASON_CHARS: usize = 4000;

/// The user's answer when asked whether a call may run.
#[derive(Debug, Clone, Copy, PartialEq, Eq)]
pub enum Permission {
    /// This call may run.
    Once,
    /// This and every later call of the same tool may run.
    Always,
    /// The call does not run, and the model is told so.
    Refused,
}

type AskPermission = Box<dyn Fn(ToolCall) -> BoxFuture<'static, Permission> + Send + Sync>;

/// Running servers. Dropping this stops them.
pub struct Servers {
    servers: Vec<Server>,
    admitter: Admitter,
    /// By the name that the model calls them. Set once, so the request's prefix does not change.
    tools: OnceLock<BTreeMap<String, RemoteTool>>,
    ask: AskPermission,
    always_allowed: Mutex<HashSet<String>>,
}

impl Servers {
    /// Starts servers in the project's root, without waiting for them. No call runs until `ask`
    /// permits it, and every result passes `admitter`.
    pub fn start<F: Future<Output = Permission> + Send + 'static>(
        commands: Vec<ServerCommand>,
        admitter: Admitter,
        ask: impl Fn(ToolCall) -> F + Send + Sync + 'static,
    ) -> Self {
        let root = admitter.project().root();
        let servers = commands.into_iter().map(|command| Server::start(command, root)).collect();
        Self {
            servers,
            admitter: admitter
                .with(Options { oversize: Oversize::KeepStart, ..Options::default() }),
            tools: OnceLock::new(),
            ask: Box::new(move |call| ask(call).boxed()),
            always_allowed: Mutex::default(),
        }
    }

    /// Waits until each has started or failed, after which their tools are on offer. The first call
    /// gives a sentence for the user about each that failed.
    pub async fn ready(&self) -> Vec<String> {
        let listings = join_all(self.servers.iter().map(Server::tools)).await;
        let mut offered = BTreeMap::new();
        let mut failures = Vec::new();
        for (Server { name, .. }, listing) in self.servers.iter().zip(listings) {
            match listing {
                Ok(tools) => {
                    for tool in tools {
                        offered.insert(unique_name(name, &tool.listed.name, &offered), tool);
                    }
                }
                Err(why) => failures.push(format!("the MCP server {name} did not start: {why}")),
            }
        }
        let is_first = self.tools.set(offered).is_ok();
        if is_first { failures } else { Vec::new() }
    }

    /// Stops them all, and waits until they have ended.
    pub async fn stop(&self) {
        join_all(self.servers.iter().map(Server::stop)).await;
    }

    async fn is_permitted(&self, call: &ToolCall) -> bool {
        if lock(&self.always_allowed).contains(&call.name) {
            return true;
        }
        let permission = (self.ask)(call.clone()).await;
        if permission == Permission::Always {
            lock(&self.always_allowed).insert(call.name.clone());
        }
        permission != Permission::Refused
    }

    async fn run(&self, tool: &RemoteTool, call: &ToolCall) -> ToolResult {
        if !self.is_permitted(call).await {
            let message = "the user did not allow this call";
            return Err(Report::new(Code::PermissionDenied, message, "go on without it"));
        }
        let result = tool.call(call.argument_object()).await.map_err(|why| failed(&why))?;
        let is_error = result.is_error == Some(true);
        let admitter = self.admitter.clone();
        let output = tokio::task::spawn_blocking(move || output::admit(result, &admitter))
            .await
            .map_err(|error| failed(&error.to_string()))?;
        if is_error {
            let texts: Vec<_> = output.parts.iter().map(Part::to_text).collect();
            let mut failure = ToolOutput::failure(failed(&texts.join(" ")));
            failure.notices = output.notices;
            return Ok(failure);
        }
        Ok(output)
    }
}

impl Toolbox for Servers {
    fn tools(&self) -> Vec<ToolSpec> {
        self.tools.get().into_iter().flatten().map(|(name, tool)| tool.spec(name)).collect()
    }

    fn call<'a>(&'a self, call: &'a ToolCall) -> Option<BoxFuture<'a, ToolResult>> {
        let tool = self.tools.get()?.get(&call.name)?;
        Some(self.run(tool, call).boxed())
    }
}

fn unique_name(server: &str, tool: &str, taken: &BTreeMap<String, RemoteTool>) -> String {
    let mut name = format!("mcp_{server}_{tool}")
        .replace(|c: char| !c.is_ascii_alphanumeric() && c != '-', "_");
    if name.len() > MAX_NAME_BYTES || taken.contains_key(&name) {
        let number = format!("_{}", taken.len());
        name.truncate(MAX_NAME_BYTES - number.len());
        name += &number;
    }
    name
}

fn failed(reason: &str) -> Report {
    Report::new(Code::ToolFailed, displayable(reason, MAX_REASON_CHARS), GO_ON)
}

fn lock<T>(mutex: &Mutex<T>) -> MutexGuard<'_, T> {
    mutex.lock().unwrap_or_else(PoisonError::into_inner)
}
