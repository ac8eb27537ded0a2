//! The editor's end of the connection. Everything reaches it in the order in which it happened.

use agent_client_protocol::Client;
use agent_client_protocol::v1::ConnectionTo;
use agent_client_protocol::v1::schema::{
    PermissionOption, PermissionOptionKind, RequestPermissionOutcome, RequestPermissionRequest,
    SessionNotification, SessionUpdate, ToolCallUpdate, ToolCallUpdateFields,
};
use attache_engine::content::wire::ToolCall;
use attache_engine::{Engine, SessionId};
use attache_tools::mcp::Permission;
use tokio::sync::{mpsc, oneshot};

use crate::updates;

#[derive(Clone)]
pub(crate) struct Editor {
    connection: ConnectionTo<Client>,
    barriers: mpsc::UnboundedSender<oneshot::Sender<()>>,
}

impl Editor {
    /// Starts forwarding the engine's events, for the sessions that `is_open` accepts.
    pub(crate) fn new(
        connection: ConnectionTo<Client>,
        engine: Engine,
        is_open: impl Fn(&SessionId) -> bool + Send + 'static,
    ) -> Self {
        let (barriers, mut waiting) = mpsc::unbounded_channel::<oneshot::Sender<()>>();
        let editor = Self { connection, barriers };
        let mut events = engine.subscribe();
        let forwarder = editor.clone();
        tokio::spawn(async move {
            loop {
                tokio::select! {
                    biased;
                    Some(event) = events.recv() => {
                        let update = is_open(&event.session).then(|| updates::of_event(event.kind, engine.store())).flatten();
                        update.into_iter().for_each(|update| forwarder.update(&event.session, update));
                    }
                    Some(barrier) = waiting.recv() => { let _ = barrier.send(()); }
                    else => break,
                }
            }
        });
        editor
    }

    pub(crate) fn update(&self, session: &SessionId, update: SessionUpdate) {
        // This fails only once the editor has gone, which ends the process.
        let _ = self
            .connection
            .send_notification(SessionNotification::new(session.to_string(), update));
    }

    /// Waits until every event so far has been passed on.
    pub(crate) async fn flush(&self) {
        let (barrier, passed) = oneshot::channel();
        let _ = self.barriers.send(barrier);
        let _ = passed.await;
    }

    pub(crate) async fn ask_permission(self, session: SessionId, call: ToolCall) -> Permission {
        self.flush().await;
        let options = vec![
            PermissionOption::new("allow_once", "Allow", PermissionOptionKind::AllowOnce),
            PermissionOption::new(
                "allow_always",
                "Allow this tool for the session",
                PermissionOptionKind::AllowAlways,
            ),
            PermissionOption::new("reject_once", "Reject", PermissionOptionKind::RejectOnce),
        ];
        let fields =
            ToolCallUpdateFields::new().title(call.name.clone()).raw_input(call.argument_object());
        let request = RequestPermissionRequest::new(
            session.to_string(),
            ToolCallUpdate::new(call.id.clone(), fields),
            options,
        );
        match self
            .connection
            .send_request(request)
            .block_task()
            .await
            .map(|response| response.outcome)
        {
            Ok(RequestPermissionOutcome::Selected(choice))
                if &*choice.option_id.0 == "allow_once" =>
            {
                Permission::Once
            }
            Ok(RequestPermissionOutcome::Selected(choice))
                if &*choice.option_id.0 == "allow_always" =>
            {
                Permission::Always
            }
            _ => Permission::Refused,
        }
    }
}
