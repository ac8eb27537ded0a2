//! Attaché as an agent for editors: version 1 of the Agent Client Protocol, on standard input and
//! output.

mod blocks;
mod editor;
mod errors;
mod mcp;
mod sessions;
mod updates;

use std::sync::Arc;

use agent_client_protocol::schema::ProtocolVersion;
use agent_client_protocol::v1::schema::{
    AgentCapabilities, CancelNotification, Implementation, InitializeRequest, InitializeResponse,
    ListSessionsRequest, LoadSessionRequest, NewSessionRequest, PromptCapabilities, PromptRequest,
    SessionCapabilities, SessionListCapabilities, SetSessionConfigOptionRequest,
};
use agent_client_protocol::{Agent, Stdio, on_receive_notification, on_receive_request};
use attache_engine::Engine;
use attache_engine::content::{Code, Report};

use self::errors::rpc_error;
use self::sessions::Sessions;

/// Answers a request from a task of its own, so that a slow one never keeps a cancellation or a
/// permission from being read. What the handler does before its future starts happens in order.
macro_rules! answer {
    ($builder:expr, $sessions:ident, $request:ty => $handler:ident) => {{
        let sessions = $sessions.clone();
        $builder.on_receive_request(
            async move |request: $request, responder, connection| {
                let editor = sessions.editor(connection);
                let work = sessions.clone().$handler(editor, request);
                tokio::spawn(async move {
                    responder.respond_with_result(work.await.map_err(rpc_error))
                });
                Ok(())
            },
            on_receive_request!(),
        )
    }};
}

/// Serves one editor until it closes its end or `stop` resolves. Running turns are then interrupted
/// and recorded, and every MCP server is stopped.
pub async fn serve(engine: Engine, stop: impl Future<Output = ()>) -> Result<(), Report> {
    let sessions = Arc::new(Sessions::new(engine.clone()));
    let cancellations = sessions.clone();
    let agent = Agent
        .v1()
        .name("attache")
        .on_receive_request(
            async |_: InitializeRequest, responder, _| responder.respond(capabilities()),
            on_receive_request!(),
        )
        .on_receive_notification(
            async move |cancel: CancelNotification, _| {
                cancellations.cancel(&cancel.session_id);
                Ok(())
            },
            on_receive_notification!(),
        );
    let announcer = sessions.clone();
    let agent = agent.on_receive_request(
        async move |request: NewSessionRequest, responder, connection| {
            let sessions = announcer.clone();
            let editor = announcer.editor(connection);
            tokio::spawn(async move {
                let created = sessions.create(&editor, request).await;
                let id = created.as_ref().ok().map(|response| response.session_id.clone());
                // An editor can take updates only for a session whose id it has.
                responder
                    .respond_with_result(created.map_err(rpc_error))
                    .map(|()| id.map(|id| sessions.announce_commands(&editor, &id)))
            });
            Ok(())
        },
        on_receive_request!(),
    );
    let agent = answer!(agent, sessions, LoadSessionRequest => load);
    let agent = answer!(agent, sessions, ListSessionsRequest => list);
    let agent = answer!(agent, sessions, SetSessionConfigOptionRequest => configure);
    let agent = answer!(agent, sessions, PromptRequest => prompt);

    let ended = tokio::select! {
        ended = agent.connect_to(Stdio::new()) => ended,
        () = stop => Ok(()),
    };
    engine.shut_down().await;
    sessions.close().await;
    ended.map_err(|error| {
        Report::new(
            Code::IoError,
            format!("the connection to the editor failed: {error}"),
            "restart the agent",
        )
    })
}

fn capabilities() -> InitializeResponse {
    let capabilities = AgentCapabilities::new()
        .load_session(true)
        .prompt_capabilities(PromptCapabilities::new().image(true).embedded_context(true))
        .session_capabilities(SessionCapabilities::new().list(SessionListCapabilities::new()));
    let name = Implementation::new("attache", env!("CARGO_PKG_VERSION")).title("Attaché");
    InitializeResponse::new(ProtocolVersion::V1).agent_capabilities(capabilities).agent_info(name)
}
