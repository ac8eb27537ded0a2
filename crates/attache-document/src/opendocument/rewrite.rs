//! Rewrites OpenDocument XML so that anydoc gives what a viewer shows. Left alone, it would give
//! hidden text and comments' authors, and drop charts, headers and frames that stand on the page.

use attache_model::document::HiddenKind;
use roxmltree::Node;

use super::scene::Scene;
use super::source::{Chart, Source, legible};
use super::styles::is_shape;
use crate::ink::Ink;
use crate::markdown::Markdown;
use crate::xml::{ByName, escaped};

/// Elements that are added declare their prefixes, which the file may have chosen otherwise.
pub(super) const NAMESPACES: &str = concat!(
    r#"xmlns:text="urn:oasis:names:tc:opendocument:xmlns:text:1.0" "#,
    r#"xmlns:draw="urn:oasis:names:tc:opendocument:xmlns:drawing:1.0" "#,
    r#"xmlns:table="urn:oasis:names:tc:opendocument:xmlns:table:1.0""#,
);

/// Appends to `xml`, and counts in `markdown` what it leaves out.
pub(super) struct Rewriter<'r, 'a> {
    pub(super) source: &'r mut Source<'a>,
    pub(super) scene: &'r Scene<'a>,
    pub(super) markdown: &'r mut Markdown,
    pub(super) xml: &'r mut String,
}

impl Rewriter<'_, '_> {
    pub(super) fn children(&mut self, node: Node, ink: Ink) {
        for child in node.children() {
            if is_shape(child) && matches!(node.name(), "text" | "section") {
                *self.xml += &format!("<text:p {NAMESPACES}>");
                self.node(child, ink);
                *self.xml += "</text:p>";
            } else {
                self.node(child, ink);
            }
        }
    }

    /// Adds a text's headers and footers as paragraphs, each once.
    pub(super) fn margins(&mut self, margins: &[Node]) {
        let mut written = Vec::new();
        for &margin in margins {
            let label = if margin.name().starts_with("header") { "Header" } else { "Footer" };
            let holders =
                margin.descendants().filter(|it| *it == margin || it.name() == "table-cell");
            let lines: Vec<_> =
                holders.map(|it| self.source.text(it, Ink::default(), self.markdown)).collect();
            let line = format!("{label}: {}", lines.join(" ").trim());
            if lines.iter().any(|text| text.contains(char::is_alphabetic))
                && !written.contains(&line)
            {
                *self.xml += &paragraph(&line);
                written.push(line);
            }
        }
    }

    pub(super) fn node(&mut self, node: Node, ink: Ink) {
        if node.is_text() {
            return self.xml.push_str(&escaped(legible(
                node.text().unwrap_or(""),
                ink,
                self.markdown,
            )));
        }
        if let Some(kind) = self.source.styles.hiding(node) {
            return self.markdown.hide(kind, 1);
        }
        if self.scene.unseen.contains(&node.id()) {
            return;
        }
        let mut ink = self.source.styles.ink(node, ink);
        if let Some(colour) = self.scene.grounds.get(&node.id()) {
            ink.set_ground(colour);
        }
        match node.name() {
            "" | "script" | "binary-data" | "event-listeners" => {}
            "tracked-changes" => {
                self.markdown.hide(HiddenKind::TrackedDeletion, node.all("deletion").count());
            }
            // A table on a slide is followed by a picture of itself.
            "image" if node.prev_siblings().any(|sibling| sibling.name() == "table") => {}
            "span" if let Some(tag) = self.source.styles.script_tag(node) => {
                *self.xml += &format!("&lt;{tag}>");
                self.copy(node, ink);
                *self.xml += &format!("&lt;/{tag}>");
            }
            "annotation" => self.comment(node),
            "a" if is_shape(node) => self.children(node, ink),
            "numbered-paragraph" | "table-index" | "object-index" | "user-index" => {
                self.children(node, ink);
            }
            "frame" if let Some(chart) = self.source.chart(node, self.markdown) => {
                self.chart(&chart)
            }
            "plugin" | "object-ole" => self.markdown.gap("an embedded object cannot be sent"),
            _ => self.copy(node, ink),
        }
    }

    fn copy(&mut self, element: Node, ink: Ink) {
        let original = element.document().input_text();
        let whole = &original[element.range()];
        let Some(first) = element.first_child() else { return self.xml.push_str(whole) };
        *self.xml += &original[element.range().start..first.range().start];
        self.children(element, ink);
        *self.xml += &whole[whole.rfind("</").unwrap_or(whole.len())..];
    }

    /// A comment on a slide becomes a box on it, and one in a text becomes a note.
    fn comment(&mut self, comment: Node) {
        let text = paragraph(&format!(
            "Comment: {}",
            self.source.text(comment, Ink::default(), self.markdown)
        ));
        *self.xml += &match comment.parent().map(ByName::name) {
            Some("page") => text_box(&text),
            _ => format!(
                r#"<text:note {NAMESPACES} text:id="comment-{}"><text:note-body>{text}</text:note-body></text:note>"#,
                comment.id().get(),
            ),
        };
    }

    fn chart(&mut self, chart: &Chart) {
        let cell =
            |text: &String| format!("<table:table-cell>{}</table:table-cell>", paragraph(text));
        let rows = chart.rows.iter().map(|row| {
            format!(
                "<table:table-row>{}</table:table-row>",
                row.iter().map(cell).collect::<String>()
            )
        });
        let rows: String = rows.collect();
        let caption = paragraph(&chart.caption);
        *self.xml += &text_box(&format!("{caption}<table:table>{rows}</table:table>"));
    }
}

fn paragraph(text: &str) -> String {
    format!("<text:p {NAMESPACES}>{}</text:p>", escaped(text))
}

pub(super) fn text_box(xml: &str) -> String {
    format!("<draw:frame {NAMESPACES}><draw:text-box>{xml}</draw:text-box></draw:frame>")
}
