//! Turns an Office equation into TeX.
//!
//! `office_oxide` runs an equation's characters together, so that a half reads as twelve. `anydoc`
//! knows the notation but takes only whole files, so it is handed a file of one equation.

use anydoc::model::Block;
use quick_xml::escape::escape;

use super::xml::{Edits, Element};
use crate::markdown::Markdown;
use crate::package::pack;

/// The equations in `element` of `source`, each as `$TeX$` and escaped for use in XML.
pub(super) fn as_xml_text(element: &Element, source: &str, markdown: &mut Markdown) -> String {
    let equations =
        if element.name() == "oMath" { vec![element] } else { element.find_all("oMath") };
    let texts: Option<Vec<_>> =
        equations.iter().map(|equation| convert(equation, source)).collect();
    if texts.is_none() {
        markdown.gap("an equation could not be read");
    }
    texts.unwrap_or_default().join(" ")
}

fn convert(equation: &Element, source: &str) -> Option<String> {
    let mut edits = Edits::default();
    for deleted in ["del", "moveFrom"].into_iter().flat_map(|name| equation.find_all(name)) {
        edits.remove_within(equation, deleted);
    }
    let xml = source.get(equation.span.clone())?;
    let file = word_file(edits.apply(xml).as_deref().unwrap_or(xml))?;
    let blocks = anydoc::to_document(&file, anydoc::Format::Docx).ok()?.blocks;
    let lines = blocks.iter().filter_map(|block| match block {
        Block::Math(tex) => Some(format!("${}$", escape(tex.trim()))),
        _ => None,
    });
    Some(lines.collect())
}

fn word_file(equation: &str) -> Option<Vec<u8>> {
    const SCHEMAS: &str = "http://schemas.openxmlformats.org";
    let xml = format!(
        r#"<w:document xmlns:w="{SCHEMAS}/wordprocessingml/2006/main"
            xmlns:m="{SCHEMAS}/officeDocument/2006/math" xmlns:a="{SCHEMAS}/drawingml/2006/main">
            <w:body>{equation}</w:body></w:document>"#
    );
    pack([("word/document.xml", xml.as_bytes())]).ok()
}
