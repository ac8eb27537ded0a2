//! Word documents.

mod look;
mod numbering;
mod scrub;

use std::collections::HashSet;
use std::mem;

use attache_model::document::{DocumentKind, HiddenKind, ParseError};
use office_oxide::DocumentFormat;
use office_oxide::docx::{
    BlockElement, DocxDocument, DrawingInfo, HeaderFooterType, HyperlinkTarget, NoteBody,
    Paragraph, ParagraphContent, Run, RunContent, Table, TableCell,
};

use self::look::{Ground, Looks};
use self::numbering::{Label, Numbering};
use super::inline::Inline;
use super::package::Package;
use super::xml::Element;
use super::{chart, gap, other_format};
use crate::markdown::Markdown;
use crate::parsed::Parsed;

/// Word's own limit.
pub(super) const MAX_TABLE_COLUMNS: u32 = 63;

pub(super) fn read(mut package: Package) -> Result<Parsed, ParseError> {
    let mut markdown = Markdown::default();
    scrub::scrub(&mut package, &mut markdown)?;
    let parsed = package.parse(DocumentFormat::Docx)?;
    let document = parsed.as_docx().ok_or_else(other_format)?;
    if !document.unreadable_parts.is_empty() {
        markdown.gap(gap::DAMAGED);
    }

    let mut writer = Writer {
        document,
        package,
        markdown,
        looks: Looks::new(document),
        numbering: Numbering::new(document),
        has_backdrop: None,
        floats: Vec::new(),
        notes: Vec::new(),
        cited: HashSet::new(),
    };
    writer.blocks(&document.body.elements, Ground::Page);
    writer.headers_and_footers();
    writer.notes();
    Ok(Parsed::new(DocumentKind::Docx, vec![writer.markdown.finish()]))
}

/// Whether a header or footer says nothing but the number of the page that was last laid out.
pub(super) fn is_page_number(text: &str) -> bool {
    const MAX_DIGITS: usize = 3;
    let text = text.trim();
    text.len() <= MAX_DIGITS && text.bytes().all(|byte| byte.is_ascii_digit())
}

/// The library tells of what it cut off only by a notice that it puts in the text.
fn is_nesting_notice(text: &str) -> bool {
    text.starts_with('[') && text.ends_with(" not shown — document truncated]")
}

struct Writer<'a> {
    document: &'a DocxDocument,
    package: Package<'a>,
    markdown: Markdown,
    looks: Looks<'a>,
    numbering: Numbering<'a>,
    /// Found out only if there is white text, which is rare.
    has_backdrop: Option<bool>,
    /// What waits for the end of the paragraph or table that it is anchored in.
    floats: Vec<Float<'a>>,
    /// The notes and comments that visible text refers to, with their labels.
    notes: Vec<(String, &'a NoteBody)>,
    cited: HashSet<String>,
}

