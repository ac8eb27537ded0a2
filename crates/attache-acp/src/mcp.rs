//! The MCP servers that the editor names for a session, offered to the model as tools.

mod output;
mod process;

use std::collections::{BTreeMap, HashSet};
use std::sync::{Arc, Mutex, OnceLock};
use std::time::Duration;

use agent_client_protocol::v1::schema::{McpServer, McpServerStdio};
use attache_engine::content::wire::{ToolCall, ToolSpec};
use attache_engine::content::{Admitter, Code, Options, Oversize, Part, Report, displayable};
use attache_engine::{SessionId, Toolbox, lock};
use futures_util::FutureExt;
use futures_util::future::{BoxFuture, Shared, join_all};
use rmcp::model::{CallToolRequestParams, CallToolResult, ContentBlock};
use rmcp::service::RunningService;
use rmcp::{RoleClient, ServiceExt};
use tokio::time::timeout;

use self::process::Process;
use crate::editor::{Editor, Permission};
use crate::updates;

const START_TIMEOUT: Duration = Duration::from_secs(30);
const CALL_TIMEOUT: Duration = Duration::from_secs(60);
/// The longest tool name that every provider takes.
const MAX_NAME_BYTES: usize = 64;

type Connection = Arc<RunningService<RoleClient, ()>>;
/// The name of a server that is starting, and then its connection and tools or why it has none.
type Starting =
    (String, Shared<BoxFuture<'static, Result<(Connection, Vec<rmcp::model::Tool>), String>>>);

pub(crate) struct Servers {
    editor: Editor,
    session: SessionId,
    admitter: Admitter,
    processes: Mutex<Vec<Process>>,
    starting: Vec<Starting>,
    /// By the name that the model calls them. Set once, so the request's prefix does not change.
    tools: OnceLock<BTreeMap<String, (Connection, rmcp::model::Tool)>>,
    always_allowed: Mutex<HashSet<String>>,
}

impl Servers {
    /// Starts them in the background, so that a slow one does not keep the session from opening.
    pub(crate) fn start(
        named: Vec<McpServer>,
        editor: Editor,
        session: SessionId,
        admitter: Admitter,
    ) -> Arc<Self> {
        let mut processes = Vec::new();
        let mut start = |server| {
            let McpServer::Stdio(McpServerStdio { name, command, args, env, .. }) = server else {
                return (
                    "remote".to_owned(),
                    async { Err("only stdio servers are supported".to_owned()) }.boxed().shared(),
                );
            };
            let mut command = tokio::process::Command::new(command);
            command
                .args(args)
                .envs(env.into_iter().map(|variable| (variable.name, variable.value)))
                .current_dir(admitter.project().root());
            let pipes =
                Process::spawn(command).map(|(process, pipes)| (processes.push(process), pipes).1);
            let connect = async move {
                let connection =
                    ().serve(pipes.map_err(|error| error.to_string())?)
                        .await
                        .map_err(|error| error.to_string())?;
                let tools = connection.list_all_tools().await.map_err(|error| error.to_string())?;
                Ok((Arc::new(connection), tools))
            };
            let connected = timeout(START_TIMEOUT, connect)
                .map(|result| result.unwrap_or_else(|_| Err(silent_for(START_TIMEOUT))))
                .boxed()
                .shared();
            tokio::spawn(connected.clone());
            (name, connected)
        };
        let starting = named.into_iter().map(&mut start).collect();
        let admitter =
            admitter.with(Options { oversize: Oversize::KeepStart, ..Options::default() });
        Arc::new(Self {
            editor,
            session,
            admitter,
            processes: Mutex::new(processes),
            starting,
            tools: OnceLock::new(),
            always_allowed: Mutex::default(),
        })
    }

    /// Waits until each has started or failed. The user is told of failures once.
    pub(crate) async fn ready(&self) {
        let results = join_all(self.starting.iter().map(|(_, connected)| connected.clone())).await;
        self.tools.get_or_init(|| {
            let mut offered = BTreeMap::new();
            for ((server, _), result) in self.starting.iter().zip(results) {
                match result {
                    Ok((connection, tools)) => tools.into_iter().for_each(|tool| {
                        offered.insert(
                            unique_name(server, &tool.name, &offered),
                            (connection.clone(), tool),
                        );
                    }),
                    Err(reason) => self.editor.update(
                        &self.session,
                        updates::note(&format!("the MCP server {server} did not start: {reason}")),
                    ),
                }
            }
            offered
        });
    }

    pub(crate) async fn stop(&self) {
        let processes = std::mem::take(&mut *lock(&self.processes));
        join_all(processes.into_iter().map(Process::stop)).await;
    }

    async fn permitted(&self, call: &ToolCall) -> bool {
        if lock(&self.always_allowed).contains(&call.name) {
            return true;
        }
        let permission = self.editor.ask_permission(&self.session, call).await;
        lock(&self.always_allowed)
            .extend((permission == Permission::Always).then(|| call.name.clone()));
        permission != Permission::Refused
    }
}

impl Toolbox for Servers {
    fn tools(&self) -> Vec<ToolSpec> {
        let describe = |(name, (_, tool)): (&String, &(_, rmcp::model::Tool))| ToolSpec {
            name: name.clone(),
            description: tool.description.as_deref().unwrap_or(&tool.name).to_owned(),
            parameters: (*tool.input_schema).clone().into(),
        };
        self.tools.get().into_iter().flatten().map(describe).collect()
    }

    fn call<'a>(&'a self, call: &'a ToolCall) -> Option<BoxFuture<'a, attache_engine::ToolResult>> {
        let (connection, tool) = self.tools.get()?.get(&call.name)?;
        let failed = |reason: String| {
            Report::new(
                Code::ToolFailed,
                displayable(&reason, 4000),
                "tell the user, or go on without it",
            )
        };
        let work = async move {
            if !self.permitted(call).await {
                return Err(Report::new(
                    Code::PermissionDenied,
                    "the user did not allow this call",
                    "go on without it",
                ));
            }
            let mut request = CallToolRequestParams::new(tool.name.clone());
            request.arguments = call.argument_object().as_object().cloned();
            let result = timeout(CALL_TIMEOUT, connection.call_tool(request))
                .await
                .map_err(|_| failed(silent_for(CALL_TIMEOUT)))?;
            // The server wrote the words of a protocol error too, so they are admitted like the rest.
            let result = result.unwrap_or_else(|error| {
                CallToolResult::error(vec![ContentBlock::text(error.to_string())])
            });
            let admitter = self.admitter.clone();
            let is_error = result.is_error == Some(true);
            let output = tokio::task::spawn_blocking(move || output::admit(result, &admitter))
                .await
                .map_err(|error| failed(error.to_string()))?;
            if is_error {
                Err(failed(output.parts.iter().map(Part::to_text).collect::<Vec<_>>().join(" ")))
            } else {
                Ok(output.into())
            }
        };
        Some(work.boxed())
    }
}

fn unique_name<T>(server: &str, tool: &str, taken: &BTreeMap<String, T>) -> String {
    let mut name = format!("mcp_{server}_{tool}")
        .replace(|c: char| !c.is_ascii_alphanumeric() && c != '-', "_");
    if name.len() > MAX_NAME_BYTES || taken.contains_key(&name) {
        let number = format!("_{}", taken.len());
        name.truncate(MAX_NAME_BYTES - number.len());
        name += &number;
    }
    name
}

fn silent_for(time: Duration) -> String {
    format!("it gave no answer within {} seconds", time.as_secs())
}
