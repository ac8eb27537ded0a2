//! Completes `@` mentions from a workspace's files.

pub(crate) use attache_content::PathIndex;
pub use attache_content::rank;

use crate::engine::Workspace;

impl Workspace {
    /// The files and folders that best match `query`, honouring ignore files and the deny list.
    /// Folders end in `/`. This may walk the whole project.
    pub fn complete(&self, query: &str, limit: usize) -> Vec<String> {
        self.paths.complete(&self.admitter, query, limit)
    }
}
