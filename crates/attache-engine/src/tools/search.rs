//! `glob` and `grep`. They honour ignore files, follow no links, and never see a denied file.

use std::path::{Path, PathBuf};

use attache_content::wire::Tool;
use attache_content::{AdmitError, Admitter, Part, Project, Report};
use globset::GlobBuilder;
use grep_regex::RegexMatcherBuilder;
use grep_searcher::{BinaryDetection, SearcherBuilder, sinks};
use serde::Deserialize;
use serde_json::json;

use super::{ToolContext, ToolResult, invalid_arguments, project_relative, tool};

const MAX_RESULTS: usize = 200;
const MAX_LINE_BYTES: usize = 240;
/// A file with a longer line than this is not source code.
const MAX_BUFFER_BYTES: usize = 20 << 20;

pub(super) fn glob_definition() -> Tool {
    let properties = json!({
        "pattern": { "type": "string", "description": "Such as *.rs or src/**/*.png" },
        "path": { "type": "string", "description": "The folder to search, if not the whole project" },
    });
    tool("glob", "Finds project files by name.", properties, &["pattern"])
}

pub(super) fn grep_definition() -> Tool {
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
    let files = files(context, &admitter, arguments.path.as_deref(), Some(&arguments.pattern))?;
    Ok(report(files.map(|(_, name)| name)))
}

pub(super) fn grep(context: &ToolContext, arguments: Arguments) -> ToolResult {
    let admitter = context.admitter()?;
    let matcher = RegexMatcherBuilder::new().line_terminator(Some(b'\n')).build(&arguments.pattern);
    let matcher = matcher.map_err(|error| invalid_arguments(&error))?;
    let mut searcher = SearcherBuilder::new()
        .binary_detection(BinaryDetection::quit(0))
        .heap_limit(Some(MAX_BUFFER_BYTES))
        .build();
    let files = files(context, &admitter, arguments.path.as_deref(), arguments.include.as_deref())?;
    Ok(report(files.flat_map(|(path, name)| {
        let mut found = Vec::new();
        let sink = sinks::Lossy(|number, line: &str| {
            found.push(format!(
                "{name}:{number}: {}",
                line[..line.floor_char_boundary(MAX_LINE_BYTES)].trim_end()
            ));
            Ok(found.len() <= MAX_RESULTS)
        });
        // A file that cannot be read has no matches to show.
        let _ = searcher.search_path(&matcher, &path, sink);
        if !found.is_empty() && admitter.holds_private_key(&path) { Vec::new() } else { found }
    })))
}

/// The regular files below `start` that match `pattern`, with their project-relative names.
fn files<'a>(
    context: &'a ToolContext,
    admitter: &'a Admitter,
    start: Option<&str>,
    pattern: Option<&str>,
) -> Result<impl Iterator<Item = (PathBuf, String)> + use<'a>, Report> {
    let (project, start) = (admitter.project(), start.unwrap_or("."));
    let start = project
        .resolve(&project_relative(admitter, start))
        .map_err(|reason| AdmitError::new(start.to_owned(), reason))?;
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
