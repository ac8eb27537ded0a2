//! Starts the MCP servers that the editor names for a session.

use std::sync::Arc;
use std::sync::atomic::{AtomicBool, Ordering};

use agent_client_protocol::v1::schema::McpServer;
use attache_engine::SessionId;
use attache_engine::content::Admitter;
use attache_tools::mcp::{ServerCommand, Servers};

use crate::editor::Editor;
use crate::updates;

const NO_REMOTE: &str = "a remote MCP server did not start: only stdio servers are supported";

pub(crate) struct SessionServers {
    pub running: Arc<Servers>,
    /// Whether the editor named a remote server, and the user has yet to hear that it is left out.
    has_untold_remote: AtomicBool,
    editor: Editor,
    session: SessionId,
}

impl SessionServers {
    /// The editor asks the user before each call.
    pub(crate) fn start(
        named: Vec<McpServer>,
        editor: Editor,
        session: SessionId,
        admitter: Admitter,
    ) -> Self {
        let has_remote = named.iter().any(|server| !matches!(server, McpServer::Stdio(_)));
        let commands = named.into_iter().filter_map(command_of).collect();
        let ask = {
            let editor = editor.clone();
            let session = session.clone();
            move |call| editor.clone().ask_permission(session.clone(), call)
        };
        let running = Arc::new(Servers::start(commands, admitter, ask));
        Self { running, has_untold_remote: has_remote.into(), editor, session }
    }

    /// Waits until each has started or failed. The user is told of failures once.
    pub(crate) async fn ready(&self) {
        let mut failures = self.running.ready().await;
        if self.has_untold_remote.swap(false, Ordering::Relaxed) {
            failures.push(NO_REMOTE.to_owned());
        }
        for failure in failures {
            self.editor.update(&self.session, updates::note(&failure));
        }
    }
}

fn command_of(server: McpServer) -> Option<ServerCommand> {
    let McpServer::Stdio(server) = server else { return None };
    Some(ServerCommand {
        name: server.name,
        program: server.command,
        arguments: server.args,
        environment: server.env.into_iter().map(|entry| (entry.name, entry.value)).collect(),
    })
}
