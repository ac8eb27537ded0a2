//! Edits a document's XML before the library reads it: what is deleted or hidden goes, and what the
//! library would garble or lose is put in a form that it keeps.

use attache_model::document::{HiddenKind, ParseError};
use memchr::memmem;
use office_oxide::core::opc::PartName;

use super::MAX_TABLE_COLUMNS;
use crate::markdown::Markdown;
use crate::office::package::Package;
use crate::office::xml::{Edits, Element};
use crate::office::{equation, gap};

/// A part with none of these needs no edit, and is spared a second parse.
const SIGNS: [&str; 12] = [
    ":del ",
    ":del>",
    ":del/",
    ":delText",
    ":cellDel",
    ":moveFrom",
    ":oMath",
    ":OLEObject",
    ":Choice",
    ":gridBefore",
    ":pict",
    " hidden=",
];

/// The parts that hold text.
pub(super) fn stories(package: &mut Package) -> Vec<PartName> {
    let main = package.main.clone();
    let kinds = ["header", "footer", "footnotes", "endnotes", "comments"];
    let mut parts: Vec<_> = kinds.iter().flat_map(|kind| package.related(&main, kind)).collect();
    parts.push(main);
    parts.sort_by(|a, b| a.as_str().cmp(b.as_str()));
    parts.dedup();
    parts
}

/// Tells `markdown` of all that it takes out.
pub(super) fn scrub(package: &mut Package, markdown: &mut Markdown) -> Result<(), ParseError> {
    for part in stories(package) {
        let source = package.xml(&part)?;
        if SIGNS.iter().any(|sign| memmem::find(source.as_bytes(), sign.as_bytes()).is_some()) {
            let mut scrubber = Scrubber { source: &source, edits: Edits::default(), markdown };
            scrubber.visit(&Element::parse(&source)?);
            if let Some(edited) = scrubber.edits.apply(&source) {
                package.replace(&part, edited);
            }
        }
    }
    Ok(())
}

struct Scrubber<'a> {
    source: &'a str,
    edits: Edits,
    markdown: &'a mut Markdown,
}

impl Scrubber<'_> {
    fn visit(&mut self, element: &Element) {
        if let Some(kind) = how_hidden(element) {
            self.markdown.hide(kind, 1);
            return self.edits.remove(element);
        }
        match element.name() {
            "moveFrom" => self.edits.remove(element),
            "oMathPara" | "oMath" => {
                let text = equation::as_xml_text(element, self.source, self.markdown);
                self.edits.replace(element, format!("<w:r><w:t>{text}</w:t></w:r>"));
            }
            "OLEObject" => {
                self.markdown.gap(gap::EMBEDDED_OBJECT);
                self.edits.remove(element);
            }
            "trPr" => self.fill_late_start(element),
            "AlternateContent" => self.alternatives(element),
            _ => element.children.iter().for_each(|child| self.visit(child)),
        }
    }

    /// Gives a row that starts late the empty cells that keep its own under their headings.
    fn fill_late_start(&mut self, row_properties: &Element) {
        let skipped = row_properties.child("gridBefore").and_then(|it| it.number::<u32>("val"));
        if let Some(skipped) = skipped {
            let cells = "<w:tc><w:p></w:p></w:tc>".repeat(skipped.min(MAX_TABLE_COLUMNS) as usize);
            self.edits.replace(row_properties, cells);
        }
    }

    /// Keeps one form of a drawing. The library finds the pictures of a group only in the older one.
    fn alternatives(&mut self, element: &Element) {
        let with_pictures =
            element.child("Fallback").filter(|older| older.find("imagedata").is_some());
        let Some(kept) = with_pictures.or(element.children.first()) else { return };
        if kept.find("chart").is_some() {
            self.markdown.gap(gap::CHART);
        }
        for other in element.children.iter().filter(|other| other.span != kept.span) {
            self.edits.remove(other);
        }
        self.visit(kept);
    }
}

fn how_hidden(element: &Element) -> Option<HiddenKind> {
    let is_deleted = match element.name() {
        // An empty one marks the end of a paragraph as deleted.
        "del" => !element.children.is_empty(),
        "tr" => element.at(&["trPr", "del"]).is_some(),
        "tc" => element.at(&["tcPr", "cellDel"]).is_some(),
        _ => false,
    };
    let is_marked = |properties: Option<&Element>| properties.is_some_and(|it| it.is_set("hidden"));
    let is_hidden = match element.name() {
        "anchor" | "inline" => is_marked(element.child("docPr")),
        "wsp" | "grpSp" => is_marked(element.child("cNvPr")),
        "shape" | "rect" | "roundrect" | "oval" | "group" => {
            let style = element.attribute("style").unwrap_or_default();
            style.replace(' ', "").contains("visibility:hidden")
        }
        _ => false,
    };
    is_deleted.then_some(HiddenKind::TrackedDeletion).or(is_hidden.then_some(HiddenKind::Shape))
}
