//! Completes `@` mentions from the project's files.

use std::sync::{Arc, Mutex};
use std::time::{Duration, Instant};

use attache_content::Project;
use nucleo_matcher::pattern::{AtomKind, CaseMatching, Normalization, Pattern};
use nucleo_matcher::{Config, Matcher, Utf32Str};

use crate::engine::{Workspace, lock};

const MAX_PATHS: usize = 500_000;
/// The project is walked again after a pause this long, so new files appear but typing never waits.
const STALE_AFTER: Duration = Duration::from_secs(5);

/// The project's paths, and when they were last used.
#[derive(Default)]
pub(crate) struct PathIndex(Mutex<Option<(Instant, Arc<[String]>)>>);

impl Workspace {
    /// The files and folders that best match `query`, honouring ignore files and the deny list.
    /// Folders end in `/`. This may walk the whole project.
    pub fn complete(&self, query: &str, limit: usize) -> Vec<String> {
        let paths = {
            let mut index = lock(&self.paths.0);
            let fresh = index.take().filter(|(used, _)| used.elapsed() < STALE_AFTER);
            let paths = fresh.map_or_else(|| walk(self.admitter.project()), |(_, paths)| paths);
            index.insert((Instant::now(), paths)).1.clone()
        };
        let best =
            rank(query, paths.iter().map(String::as_str)).into_iter().map(|index| &paths[index]);
        best.filter(|path| self.admitter.check_denied(path.as_ref()).is_ok())
            .take(limit)
            .cloned()
            .collect()
    }
}

/// Shallow paths first, which decides between equal matches.
fn walk(project: &Project) -> Arc<[String]> {
    let relative = |entry: ignore::DirEntry| {
        let path = entry
            .path()
            .strip_prefix(project.root())
            .ok()?
            .to_str()?
            .replace(std::path::MAIN_SEPARATOR, "/");
        Some((entry.depth(), if entry.file_type()?.is_dir() { path + "/" } else { path }))
    };
    let mut paths: Vec<_> = Project::walker(project.root())
        .build()
        .flatten()
        .skip(1)
        .filter_map(relative)
        .take(MAX_PATHS)
        .collect();
    paths.sort_unstable();
    paths.into_iter().map(|(_, path)| path).collect()
}

/// The indices of the candidates that fuzzily match `query`, best first. Equal ones keep their order.
pub fn rank<'a>(query: &str, candidates: impl Iterator<Item = &'a str>) -> Vec<usize> {
    let pattern = Pattern::new(query, CaseMatching::Smart, Normalization::Smart, AtomKind::Fuzzy);
    let (mut matcher, mut buffer) = (Matcher::new(Config::DEFAULT.match_paths()), Vec::new());
    let score = |(index, text)| {
        Some((
            std::cmp::Reverse(pattern.score(Utf32Str::new(text, &mut buffer), &mut matcher)?),
            index,
        ))
    };
    let mut scored: Vec<_> = candidates.enumerate().filter_map(score).collect();
    scored.sort_unstable();
    scored.into_iter().map(|(_, index)| index).collect()
}
