//! PowerPoint 97 presentations.

mod tables;

use std::collections::HashSet;

use attache_model::document::{DocumentKind, FileBytes, ParseError};
use office_oxide::DocumentFormat;
use office_oxide::ppt::{OleObjectInfo, PptDocument, SlideText, TextRun, TextType};

use super::{gap, options, other_format, parse, slides};
use crate::markdown::{Markdown, Written};
use crate::parsed::Parsed;

pub(super) fn read(file: &FileBytes, stream: &[u8]) -> Result<Parsed, ParseError> {
    let parsed = parse(file, DocumentFormat::Ppt, &options())?;
    let deck = parsed.as_ppt().ok_or_else(other_format)?;
    let tables = tables::cell_texts(stream);
    let written = deck
        .slides
        .iter()
        .map(|slide| if slide.hidden { slides::hidden() } else { write(slide, deck, &tables) });
    Ok(slides::presentation(DocumentKind::Ppt, written.collect()))
}

fn write(slide: &SlideText, deck: &PptDocument, tables: &[Vec<String>]) -> Written {
    let mut markdown = Markdown::default();
    let mut has_title = false;
    let mut notes = Vec::new();
    for run in &slide.text_runs {
        let text = lines(run);
        match run.text_type {
            TextType::Title | TextType::CenterTitle if !has_title && !text.trim().is_empty() => {
                markdown.title(&text);
                has_title = true;
            }
            TextType::Notes => notes.push(text),
            _ => markdown.paragraph(&text),
        }
    }
    let loose: HashSet<_> = slide.text_runs.iter().map(|run| run.text.trim()).collect();
    if tables
        .iter()
        .any(|cells| cells.len() > 1 && cells.iter().all(|it| loose.contains(it.trim())))
    {
        markdown.gap("a table's cells are given one after another, without their rows and columns");
    }
    for table in &slide.tables {
        let cell = |runs: &Vec<TextRun>| runs.iter().map(lines).collect::<Vec<_>>().join("\n");
        let rows: Vec<_> = table.rows.iter().map(|row| row.iter().map(cell).collect()).collect();
        markdown.table(&rows);
    }
    for &index in &slide.image_refs {
        match deck.images().get(index) {
            Some(image) => markdown.figure(image.data.as_slice(), None),
            None => markdown.gap(gap::DAMAGED),
        }
    }
    for object in &slide.ole_object_refs {
        markdown.gap(match object.kind {
            OleObjectInfo::KIND_MEDIA_VIDEO | OleObjectInfo::KIND_MEDIA_AUDIO => gap::RECORDING,
            _ => gap::EMBEDDED_OBJECT,
        });
    }
    slides::write_notes(&notes.join("\n"), &mut markdown);
    if !deck.text_complete() {
        markdown.gap(gap::DAMAGED);
    }
    markdown.finish()
}

/// The format ends a paragraph with a carriage return, and a line with a vertical tab.
fn lines(run: &TextRun) -> String {
    run.text.replace(['\r', '\u{b}'], "\n")
}
