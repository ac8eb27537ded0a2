//! Excel 97 workbooks.

use std::collections::HashMap;
use std::iter;

use attache_model::document::{DocumentKind, FileBytes, ParseError};
use office_oxide::DocumentFormat;
use office_oxide::ir::SheetKind;
use office_oxide::xls::{CellValue, Sheet};
use office_oxide::xlsx::numfmt::builtin_format_code;

use super::number::Format;
use super::sheet::{Cells, Folds, Workbook};
use super::{gap, options, other_format, parse};
use crate::parsed::Parsed;

// The records of [MS-XLS] that the library passes over or does not share.
const BOF: u16 = 0x0809;
const EOF: u16 = 0x000a;
const BOUND_SHEET: u16 = 0x0085;
const ROW: u16 = 0x0208;
const COL_INFO: u16 = 0x007d;
const FORMAT: u16 = 0x041e;
const XF: u16 = 0x00e0;

/// `stream` is the workbook's stream in `file`.
pub(super) fn read(file: &FileBytes, stream: &[u8]) -> Result<Parsed, ParseError> {
    let parsed = parse(file, DocumentFormat::Xls, &options())?;
    let book = parsed.as_xls().ok_or_else(other_format)?;
    let formats = formats(stream);
    let mut layouts = layouts(stream).into_iter();
    let has_hidden_sheets = book.sheets.iter().any(|sheet| sheet.hidden);

    let mut workbook = Workbook::default();
    for (index, sheet) in book.sheets.iter().enumerate() {
        let layout = layouts.next().unwrap_or_default();
        if sheet.hidden {
            workbook.skip_hidden_sheet();
            continue;
        }
        workbook.add(&sheet.name, cells(sheet, layout.folds, &formats), |_, markdown| {
            if layout.has_chart || sheet.kind == SheetKind::Chart {
                markdown.gap(gap::CHART);
            }
            if book.truncated() {
                markdown.gap(gap::DAMAGED);
            }
            // The library does not say which sheet a picture is on.
            if has_hidden_sheets && !book.images().is_empty() {
                markdown
                    .gap("the workbook's pictures are left out, as some may be on hidden sheets");
            } else if index == 0 {
                for image in book.images() {
                    markdown
                        .figure(image.data.as_slice(), Some("from one of the workbook's sheets"));
                }
            }
        });
    }
    Ok(workbook.finish(DocumentKind::Xls))
}

fn cells(sheet: &Sheet, folds: Folds, formats: &[Option<Format>]) -> Cells {
    let mut cells = Cells::new(folds);
    for (row, values) in sheet.rows.iter().enumerate() {
        for (column, value) in values.iter().enumerate() {
            let style = sheet.xf.get(row).and_then(|styles| styles.get(column));
            let text =
                match (value, style.and_then(|&style| formats.get(usize::from(style))?.as_ref())) {
                    (CellValue::Empty, _) => continue,
                    (CellValue::Number(number), Some(format)) => format.show(*number),
                    _ => sheet.display_text(row, column).unwrap_or_default().into_owned(),
                };
            cells.set(row, column, text);
        }
    }
    for note in &sheet.comments {
        cells.note(note.row.into(), note.col.into(), note.author.as_deref(), &note.text);
    }
    cells
}

#[derive(Debug, Default)]
struct Layout {
    folds: Folds,
    has_chart: bool,
}

/// One for each sheet that the library gives, in the same order.
fn layouts(stream: &[u8]) -> Vec<Layout> {
    const MACRO_MODULE: u8 = 6;
    let sheets = globals(stream)
        .filter(|&(kind, body)| kind == BOUND_SHEET && body.get(5) != Some(&MACRO_MODULE));
    let mut starts: Vec<_> = sheets
        .filter_map(|(_, body)| Some(u32::from_le_bytes(*body.first_chunk()?) as usize))
        .collect();
    starts.sort_unstable();
    let ends = starts.iter().skip(1).copied().chain([stream.len()]);
    starts
        .iter()
        .zip(ends)
        .map(|(&start, end)| layout(stream.get(start..end).unwrap_or_default()))
        .collect()
}

fn layout(sheet: &[u8]) -> Layout {
    let mut layout = Layout::default();
    for (kind, body) in records(sheet).skip(1) {
        let field = |offset| usize::from(word(body, offset).unwrap_or(0));
        match kind {
            ROW if field(12) & 0x20 != 0 => layout.folds.hide_row(field(0)),
            COL_INFO if field(8) & 1 != 0 || field(4) == 0 => {
                layout.folds.hide_columns(field(0)..=field(2));
            }
            // A chart starts a stream of its own inside its sheet's.
            BOF => layout.has_chart |= field(2) == 0x20,
            _ => {}
        }
    }
    layout
}

/// For each cell style, its format if the library gets that wrong.
fn formats(stream: &[u8]) -> Vec<Option<Format>> {
    let declared: HashMap<_, _> = globals(stream)
        .filter(|&(kind, _)| kind == FORMAT)
        .filter_map(|(_, body)| Some((word(body, 0)?, Format::of(&format_code(body)?))))
        .collect();
    let styles = globals(stream).filter(|&(kind, _)| kind == XF);
    styles
        .map(|(_, body)| {
            let id = word(body, 2)?;
            declared
                .get(&id)
                .cloned()
                .unwrap_or_else(|| Format::of(builtin_format_code(id.into())?))
        })
        .collect()
}

fn format_code(record: &[u8]) -> Option<String> {
    // Excel 95 gives the length in one byte and no flags, so its code starts at the fourth.
    let code = match record.get(3..)? {
        [0, 1, wide @ ..] => encoding_rs::UTF_16LE.decode_without_bom_handling(wide).0,
        [0, 0, narrow @ ..] | narrow => encoding_rs::mem::decode_latin1(narrow),
    };
    Some(code.into_owned())
}

fn globals(stream: &[u8]) -> impl Iterator<Item = (u16, &[u8])> {
    records(stream).take_while(|&(kind, _)| kind != EOF)
}

/// The kind and body of each record.
fn records(mut stream: &[u8]) -> impl Iterator<Item = (u16, &[u8])> {
    iter::from_fn(move || {
        let (kind, length) = (word(stream, 0)?, word(stream, 2)?);
        let (body, rest) = stream[4..].split_at_checked(length.into())?;
        stream = rest;
        Some((kind, body))
    })
}

fn word(bytes: &[u8], offset: usize) -> Option<u16> {
    Some(u16::from_le_bytes(*bytes.get(offset..)?.first_chunk()?))
}
