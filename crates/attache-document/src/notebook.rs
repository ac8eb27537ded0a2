//! Jupyter notebooks: a section for each cell, with its outputs.

use std::collections::BTreeMap;

use attache_model::document::{DocumentKind, Heading, HiddenKind, ParseError};
use percent_encoding::percent_decode_str;
use serde::Deserialize;
use serde_json::Value;

use crate::html::{Page, data_url};
use crate::markdown::{Markdown, Written};
use crate::parsed::Parsed;

const PICTURE_TYPES: [&str; 5] =
    ["image/png", "image/jpeg", "image/gif", "image/webp", "image/bmp"];
/// A `data:` URL with no more than this many characters of base64 is left as it is written.
const MAX_KEPT_BASE64: usize = 64;

#[derive(Deserialize)]
struct Notebook {
    cells: Option<Vec<Cell>>,
    #[serde(default)]
    nbformat: u32,
    #[serde(default)]
    metadata: Value,
}

#[derive(Default, Deserialize)]
#[serde(default)]
struct Cell {
    cell_type: String,
    source: Value,
    metadata: Value,
    outputs: Option<Vec<Output>>,
    attachments: Option<BTreeMap<String, Bundle>>,
}

#[derive(Default, Deserialize)]
#[serde(default)]
struct Output {
    text: Value,
    data: Bundle,
    ename: String,
    evalue: String,
    traceback: Vec<String>,
}

/// One result in several forms, by media type.
type Bundle = BTreeMap<String, Value>;

pub(crate) fn open(file: &[u8]) -> Result<Parsed, ParseError> {
    let json = encoding_rs::UTF_8.decode(file).0;
    let notebook: Notebook = serde_json::from_str(&json).map_err(ParseError::damaged)?;
    let cells = notebook.cells.ok_or_else(|| match notebook.nbformat {
        old @ 1..4 => ParseError::Unsupported { what: format!("a notebook of format {old}") },
        _ => ParseError::damaged("it has no list of cells"),
    })?;
    let language = ["/language_info/name", "/kernelspec/language"]
        .iter()
        .find_map(|place| notebook.metadata.pointer(place)?.as_str())
        .filter(|name| name.chars().all(|c| c.is_alphanumeric() || "+#".contains(c)));

    let sections = cells.iter().map(|cell| cell.write(language.unwrap_or("")));
    let sections = sections.collect::<Result<Vec<_>, _>>()?;
    let prose = sections.iter().zip(&cells).zip(1..).filter(|((_, cell), _)| cell.is_markdown());
    let outline = prose.filter_map(|((written, _), at)| heading(written, at)).collect();
    let mut parsed = Parsed::new(DocumentKind::Notebook, sections);
    parsed.overview.outline = outline;
    Ok(parsed)
}

/// The heading that a cell starts with.
fn heading(cell: &Written, at: usize) -> Option<Heading> {
    let (marks, title) = cell.section.text.lines().next()?.split_once(' ')?;
    let is_heading = (1..=6).contains(&marks.len()) && marks.bytes().all(|mark| mark == b'#');
    is_heading.then(|| Heading { level: marks.len(), title: title.trim().to_owned(), at })
}

impl Cell {
    fn is_markdown(&self) -> bool {
        self.cell_type == "markdown"
    }

    fn is_set(&self, flag: &str) -> bool {
        self.metadata.pointer(flag) == Some(&Value::Bool(true))
    }

    fn write(&self, language: &str) -> Result<Written, ParseError> {
        let mut markdown = Markdown::default();
        markdown.title(&self.cell_type);
        let source = joined(&self.source);
        if self.is_set("/jupyter/source_hidden") {
            markdown.hide(HiddenKind::Cell, 1);
        } else if self.is_markdown() {
            self.write_prose(&source, &mut markdown);
        } else {
            let language = if self.cell_type == "code" { language } else { "" };
            markdown.code(language, &without_base64(&source).text);
        }

        let outputs = self.outputs.as_deref().unwrap_or_default();
        if self.is_set("/jupyter/outputs_hidden") || self.is_set("/collapsed") {
            markdown.hide(HiddenKind::Cell, usize::from(!outputs.is_empty()));
        } else {
            outputs.iter().try_for_each(|output| output.write(&mut markdown))?;
        }
        Ok(markdown.finish())
    }

