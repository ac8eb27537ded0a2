//! The project's files, as the tools see them. Ignore files are honoured, no link is followed, and a
//! denied file is never seen.

use std::path::{Path, PathBuf};

use attache_admit::{AdmitError, Project};
use attache_model::Report;
use globset::GlobBuilder;

use crate::context::Context;
use crate::failure::invalid_arguments;
use crate::output::ToolOutput;

pub(crate) const MAX_RESULTS: usize = 200;

pub(crate) fn resolve(context: &Context, path: &str) -> Result<PathBuf, AdmitError> {
    let real = context.admitter.project().resolve(&context.project_relative(path));
    real.map_err(|reason| AdmitError::new(path.to_owned(), reason))
}

/// The regular files below `start` that match `pattern`, with their project-relative names.
pub(crate) fn files<'a>(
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

/// Results a line each, and then what the model should know of them.
pub(crate) fn listing(mut lines: Vec<String>, has_more: bool, notes: Vec<String>) -> ToolOutput {
    if lines.is_empty() {
        lines.push("Nothing found.".to_owned());
    }
    if has_more {
        lines.push(format!("There are more than {MAX_RESULTS} results; narrow the search."));
    }
    lines.extend(notes);
    ToolOutput::text(lines.join("\n"))
}
