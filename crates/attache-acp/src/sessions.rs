//! The sessions that the editor has open, and its requests about them.

use std::collections::HashMap;
use std::sync::{Arc, Mutex, OnceLock};

use agent_client_protocol::Client;
use agent_client_protocol::v1::ConnectionTo;
use agent_client_protocol::v1::schema::{
    self as acp, ContentBlock, SessionConfigOption, SessionUpdate, StopReason,
};
use attache_engine::content::{Admitted, Admitter, Code, Project, Report};
use attache_engine::{
    Engine, EngineError, Session, SessionId, SessionQuery, Status, Submission, Workspace, lock,
};
use tokio_util::sync::CancellationToken;

use crate::editor::Editor;
use crate::mcp::SessionServers;
use crate::{blocks, updates};

const MODEL_OPTION: &str = "model";
const PAGE: u32 = 100;

pub(crate) struct Sessions {
    engine: Engine,
    editor: OnceLock<Editor>,
    open: Arc<Mutex<HashMap<SessionId, Open>>>,
}

#[derive(Clone)]
struct Open {
    session: Session,
    workspace: Arc<Workspace>,
    model: Option<String>,
    servers: Arc<SessionServers>,
    /// Cancels the prompts that have come since the last cancellation.
    cancel: CancellationToken,
}

impl Sessions {
    pub(crate) fn new(engine: Engine) -> Self {
        Self { engine, editor: OnceLock::new(), open: Arc::default() }
    }

    pub(crate) fn editor(&self, connection: ConnectionTo<Client>) -> Editor {
        let open = self.open.clone();
        self.editor
            .get_or_init(|| {
                Editor::new(connection, self.engine.clone(), move |id| lock(&open).contains_key(id))
            })
            .clone()
    }

    pub(crate) async fn create(
        &self,
        editor: &Editor,
        request: acp::NewSessionRequest,
    ) -> Result<acp::NewSessionResponse, Report> {
        let session =
            self.engine.blocking(move |engine| engine.begin_session(&request.cwd)).await?;
        let open = self.take_up(editor, session, request.mcp_servers)?;
        Ok(acp::NewSessionResponse::new(open.session.id.to_string())
            .config_options(self.options(&open).await))
    }

    pub(crate) async fn load(
        self: Arc<Self>,
        editor: Editor,
        request: acp::LoadSessionRequest,
    ) -> Result<acp::LoadSessionResponse, Report> {
        let id = parse(&request.session_id)?;
        let replayer = editor.clone();
        let replay = self.engine.blocking(move |engine| {
            let snapshot = engine.snapshot(&id)?;
            let session = snapshot.session.clone();
            // A session that cannot be taken up is refused before any of it is shown.
            engine.workspace(&session)?;
            updates::replay(snapshot, engine.store(), |update| replayer.update(&id, update));
            Ok::<_, EngineError>(session)
        });
        let open = self.take_up(&editor, replay.await?, request.mcp_servers)?;
        self.announce_commands(&editor, &request.session_id);
        Ok(acp::LoadSessionResponse::new().config_options(self.options(&open).await))
    }

    pub(crate) async fn list(
        self: Arc<Self>,
        _: Editor,
        request: acp::ListSessionsRequest,
    ) -> Result<acp::ListSessionsResponse, Report> {
        let project = request.cwd.as_ref().map(|cwd| {
            Project::around(cwd).map_or(cwd.clone(), |project| project.root().to_owned())
        });
        let query = SessionQuery { project, ..SessionQuery::default() };
        let (sessions, next) = self
            .engine
            .blocking(move |engine| engine.session_page(query, request.cursor.as_deref(), PAGE))
            .await?;
        let describe = |session: Session| {
            let updated = jiff::Timestamp::from_millisecond(session.updated)
                .ok()
                .map(|time| time.to_string());
            acp::SessionInfo::new(
                session.id.to_string(),
                request.cwd.clone().unwrap_or(session.project),
            )
            .title(session.title)
            .updated_at(updated)
        };
        Ok(acp::ListSessionsResponse::new(sessions.into_iter().map(describe).collect())
            .next_cursor(next))
    }

    pub(crate) async fn configure(
        self: Arc<Self>,
        _: Editor,
        request: acp::SetSessionConfigOptionRequest,
    ) -> Result<acp::SetSessionConfigOptionResponse, Report> {
        let (MODEL_OPTION, acp::SessionConfigOptionValue::ValueId { value }) =
            (&*request.config_id.0, request.value)
        else {
            return Err(Report::new(
                Code::InvalidRequest,
                "the only option is the model",
                "choose a model by its id",
            ));
        };
        let model = Some(self.engine.route(Some(&value.0), None)?.id());
        let open = Open { model, ..self.find(&request.session_id)? };
        lock(&self.open)
            .entry(open.session.id.clone())
            .and_modify(|known| known.model.clone_from(&open.model));
        Ok(acp::SetSessionConfigOptionResponse::new(self.options(&open).await))
    }

    /// The session is looked up before the future starts, so a cancellation that follows this
    /// request always reaches it.
    pub(crate) fn prompt(
        self: Arc<Self>,
        editor: Editor,
        request: acp::PromptRequest,
    ) -> impl Future<Output = Result<acp::PromptResponse, Report>> {
        let open = self.find(&request.session_id);
        async move {
            let stop = self.answer(&open?, request.prompt).await;
            editor.flush().await;
            stop.map(acp::PromptResponse::new)
        }
    }