    /// An attachment that the text no longer names is not shown.
    fn write_prose(&self, source: &str, markdown: &mut Markdown) {
        write_markdown(source, markdown);
        let source = percent_decode_str(source).decode_utf8_lossy();
        for (name, bundle) in self.attachments.iter().flatten() {
            if source.contains(&format!("attachment:{name}")) {
                markdown.figure(picture(bundle).unwrap_or_default(), Some(name));
            }
        }
    }
}

impl Output {
    fn write(&self, markdown: &mut Markdown) -> Result<(), ParseError> {
        write_printed(&joined(&self.text), markdown);
        if !self.traceback.is_empty() {
            write_printed(&self.traceback.join("\n"), markdown);
        } else if !self.ename.is_empty() {
            write_printed(&format!("{}: {}", self.ename, self.evalue), markdown);
        }
        write_result(&self.data, markdown)
    }
}

/// Writes the richest form that can be sent, as Jupyter shows only one.
fn write_result(bundle: &Bundle, markdown: &mut Markdown) -> Result<(), ParseError> {
    let form = |media_type: &str| bundle.get(media_type).map(joined);
    if let Some(file) = picture(bundle) {
        markdown.figure(file, None);
        return Ok(());
    }
    if let Some(html) = form("text/html") {
        let length = markdown.length();
        Page::from_html(&html).write(&mut |_| None, markdown)?;
        if markdown.length() > length {
            return Ok(());
        }
    }
    if let Some(text) = form("text/markdown").or_else(|| form("text/latex")) {
        write_markdown(&text, markdown);
        return Ok(());
    }
    if let Some(json) = bundle.get("application/json") {
        write_printed(&json.to_string(), markdown);
        return Ok(());
    }
    if bundle.contains_key("image/svg+xml") {
        markdown.gap("an output is an SVG drawing, which cannot be sent");
    } else if bundle.keys().any(|media_type| media_type != "text/plain") {
        markdown.gap("an output is in a form that cannot be sent, such as an interactive chart");
    }
    write_printed(&form("text/plain").unwrap_or_default(), markdown);
    Ok(())
}

fn write_markdown(source: &str, markdown: &mut Markdown) {
    let WithoutBase64 { text, urls } = without_base64(source);
    markdown.block(&text);
    for url in urls.into_iter().filter(|url| url.starts_with("data:image/")) {
        markdown.figure(data_url(url).unwrap_or_default(), None);
    }
}

/// Writes output as a terminal would leave it: no colour codes, and a progress bar's last state.
fn write_printed(output: &str, markdown: &mut Markdown) {
    let output = anstream::adapter::strip_str(output).to_string();
    let lines =
        output.lines().map(|line| line.rsplit('\r').find(|it| !it.is_empty()).unwrap_or(""));
    markdown.code("output", &without_base64(&lines.collect::<Vec<_>>().join("\n")).text);
}

fn picture(bundle: &Bundle) -> Option<Vec<u8>> {
    let base64 = PICTURE_TYPES.iter().find_map(|&media_type| bundle.get(media_type))?;
    base64_simd::forgiving_decode_to_vec(joined(base64).as_bytes()).ok()
}

/// A notebook holds text as one string, or as a list of lines.
fn joined(text: &Value) -> String {
    match text {
        Value::Array(lines) => lines.iter().filter_map(Value::as_str).collect(),
        other => other.as_str().unwrap_or("").to_owned(),
    }
}

struct WithoutBase64<'a> {
    text: String,
    /// The `data:` URLs whose contents were taken out.
    urls: Vec<&'a str>,
}

fn without_base64(source: &str) -> WithoutBase64<'_> {
    const MARK: &str = ";base64,";
    let mut cleaned = WithoutBase64 { text: String::new(), urls: Vec::new() };
    let mut rest = source;
    while let Some(mark) = rest.find(MARK) {
        let start = mark + MARK.len();
        let is_base64 = |byte: &u8| byte.is_ascii_alphanumeric() || b"+/=%".contains(byte);
        let end = start + rest[start..].bytes().take_while(is_base64).count();
        match rest[..mark].rfind("data:").filter(|_| end - start > MAX_KEPT_BASE64) {
            Some(url) => {
                cleaned.text += &format!("{}…", &rest[..start]);
                cleaned.urls.push(&rest[url..end]);
            }
            None => cleaned.text += &rest[..end],
        }
        rest = &rest[end..];
    }
    cleaned.text += rest;
    cleaned
}
