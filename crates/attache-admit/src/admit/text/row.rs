//! The numbered lines of an outline, and the marks for what lies between them.

use std::fmt::{self, Write};

use attache_model::{Selection, Span};

use super::chunk::Chunk;

/// The most that a row adds to its text, with a number and the marks of both its cuts.
pub(super) const MAX_ROW_OVERHEAD: usize = 72;
/// The longest line that marks a gap.
pub(super) const MAX_GAP_BYTES: usize = 72;

/// A line, or a part of one.
#[derive(Debug, Clone)]
pub(super) struct Row {
    pub line: usize,
    /// How many bytes of the line come before it.
    pub column: usize,
    pub text: String,
    /// Whether the line goes on after it.
    pub is_cut: bool,
}

/// A line of a chunk, before it is known how much of it is shown.
#[derive(Clone, Copy)]
pub(super) struct Line<'a> {
    pub number: usize,
    pub column: usize,
    pub text: &'a str,
}

pub(super) fn lines_of(chunk: &Chunk) -> impl Iterator<Item = Line<'_>> {
    chunk.text.split_terminator('\n').enumerate().map(|(index, text)| Line {
        number: chunk.first_line + index,
        column: if index == 0 { chunk.column } else { 0 },
        text,
    })
}

impl Line<'_> {
    pub(super) fn whole(self) -> Row {
        self.part(0, self.text.len())
    }

    /// At most `bytes` of its text from offset `from`.
    pub(super) fn part(self, from: usize, bytes: usize) -> Row {
        let start = self.text.ceil_char_boundary(from);
        let end = self.text.floor_char_boundary(from + bytes).max(start);
        Row {
            line: self.number,
            column: self.column + start,
            text: self.text[start..end].to_owned(),
            is_cut: end < self.text.len(),
        }
    }
}

impl Row {
    /// Its length as it is shown.
    pub(super) fn shown_bytes(&self) -> usize {
        self.to_string().len()
    }

    fn end_column(&self) -> usize {
        self.column + self.text.len()
    }

    /// Takes in what `next` adds to it, if the two touch.
    fn absorb(&mut self, next: &Self) -> bool {
        let touches = next.line == self.line && next.column <= self.end_column();
        if touches && next.end_column() > self.end_column() {
            self.text += &next.text[self.end_column() - next.column..];
            self.is_cut = next.is_cut;
        }
        touches
    }
}

impl fmt::Display for Row {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        write!(f, "{}: ", self.line)?;
        if self.column > 0 {
            write!(f, "[from byte {}] ", self.column + 1)?;
        }
        f.write_str(&self.text)?;
        if self.is_cut {
            write!(f, " [goes on at byte {}]", self.end_column() + 1)?;
        }
        f.write_char('\n')
    }
}

/// Rows of the lines from `first` to `last` as text, and the first gap among them.
pub(super) fn render(mut rows: Vec<Row>, first: usize, last: usize) -> (String, Option<Selection>) {
    rows.sort_by_key(|row| (row.line, row.column));
    rows.dedup_by(|next, row| row.absorb(next));

    let mut text = String::new();
    let mut previous: Option<&Row> = None;
    for row in &rows {
        text += &match previous {
            Some(previous) if previous.line == row.line => {
                let bytes = Span::new(previous.end_column() + 1, row.column);
                format!("[bytes {bytes} of line {} are not shown]\n", row.line)
            }
            _ => mark_gap(previous.map_or(first, |previous| previous.line + 1), row.line),
        };
        text += &row.to_string();
        previous = Some(row);
    }
    text += &mark_gap(previous.map_or(first, |previous| previous.line + 1), last + 1);
    (text, first_gap(&rows, first, last))
}

fn mark_gap(first: usize, next_shown: usize) -> String {
    match next_shown - first {
        0 => String::new(),
        1 => format!("[line {first} is not shown]\n"),
        _ => format!("[lines {first}-{} are not shown]\n", next_shown - 1),
    }
}

fn first_gap(rows: &[Row], first: usize, last: usize) -> Option<Selection> {
    let gap =
        |lines, column| Some(Selection { lines: Some(lines), column, ..Selection::default() });
    let mut expected = first;
    for row in rows {
        if row.column > 0 {
            return gap(Span::new(expected, row.line), None);
        } else if row.line > expected {
            return gap(Span::new(expected, row.line - 1), None);
        } else if row.is_cut {
            return gap(Span::new(row.line, row.line), Some(row.end_column() + 1));
        }
        expected += 1;
    }
    gap(Span::new(expected, last), None).filter(|_| expected <= last)
}
