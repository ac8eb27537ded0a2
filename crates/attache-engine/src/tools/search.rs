//! `glob` and `grep`. They honour ignore files, follow no links, and never see a denied file.

use std::io;
use std::path::{Path, PathBuf};

use attache_content::wire::ToolSpec;
use attache_content::{AdmitError, Admitter, Part, Project, Refusal, Report, printable};
use globset::GlobBuilder;
use grep_regex::{RegexMatcher, RegexMatcherBuilder};
use grep_searcher::{BinaryDetection, SearcherBuilder, sinks};
use serde::Deserialize;
use serde_json::json;

use super::{ToolContext, ToolResult, invalid_arguments, project_relative, tool};

const MAX_RESULTS: usize = 200;
const MAX_LINE_BYTES: usize = 240;
/// A file with a longer line than this is not source code.
const MAX_BUFFER_BYTES: usize = 20 << 20;

pub(super) fn glob_definition() -> ToolSpec {
    let properties = json!({
        "pattern": { "type": "string", "description": "Such as *.rs or src/**/*.png" },
        "path": { "type": "string", "description": "The folder to search, if not the whole project" },
    });
    tool("glob", "Finds project files by name.", properties, &["pattern"])
}

pub(super) fn grep_definition() -> ToolSpec {
    let properties = json!({
        "pattern": { "type": "string", "description": "A regular expression" },
        "path": { "type": "string", "description": "The file or folder to search, if not the whole project" },
        "include": { "type": "string", "description": "Only files that match this glob" },
    });
    tool("grep", "Finds lines in project files.", properties, &["pattern"])
}

#[derive(Deserialize)]
pub(super) struct Arguments {
    pattern: String,
    path: Option<String>,
    include: Option<String>,
}

pub(super) fn glob(context: &ToolContext, arguments: Arguments) -> ToolResult {
    let admitter = context.admitter()?;
    let start = resolve(&admitter, arguments.path.as_deref().unwrap_or("."))?;
    let files = files(context, &admitter, start, Some(&arguments.pattern))?;
    Ok(report(files.map(|(_, name)| name)))
}

pub(super) fn grep(context: &ToolContext, arguments: Arguments) -> ToolResult {
    let admitter = context.admitter()?;
    let matcher = RegexMatcherBuilder::new().line_terminator(Some(b'\n')).build(&arguments.pattern);
    let matcher = matcher.map_err(|error| invalid_arguments(&error))?;
    let path = arguments.path.as_deref().unwrap_or(".");
    let start = resolve(&admitter, path)?;
    if !start.is_dir() {
        let found = grep_named(&admitter, &matcher, path, &start);
        return Ok(report(
            found.map_err(|reason| AdmitError::new(path.to_owned(), reason))?.into_iter(),
        ));
    }
    let files = files(context, &admitter, start, arguments.include.as_deref())?;
    Ok(report(files.flat_map(|(path, name)| {
        // Among many files, one that is binary or cannot be read has no matches to show.
        matching_lines(&matcher, &path, &name, BinaryDetection::quit(0))
            .ok()
            .filter(|found| !found.is_empty() && !admitter.holds_private_key(&path))
            .unwrap_or_default()
    })))
}

/// A file that is asked for by name is searched whatever it holds, or the model is told why not.
fn grep_named(
    admitter: &Admitter,
    matcher: &RegexMatcher,
    given: &str,
    real: &Path,
) -> Result<Vec<String>, Refusal> {
    admitter.check_denied(given.as_ref())?;
    admitter.check_denied(real)?;
    if !real.is_file() {
        return Err(Refusal::NotRegular);
    }
    if admitter.holds_private_key(real) {
        return Err(Refusal::PrivateKey);
    }
    let name = admitter.project().relative(real).ok_or(Refusal::OutsideProject)?;
    Ok(matching_lines(matcher, real, &name, BinaryDetection::none())?)
}

fn matching_lines(
    matcher: &RegexMatcher,
    path: &Path,
    name: &str,
    binary: BinaryDetection,
) -> io::Result<Vec<String>> {
    let mut found = Vec::new();
    let sink = sinks::Lossy(|number, line: &str| {
        let start = printable(&line[..line.floor_char_boundary(MAX_LINE_BYTES)]);
        found.push(format!("{name}:{number}: {}", start.trim_end()));
        Ok(found.len() <= MAX_RESULTS)
    });
    let mut searcher =
        SearcherBuilder::new().binary_detection(binary).heap_limit(Some(MAX_BUFFER_BYTES)).build();
    searcher.search_path(matcher, path, sink)?;
    Ok(found)
}

fn resolve(admitter: &Admitter, path: &str) -> Result<PathBuf, AdmitError> {
    let real = admitter.project().resolve(&project_relative(admitter, path));
    real.map_err(|reason| AdmitError::new(path.to_owned(), reason))
}

/// The regular files below `start` that match `pattern`, with their project-relative names.
fn files<'a>(
    context: &'a ToolContext,
    admitter: &'a Admitter,
    start: PathBuf,
    pattern: Option<&str>,
) -> Result<impl Iterator<Item = (PathBuf, String)> + use<'a>, Report> {
    let project = admitter.project();
    // As in ignore files, a pattern with no slash matches at any depth.
    let pattern = pattern.unwrap_or("*").trim_start_matches("./");
    let pattern = if pattern.contains('/') { pattern.to_owned() } else { format!("**/{pattern}") };
    let glob = GlobBuilder::new(&pattern)
        .literal_separator(true)
        .build()
        .map_err(|error| invalid_arguments(&error))?
        .compile_matcher();

    let walk = Project::walker(&start).sort_by_file_path(Path::cmp).build().flatten();
    let files = walk
        .take_while(|_| !context.interrupt.is_cancelled())
        .filter(|entry| entry.file_type().is_some_and(|kind| kind.is_file()));
    Ok(files.map(|entry| entry.into_path()).filter_map(move |path| {
        let name = project.relative(&path)?;
        let matches = glob.is_match(&name)
            || path.strip_prefix(&start).is_ok_and(|below| glob.is_match(below));
        (matches && admitter.check_denied(&path).is_ok()).then_some((path, name))
    }))
}

fn report(results: impl Iterator<Item = String>) -> attache_content::Admitted {
    let mut lines: Vec<_> = results.take(MAX_RESULTS + 1).collect();
    if let Some(beyond) = lines.get_mut(MAX_RESULTS) {
        *beyond = format!("There are more than {MAX_RESULTS} results; narrow the search.");
    }
    Part::text(if lines.is_empty() { "Nothing found.".to_owned() } else { lines.join("\n") }).into()
}
