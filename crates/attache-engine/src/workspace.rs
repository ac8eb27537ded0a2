//! Projects with their settings.

use std::collections::{BTreeMap, HashMap};
use std::path::{Path, PathBuf};
use std::sync::{Arc, Mutex};

use attache_content::{Admitter, PathIndex, displayable};

use crate::command::Command;
use crate::error::{EngineError, Result};
use crate::session::Session;
use crate::settings::ProjectLoader;
use crate::tasks::lock;

/// A project with its settings.
pub struct Workspace {
    /// Admits attachments under the project's rules.
    pub admitter: Admitter,
    /// Its prompt templates, by name.
    pub commands: BTreeMap<String, Command>,
    paths: PathIndex,
}

impl Workspace {
    /// The files and folders that best match `query`, honouring ignore files and the deny list.
    /// Folders end in `/`. This may walk the whole project.
    pub fn complete(&self, query: &str, limit: usize) -> Vec<String> {
        self.paths.complete(&self.admitter, query, limit)
    }

    /// The command of this name.
    pub fn command(&self, name: &str) -> Result<&Command> {
        self.commands.get(name).ok_or_else(|| EngineError::NoCommand {
            name: name.to_owned(),
            known: self.commands.keys().cloned().collect(),
        })
    }
}

/// The projects that have been opened. Each one's settings are loaded once.
pub(crate) struct Workspaces {
    /// The root of the project that the user is in.
    pub current: PathBuf,
    load: Arc<ProjectLoader>,
    opened: Mutex<HashMap<PathBuf, Arc<Workspace>>>,
}

impl Workspaces {
    pub(crate) fn new(current: PathBuf, load: Arc<ProjectLoader>) -> Self {
        Self { current, load, opened: Mutex::default() }
    }

    pub(crate) fn of(&self, session: &Session) -> Result<Arc<Workspace>> {
        // A path that is not Unicode is stored with replacement characters.
        let is_current = session.project.to_string_lossy() == self.current.to_string_lossy();
        let root = if is_current { &self.current } else { &session.project };
        if !root.is_dir() {
            return Err(EngineError::ProjectMoved {
                session: session.id.clone(),
                project: displayable(&root.to_string_lossy(), 1024),
            });
        }
        self.at(root)
    }

    pub(crate) fn at(&self, root: &Path) -> Result<Arc<Workspace>> {
        if let Some(workspace) = lock(&self.opened).get(root) {
            return Ok(workspace.clone());
        }
        let settings = (self.load)(root).map_err(|report| EngineError::Project(report.into()))?;
        let admitter = Admitter::new(root, settings.rules)
            .map_err(EngineError::io("open the project folder"))?;
        let workspace = Arc::new(Workspace {
            admitter,
            commands: settings.commands,
            paths: PathIndex::default(),
        });
        Ok(lock(&self.opened).entry(root.to_owned()).or_insert(workspace).clone())
    }
}
