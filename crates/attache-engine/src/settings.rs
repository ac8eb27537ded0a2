//! All that the engine is told of the world. It reads no environment and no configuration itself.

use std::collections::BTreeMap;
use std::path::{Path, PathBuf};
use std::sync::Arc;

use attache_content::wire::Catalogue;
use attache_content::{Report, Rules};
use attache_provider::{Secret, Timeouts};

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

pub(crate) type ProjectLoader = dyn Fn(&Path) -> Result<ProjectSettings, Report> + Send + Sync;

/// What may differ from one project to another.
#[derive(Debug, Clone, Default)]
pub struct ProjectSettings {
    /// The limits on attachments.
    pub rules: Rules,
    /// Prompt templates by name.
    pub commands: BTreeMap<String, Command>,
}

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
