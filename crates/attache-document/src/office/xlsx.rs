//! Excel workbooks: XLSX, XLSM and XLSB.

mod drawing;
mod folds;
mod styles;

use std::collections::{HashMap, HashSet};

use attache_model::document::{DocumentKind, HiddenKind, ParseError};
use memchr::memmem;
use office_oxide::DocumentFormat;
use office_oxide::core::opc::PartName;
use office_oxide::xlsx::{
    CellRef, CellValue, HyperlinkTarget, SheetState, Worksheet, XlsxDocument,
};

use self::styles::Styles;
use super::inline::{Emphasis, Inline};
use super::package::Package;
use super::sheet::{Cells, Workbook};
use super::xml::Element;
use super::{gap, other_format};
use crate::parsed::Parsed;

pub(super) fn read(mut package: Package) -> Result<Parsed, ParseError> {
    let parsed = package.parse(DocumentFormat::Xlsx)?;
    let book = parsed.as_xlsx().ok_or_else(other_format)?;
    let main = package.main.clone();
    let styles = Styles::new(book, &mut package);
    let people = people(&mut package);
    let sheets: HashMap<_, _> =
        book.worksheets.iter().rev().map(|sheet| (&sheet.name, sheet)).collect();

    let mut workbook = Workbook::default();
    let mut seen = HashSet::new();
    for tab in &book.workbook.sheets {
        let part = package.target(&main, &tab.rel_id);
        let sheet = sheets
            .get(&tab.name)
            .filter(|sheet| sheet.state == tab.state && seen.insert(&tab.name));
        if tab.state != SheetState::Visible {
            workbook.skip_hidden_sheet();
        } else if let (Some(sheet), Some(part)) = (sheet, part) {
            let source = package.bytes(&part)?;
            let mut cells = Cells::new(folds::read(&part, &source));
            let is_calculated = has_text_results(&part, &source);
            drop(source);
            let invisible = collect_values(book, sheet, &styles, is_calculated, &mut cells);
            collect_notes(sheet, &people, &mut cells);
            workbook.add(&tab.name, cells, |folds, markdown| {
                markdown.hide(HiddenKind::InvisibleText, invisible);
                drawing::write(&mut package, &part, folds, markdown);
                if !sheet.cell_images.is_empty() {
                    markdown.gap("a picture inside a cell is left out");
                }
                let is_cut = sheet.comments_truncated || sheet.formulas_dropped > 0;
                if is_cut || sheet.damage.is_some() || !book.unreadable_parts.is_empty() {
                    markdown.gap(gap::DAMAGED);
                }
            });
        } else {
            workbook.add(&tab.name, Cells::default(), |_, markdown| markdown.gap(gap::DAMAGED));
        }
    }
    Ok(workbook.finish(DocumentKind::Xlsx))
}

/// Whether a formula's empty value is its result, as for `=IF(A1, "", "late")`. A program that does
/// not calculate leaves values empty too, but marks none as text.
fn has_text_results(sheet: &PartName, source: &[u8]) -> bool {
    sheet.extension() == Some("bin") || memmem::find(source, br#" t="str""#).is_some()
}

/// Gives the number of cells that were left out because their style makes them invisible.
fn collect_values(
    book: &XlsxDocument,
    sheet: &Worksheet,
    styles: &Styles,
    is_calculated: bool,
    cells: &mut Cells,
) -> usize {
    let links = links(sheet);
    let dates = book.date_style_indices();
    let repainted = repainted_ranges(sheet);
    let is_repainted = |row, column| {
        repainted.iter().any(|range| {
            range.as_ref().is_none_or(|(first, last)| {
                (first.row..=last.row).contains(&row) && (first.col..=last.col).contains(&column)
            })
        })
    };
    let mut invisible = 0;
    // The library puts a cell that does not state its place one row too low, so its row tells.
    let rows = sheet.rows.iter().map(|row| (row.index.saturating_sub(1), &row.cells));
    for (row, cell) in rows.flat_map(|(row, cells)| cells.iter().map(move |cell| (row, cell))) {
        let style = styles.of(cell);
        let mut text = String::new();
        match (&cell.value, &style.format) {
            (CellValue::Number(number), Some(format)) => text = format.show(*number),
            _ => book.write_cell_value_fast(cell, &mut text, &dates),
        }
        if style.shows_nothing || style.blends_in && !is_repainted(row, cell.reference.col) {
            invisible += usize::from(!matches!(cell.value, CellValue::Empty));
            continue;
        }
        if let Some(formula) = cell.formula().filter(|_| text.is_empty() && !is_calculated) {
            text = format!("={formula}");
        }
        let column = cell.reference.col;
        let link = links.get(&(row, column)).copied();
        if link.is_some() || style.is_struck {
            let mut marked = Inline::default();
            marked.push(
                &text,
                Emphasis { is_struck: style.is_struck, ..Emphasis::default() },
                link,
            );
            text = marked.into_markdown();
        }
        cells.set(row as usize, column as usize, text);
    }
    invisible
}

/// The first and last cell of each range that is painted in ways that a cell's style does not tell.
fn repainted_ranges(sheet: &Worksheet) -> Vec<Option<(CellRef, CellRef)>> {
    let formats = sheet.conditional_formats.iter().map(|format| &format.range);
    let tables = sheet.tables.iter().map(|table| &table.range);
    let pivots = sheet.pivot_tables.iter().map(|pivot| &pivot.location);
    let ranges = formats.chain(tables).chain(pivots).flat_map(|list| list.split_whitespace());
    let corners = ranges.map(|range| {
        let (first, last) = range.split_once(':').unwrap_or((range, range));
        CellRef::parse(first).zip(CellRef::parse(last))
    });
    corners.collect()
}

/// The address that a cell links to, by its row and column.
fn links(sheet: &Worksheet) -> HashMap<(u32, u32), &str> {
    let links = sheet.hyperlinks.iter().filter_map(|link| {
        let HyperlinkTarget::External(address) = &link.target else { return None };
        CellRef::parse(&link.cell_ref).map(|cell| ((cell.row, cell.col), &**address))
    });
    links.collect()
}

fn collect_notes(sheet: &Worksheet, people: &HashSet<String>, cells: &mut Cells) {
    for note in sheet.comments.iter() {
        let Some(cell) = CellRef::parse(&note.cell_ref) else { continue };
        // The library starts each message of a thread with its author's name.
        let lines = note.text.lines().map(|line| {
            let mut name_ends = line.match_indices(": ").map(|(end, _)| end);
            name_ends
                .find(|&end| people.contains(&line[..end]))
                .map_or(line, |end| &line[end + 2..])
        });
        let text = lines.collect::<Vec<_>>().join("\n");
        cells.note(cell.row as usize, cell.col as usize, note.author.as_deref(), &text);
    }
}

/// The names of those who wrote in the workbook's threads.
fn people(package: &mut Package) -> HashSet<String> {
    let main = package.main.clone();
    let source = package.related_xml(&main, "person").unwrap_or_default();
    let people = Element::parse(&source).map(|list| list.children).unwrap_or_default();
    people.iter().filter_map(|person| person.attribute("displayName")).collect()
}
