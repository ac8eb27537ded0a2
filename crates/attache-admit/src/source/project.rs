//! The folder that mentions and tools are confined to.

use std::io;
use std::path::{Component, Path, PathBuf};

use attache_model::displayable;

use super::spelling;
use crate::error::AdmitErrorKind;

/// How many files are looked at for a name like one that was not found.
const SUGGESTION_SEARCH_LIMIT: usize = 5000;

/// A project root, with symbolic links resolved.
#[derive(Debug, Clone, PartialEq, Eq)]
pub struct Project {
    root: PathBuf,
}

impl Project {
    /// The project whose root is `root`.
    pub fn new(root: &Path) -> io::Result<Self> {
        Ok(Self { root: dunce::canonicalize(root)? })
    }

    /// The Git work tree around `folder`, or else `folder` itself.
    pub fn around(folder: &Path) -> io::Result<Self> {
        let folder = dunce::canonicalize(folder)?;
        let work_tree = folder.ancestors().find(|ancestor| ancestor.join(".git").exists());
        Ok(Self { root: work_tree.unwrap_or(&folder).to_owned() })
    }

    /// The absolute root.
    pub fn root(&self) -> &Path {
        &self.root
    }

    /// The real location of a project-relative path. Neither `..` nor a link can lead outside.
    pub fn resolve(&self, relative: &Path) -> Result<PathBuf, AdmitErrorKind> {
        if climbs_out(relative) {
            return Err(AdmitErrorKind::OutsideProject);
        }
        let Some(found) = spelling::locate(&self.root.join(relative)) else {
            let files = self.files().take(SUGGESTION_SEARCH_LIMIT);
            return Err(AdmitErrorKind::NotFound { near: spelling::near_matches(relative, files) });
        };
        let real = dunce::canonicalize(found)?;
        if real.starts_with(&self.root) { Ok(real) } else { Err(AdmitErrorKind::OutsideProject) }
    }

    /// Whether a project-relative path goes on below a file, as `a.zip/member` does.
    pub fn leads_into_file(&self, relative: &Path) -> bool {
        !climbs_out(relative) && split_at_file(&self.root, relative).is_some()
    }

    /// How to write a real path relative to the root, if it lies below it.
    pub fn relative(&self, real: &Path) -> Option<String> {
        let steps = real.strip_prefix(&self.root).ok()?.iter().map(|step| step.to_string_lossy());
        Some(displayable(&steps.collect::<Vec<_>>().join("/"), usize::MAX))
    }

    /// A walk below `start` that honours ignore files, skips `.git` and follows no links.
    pub fn walker(start: &Path) -> ignore::WalkBuilder {
        let mut walker = ignore::WalkBuilder::new(start);
        // The global ignore file would be found through the environment.
        walker.hidden(false).require_git(false).git_global(false);
        walker.filter_entry(|entry| entry.file_name() != ".git");
        walker
    }

    fn files(&self) -> impl Iterator<Item = PathBuf> {
        let entries = Self::walker(&self.root).build().flatten();
        entries.filter_map(|entry| Some(entry.path().strip_prefix(&self.root).ok()?.to_owned()))
    }
}

/// The part of `path` that names a regular file from `base`, and what follows it.
pub(crate) fn split_at_file(base: &Path, path: &Path) -> Option<(PathBuf, String)> {
    let container = path.ancestors().skip(1).find(|ancestor| base.join(ancestor).is_file())?;
    let steps = path.strip_prefix(container).ok()?.iter().map(|step| step.to_string_lossy());
    Some((container.to_owned(), steps.collect::<Vec<_>>().join("/")))
}

/// Judges by the text alone, so a refusal never tells whether something exists outside.
fn climbs_out(relative: &Path) -> bool {
    let depth = relative.components().try_fold(0usize, |depth, component| match component {
        Component::Normal(name) if depth == 0 && name == "~" => None,
        Component::Normal(_) => Some(depth + 1),
        Component::CurDir => Some(depth),
        Component::ParentDir => depth.checked_sub(1),
        Component::RootDir | Component::Prefix(_) => None,
    });
    depth.is_none()
}
