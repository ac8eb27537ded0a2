//! One server: its connection, its list of tools, and calls to them.

use std::error::Error;
use std::io;
use std::path::{Path, PathBuf};
use std::sync::Arc;
use std::time::Duration;

use attache_model::ToolSpec;
use futures_util::FutureExt;
use futures_util::future::{BoxFuture, Shared};
use rmcp::model::{CallToolRequestParams, CallToolResult, ContentBlock};
use rmcp::service::RunningService;
use rmcp::{RoleClient, ServiceExt};
use serde_json::Value;
use tokio::process::Command;
use tokio::sync::Mutex;
use tokio::time::timeout;

use super::process::{Pipes, Process};

const START_TIMEOUT: Duration = Duration::from_secs(30);
const CALL_TIMEOUT: Duration = Duration::from_secs(60);

/// How to start a server that speaks MCP on its standard input and output.
#[derive(Debug, Clone, Default)]
pub struct ServerCommand {
    /// Its tools are offered as `mcp_NAME_TOOL`.
    pub name: String,
    /// A path, or a name to look up in `PATH`.
    pub program: PathBuf,
    /// Passed as they are, with no shell.
    pub arguments: Vec<String>,
    /// Variables to add to the environment that it inherits.
    pub environment: Vec<(String, String)>,
}

/// A server's tools, or why it has none.
type Listing = Result<Vec<RemoteTool>, String>;

pub(super) struct Server {
    pub name: String,
    process: Mutex<Option<Process>>,
    listing: Shared<BoxFuture<'static, Listing>>,
}

#[derive(Clone)]
pub(super) struct RemoteTool {
    pub listed: rmcp::model::Tool,
    connection: Arc<RunningService<RoleClient, ()>>,
}

impl Server {
    /// Connects in the background, so that a slow server keeps nobody waiting yet.
    pub(super) fn start(server: ServerCommand, folder: &Path) -> Self {
        let mut command = Command::new(server.program);
        command.args(server.arguments).envs(server.environment).current_dir(folder);
        let (process, pipes) = match Process::spawn(command) {
            Ok((process, pipes)) => (Some(process), Ok(pipes)),
            Err(error) => (None, Err(error)),
        };
        let listing = async {
            let connected = timeout(START_TIMEOUT, connect(pipes)).await;
            connected.map_err(|_| silent_for(START_TIMEOUT))?.map_err(|error| error.to_string())
        };
        let listing = listing.boxed().shared();
        tokio::spawn(listing.clone());
        Self { name: server.name, process: Mutex::new(process), listing }
    }

    pub(super) async fn tools(&self) -> Listing {
        self.listing.clone().await
    }

    pub(super) async fn stop(&self) {
        if let Some(process) = self.process.lock().await.take() {
            process.stop().await;
        }
    }
}

async fn connect(
    pipes: io::Result<Pipes>,
) -> Result<Vec<RemoteTool>, Box<dyn Error + Send + Sync>> {
    let connection = Arc::new(().serve(pipes?).await?);
    let tools = connection.list_all_tools().await?.into_iter();
    Ok(tools.map(|listed| RemoteTool { listed, connection: connection.clone() }).collect())
}

impl RemoteTool {
    pub(super) fn spec(&self, offered_as: &str) -> ToolSpec {
        let tool = &self.listed;
        ToolSpec {
            name: offered_as.to_owned(),
            description: tool.description.as_deref().unwrap_or(&tool.name).to_owned(),
            parameters: (*tool.input_schema).clone().into(),
        }
    }

    /// Fails only if the server does not answer in time.
    pub(super) async fn call(&self, arguments: Value) -> Result<CallToolResult, String> {
        let mut request = CallToolRequestParams::new(self.listed.name.clone());
        request.arguments = arguments.as_object().cloned();
        match timeout(CALL_TIMEOUT, self.connection.call_tool(request)).await {
            Ok(Ok(result)) => Ok(result),
            // The server wrote the words of a protocol error too, so they are admitted like the rest.
            Ok(Err(error)) => {
                Ok(CallToolResult::error(vec![ContentBlock::text(error.to_string())]))
            }
            Err(_) => Err(silent_for(CALL_TIMEOUT)),
        }
    }
}

fn silent_for(time: Duration) -> String {
    format!("it gave no answer within {} seconds", time.as_secs())
}
