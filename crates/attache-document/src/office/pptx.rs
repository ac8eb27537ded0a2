//! PowerPoint presentations.

mod place;
mod scrub;
mod stage;

use std::cmp::Ordering;
use std::collections::HashSet;

use attache_model::document::{DocumentKind, ParseError};
use office_oxide::DocumentFormat;
use office_oxide::pptx::Slide;
use office_oxide::pptx::shape::{
    AutoShape, BulletStyle, GraphicContent, GraphicFrame, HyperlinkTarget, PictureShape, Shape,
    TableCell, TextBody, TextContent, TextParagraph,
};

use self::scrub::Scrubbed;
use super::inline::{Emphasis, Inline, Script};
use super::package::Package;
use super::{caption, chart, gap, other_format, slides};
use crate::markdown::Markdown;
use crate::parsed::Parsed;

pub(super) fn read(mut package: Package) -> Result<Parsed, ParseError> {
    let mut scrubbed = scrub::scrub(&mut package)?;
    let parsed = package.parse(DocumentFormat::Pptx)?;
    let deck = parsed.as_pptx().ok_or_else(other_format)?;

    let mut written = Vec::new();
    let mut master_texts = HashSet::new();
    for (index, (slide, id)) in deck.slides.iter().zip(&deck.presentation.slides).enumerate() {
        if slide.hidden {
            written.push(slides::hidden());
            continue;
        }
        let main = package.main.clone();
        let part = package.target(&main, &id.rel_id);
        let Some(scrubbed) = part.and_then(|part| scrubbed.remove(&part)) else {
            let mut markdown = Markdown::default();
            markdown.gap(gap::DAMAGED);
            written.push(markdown.finish());
            continue;
        };
        let mut writer = Writer { package: &mut package, slide: scrubbed, has_title: false };
        writer.shapes(&slide.shapes);
        let mut markdown = writer.slide.markdown;
        // What a master puts on every slide is told once.
        for text in deck.static_text_for_slide(index) {
            if master_texts.insert(text.clone()) {
                markdown.paragraph(&text);
            }
        }
        write_remarks(slide, &mut markdown);
        if slide.parse_error.is_some() {
            markdown.gap(gap::DAMAGED);
        }
        written.push(markdown.finish());
    }
    Ok(slides::presentation(DocumentKind::Pptx, written))
}

fn write_remarks(slide: &Slide, markdown: &mut Markdown) {
    if let Some(notes) = &slide.notes {
        slides::write_notes(&lines(notes), markdown);
    }
    for comment in slide.comments() {
        markdown.paragraph(&format!("Comment: {}", comment.text));
    }
}

struct Writer<'a, 'file> {
    package: &'a mut Package<'file>,
    slide: Scrubbed,
    has_title: bool,
}

impl Writer<'_, '_> {
    fn shapes(&mut self, shapes: &[Shape]) {
        for shape in shapes {
            match shape {
                Shape::AutoShape(shape) => self.text(shape),
                Shape::Picture(picture) => self.picture(picture),
                Shape::Group(group) => self.shapes(&group.children),
                Shape::GraphicFrame(frame) => self.frame(frame),
                Shape::Connector(_) => {}
            }
        }
    }

    fn text(&mut self, shape: &AutoShape) {
        let Some(body) = &shape.text_body else { return };
        let markdown = &mut self.slide.markdown;
        match shape.placeholder.as_ref().and_then(|placeholder| placeholder.ph_type.as_deref()) {
            Some("sldNum") => {}
            Some("title" | "ctrTitle") if !self.has_title => {
                let title = body.paragraphs.iter().map(|line| inline(line).into_heading());
                let title = title.collect::<Vec<_>>().join(" ");
                self.has_title = !title.trim().is_empty();
                markdown.title(&title);
            }
            _ => write_body(body, markdown),
        }
    }

