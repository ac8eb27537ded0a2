//! Word 97 documents.

mod bullets;
mod legible;

use std::collections::HashSet;

use attache_model::document::{DocumentKind, FileBytes, HiddenKind, ParseError};
use office_oxide::DocumentFormat;
use office_oxide::ir::{self, Element, InlineContent, List, Table, VerticalAlign};
use office_oxide::options::ParseOptions;

use super::docx::{MAX_TABLE_COLUMNS, is_page_number};
use super::inline::{Emphasis, Inline, Script};
use super::{gap, options, parse};
use crate::markdown::Markdown;
use crate::parsed::Parsed;

pub(super) fn read(file: &FileBytes) -> Result<Parsed, ParseError> {
    let file = &bullets::marked(file).map_or_else(|| file.clone(), FileBytes::new);
    let parsed = parse(file, DocumentFormat::Doc, &options())?;
    let mut document = parsed.to_ir();
    let mut markdown = Markdown::default();
    for section in &mut document.sections {
        markdown.hide(HiddenKind::InvisibleText, legible::scrub(section));
        write(&section.elements, &mut markdown);
    }
    write_headers_and_footers(&document.sections, &mut markdown);
    if document.metadata.text_truncated {
        markdown.gap(gap::DAMAGED);
    }

    // The library drops hidden and deleted text without a count, so it reads again with each kept.
    let shown = parsed.plain_text();
    let shown: HashSet<_> = shown.lines().collect();
    let count_other_lines = |keep: fn(&mut ParseOptions)| {
        let mut options = options();
        keep(&mut options);
        let text = parse(file, DocumentFormat::Doc, &options)?.plain_text();
        Ok(text.lines().filter(|line| !line.trim().is_empty() && !shown.contains(line)).count())
    };
    markdown
        .hide(HiddenKind::InvisibleText, count_other_lines(|it| it.include_hidden_text = true)?);
    markdown
        .hide(HiddenKind::TrackedDeletion, count_other_lines(|it| it.include_deleted_text = true)?);
    Ok(Parsed::new(DocumentKind::Doc, vec![markdown.finish()]))
}

fn write(elements: &[Element], markdown: &mut Markdown) {
    for element in elements {
        match element {
            Element::Heading(heading) => {
                markdown.heading(heading.level.into(), &inline(&heading.content).into_heading());
            }
            Element::List(list) => write_list(list, 0, markdown),
            Element::Table(table) => markdown.table(&rows(table)),
            Element::TextBox(text_box) => write(&text_box.content, markdown),
            Element::Image(image) => match &image.data {
                Some(file) => markdown.figure(file.as_slice(), None),
                None => markdown.gap(gap::EMBEDDED_OBJECT),
            },
            Element::Footnote(note) | Element::Endnote(note) => {
                let kind = note.marker.as_deref().unwrap_or("note");
                markdown.paragraph(&format!("[{kind}] {}", flatten(&note.content)));
            }
            _ => markdown.paragraph(&text(element)),
        }
    }
}

fn write_list(list: &List, depth: usize, markdown: &mut Markdown) {
    for (number, item) in (u64::from(list.start_number.unwrap_or(1))..).zip(&list.items) {
        let marker = if list.ordered { format!("{number}.") } else { "-".to_owned() };
        markdown.list_item(depth, &marker, &flatten(&item.content));
        if let Some(nested) = &item.nested {
            write_list(nested, depth + 1, markdown);
        }
    }
}

fn write_headers_and_footers(sections: &[ir::Section], markdown: &mut Markdown) {
    let mut written = HashSet::new();
    for section in sections {
        let headers = [&section.first_page_header, &section.header, &section.even_page_header];
        let footers = [&section.first_page_footer, &section.footer, &section.even_page_footer];
        for (name, parts) in [("Header", headers), ("Footer", footers)] {
            for text in parts.into_iter().flatten().map(|part| flatten(&part.content)) {
                if !is_page_number(&text) && written.insert(text.clone()) {
                    markdown.paragraph(&format!("{name}: {text}"));
                }
            }
        }
    }
}

/// The library lists a merged cell once. The other places that it covers are left empty.
fn rows(table: &Table) -> Vec<Vec<String>> {
    let mut covered = HashSet::new();
    let mut rows = Vec::new();
    for (index, row) in table.rows.iter().enumerate() {
        let mut texts = Vec::new();
        for cell in &row.cells {
            while covered.remove(&(index, texts.len())) {
                texts.push(String::new());
            }
            let columns =
                texts.len()..texts.len() + cell.col_span.clamp(1, MAX_TABLE_COLUMNS) as usize;
            for below in (index..table.rows.len()).take(cell.row_span as usize).skip(1) {
                covered.extend(columns.clone().map(|column| (below, column)));
            }
            texts.push(flatten(&cell.content));
            texts.resize(columns.end, String::new());
        }
        rows.push(texts);
    }
    rows
}

fn flatten(elements: &[Element]) -> String {
    let lines = elements.iter().map(text).filter(|line| !line.trim().is_empty());
    lines.collect::<Vec<_>>().join("\n")
}

fn text(element: &Element) -> String {
    match element {
        Element::Heading(heading) => inline(&heading.content).into_markdown(),
        Element::Paragraph(paragraph) => inline(&paragraph.content).into_markdown(),
        Element::CodeBlock(code) => code.content.clone(),
        Element::TextBox(text_box) => flatten(&text_box.content),
        Element::Table(table) => rows(table).iter().map(|row| row.join("; ") + "\n").collect(),
        Element::List(list) => {
            let mut items = Markdown::default();
            write_list(list, 0, &mut items);
            items.finish().section.text
        }
        _ => String::new(),
    }
}

fn inline(content: &[InlineContent]) -> Inline<'_> {
    let mut inline = Inline::default();
    for content in content {
        match content {
            InlineContent::Text(span) => {
                let emphasis = Emphasis {
                    is_bold: span.bold,
                    is_italic: span.italic,
                    is_struck: span.strikethrough,
                    script: match span.vertical_align {
                        Some(VerticalAlign::Superscript) => Script::Raised,
                        Some(VerticalAlign::Subscript) => Script::Lowered,
                        _ => Script::Normal,
                    },
                };
                inline.push(&span.text, emphasis, span.hyperlink.as_deref());
            }
            InlineContent::LineBreak => inline.push_plain("\n"),
            _ => {}
        }
    }
    inline
}
