//! `glob` and `grep`. They honour ignore files, follow no links, and never see a denied file.

use std::io;
use std::path::{Path, PathBuf};

use attache_admit::{AdmitError, AdmitErrorKind, Admitter, Project};
use attache_model::{Report, printable};
use globset::GlobBuilder;
use grep_regex::{RegexMatcher, RegexMatcherBuilder};
use grep_searcher::{BinaryDetection, SearcherBuilder, sinks};
use schemars::JsonSchema;
use serde::Deserialize;

use crate::context::Context;
use crate::failure::invalid_arguments;
use crate::output::{ToolOutput, ToolResult};
use crate::tool::Tool;

const MAX_RESULTS: usize = 200;
const MAX_LINE_BYTES: usize = 240;
/// A file with a longer line than this is not source code.
const MAX_BUFFER_BYTES: usize = 20 << 20;

/// The `glob` tool, which finds files by name.
pub struct Glob;

impl Tool for Glob {
    const NAME: &'static str = "glob";
    const DESCRIPTION: &'static str = "Finds project files by name.";
    type Arguments = GlobArguments;

    async fn run(&self, context: &Context, arguments: GlobArguments) -> ToolResult {
        context.blocking(|context| glob(context, arguments)).await
    }
}

#[derive(Deserialize, JsonSchema)]
pub struct GlobArguments {
    /// Such as *.rs or src/**/*.png
    pattern: String,
    /// The folder to search, if not the whole project
    path: Option<String>,
}

/// The `grep` tool, which finds lines by a regular expression.
pub struct Grep;

impl Tool for Grep {
    const NAME: &'static str = "grep";
    const DESCRIPTION: &'static str = "Finds lines in project files.";
    type Arguments = GrepArguments;

    async fn run(&self, context: &Context, arguments: GrepArguments) -> ToolResult {
        context.blocking(|context| grep(context, arguments)).await
    }
}

#[derive(Deserialize, JsonSchema)]
pub struct GrepArguments {
    /// A regular expression
    pattern: String,
    /// The file or folder to search, if not the whole project
    path: Option<String>,
    /// Only files that match this glob
    include: Option<String>,
}

fn glob(context: &Context, arguments: GlobArguments) -> ToolResult {
    let start = resolve(context, arguments.path.as_deref().unwrap_or("."))?;
    let files = files(context, start, Some(&arguments.pattern))?;
    Ok(listing(files.map(|(_, name)| name)))
}

fn grep(context: &Context, arguments: GrepArguments) -> ToolResult {
    let admitter = &context.admitter;
    let matcher = RegexMatcherBuilder::new().line_terminator(Some(b'\n')).build(&arguments.pattern);
    let matcher = matcher.map_err(invalid_arguments)?;
    let path = arguments.path.as_deref().unwrap_or(".");
    let start = resolve(context, path)?;
    if !start.is_dir() {
        let found = grep_named(admitter, &matcher, path, &start);
        return Ok(listing(
            found.map_err(|reason| AdmitError::new(path.to_owned(), reason))?.into_iter(),
        ));
    }
    let files = files(context, start, arguments.include.as_deref())?;
    Ok(listing(files.flat_map(|(path, name)| {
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
) -> Result<Vec<String>, AdmitErrorKind> {
    admitter.check_denied(given.as_ref())?;
    admitter.check_denied(real)?;
    if !real.is_file() {
        return Err(AdmitErrorKind::NotRegular);
    }
    if admitter.holds_private_key(real) {
        return Err(AdmitErrorKind::PrivateKey);
    }
    let name = admitter.project().relative(real).ok_or(AdmitErrorKind::OutsideProject)?;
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

fn resolve(context: &Context, path: &str) -> Result<PathBuf, AdmitError> {
    let real = context.admitter.project().resolve(&context.project_relative(path));
    real.map_err(|reason| AdmitError::new(path.to_owned(), reason))
}

/// The regular files below `start` that match `pattern`, with their project-relative names.
fn files<'a>(
    context: &'a Context,
    start: PathBuf,
    pattern: Option<&str>,
) -> Result<impl Iterator<Item = (PathBuf, String)> + use<'a>, Report> {
    let admitter = &context.admitter;
    let project = admitter.project();
    // As in ignore files, a pattern with no slash matches at any depth.
    let pattern = pattern.unwrap_or("*").trim_start_matches("./");
    let pattern = if pattern.contains('/') { pattern.to_owned() } else { format!("**/{pattern}") };
    let glob = GlobBuilder::new(&pattern)
        .literal_separator(true)
        .build()
        .map_err(invalid_arguments)?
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

fn listing(results: impl Iterator<Item = String>) -> ToolOutput {
    let mut lines: Vec<_> = results.take(MAX_RESULTS + 1).collect();
    if let Some(beyond) = lines.get_mut(MAX_RESULTS) {
        *beyond = format!("There are more than {MAX_RESULTS} results; narrow the search.");
    }
    ToolOutput::text(if lines.is_empty() { "Nothing found.".to_owned() } else { lines.join("\n") })
}