    fn picture(&mut self, picture: &PictureShape) {
        let markdown = &mut self.slide.markdown;
        match &picture.data {
            Some(file) => markdown.figure(file.clone(), caption(picture.alt_text.as_deref())),
            None if picture.link_target.is_some() => markdown.gap(gap::LINKED_PICTURE),
            None if picture.embed_rid.is_some() => markdown.gap(gap::DAMAGED),
            None => {}
        }
        if picture.media.is_some() {
            markdown.gap(gap::RECORDING);
        }
    }

    fn frame(&mut self, frame: &GraphicFrame) {
        let Scrubbed { part, charts, markdown } = &mut self.slide;
        if let Some(id) = charts.get(&(frame.id, frame.name.clone())) {
            return chart::write(self.package, part, id, markdown);
        }
        match &frame.content {
            GraphicContent::Table(table) => {
                let rows = table.rows.iter().map(|row| row.cells.iter().map(cell_text).collect());
                markdown.table(&rows.collect::<Vec<_>>());
            }
            GraphicContent::Text(lines) => {
                lines.iter().for_each(|line| markdown.list_item(0, "-", line));
                markdown.gap(gap::DIAGRAM);
            }
            GraphicContent::OleObject(object) => {
                if let Some(preview) = &object.preview_data {
                    markdown.figure(preview.clone(), None);
                }
                markdown.gap(gap::EMBEDDED_OBJECT);
            }
            GraphicContent::Unknown => markdown.gap(gap::EMBEDDED_OBJECT),
        }
    }
}

fn write_body(body: &TextBody, markdown: &mut Markdown) {
    // The last number on each level, down to that of the paragraph before.
    let mut numbers: Vec<Option<u32>> = Vec::new();
    for paragraph in &body.paragraphs {
        const DEEPEST_LEVEL: u32 = 8;
        let text = inline(paragraph).into_markdown();
        if text.trim().is_empty() {
            continue;
        }
        let depth = paragraph.level.min(DEEPEST_LEVEL) as usize;
        numbers.resize(depth + 1, None);
        let last = numbers[depth].take();
        match &paragraph.bullet {
            Some(BulletStyle::AutoNum { start_at, .. }) => {
                let number = last.map_or(start_at.unwrap_or(1), |last| last.saturating_add(1));
                numbers[depth] = Some(number);
                markdown.list_item(depth, &format!("{number}."), &text);
            }
            Some(BulletStyle::None) | None if depth == 0 => markdown.paragraph(&text),
            _ => markdown.list_item(depth, "-", &text),
        }
    }
}

/// A cell that a merged one covers keeps its text in the file, where nobody sees it.
fn cell_text(cell: &TableCell) -> String {
    let body = cell.text_body.as_ref().filter(|_| !cell.h_merge && !cell.v_merge);
    body.map(lines).unwrap_or_default()
}

fn lines(body: &TextBody) -> String {
    let lines = body.paragraphs.iter().map(|paragraph| inline(paragraph).into_markdown());
    lines.collect::<Vec<_>>().join("\n")
}

fn inline(paragraph: &TextParagraph) -> Inline<'_> {
    let mut inline = Inline::default();
    for content in &paragraph.content {
        match content {
            TextContent::Run(run) => {
                let emphasis = Emphasis {
                    is_bold: run.bold == Some(true),
                    is_italic: run.italic == Some(true),
                    is_struck: run.strikethrough,
                    script: match run.baseline.unwrap_or(0).cmp(&0) {
                        Ordering::Greater => Script::Raised,
                        Ordering::Less => Script::Lowered,
                        Ordering::Equal => Script::Normal,
                    },
                };
                let link = run.hyperlink.as_ref().and_then(|link| match &link.target {
                    HyperlinkTarget::External(address) => Some(&**address),
                    HyperlinkTarget::Internal(_) => None,
                });
                inline.push(&run.text, emphasis, link);
            }
            TextContent::LineBreak => inline.push_plain("\n"),
            TextContent::Field(field) => inline.push_plain(&field.text),
        }
    }
    inline
}
