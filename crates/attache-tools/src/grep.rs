//! `grep`: finds lines in project files, documents and attachments.

use std::collections::{BTreeSet, HashSet};
use std::path::{Path, PathBuf};

use attache_admit::{
    AdmitError, AdmitErrorKind, Admitter, Found, Pattern, Pictures, Reader, Source, Subject,
};
use attache_model::Report;
use attache_model::document::{DocumentKind, Signature};
use schemars::JsonSchema;
use serde::Deserialize;

use crate::context::Context;
use crate::named::Named;
use crate::output::ToolResult;
use crate::tool::Tool;
use crate::walk::{self, MAX_RESULTS};

/// The most remarks on files that were not searched.
const MAX_NOTES: usize = 10;
/// A folder's search opens ZIP files of these names, and no other archive, since a build leaves many.
const ZIPPED_DOCUMENTS: [&str; 10] =
    ["docx", "docm", "pptx", "pptm", "xlsx", "xlsm", "odt", "odp", "ods", "epub"];

/// The `grep` tool, which finds lines by a regular expression.
pub struct Grep;

impl Tool for Grep {
    const NAME: &'static str = "grep";
    const DESCRIPTION: &'static str =
        "Finds lines in project files and documents, or anywhere in a long attachment.";
    type Arguments = GrepArguments;

    async fn run(&self, context: &Context, arguments: GrepArguments) -> ToolResult {
        context.blocking(|context| grep(context, arguments)).await
    }
}

#[derive(Deserialize, JsonSchema)]
pub struct GrepArguments {
    /// A regular expression
    pattern: String,
    /// A file, a folder, or an attachment's sha256: id or name, if not the whole project
    path: Option<String>,
    /// Only files that match this glob
    include: Option<String>,
}

fn grep(context: &Context, arguments: GrepArguments) -> ToolResult {
    let pattern = Pattern::new(&arguments.pattern)?;
    let reader = context.reader(Pictures::None);
    let path = arguments.path.as_deref().unwrap_or(".");
    let found = match walk::resolve(context, path) {
        Ok(folder) if folder.is_dir() => {
            let files = walk::files(context, folder, arguments.include.as_deref())?;
            let mut walked = HashSet::new();
            let files = files.inspect(|(_, name)| walked.extend([name.clone()]));
            let mut found = search_files(context, &reader, &pattern, files);
            if arguments.path.is_none() && arguments.include.is_none() && !found.has_more {
                found.notes.extend(attachments_elsewhere(context, &walked)?);
            }
            found
        }
        _ => {
            let named = Named::find(context, path)?;
            let mut found = Found::default();
            for subject in named.every_range() {
                add(&mut found, |limit| reader.search(subject, &pattern, limit))?;
            }
            found.notes.extend(named.remarks());
            found
        }
    };
    let lines = found.matches.iter().map(ToString::to_string).collect();
    Ok(walk::listing(lines, found.has_more, found.notes))
}

fn search_files(
    context: &Context,
    reader: &Reader,
    pattern: &Pattern,
    files: impl Iterator<Item = (PathBuf, String)>,
) -> Found {
    let root = context.admitter.project().root();
    let mut all = Found::default();
    for (real, name) in files.filter(|(real, _)| is_document(real) || pattern.may_occur_in(real)) {
        let path = real.strip_prefix(root).unwrap_or(&real).to_owned();
        let subject = Subject::File(Source::ProjectPath { path, lines: None }.into());
        match add(&mut all, |limit| reader.search(subject, pattern, limit)) {
            Ok(()) => {}
            // That it matches would already tell something of the key.
            Err(error) if error.reason == AdmitErrorKind::PrivateKey => {}
            Err(error) => all.notes.push(format!("{name} was not searched: {}.", error.reason)),
        }
        if all.has_more {
            break;
        }
    }
    if all.notes.len() > MAX_NOTES {
        let more = all.notes.split_off(MAX_NOTES).len();
        all.notes.push(format!("{more} more files were not searched whole."));
    }
    all
}

/// Runs `search` with the number of results that there is still room for.
fn add(
    all: &mut Found,
    search: impl FnOnce(usize) -> Result<Found, AdmitError>,
) -> Result<(), AdmitError> {
    let found = search(MAX_RESULTS - all.matches.len())?;
    all.matches.extend(found.matches);
    all.notes.extend(found.notes);
    all.has_more |= found.has_more;
    Ok(())
}

fn is_document(file: &Path) -> bool {
    match Admitter::signature_of_file(file) {
        None | Some(Signature::Tiff | Signature::Heic) => false,
        Some(Signature::Zip) => file.extension().is_some_and(|extension| {
            ZIPPED_DOCUMENTS.iter().any(|known| extension.eq_ignore_ascii_case(known))
        }),
        Some(_) => true,
    }
}

/// A model that forgets the path would otherwise take "Nothing found" for the answer.
fn attachments_elsewhere(
    context: &Context,
    walked: &HashSet<String>,
) -> Result<Option<String>, Report> {
    let attached = context.attachments.in_reach()?.from_user;
    let documents = attached.iter().filter_map(|part| part.as_document());
    let unsearched = documents.filter(|document| {
        let was_walked = document.path.as_ref().is_some_and(|path| walked.contains(path));
        document.kind == DocumentKind::Zip || (document.view.next.is_some() && !was_walked)
    });
    let names: BTreeSet<_> = unsearched.take(MAX_NOTES).map(|document| document.title()).collect();
    let names = Vec::from_iter(names).join(", ");
    Ok((!names.is_empty())
        .then(|| format!("Attachments were not searched; give one as the path: {names}")))
}
