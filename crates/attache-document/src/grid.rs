//! Writes a sheet as a table, with the row numbers and column letters that its user sees.

use std::collections::BTreeSet;
use std::iter;

use crate::markdown::Markdown;

/// The cells of a sheet that show something. Empty rows and columns take no room.
#[derive(Debug, Default)]
pub(crate) struct Grid {
    cells: Vec<Cell>,
    columns: BTreeSet<usize>,
}

#[derive(Debug)]
struct Cell {
    row: usize,
    column: usize,
    text: String,
}

impl Grid {
    /// Sets a cell, counted from 0. Cells may come in any order, and a blank one is ignored.
    pub(crate) fn set(&mut self, row: usize, column: usize, text: String) {
        if !text.trim().is_empty() {
            self.columns.insert(column);
            self.cells.push(Cell { row, column, text });
        }
    }

    /// Writes the table, which should come first in its section, and gives the sheet's entry for
    /// the outline, such as `Sales (120 rows, 8 columns)`.
    pub(crate) fn write(mut self, name: &str, markdown: &mut Markdown) -> String {
        markdown.title(name);
        if self.cells.is_empty() {
            return format!("{name} (no cells)");
        }
        self.cells.sort_by_key(|cell| (cell.row, cell.column));
        let columns: Vec<_> = self.columns.into_iter().collect();
        let letters: Vec<_> = columns.iter().map(|&column| column_letters(column)).collect();
        markdown.start_sheet(iter::once("").chain(letters.iter().map(String::as_str)));

        let mut rows = 0;
        for row in self.cells.chunk_by(|a, b| a.row == b.row) {
            let number = row[0].row.saturating_add(1).to_string();
            let mut texts = vec![number.as_str()];
            for cell in row {
                let place = columns.partition_point(|&column| column < cell.column);
                texts.resize(place + 1, "");
                texts.push(&cell.text);
            }
            markdown.table_row(texts.into_iter());
            rows += 1;
        }
        format!("{name} ({}, {})", counted(rows, "row"), counted(columns.len(), "column"))
    }
}

/// A cell's name, such as `B7`, from its row and column counted from 0.
pub(crate) fn cell_name(row: usize, column: usize) -> String {
    format!("{}{}", column_letters(column), row.saturating_add(1))
}

fn column_letters(column: usize) -> String {
    let letter = char::from(b'A' + (column % 26) as u8);
    match column / 26 {
        0 => letter.to_string(),
        before => format!("{}{letter}", column_letters(before - 1)),
    }
}

fn counted(count: usize, noun: &str) -> String {
    format!("{count} {noun}{}", if count == 1 { "" } else { "s" })
}
