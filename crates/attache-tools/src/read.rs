//! `read`: a part of a text or document, a folder's entries, an image, or an earlier attachment.

use std::fmt::Write;

use attache_admit::{Pictures, Reading};
use attache_model::{Moment, Part, Report, Selection, Span, TextKind};
use schemars::JsonSchema;
use serde::Deserialize;
use serde_json::Value;

use crate::context::Context;
use crate::failure::invalid_arguments;
use crate::named::Named;
use crate::output::{ToolOutput, ToolResult};
use crate::tool::Tool;

/// The `read` tool, which admits a file under the same rules as an attachment.
pub struct Read;

impl Tool for Read {
    const NAME: &'static str = "read";
    const DESCRIPTION: &'static str = "Reads a part of a text file or of a document (PDF, Office, \
        notebook, mail, a.zip/member), lists a folder, or shows an image, a video or an earlier attachment.";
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
    /// Pages, slides, sheets or cells, such as "3-5". Lines then count from the first of them
    #[serde(alias = "page")]
    #[schemars(with = "Option<String>")]
    pages: Option<Value>,
    /// The byte of the first line to start at, if that line is very long
    column: Option<usize>,
    /// Seconds of a video or animation: "12-15.5" for more frames, or "12" for one
    #[schemars(with = "Option<String>")]
    at: Option<Value>,
    /// Which of a document's pictures to show. The default, auto, shows what text cannot replace
    #[schemars(with = "Option<String>", extend("enum" = ["auto", "all", "none"]))]
    pictures: Option<Pictures>,
}

impl ReadArguments {
    fn selection(&self) -> Result<Selection, Report> {
        let start = self.offset.unwrap_or(1).max(1);
        let end = self.limit.map(|limit| start.saturating_add(limit.max(1) - 1));
        let has_lines = self.offset.is_some() || self.limit.is_some();
        let lines = has_lines.then_some(Span { start, end });
        Ok(Selection {
            pages: self.pages()?,
            lines,
            column: self.column,
            at: moment(self.at.as_ref())?,
        })
    }

    /// Models also write a single page as a number, and no pages as an empty string.
    fn pages(&self) -> Result<Option<Span>, Report> {
        let pages = match &self.pages {
            None => return Ok(None),
            Some(Value::String(pages)) => pages.replace(' ', ""),
            Some(other) => other.to_string(),
        };
        let refuse =
            || invalid_arguments(format!("pages is {pages}, and not one range such as \"3-5\""));
        (!pages.is_empty()).then(|| Span::parse(&pages).ok_or_else(refuse)).transpose()
    }
}

/// Models also write an instant as a number, and no time as an empty string.
pub(crate) fn moment(argument: Option<&Value>) -> Result<Option<Moment>, Report> {
    let at = match argument {
        None => return Ok(None),
        Some(Value::String(at)) => at.trim().to_owned(),
        Some(other) => other.to_string(),
    };
    let refuse =
        || invalid_arguments(format!("at is {at}, and not seconds such as 12 or \"12-15.5\""));
    (!at.is_empty()).then(|| Moment::parse(&at).ok_or_else(refuse)).transpose()
}

fn read(context: &Context, arguments: ReadArguments) -> ToolResult {
    let named = Named::find(context, &arguments.path)?;
    let mut notes = named.remarks();
    let reader = context.reader(arguments.pictures.unwrap_or_default());
    let selection = arguments.selection()?;
    let Reading { content, next } = reader.view(named.holding(selection), selection)?;

    let mut output = ToolOutput::from(content);
    let noun = match output.parts.first_mut() {
        Some(Part::File(folder)) if folder.kind == TextKind::Directory => "folder",
        Some(Part::File(file)) => {
            file.text = numbered(&file.text, file.first_line());
            "file"
        }
        _ => "document",
    };
    notes.extend(next.map(|next| format!("The {noun} goes on: read again with {next}.")));
    output.parts.extend(notes.into_iter().map(Part::text));
    Ok(output)
}

fn numbered(text: &str, first: usize) -> String {
    (first..).zip(text.lines()).fold(String::new(), |mut page, (number, line)| {
        let _ = writeln!(page, "{number}: {line}");
        page
    })
}
