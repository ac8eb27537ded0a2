//! The inbox: prompts in, and waiting for their answers.

use attache_engine::content::{Admitted, Admitter, Notice, Options, Part, Pictures};
use attache_engine::{Delivery, Input, InputId, Outcome, SessionId, Submission, Workspace};
use attache_http::HttpError;
use schemars::JsonSchema;
use serde::de::DeserializeOwned;
use serde::{Deserialize, Serialize};

use super::files::{self, File};
use super::reading;
use crate::endpoint::{Answer, Call, JsonBody, NoQuery, data};
use crate::{failure, remedies};

#[derive(Deserialize, JsonSchema)]
#[schemars(extend("examples" = [{ "prompt": { "text": "Hello", "files": [{ "uri": "data:,notes" }] } }]))]
pub(super) struct PromptRequest {
    prompt: Prompt,
    #[serde(flatten)]
    options: RunOptions,
}

#[derive(Deserialize, JsonSchema)]
#[serde(deny_unknown_fields)]
struct Prompt {
    /// What to ask. `@` mentions attach project files.
    #[serde(default)]
    text: String,
    /// Where to look for mentions, if not in `text`. An empty string turns them off.
    typed: Option<String>,
    /// What to attach, at most 64.
    #[serde(default)]
    files: Vec<File>,
}

#[derive(Deserialize, JsonSchema)]
pub(super) struct CommandRequest {
    /// One of the templates that `GET /api/command` lists.
    name: String,
    /// What fills the template. Also spelled `text`.
    #[serde(default, alias = "text")]
    arguments: String,
    /// What to attach, at most 64.
    #[serde(default)]
    files: Vec<File>,
    #[serde(flatten)]
    options: RunOptions,
}

/// How a prompt is to be run.
#[derive(Deserialize, JsonSchema)]
struct RunOptions {
    /// A name of your own for it. Sending the same one again does nothing.
    id: Option<InputId>,
    /// Whether it waits for the running turn or joins it. Default: queue.
    delivery: Option<Delivery>,
    /// The `provider/model` to answer it, if not the default.
    model: Option<String>,
    /// Whether the model may read the project. Default: true.
    tools: Option<bool>,
    /// Whether to convert documents and unusual images, if not as `attachment.convert` says. Like
    /// `pictures` and `encoding`, it applies to mentions and to files that are given by `uri`.
    convert: Option<bool>,
    /// Which of a document's pictures are sent. Default: auto.
    pictures: Option<Pictures>,
    /// What text is in if it has no byte-order mark, such as `windows-1252`.
    encoding: Option<String>,
}

/// A prompt that is durable.
#[derive(Serialize, JsonSchema)]
pub(super) struct Accepted {
    id: InputId,
    #[serde(rename = "sessionID")]
    session: SessionId,
    /// The prompt as it was admitted. Empty if its id had been sent before.
    parts: Vec<Part>,
    notices: Vec<Notice>,
}

/// A request that makes a prompt.
trait Submittable: DeserializeOwned + Send + 'static {
    /// Where its files are, for errors to name.
    const FILES: &'static str;
    fn split(&mut self) -> (&mut RunOptions, Vec<File>);
    fn words(&self, workspace: &Workspace, admitter: &Admitter) -> Result<Admitted, HttpError>;
}

impl Submittable for PromptRequest {
    const FILES: &'static str = "prompt.files";

    fn split(&mut self) -> (&mut RunOptions, Vec<File>) {
        (&mut self.options, std::mem::take(&mut self.prompt.files))
    }

    fn words(&self, _: &Workspace, admitter: &Admitter) -> Result<Admitted, HttpError> {
        let Prompt { text, typed, .. } = &self.prompt;
        let mentioned = admitter
            .mentions(typed.as_ref().unwrap_or(text))
            .and_then(|mentions| admitter.admit_all(mentions));
        Ok(mentioned.map_err(failure)?.with_text(text))
    }
}

impl Submittable for CommandRequest {
    const FILES: &'static str = "files";

