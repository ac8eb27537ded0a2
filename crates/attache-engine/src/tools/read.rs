//! `read`: a page of text, a folder's entries, an image, or an attachment of this session.

use std::fmt::Write;

use attache_content::wire::Tool;
use attache_content::{
    Admitted, Attachment, Extent, LineRange, Options, Oversize, Part, Source, TextKind,
};
use serde::Deserialize;
use serde_json::json;

use super::{ToolContext, ToolResult, project_relative, tool};
use crate::error::EngineError;

pub(super) fn definition() -> Tool {
    let properties = json!({
        "path": { "type": "string", "description": "A path from the project root, or an attachment's sha256: id or name" },
        "offset": { "type": "integer", "description": "The first line, from 1" },
        "limit": { "type": "integer", "description": "The most lines" },
    });
    let description = "Reads a text file a page at a time, lists a folder, or shows an image or an earlier attachment.";
    tool("read", description, properties, &["path"])
}

#[derive(Deserialize)]
pub(super) struct Arguments {
    #[serde(alias = "filePath", alias = "file_path", alias = "id", alias = "attachment")]
    path: String,
    offset: Option<usize>,
    limit: Option<usize>,
}

pub(super) fn read(
    context: &ToolContext,
    Arguments { path, offset, limit }: Arguments,
) -> ToolResult {
    let start = offset.unwrap_or(1).max(1);
    let lines = LineRange { start, end: limit.map(|limit| start.saturating_add(limit.max(1) - 1)) };
    let mut output = open(context, &path, Some(lines))?;
    if let [Part::File(file)] = &mut output.parts[..]
        && file.kind == TextKind::File
    {
        let (first, last, total) = match file.extent {
            Some(Extent::Lines { first, last, total }) => (first, last, total),
            Some(Extent::StartOfLine { line, total }) => (line, line, total),
            _ => (1, 0, 0),
        };
        file.text =
            (first..).zip(file.text.lines()).fold(String::new(), |mut page, (number, line)| {
                let _ = writeln!(page, "{number}: {line}");
                page
            });
        output.parts.extend((last < total).then(|| {
            Part::text(format!("The file goes on: read again with offset {}.", last + 1))
        }));
    }
    Ok(output)
}

/// Admits a project file, or else takes up the session's latest attachment of that id or name.
pub(super) fn open(context: &ToolContext, name: &str, lines: Option<LineRange>) -> ToolResult {
    let admitter =
        context.admitter()?.with(Options { oversize: Oversize::KeepStart, ..Options::default() });
    let mut path = project_relative(&admitter, name);
    let real = admitter.project().root().join(&path);
    if !real.exists() {
        let attachments = context.engine.attachments(&context.session.id)?;
        match attachments
            .into_iter()
            .rfind(|info| !info.detached && info.is_called(name))
            .map(|info| info.part)
        {
            Some(Part::Image(image)) => {
                return Ok(Admitted::reopen(context.engine.store(), image)?);
            }
            Some(part) => return Ok(part.into()),
            None if name.starts_with("sha256:") => {
                return Err(EngineError::NoAttachment(name.to_owned()).into());
            }
            None => {}
        }
    } else if real.is_dir() {
        path = std::path::Path::new(".").join(path).join("");
    }
    Ok(admitter.admit(Attachment::from(Source::ProjectPath { path, lines }))?)
}
