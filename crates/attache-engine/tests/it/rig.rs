//! An engine with a project, a data folder and a provider of its own.

use std::path::PathBuf;
use std::time::Duration;

use attache_engine::content::wire::Catalogue;
use attache_engine::content::{Attachment, AttachmentId, Explain, Source};
use attache_engine::{
    Engine, EngineError, Event, EventKind, InputId, Outcome, SessionId, Settings, Status,
    Submission, Timeouts,
};
use attache_testkit::files_below;
use attache_testkit::provider::Provider;
use serde_json::Value;
use tokio::sync::mpsc::UnboundedReceiver;

pub(crate) struct Rig {
    pub folder: tempfile::TempDir,
    pub provider: Provider,
    pub settings: Settings,
    pub engine: Engine,
    pub session: SessionId,
}

impl Rig {
    pub(crate) fn new(api: &str) -> Self {
        Self::configured(api, |_| {})
    }

    /// `change` may edit the settings of the provider named `api`.
    pub(crate) fn configured(api: &str, change: impl FnOnce(&mut Value)) -> Self {
        let (folder, provider) = (tempfile::tempdir().unwrap(), Provider::start());
        let project = folder.path().canonicalize().unwrap().join("project");
        std::fs::create_dir_all(project.join(".git")).unwrap();
        let mut providers = provider.configuration();
        change(&mut providers[api]);
        let settings = Settings {
            catalogue: Catalogue::builtin().with(serde_json::from_value(providers).unwrap()),
            model: Some(format!("{api}/vision")),
            timeouts: Timeouts { first_retry: Duration::from_millis(1), ..Timeouts::default() },
            ..Settings::new(folder.path().join("data"), project)
        };
        let engine = Engine::open(settings.clone()).unwrap();
        let session = engine.create_session(engine.project()).unwrap().id;
        Self { folder, provider, settings, engine, session }
    }

    pub(crate) fn reopen(&mut self, change: impl FnOnce(&mut Settings)) {
        change(&mut self.settings);
        self.engine = Engine::open(self.settings.clone()).unwrap();
    }

    pub(crate) fn write(&self, name: &str, contents: impl AsRef<[u8]>) {
        let path = self.engine.project().join(name);
        std::fs::create_dir_all(path.parent().unwrap()).unwrap();
        std::fs::write(path, contents).unwrap();
    }

    /// A prompt whose images are all named `shot.png`.
    pub(crate) fn prompt(&self, text: &str, images: &[&[u8]]) -> Submission {
        let attach = |bytes: &&[u8]| {
            Attachment::from(Source::Bytes { bytes: bytes.to_vec(), declared: None })
                .named("shot.png")
        };
        let admitter = &self.engine.workspace_at(self.engine.project()).unwrap().admitter;
        Submission::new(admitter.prompt(text, images.iter().map(attach).collect()).unwrap())
    }

    pub(crate) async fn submit(&self, submission: Submission) -> InputId {
        self.engine.submit(&self.session, submission).await.unwrap()
    }

    pub(crate) async fn send(&self, submission: Submission) -> Result<Outcome, EngineError> {
        let input = self.engine.submit(&self.session, submission).await?;
        self.engine.run(&self.session, &input).await
    }

    pub(crate) async fn turn(&self, text: &str, images: &[&[u8]]) -> Outcome {
        self.send(self.prompt(text, images)).await.unwrap()
    }

    /// A turn that must be answered.
    pub(crate) async fn ask(&self, text: &str, images: &[&[u8]]) -> Outcome {
        let outcome = self.turn(text, images).await;
        assert_eq!((outcome.status, &outcome.error), (Status::Answered, &None));
        outcome
    }

    /// The file that holds an image, if one does.
    pub(crate) fn object(&self, image: &[u8]) -> Option<PathBuf> {
        files_below(&self.settings.data_dir)
            .into_iter()
            .find(|path| path.ends_with(AttachmentId::of(image).hex()))
    }
}

pub(crate) fn notice_codes(outcome: &Outcome) -> Vec<&str> {
    outcome.notices.iter().map(|notice| notice.code.as_str()).collect()
}

pub(crate) fn error_code(outcome: &Outcome) -> &str {
    outcome.error.as_ref().map_or("", |error| error.code.as_str())
}

#[track_caller]
pub(crate) fn assert_code<T: std::fmt::Debug>(result: Result<T, EngineError>, code: &str) {
    let error = result.unwrap_err();
    assert_eq!(error.code(), code, "{error}");
}

/// Waits until some words of an answer have come.
pub(crate) async fn first_words(events: &mut UnboundedReceiver<Event>) {
    while !matches!(events.recv().await.unwrap().kind, EventKind::Text { .. }) {}
}