    pub(crate) fn cancel(&self, id: &acp::SessionId) {
        if let Some(open) = parse(id).ok().and_then(|id| {
            lock(&self.open).get_mut(&id).map(|open| std::mem::take(&mut open.cancel))
        }) {
            open.cancel();
        }
    }

    pub(crate) fn announce_commands(&self, editor: &Editor, id: &acp::SessionId) {
        let Ok(Open { session, workspace, .. }) = self.find(id) else { return };
        let commands = workspace.commands.iter().map(|(name, command)| {
            let input = acp::AvailableCommandInput::Unstructured(
                acp::UnstructuredCommandInput::new("arguments"),
            );
            acp::AvailableCommand::new(name, command.description.as_ref().unwrap_or(name))
                .input(input)
        });
        editor.update(
            &session.id,
            SessionUpdate::AvailableCommandsUpdate(acp::AvailableCommandsUpdate::new(
                commands.collect(),
            )),
        );
    }

    pub(crate) async fn close(&self) {
        let open = std::mem::take(&mut *lock(&self.open));
        futures_util::future::join_all(open.values().map(|open| open.servers.running.stop())).await;
    }

    async fn answer(&self, open: &Open, blocks: Vec<ContentBlock>) -> Result<StopReason, Report> {
        let engine = &self.engine;
        let id = &open.session.id;
        let workspace = open.workspace.clone();
        let cancel = open.cancel.clone();
        let admitter = workspace.admitter.clone().interrupted_by(move || cancel.is_cancelled());
        let prepare = async {
            let admission = engine.blocking(move |_| admit(blocks, &workspace, &admitter));
            let (prompt, ()) = tokio::join!(admission, open.servers.ready());
            prompt
        };
        let Some(prompt) = open.cancel.run_until_cancelled(prepare).await else {
            return Ok(StopReason::Cancelled);
        };
        let input = engine
            .submit(id, Submission { model: open.model.clone(), ..Submission::new(prompt?) })
            .await?;
        let outcome = engine.run_until(id, &input, open.cancel.cancelled()).await?;
        Ok(match (outcome.status, outcome.error) {
            _ if open.cancel.is_cancelled() => StopReason::Cancelled,
            (_, Some(error)) => return Err(error),
            (Status::Truncated, _) => StopReason::MaxTokens,
            (Status::Declined, _) => StopReason::Refusal,
            (Status::StepLimit, _) => StopReason::MaxTurnRequests,
            (Status::Interrupted | Status::Cancelled, _) => StopReason::Cancelled,
            _ => StopReason::EndTurn,
        })
    }

    fn take_up(
        &self,
        editor: &Editor,
        session: Session,
        servers: Vec<acp::McpServer>,
    ) -> Result<Open, Report> {
        let workspace = self.engine.workspace(&session)?;
        let servers = Arc::new(SessionServers::start(
            servers,
            editor.clone(),
            session.id.clone(),
            workspace.admitter.clone(),
        ));
        self.engine.lend_tools(&session.id, servers.running.clone());
        let open =
            Open { session, workspace, model: None, servers, cancel: CancellationToken::new() };
        if let Some(earlier) = lock(&self.open).insert(open.session.id.clone(), open.clone()) {
            earlier.cancel.cancel();
        }
        Ok(open)
    }

    fn find(&self, id: &acp::SessionId) -> Result<Open, Report> {
        lock(&self.open)
            .get(&parse(id)?)
            .cloned()
            .ok_or_else(|| EngineError::NoSession(format!("{id} open here")).into())
    }

    async fn options(&self, open: &Open) -> Vec<SessionConfigOption> {
        let mut models: Vec<_> =
            self.engine.models().await.into_iter().map(|model| model.id).collect();
        let Ok(current) = self
            .engine
            .route_or_example(open.model.as_deref(), Some(&open.session))
            .map(|route| route.id())
        else {
            return Vec::new();
        };
        if !models.contains(&current) {
            models.insert(0, current.clone());
        }
        let choices: Vec<_> = models
            .into_iter()
            .map(|id| acp::SessionConfigSelectOption::new(id.clone(), id))
            .collect();
        vec![
            SessionConfigOption::select(MODEL_OPTION, "Model", current, choices)
                .category(acp::SessionConfigOptionCategory::Model),
        ]
    }
}

fn parse(id: &acp::SessionId) -> Result<SessionId, EngineError> {
    id.0.parse().map_err(|_| EngineError::NoSession("of that id".to_owned()))
}

/// Admits all the blocks or none. Editors resolve their own mentions, so an `@` here is text.
fn admit(
    blocks: Vec<ContentBlock>,
    workspace: &Workspace,
    admitter: &Admitter,
) -> Result<Admitted, Report> {
    let mut is_first_text = true;
    Admitted::gather(blocks.into_iter().map(|block| {
        let line = match &block {
            ContentBlock::Text(text) if std::mem::take(&mut is_first_text) => {
                text.text.strip_prefix('/')
            }
            _ => None,
        };
        let invocation =
            line.map(|line| line.split_once(char::is_whitespace).unwrap_or((line, "")));
        match invocation
            .and_then(|(name, arguments)| Some((workspace.commands.get(name)?, arguments)))
        {
            Some((command, arguments)) => {
                let typed = arguments.replace('@', " ");
                Ok(command.prompt_as_typed(admitter, arguments, &typed, Vec::new())?)
            }
            None => blocks::admit_from_user(block, admitter),
        }
    }))
}
