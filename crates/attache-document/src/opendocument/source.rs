//! An open OpenDocument package, and the plain text of its elements.

use anydoc::Format;
use attache_model::document::{HiddenKind, ParseError};
use roxmltree::Node;

use super::styles::{Styles, is_shape};
use crate::blocks::Content;
use crate::ink::Ink;
use crate::markdown::Markdown;
use crate::package::Package;
use crate::xml::{self, ByName};

pub(super) struct Source<'a> {
    pub(super) package: Package,
    pub(super) styles: Styles<'a>,
}

impl Source<'_> {
    /// Gives anydoc the package with `xml` in place of what `body` holds.
    pub(super) fn convert(
        &mut self,
        body: Node,
        xml: &str,
        format: Format,
    ) -> Result<Content, ParseError> {
        let original = body.document().input_text();
        let content = match (body.first_child(), body.last_child()) {
            (Some(first), Some(_)) => {
                let end = original[..body.range().end].rfind("</").unwrap_or(original.len());
                [&original[..first.range().start], xml, &original[end..]].concat()
            }
            _ => original.to_owned(),
        };
        Content::parse(&self.package.replacing("content.xml", content.as_bytes())?, format)
    }

    /// The paragraphs that a cell, shape or comment shows, one to a line. A comment's author and
    /// date are not among them.
    pub(super) fn text(&self, node: Node, ink: Ink, markdown: &mut Markdown) -> String {
        let mut text = String::new();
        for child in node.children().filter(|child| matches!(child.name(), "p" | "h" | "list")) {
            self.push_text(child, ink, &mut text, markdown);
        }
        text.trim().to_owned()
    }

    fn push_text(&self, node: Node, ink: Ink, text: &mut String, markdown: &mut Markdown) {
        if node.is_text() {
            return text.push_str(legible(node.text().unwrap_or(""), ink, markdown));
        }
        if is_shape(node) || node.name() == "annotation" {
            return;
        }
        if self.styles.hiding(node).is_some() {
            return markdown.hide(HiddenKind::InvisibleText, 1);
        }
        let ink = self.styles.ink(node, ink);
        for child in node.children() {
            self.push_text(child, ink, text, markdown);
        }
        match node.name() {
            "s" | "tab" => text.push(' '),
            "p" | "h" | "line-break" => text.push('\n'),
            _ => {}
        }
    }

    /// The title and the data of the chart in `frame`, if it holds one.
    pub(super) fn chart(&mut self, frame: Node, markdown: &mut Markdown) -> Option<Chart> {
        let folder = frame.child("object")?.get("href")?.trim_start_matches("./");
        let path = format!("{}/content.xml", folder.trim_end_matches('/'));
        let content = self.package.find_text(&path).ok()??;
        let content = xml::parse(&content).ok()?;
        let chart = content.root().all("chart").last()?;
        let title = chart.child("title").map(|title| self.text(title, Ink::default(), markdown));
        let mut cells = |row: Node| {
            row.all("table-cell")
                .map(|cell| self.text(cell, Ink::default(), markdown))
                .collect::<Vec<_>>()
        };
        Some(Chart {
            caption: title.map_or_else(|| "Chart".to_owned(), |title| format!("Chart: {title}")),
            rows: chart.all("table-row").map(&mut cells).collect(),
        })
    }
}

/// `text` if it can be made out. If not, it is counted.
pub(super) fn legible<'t>(text: &'t str, ink: Ink, markdown: &mut Markdown) -> &'t str {
    if ink.is_invisible() && !text.trim().is_empty() {
        markdown.hide(HiddenKind::InvisibleText, 1);
        return "";
    }
    text
}

pub(super) struct Chart {
    pub(super) caption: String,
    pub(super) rows: Vec<Vec<String>>,
}
