//! A presentation's slides, a section each.

use anydoc::Format;
use anydoc::model::{Block, inlines_are_empty, inlines_to_plain_text};
use attache_model::document::{DocumentKind, Heading, HiddenKind, ParseError};
use roxmltree::Node;

use super::rewrite::{NAMESPACES, Rewriter, text_box};
use super::scene::Scene;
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
        rewrite(page, source, &mut markdown, &mut xml);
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

fn rewrite(page: Node, source: &mut Source, markdown: &mut Markdown, xml: &mut String) {
    if source.styles.property(page, "visibility") == Some("hidden") {
        markdown.title("hidden");
        return markdown.hide(HiddenKind::Slide, 1);
    }
    let scene = &Scene::of_slide(page, source, markdown);
    Rewriter { source, scene, markdown, xml }.children(page, Ink::default());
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
