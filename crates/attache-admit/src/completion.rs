//! Completes `@` mentions from the project's files.

use std::sync::{Arc, Mutex, PoisonError};
use std::time::{Duration, Instant};

use nucleo_matcher::pattern::{AtomKind, CaseMatching, Normalization, Pattern};
use nucleo_matcher::{Config, Matcher, Utf32Str};

use crate::admit::Admitter;
use crate::source::Project;

const MAX_PATHS: usize = 500_000;
/// The project is walked again after a pause this long, so new files appear but typing never waits.
const STALE_AFTER: Duration = Duration::from_secs(5);

/// One project's paths, remembered between keystrokes.
#[derive(Default)]
pub struct PathIndex(Mutex<Option<Walked>>);

struct Walked {
    paths: Arc<[String]>,
    last_used: Instant,
}

impl PathIndex {
    /// The files and folders that best match `query`, honouring ignore files and the deny list.
    /// Folders end in `/`. This may walk the whole project.
    pub fn complete(&self, admitter: &Admitter, query: &str, limit: usize) -> Vec<String> {
        let paths = self.paths(admitter.project());
        rank(query, paths.iter().map(String::as_str))
            .into_iter()
            .map(|index| &paths[index])
            .filter(|path| admitter.check_denied(path.as_ref()).is_ok())
            .take(limit)
            .cloned()
            .collect()
    }

    fn paths(&self, project: &Project) -> Arc<[String]> {
        let mut walked = self.0.lock().unwrap_or_else(PoisonError::into_inner);
        let paths = match walked.take() {
            Some(recent) if recent.last_used.elapsed() < STALE_AFTER => recent.paths,
            _ => walk(project),
        };
        *walked = Some(Walked { paths: paths.clone(), last_used: Instant::now() });
        paths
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
    let mut matcher = Matcher::new(Config::DEFAULT.match_paths());
    let mut buffer = Vec::new();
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
