//! What workbooks of every format share: cells as they are displayed, less the hidden ones.

use std::collections::HashSet;
use std::ops::RangeInclusive;

use attache_model::document::{DocumentKind, Heading, HiddenKind};
use office_oxide::xlsx::date::{DateTimeValue, is_date_format_string};
use office_oxide::xlsx::numfmt;

use super::number::Format;
use crate::grid::{Grid, cell_name};
use crate::markdown::{Markdown, Written};
use crate::parsed::Parsed;

/// Excel's own limit.
const MAX_COLUMNS: usize = 16_384;

/// The rows and columns that a sheet hides, counted from 0.
#[derive(Debug, Default)]
pub(super) struct Folds {
    rows: HashSet<usize>,
    columns: Vec<bool>,
}

impl Folds {
    pub(super) fn hide_row(&mut self, row: usize) {
        self.rows.insert(row);
    }

    pub(super) fn hide_columns(&mut self, columns: RangeInclusive<usize>) {
        self.columns.resize(MAX_COLUMNS, false);
        let within_sheet = *columns.start()..=(*columns.end()).min(MAX_COLUMNS - 1);
        self.columns.get_mut(within_sheet).unwrap_or_default().fill(true);
    }

    pub(super) fn hides_row(&self, row: usize) -> bool {
        self.rows.contains(&row)
    }

    pub(super) fn hides_column(&self, column: usize) -> bool {
        self.columns.get(column) == Some(&true)
    }
}

/// Collects one sheet. Only hidden rows and columns that hold something are counted.
#[derive(Debug, Default)]
pub(super) struct Cells {
    folds: Folds,
    grid: Grid,
    notes: Vec<String>,
    withheld_rows: HashSet<usize>,
    withheld_columns: HashSet<usize>,
}

impl Cells {
    pub(super) fn new(folds: Folds) -> Self {
        Self { folds, ..Self::default() }
    }

    pub(super) fn set(&mut self, row: usize, column: usize, text: String) {
        if !text.is_empty() && self.admits(row, column) {
            self.grid.set(row, column, text);
        }
    }

    /// Adds a cell's note, less the author's name with which Excel starts it.
    pub(super) fn note(&mut self, row: usize, column: usize, author: Option<&str>, text: &str) {
        let unsigned = author.and_then(|author| text.strip_prefix(author)?.strip_prefix(':'));
        if self.admits(row, column) {
            self.notes.push(format!(
                "Note on {}: {}",
                cell_name(row, column),
                unsigned.unwrap_or(text)
            ));
        }
    }

    fn admits(&mut self, row: usize, column: usize) -> bool {
        if self.folds.hides_row(row) {
            self.withheld_rows.insert(row);
        } else if self.folds.hides_column(column) {
            self.withheld_columns.insert(column);
        } else {
            return true;
        }
        false
    }
}

/// The visible sheets, in the order of their tabs.
#[derive(Debug, Default)]
pub(super) struct Workbook {
    sheets: Vec<Written>,
    outline: Vec<Heading>,
    hidden_sheets: usize,
}

impl Workbook {
    pub(super) fn skip_hidden_sheet(&mut self) {
        self.hidden_sheets += 1;
    }

    /// Adds a sheet. `write_rest` puts what floats over the cells below them.
    pub(super) fn add(
        &mut self,
        name: &str,
        cells: Cells,
        write_rest: impl FnOnce(&Folds, &mut Markdown),
    ) {
        let mut markdown = Markdown::default();
        let title = cells.grid.write(name, &mut markdown);
        cells.notes.iter().for_each(|note| markdown.list_item(0, "-", note));
        markdown.hide(HiddenKind::Row, cells.withheld_rows.len());
        markdown.hide(HiddenKind::Column, cells.withheld_columns.len());
        write_rest(&cells.folds, &mut markdown);
        self.sheets.push(markdown.finish());
        self.outline.push(Heading { level: 1, title, at: self.sheets.len() });
    }

    pub(super) fn finish(self, kind: DocumentKind) -> Parsed {
        let mut parsed = Parsed::new(kind, self.sheets);
        parsed.overview.outline = self.outline;
        parsed.overview.hidden.add(HiddenKind::Sheet, self.hidden_sheets);
        parsed
    }
}

/// `number` under the format `code`. Dates are in ISO order, which no reader can mistake.
pub(super) fn display_number(number: f64, code: &str, is_1904: bool) -> String {
    const CUSTOM_FORMAT: u32 = 164;
    if code.eq_ignore_ascii_case("General") {
        return numfmt::format_general(number);
    }
    if let Some(format) = Format::of(code) {
        return format.show(number);
    }
    if !is_date_format_string(code) {
        return numfmt::apply_format(number, CUSTOM_FORMAT, Some(code));
    }
    DateTimeValue::from_serial(number, is_1904)
        .map_or_else(|| numfmt::format_general(number), |date| date.to_iso_string())
}

/// A format that shows a time and no day, which the library would give as a date in 1900.
#[derive(Debug, Clone, Copy)]
pub(super) struct Clock {
    /// Whether the hours go on past 24.
    is_duration: bool,
    has_seconds: bool,
}

impl Clock {
    pub(super) fn of(code: &str) -> Option<Self> {
        if !is_date_format_string(code) {
            return None;
        }
        let code = code.to_ascii_lowercase();
        let is_duration =
            ["[h", "[m]", "[mm]", "[s]", "[ss]"].iter().any(|unit| code.contains(unit));
        // Every other piece lies in brackets or quotes, and is a colour, a locale or plain words.
        let fields: String = code.split(['[', ']', '"']).step_by(2).collect();
        let has_seconds = fields.contains('s');
        let is_time = (has_seconds || fields.contains('h')) && !fields.contains(['d', 'y']);
        (is_duration || is_time).then_some(Self { is_duration, has_seconds })
    }

    pub(super) fn show(self, days: f64) -> String {
        let seconds = (days.abs() * 86_400.0).round() as u64;
        let hours = if self.is_duration { seconds / 3600 } else { seconds / 3600 % 24 };
        let sign = if days < 0.0 { "-" } else { "" };
        let time = format!("{sign}{hours}:{:02}", seconds / 60 % 60);
        if self.has_seconds { format!("{time}:{:02}", seconds % 60) } else { time }
    }
}