enum Float<'a> {
    Drawing(&'a DrawingInfo),
    TextBox(&'a [BlockElement]),
}

impl<'a> Writer<'a> {
    fn blocks(&mut self, blocks: &'a [BlockElement], ground: Ground) {
        for block in blocks {
            match block {
                BlockElement::Paragraph(paragraph) => self.paragraph(paragraph, ground),
                BlockElement::Table(table) => self.table(table, ground),
            }
            self.write_floats();
        }
    }

    fn paragraph(&mut self, paragraph: &'a Paragraph, ground: Ground) {
        let (label, text) = self.labelled_text(paragraph, ground);
        match (self.looks.paragraph(paragraph).heading_level, label) {
            (Some(level), label) => {
                let heading = text.into_heading();
                match label.filter(|label| !label.is_bullet() && !heading.trim().is_empty()) {
                    Some(label) => {
                        self.markdown.heading(level, &format!("{} {heading}", label.text))
                    }
                    None => self.markdown.heading(level, &heading),
                }
            }
            (None, Some(label)) => {
                self.markdown.list_item(label.depth, &label.text, &text.into_markdown());
            }
            (None, None) => self.markdown.paragraph(&text.into_markdown()),
        }
    }

    fn table(&mut self, table: &'a Table, ground: Ground) {
        // A table of one cell is a frame, and may hold headings and other tables.
        if let [row] = table.rows.as_slice()
            && let [cell] = row.cells.as_slice()
        {
            return self.blocks(&cell.content, ground.in_cell(table, cell));
        }
        let rows = self.rows(table, ground);
        self.markdown.table(&rows);
    }

    /// A merged cell's text stands in the first of its places.
    fn rows(&mut self, table: &'a Table, ground: Ground) -> Vec<Vec<String>> {
        let span = |cell: &TableCell| cell.properties.as_ref().and_then(|cell| cell.grid_span);
        let mut rows = Vec::new();
        for row in &table.rows {
            let mut texts = Vec::new();
            for cell in &row.cells {
                texts.push(self.flatten(&cell.content, ground.in_cell(table, cell)));
                let covered = span(cell).unwrap_or(1).clamp(1, MAX_TABLE_COLUMNS) - 1;
                texts.extend((0..covered).map(|_| String::new()));
            }
            rows.push(texts);
        }
        rows
    }

    /// `blocks` as lines, for a place that cannot hold blocks, such as a cell.
    fn flatten(&mut self, blocks: &'a [BlockElement], ground: Ground) -> String {
        let mut lines = Vec::new();
        for block in blocks {
            match block {
                BlockElement::Paragraph(paragraph) => {
                    let (label, text) = self.labelled_text(paragraph, ground);
                    let text = text.into_markdown();
                    lines.push(match label {
                        Some(label) if !text.trim().is_empty() => format!("{} {text}", label.text),
                        _ => text,
                    });
                }
                BlockElement::Table(table) => {
                    lines.extend(self.rows(table, ground).iter().map(|row| row.join("; ")));
                }
            }
        }
        lines.retain(|line| !line.trim().is_empty());
        lines.join("\n")
    }

    fn labelled_text(
        &mut self,
        paragraph: &'a Paragraph,
        ground: Ground,
    ) -> (Option<Label>, Inline<'a>) {
        let look = self.looks.paragraph(paragraph);
        let ground = look.shading.unwrap_or(ground);
        let mut text = Inline::default();
        let mut is_hiding = false;
        for content in &paragraph.content {
            let (runs, link) = match content {
                ParagraphContent::Run(run) => (std::slice::from_ref(run), None),
                ParagraphContent::Hyperlink(link) => match &link.target {
                    HyperlinkTarget::External(address) => (&link.runs[..], Some(&**address)),
                    HyperlinkTarget::Internal(_) => (&link.runs[..], None),
                },
            };
            for run in runs.iter().filter(|run| !run.content.is_empty()) {
                let is_shown = self.run(run, look.style, ground, link, &mut text);
                if !is_shown && !is_hiding {
                    self.markdown.hide(HiddenKind::InvisibleText, 1);
                }
                is_hiding = !is_shown;
            }
        }
        (look.list.and_then(|(list, level)| self.numbering.next(list, level)), text)
    }

    /// Adds what shows of `run` to `text`, and says whether that was all of it.
    fn run(
        &mut self,
        run: &'a Run,
        paragraph_style: Option<&'a str>,
        ground: Ground,
        link: Option<&'a str>,
        text: &mut Inline<'a>,
    ) -> bool {
        let look = self.looks.run(paragraph_style, run);
        if look.is_hidden {
            return false;
        }
        let is_legible = !look.is_tiny && !look.blends_into(ground, || self.has_backdrop());
        let document = self.document;
        let mut is_all_shown = true;
        for content in &run.content {
            match content {
                RunContent::Text(words) if is_legible && is_nesting_notice(words) => {
                    self.markdown.gap(gap::NESTING);
                    text.push_plain(words);
                }
                RunContent::Text(words) if is_legible || words.trim().is_empty() => {
                    text.push(words, look.emphasis, link);
                }
                RunContent::FormField(field) if is_legible => {
                    text.push_plain(field.display_text.as_deref().unwrap_or_default());
                }
                RunContent::Text(_) | RunContent::FormField(_) => is_all_shown = false,
                RunContent::Tab => text.push_plain("\t"),
                RunContent::Break(_) => text.push_plain("\n"),
                RunContent::Drawing(drawing) => self.floats.push(Float::Drawing(drawing)),
                RunContent::TextBox(blocks) => self.floats.push(Float::TextBox(blocks)),
                RunContent::FootnoteRef(id, _) => self.cite("", &document.footnotes, *id, text),
                RunContent::EndnoteRef(id, _) => self.cite("end", &document.endnotes, *id, text),
                RunContent::CommentRef(id) => self.cite("comment", &document.comments, *id, text),
                RunContent::CommentRangeStart(_) | RunContent::DeferredPart(_) => {}
            }
        }
        is_all_shown
    }

    fn has_backdrop(&mut self) -> bool {
        *self.has_backdrop.get_or_insert_with(|| look::has_backdrop(&mut self.package))
    }

    fn cite(&mut self, prefix: &str, notes: &'a [NoteBody], id: u32, text: &mut Inline) {
        let Some(index) = notes.iter().position(|note| note.id == id) else { return };
        let label = format!("[^{prefix}{}]", index + 1);
        text.push_plain(&label);
        if self.cited.insert(label.clone()) {
            self.notes.push((label, &notes[index]));
        }
    }

    fn write_floats(&mut self) {
        for float in mem::take(&mut self.floats) {
            match float {
                Float::Drawing(drawing) => self.drawing(drawing),
                Float::TextBox(blocks) => self.blocks(blocks, Ground::Unknown),
            }
        }
    }

    fn drawing(&mut self, drawing: &DrawingInfo) {
        if let Some(id) = &drawing.chart_rel_id {
            let main = self.package.main.clone();
            chart::write(&mut self.package, &main, id, &mut self.markdown);
        } else if drawing.dgm_data_rel_id.is_some() {
            drawing.dgm_text.iter().for_each(|line| self.markdown.list_item(0, "-", line));
            self.markdown.gap(gap::DIAGRAM);
        } else if let Some((file, _)) = self.document.images.get(&drawing.relationship_id) {
            self.markdown.figure(file.clone(), super::caption(drawing.description.as_deref()));
        } else if drawing.linked_image_rid.is_some() || !drawing.relationship_id.is_empty() {
            self.markdown.gap(gap::LINKED_PICTURE);
        }
    }

    fn headers_and_footers(&mut self) {
        let main = self.package.main.clone();
        let settings = self.package.related_xml(&main, "settings").unwrap_or_default();
        let even_pages_differ = Element::parse(&settings).is_ok_and(|settings| {
            let setting = settings.child("evenAndOddHeaders");
            setting.is_some_and(|on| on.attribute("val").is_none() || on.is_set("val"))
        });
        let mut written = HashSet::new();
        for part in &self.document.headers_footers {
            if !part.active || matches!(part.hf_type, HeaderFooterType::Even) && !even_pages_differ
            {
                continue;
            }
            let text = self.flatten(&part.content, Ground::Page);
            let line = format!("{}: {text}", if part.is_header { "Header" } else { "Footer" });
            if !is_page_number(&text) && written.insert(line.clone()) {
                self.markdown.paragraph(&line);
            }
            self.write_floats();
        }
    }

    /// A note may cite another, so the list grows while it is written.
    fn notes(&mut self) {
        while !self.notes.is_empty() {
            for (label, note) in mem::take(&mut self.notes) {
                let text = self.flatten(&note.content, Ground::Page);
                self.markdown.paragraph(&format!("{label}: {}", text.trim_start()));
                self.write_floats();
            }
        }
    }
}
