//! Writes anydoc's model of a document as Markdown. Its own writer gives no places for pictures.

use std::collections::HashMap;
use std::mem;

use anydoc::model::{
    Block, CellSlot, ImageSource, Inline, LinkTarget, List, Note, Style, Table, checkbox_text,
    inlines_to_plain_text,
};
use anydoc::{ConvertError, Format};
use attache_model::document::ParseError;

use crate::markdown::Markdown;
use crate::picture::Picture;

/// A document's blocks, and what they refer to.
#[derive(Debug)]
pub(crate) struct Content {
    pub(crate) blocks: Vec<Block>,
    notes: HashMap<String, Note>,
    pictures: Vec<Picture>,
}

impl Content {
    /// anydoc gives hidden content like any other, so `file` must be free of it.
    pub(crate) fn parse(file: &[u8], format: Format) -> Result<Self, ParseError> {
        let document = anydoc::to_document(file, format).map_err(|error| match error {
            ConvertError::Encrypted => ParseError::Encrypted,
            ConvertError::ResourceLimit { detail, .. } => ParseError::failed(detail),
            other => ParseError::damaged(other),
        })?;
        Ok(Self {
            blocks: document.blocks,
            notes: document.notes.into_iter().map(|note| (note.id.clone(), note)).collect(),
            pictures: document.assets.into_iter().map(|asset| asset.bytes.into()).collect(),
        })
    }

    /// Writes some of its blocks, and then the notes that they refer to.
    pub(crate) fn write(&self, blocks: &[Block], markdown: &mut Markdown) {
        let mut writer = Writer {
            content: self,
            markdown,
            figures: Vec::new(),
            notes: Vec::new(),
            note_numbers: HashMap::new(),
        };
        writer.blocks(blocks);
        writer.notes();
    }
}

struct Writer<'a> {
    content: &'a Content,
    markdown: &'a mut Markdown,
    /// Pictures that wait for the end of their block, with their alternative text.
    figures: Vec<(&'a Picture, String)>,
    notes: Vec<&'a Note>,
    note_numbers: HashMap<&'a str, usize>,
}