    fn split(&mut self) -> (&mut RunOptions, Vec<File>) {
        (&mut self.options, std::mem::take(&mut self.files))
    }

    fn words(&self, workspace: &Workspace, admitter: &Admitter) -> Result<Admitted, HttpError> {
        workspace
            .command(&self.name)
            .and_then(|command| command.prompt(admitter, &self.arguments, Vec::new()))
            .map_err(failure)
    }
}

pub(super) async fn prompt(call: Call<NoQuery, JsonBody<PromptRequest>>) -> Answer<Accepted> {
    submit(call).await
}

pub(super) async fn command(call: Call<NoQuery, JsonBody<CommandRequest>>) -> Answer<Accepted> {
    submit(call).await
}

async fn submit<R: Submittable>(call: Call<NoQuery, JsonBody<R>>) -> Answer<Accepted> {
    let session = call.session()?;
    let Call { server, body, .. } = call;
    let id = session.clone();
    let admit = server.admitting(move |server, is_abandoned| {
        let engine = &server.engine;
        let workspace =
            engine.session(&id).and_then(|session| engine.workspace(&session)).map_err(failure)?;
        let (mut request, share) = body.parse()?;
        let (options, files) = request.split();
        let mut submission = Submission {
            id: options.id.take().unwrap_or_else(InputId::generate),
            prompt: Admitted::default(),
            delivery: options.delivery.unwrap_or_default(),
            model: options.model.take(),
            tools: options.tools.unwrap_or(true),
        };
        // A retry must succeed even if the files that it names have gone since.
        if !engine.knows_input(&id, &submission.id).map_err(failure)? {
            let confine_to = Some(server.access.allowed_dirs.clone());
            let chosen =
                reading::options(options.convert, options.pictures, options.encoding.as_deref())?;
            let admitter = workspace.admitter.clone().with(Options { confine_to, ..chosen });
            let admitter = admitter.interrupted_by(move || is_abandoned());
            submission.prompt = files::admit(files, R::FILES, &admitter, server.store())?;
            submission.prompt.extend(request.words(&workspace, &admitter)?);
        }
        Ok::<_, HttpError>((submission, share))
    });
    let (submission, share) = admit.await?;
    let parts = submission.prompt.parts.clone();
    let notices = submission.prompt.notices.clone();
    let engine = server.engine.clone();
    // A task of its own, so that a client that hangs up cannot leave a prompt committed but not run.
    let accept = tokio::spawn(async move {
        let id = engine.submit(&session, submission).await.map_err(failure)?;
        tracing::debug!(%session, parts = parts.len(), "accepted a prompt");
        // The turn goes on whether or not anyone waits for its outcome.
        engine.settle_in_background(&session);
        drop(share);
        Ok(data(Accepted { id, session, parts, notices }))
    });
    accept.await.unwrap_or_else(|error| std::panic::resume_unwind(error.into_panic()))
}

pub(super) async fn pending(call: Call) -> Answer<Vec<Input>> {
    let id = call.session()?;
    call.server.ask(move |engine| engine.pending(&id)).await.map(data)
}

pub(super) async fn cancel(call: Call) -> Result<(), HttpError> {
    let id = call.session()?;
    let input = call.parameter("inputID")?;
    call.server.ask(move |engine| engine.cancel(&id, &input)).await
}

#[derive(Serialize, JsonSchema)]
pub(super) struct Interruption {
    /// Whether a turn was running.
    interrupted: bool,
}

pub(super) async fn interrupt(call: Call) -> Answer<Interruption> {
    let id = call.session()?;
    call.server
        .ask(move |engine| {
            engine.session(&id).map(|_| Interruption { interrupted: engine.interrupt(&id) })
        })
        .await
        .map(data)
}

pub(super) async fn wait(call: Call) -> Answer<Option<Outcome>> {
    let id = call.session()?;
    call.server.engine.settle(&id).await.map_err(failure)?;
    let mut outcome = call.server.ask(move |engine| engine.last_outcome(&id)).await?;
    if let Some(outcome) = &mut outcome {
        remedies::word_outcome(outcome);
    }
    Ok(data(outcome))
}
