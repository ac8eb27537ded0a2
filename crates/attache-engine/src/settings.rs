//! All that the engine is told of the world. It reads no environment and no configuration itself.

use std::collections::BTreeMap;
use std::fmt;
use std::path::{Path, PathBuf};
use std::sync::Arc;
use std::time::Duration;

use attache_content::wire::Catalogue;
use attache_content::{Report, Rules};

use crate::command::Command;

/// What an engine is opened with.
#[derive(Clone)]
pub struct Settings {
    /// The folder for the database and the attachment store.
    pub data_dir: PathBuf,
    /// The database's file name in that folder.
    pub database: String,
    /// The root of the project that the user is in.
    pub project: PathBuf,
    /// The providers and models.
    pub catalogue: Catalogue,
    /// The `provider/model` for prompts that name none.
    pub model: Option<String>,
    /// API keys, by the name of the environment variable that each came from.
    pub keys: BTreeMap<String, Secret>,
    /// How long to wait for providers.
    pub timeouts: Timeouts,
    /// Gives the settings of a project, by its root. It is asked once for each.
    pub load_project: Arc<ProjectLoader>,
}

type ProjectLoader = dyn Fn(&Path) -> Result<ProjectSettings, Report> + Send + Sync;

/// What may differ from one project to another.
#[derive(Debug, Clone, Default)]
pub struct ProjectSettings {
    /// The limits on attachments.
    pub rules: Rules,
    /// Prompt templates by name.
    pub commands: BTreeMap<String, Command>,
}

/// How long to wait for providers.
#[derive(Debug, Clone, Copy, PartialEq, Eq)]
pub struct Timeouts {
    /// For a connection. Default: 10 seconds.
    pub connect: Duration,
    /// For the next byte of an answer. Default: 5 minutes, since local models can be slow to start.
    pub idle: Duration,
    /// Before the first retry. Each later wait is twice as long. Default: half a second.
    pub first_retry: Duration,
}

/// A key. It has no display form, so it cannot slip into a message.
#[derive(Clone, PartialEq, Eq)]
pub struct Secret(pub(crate) String);

impl Settings {
    /// The defaults, with no model and no keys.
    pub fn new(data_dir: impl Into<PathBuf>, project: impl Into<PathBuf>) -> Self {
        Self {
            data_dir: data_dir.into(),
            database: "attache.db".to_owned(),
            project: project.into(),
            catalogue: Catalogue::builtin(),
            model: None,
            keys: BTreeMap::new(),
            timeouts: Timeouts::default(),
            load_project: Arc::new(|_| Ok(ProjectSettings::default())),
        }
    }
}

impl Default for Timeouts {
    fn default() -> Self {
        Self {
            connect: Duration::from_secs(10),
            idle: Duration::from_secs(300),
            first_retry: Duration::from_millis(500),
        }
    }
}

impl Secret {
    /// Wraps a key, without the white space that copying one often brings along.
    pub fn new(key: &str) -> Self {
        Self(key.trim().to_owned())
    }
}

impl fmt::Debug for Secret {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.write_str("Secret(..)")
    }
}
