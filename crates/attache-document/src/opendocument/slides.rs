//! A presentation's slides, a section each.

use anydoc::Format;
use anydoc::model::{Block, inlines_are_empty, inlines_to_plain_text};
use attache_model::document::{DocumentKind, Heading, HiddenKind, ParseError};
use roxmltree::Node;

use super::rewrite::{NAMESPACES, Rewriter, text_box};
use super::source::Source;
use crate::blocks::Content;
use crate::ink::Ink;
use crate::markdown::{Markdown, one_line};
use crate::parsed::Parsed;
use crate::xml::ByName;

/// anydoc runs slides together, so a heading of this level is put between them.
const DIVIDER_LEVEL: u8 = u8::MAX;

pub(super) fn read<'a>(body: Node<'a, 'a>, source: &mut Source<'a>) -> Result<Parsed, ParseError> {
    let divider = format!(r#"<text:h text:outline-level="{DIVIDER_LEVEL}">-</text:h>"#);
    let divider = text_box(&divider);
    let mut xml = String::new();
    let mut slides = Vec::new();
    for page in body.children().filter(|child| child.name() == "page") {
        let mut markdown = Markdown::default();
        xml += &format!("<draw:page {NAMESPACES}>");
        rewrite(page, &mut Rewriter { source, markdown: &mut markdown, xml: &mut xml });
        xml += &format!("</draw:page><draw:page {NAMESPACES}>{divider}</draw:page>");
        slides.push(markdown);
    }

    let content = source.convert(body, &xml, Format::Odp)?;
    let is_divider = |block: &Block| matches!(block, Block::Heading { level: DIVIDER_LEVEL, .. });
    if content.blocks.iter().filter(|block| is_divider(block)).count() != slides.len() {
        return Err(ParseError::damaged("its slides cannot be told apart"));
    }
    let mut outline = Vec::new();
    for ((markdown, blocks), at) in slides.iter_mut().zip(content.blocks.split(is_divider)).zip(1..)
    {
        outline.extend(write(&content, blocks, markdown).map(|title| Heading {
            level: 1,
            title,
            at,
        }));
    }
    let mut parsed =
        Parsed::new(DocumentKind::Odp, slides.into_iter().map(Markdown::finish).collect());
    parsed.overview.outline = outline;
    Ok(parsed)
}

fn rewrite(page: Node, rewriter: &mut Rewriter) {
    let styles = &rewriter.source.styles;
    if styles.property(page, "visibility") == Some("hidden") {
        rewriter.markdown.title("hidden");
        return rewriter.markdown.hide(HiddenKind::Slide, 1);
    }
    let layout = styles.page_layout(page);
    for shape in page.children() {
        if layout.is_some_and(|layout| is_off_page(shape, layout)) {
            rewriter.markdown.hide(HiddenKind::OffPage, 1);
        } else {
            rewriter.node(shape, Ink::default());
        }
    }
}

/// Writes a slide, and gives its title. anydoc puts the title first, and the notes last as a quote.
fn write(content: &Content, blocks: &[Block], markdown: &mut Markdown) -> Option<String> {
    match blocks {
        [shown @ .., Block::BlockQuote(notes)] => {
            content.write(shown, markdown);
            if !notes.iter().all(is_blank) {
                markdown.paragraph("Notes:");
                content.write(notes, markdown);
            }
        }
        shown => content.write(shown, markdown),
    }
    let Block::Heading { content: title, .. } = blocks.first()? else { return None };
    let title = one_line(&inlines_to_plain_text(title));
    markdown.title(&title);
    Some(title)
}

fn is_blank(block: &Block) -> bool {
    matches!(block, Block::Paragraph(text) if inlines_are_empty(text))
}

fn is_off_page(shape: Node, layout: Node) -> bool {
    let misses = |start: &str, size: &str, page_size: &str| {
        let start = millimetres(shape.get(start)?)?;
        let end = start + millimetres(shape.get(size)?)?;
        Some(end < 0.0 || start > millimetres(layout.get(page_size)?)?)
    };
    misses("x", "width", "page-width") == Some(true)
        || misses("y", "height", "page-height") == Some(true)
}

fn millimetres(length: &str) -> Option<f64> {
    const UNITS: [(&str, f64); 4] = [("mm", 1.0), ("cm", 10.0), ("in", 25.4), ("pt", 25.4 / 72.0)];
    UNITS
        .iter()
        .find_map(|(unit, scale)| Some(length.strip_suffix(unit)?.parse::<f64>().ok()? * scale))
}