impl Writer<'_> {
    fn blocks(&mut self, blocks: &[Block]) {
        for block in blocks {
            self.block(block);
            self.place_figures();
        }
    }

    fn block(&mut self, block: &Block) {
        match block {
            Block::Heading { level, content, .. } => {
                let text = self.inlines(content);
                self.markdown.heading(usize::from(*level), &text);
            }
            Block::Paragraph(content) => {
                let text = self.inlines(content);
                self.markdown.paragraph(&text);
            }
            Block::List(list) => self.list(list, 0),
            Block::Table(table) => self.table(table),
            Block::BlockQuote(blocks) => {
                self.markdown.start_quote();
                self.blocks(blocks);
                self.markdown.end_quote();
            }
            Block::CodeBlock { lang, text } => {
                self.markdown.code(lang.as_deref().unwrap_or(""), text);
            }
            Block::Rule => self.markdown.block("---"),
            Block::Math(formula) => self.markdown.block(&format!("$${formula}$$")),
        }
    }

    fn list(&mut self, list: &List, depth: usize) {
        for (item, index) in list.items.iter().zip(0..) {
            let counted = || list.marker.label(list.start.saturating_add(index));
            let marker = item.marker_label.clone().unwrap_or_else(counted);
            let is_text = |block: &&Block| matches!(block, Block::Paragraph(_));
            let (text, rest) = item.blocks.split_at(item.blocks.iter().take_while(is_text).count());
            let text = self.flattened(text);
            self.markdown.list_item(depth, &marker, &text);
            self.place_figures();
            for block in rest {
                match block {
                    Block::List(inner) => self.list(inner, depth + 1),
                    other => self.block(other),
                }
            }
        }
    }

    fn table(&mut self, table: &Table) {
        if let [row] = &table.grid[..]
            && let [CellSlot::Origin(only)] = &row[..]
        {
            return self.blocks(&only.blocks);
        }
        let rows = self.rows(table);
        self.markdown.table(&rows);
    }

    fn rows(&mut self, table: &Table) -> Vec<Vec<String>> {
        let mut text = |slot: &CellSlot| match slot {
            CellSlot::Origin(cell) => self.flattened(&cell.blocks),
            CellSlot::Covered { .. } => String::new(),
        };
        table.grid.iter().map(|row| row.iter().map(&mut text).collect()).collect()
    }

    /// Blocks as bare lines, for a place that cannot hold blocks.
    fn flattened(&mut self, blocks: &[Block]) -> String {
        let mut lines = Vec::new();
        for block in blocks {
            match block {
                Block::Heading { content, .. } | Block::Paragraph(content) => {
                    lines.push(self.inlines(content));
                }
                // Slides wrap a cell's text in a list that shows no bullet.
                Block::List(list) if list.items.len() == 1 && !list.ordered() => {
                    lines.push(self.flattened(&list.items[0].blocks));
                }
                Block::List(list) => {
                    for (item, index) in list.items.iter().zip(0..) {
                        let marker = list.marker.label(list.start.saturating_add(index));
                        lines.push(format!("{marker} {}", self.flattened(&item.blocks)));
                    }
                }
                Block::Table(table) => {
                    lines.extend(self.rows(table).iter().map(|row| row.join("; ")));
                }
                Block::BlockQuote(blocks) => lines.push(self.flattened(blocks)),
                Block::CodeBlock { text, .. } => lines.push(text.clone()),
                Block::Math(formula) => lines.push(format!("${formula}$")),
                Block::Rule => {}
            }
        }
        lines.retain(|line| !line.trim().is_empty());
        lines.join("\n")
    }

    fn inlines(&mut self, inlines: &[Inline]) -> String {
        let mut text = String::new();
        for run in inlines.chunk_by(|a, b| style_of(a).is_some() && style_of(a) == style_of(b)) {
            match &run[0] {
                Inline::Text { style, .. } => text += &styled(&inlines_to_plain_text(run), *style),
                Inline::Link { content, target } => text += &link(self.inlines(content), target),
                Inline::Image { alt, source } => text += &self.picture(alt, source),
                Inline::NoteRef(id) => text += &self.note_mark(id),
                Inline::LineBreak => text.push('\n'),
                Inline::Math(formula) => text += &format!("${formula}$"),
                Inline::Checkbox(is_ticked) => text += checkbox_text(*is_ticked),
                Inline::Anchor(_) => {}
            }
        }
        text
    }

    /// Keeps a picture for the end of its block, or gives the words that stand in for it.
    fn picture(&mut self, alt: &str, source: &ImageSource) -> String {
        if let ImageSource::Asset(id) = source
            && let Some(picture) = self.content.pictures.get(id.0)
        {
            self.figures.push((picture, alt.to_owned()));
            return String::new();
        }
        self.markdown.gap("a picture is linked to and not held in the file");
        if alt.trim().is_empty() { String::new() } else { format!("[Picture not shown: {alt}]") }
    }

    fn place_figures(&mut self) {
        for (picture, alt) in mem::take(&mut self.figures) {
            self.markdown.figure(picture.clone(), Some(&alt));
        }
    }

    fn note_mark(&mut self, id: &str) -> String {
        let Some(note) = self.content.notes.get(id) else { return String::new() };
        let number = self.note_numbers.entry(&note.id).or_insert_with(|| {
            self.notes.push(note);
            self.notes.len()
        });
        format!("[^{number}]")
    }

    /// A note may refer to another, which joins the queue.
    fn notes(&mut self) {
        let mut written = 0;
        while let Some(&note) = self.notes.get(written) {
            written += 1;
            let text = self.flattened(&note.blocks);
            self.markdown.paragraph(&format!("[^{written}]: {}", text.trim()));
            self.place_figures();
        }
    }
}

fn style_of(inline: &Inline) -> Option<Style> {
    match inline {
        Inline::Text { style, .. } => Some(*style),
        _ => None,
    }
}

/// Markdown takes no white space just inside a mark, so it stays outside.
fn styled(text: &str, style: Style) -> String {
    let words = text.trim();
    if words.is_empty() || style == Style::PLAIN {
        return text.to_owned();
    }
    let marks = [(style.code, "`"), (style.italic, "*"), (style.bold, "**"), (style.strike, "~~")];
    let marks = marks.into_iter().filter(|(is_set, _)| *is_set);
    let marked = marks.fold(words.to_owned(), |inner, (_, mark)| format!("{mark}{inner}{mark}"));
    text.replacen(words, &marked, 1)
}

/// Only web and mail addresses are kept: any other target is a path on the author's machine.
fn link(text: String, target: &LinkTarget) -> String {
    let LinkTarget::External(address) = target else { return text };
    let is_public = ["http:", "https:", "mailto:"].iter().any(|scheme| address.starts_with(scheme));
    let words = text.trim();
    if !is_public || words.is_empty() || address.trim_start_matches("mailto:") == words {
        return text;
    }
    text.replacen(words, &format!("[{words}]({address})"), 1)
}
