//! All that a tool call can reach.

use std::path::{Path, PathBuf};
use std::sync::Arc;

use attache_admit::{Admitter, Options, Oversize, Pictures, Reader, Sight};
use attache_model::{Part, Report};
use attache_store::{MemoryStore, ObjectStore};
use tokio_util::sync::CancellationToken;

use crate::failure::interrupted;

/// What a tool works with.
#[derive(Clone)]
pub struct Context {
    /// The project and its rules. It should carry nothing that the user allowed for their own
    /// attachments, such as a denied file.
    pub admitter: Admitter,
    /// Ends the call early.
    pub interrupt: CancellationToken,
    /// What was attached earlier in the conversation.
    pub attachments: Arc<dyn Attachments>,
    /// How the calling model sees pictures.
    pub sight: Sight,
}

/// The earlier attachments that a model may ask for again.
pub trait Attachments: Send + Sync {
    /// Lists them. This may block.
    fn in_reach(&self) -> Result<InReach, Report>;

    /// Where the objects that they refer to are kept, and what was read of documents is cached.
    fn store(&self) -> Arc<dyn ObjectStore>;
}

/// Attachments, the latest first.
#[derive(Debug, Clone, Default)]
pub struct InReach {
    /// The user's, which answer to their names and their ids.
    pub from_user: Vec<Part>,
    /// These answer only to their ids, so that none is served in place of a project file.
    pub from_tools: Vec<Part>,
}

#[derive(Default)]
struct NoAttachments(Arc<MemoryStore>);

impl Attachments for NoAttachments {
    fn in_reach(&self) -> Result<InReach, Report> {
        Ok(InReach::default())
    }

    fn store(&self) -> Arc<dyn ObjectStore> {
        self.0.clone()
    }
}

impl Context {
    /// A context in which only the project's files are in reach.
    pub fn new(admitter: Admitter) -> Self {
        Self {
            sight: Sight::of_admitted(&admitter.rules().image),
            admitter,
            interrupt: CancellationToken::new(),
            attachments: Arc::new(NoAttachments::default()),
        }
    }

    /// Runs blocking work off the async reactor, and stops waiting for it on an interruption.
    pub async fn blocking<T: Send + 'static>(
        &self,
        work: impl FnOnce(&Self) -> Result<T, Report> + Send + 'static,
    ) -> Result<T, Report> {
        let context = self.clone();
        let task = tokio::task::spawn_blocking(move || work(&context));
        match self.interrupt.run_until_cancelled(task).await {
            Some(Ok(result)) => result,
            Some(Err(error)) if error.is_panic() => std::panic::resume_unwind(error.into_panic()),
            Some(Err(_)) | None => Err(interrupted()),
        }
    }

    /// A reader that pages long text from its start, and stops on an interruption.
    pub(crate) fn reader(&self, pictures: Pictures) -> Reader {
        let options = Options { oversize: Oversize::KeepStart, pictures, ..Options::default() };
        let interrupt = self.interrupt.clone();
        let admitter = self.admitter.clone().with(options);
        Reader::new(
            admitter.interrupted_by(move || interrupt.is_cancelled()),
            self.attachments.store(),
        )
    }

    /// Models often write a path inside the project as an absolute one.
    pub(crate) fn project_relative(&self, path: &str) -> PathBuf {
        let path = Path::new(path);
        path.strip_prefix(self.admitter.project().root()).unwrap_or(path).to_owned()
    }
}
