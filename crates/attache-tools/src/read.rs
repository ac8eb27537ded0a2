//! `read`: a page of text, a folder's entries, an image, or an earlier attachment.

use std::fmt::Write;

use attache_model::{Extent, Part, Report, Span, TextKind, TextPart};
use schemars::JsonSchema;
use serde::Deserialize;

use crate::context::Context;
use crate::failure::invalid_arguments;
use crate::named::{Named, Target};
use crate::output::{ToolOutput, ToolResult};
use crate::tool::Tool;

/// The `read` tool, which admits a file under the same rules as an attachment.
pub struct Read;

impl Tool for Read {
    const NAME: &'static str = "read";
    const DESCRIPTION: &'static str = "Reads a text file a page at a time, lists a folder, or shows an image or an earlier attachment.";
    type Arguments = ReadArguments;

    async fn run(&self, context: &Context, arguments: ReadArguments) -> ToolResult {
        context.blocking(|context| read(context, arguments)).await
    }
}

#[derive(Deserialize, JsonSchema)]
pub struct ReadArguments {
    /// A path from the project root, or an attachment's sha256: id or name
    #[serde(alias = "filePath", alias = "file_path", alias = "id", alias = "attachment")]
    path: String,
    /// The first line, from 1
    offset: Option<usize>,
    /// The most lines
    limit: Option<usize>,
}

fn read(context: &Context, ReadArguments { path, offset, limit }: ReadArguments) -> ToolResult {
    let start = offset.unwrap_or(1).max(1);
    let lines = Span { start, end: limit.map(|limit| start.saturating_add(limit.max(1) - 1)) };
    let named = Named::find(context, &path)?;
    let is_attached = !matches!(named.target, Target::Project(_));
    let mut notes = Vec::new();
    if matches!(named.target, Target::ByName(_)) {
        notes
            .push("No project file has that path. This is the copy as it was attached.".to_owned());
    }
    notes.extend(named.ambiguity());

    let mut output = ToolOutput::from(named.open(context, Some(lines))?);
    if let [Part::File(file)] = &mut output.parts[..] {
        let held = Held::of(file);
        let (shown, end) = if is_attached {
            let start = if offset.is_some() { start } else { held.first };
            (keep_lines(file, start, limit)?, held.last)
        } else {
            (held, held.total)
        };
        let noun = match file.kind {
            TextKind::Directory => "folder",
            TextKind::File => {
                file.text = numbered(&file.text, shown.first);
                "file"
            }
        };
        if shown.last < end {
            notes.push(format!("The {noun} goes on: read again with offset {}.", shown.last + 1));
        }
    }
    output.parts.extend(notes.into_iter().map(Part::text));
    Ok(output)
}

/// Which lines of its source a text holds.
#[derive(Clone, Copy)]
struct Held {
    first: usize,
    last: usize,
    total: usize,
}

impl Held {
    fn of(file: &TextPart) -> Self {
        let count = file.text.lines().count();
        let (first, total) = match file.extent {
            Some(Extent::Lines { first, total, .. }) => (first, total),
            Some(Extent::StartOfLine { line, total } | Extent::PartOfLine { line, total, .. }) => {
                (line, total)
            }
            Some(Extent::LastLines { total, .. }) => (total.saturating_sub(count) + 1, total),
            Some(Extent::FirstEntries { total, .. }) => (1, total),
            Some(Extent::LastBytes { .. }) | None => (1, count),
        };
        Self { first, last: first.saturating_add(count).saturating_sub(1), total }
    }
}

/// Cuts an attached text down to `limit` lines from `first`, counted as in its source.
fn keep_lines(file: &mut TextPart, first: usize, limit: Option<usize>) -> Result<Held, Report> {
    let held = Held::of(file);
    if first != held.first && !(held.first..=held.last).contains(&first) {
        let reason = format!("only lines {}-{} were attached", held.first, held.last);
        return Err(invalid_arguments(reason));
    }
    let limit = limit.unwrap_or(usize::MAX).max(1);
    let last = first.saturating_add(limit - 1).min(held.last);
    if (first, last) != (held.first, held.last) {
        file.text = file.text.split_inclusive('\n').skip(first - held.first).take(limit).collect();
        file.extent = Some(Extent::Lines { first, last, total: held.total });
    }
    Ok(Held { first, last, ..held })
}

fn numbered(text: &str, first: usize) -> String {
    (first..).zip(text.lines()).fold(String::new(), |mut page, (number, line)| {
        let _ = writeln!(page, "{number}: {line}");
        page
    })
}
