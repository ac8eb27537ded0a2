//! The start and the end of a range of lines, which is all that is held of it as it streams by.

use std::collections::VecDeque;

use attache_model::Extent;

use super::chunk::{Chunk, after_lines, count_lines, first_lines};
use crate::error::AdmitErrorKind;
use crate::rules::TextLimits;

/// Holds more than `limits` allow of each end, unless the range is shorter than that.
pub(super) struct Ends {
    limits: TextLimits,
    first_line: usize,
    /// How many bytes of the first line to pass over.
    column: usize,
    first_line_bytes: usize,
    last_line: usize,
    bytes: usize,
    start: Chunk,
    end: VecDeque<Chunk>,
    end_bytes: usize,
}

/// Text within the limits, and where it is from.
pub(super) struct Excerpt {
    pub chunk: Chunk,
    /// `None` if it is all of the source.
    pub extent: Option<Extent>,
}

impl Ends {
    pub(super) fn new(limits: TextLimits, first_line: usize, column: usize) -> Self {
        Self {
            limits,
            first_line,
            column,
            first_line_bytes: 0,
            last_line: first_line.saturating_sub(1),
            bytes: 0,
            start: Chunk::default(),
            end: VecDeque::new(),
            end_bytes: 0,
        }
    }

    /// Takes the next chunk of the range.
    pub(super) fn push(&mut self, mut chunk: Chunk) {
        self.bytes += chunk.text.len();
        self.last_line = chunk.first_line + count_lines(&chunk.text) - 1;
        if chunk.first_line == self.first_line {
            let piece = chunk.first_piece().len();
            self.first_line_bytes = chunk.column + piece;
            chunk.drop_start(self.column.saturating_sub(chunk.column).min(piece));
        }
        if chunk.text.is_empty() {
            return;
        }
        if self.start.text.len() <= self.limits.max_bytes {
            self.start.append(&chunk);
        }
        self.end_bytes += chunk.text.len();
        self.end.push_back(chunk);
        let max_bytes = self.limits.max_bytes;
        while let Some(spare) =
            self.end.pop_front_if(|first| self.end_bytes - first.text.len() > max_bytes)
        {
            self.end_bytes -= spare.text.len();
        }
    }

    /// The lines that have been taken.
    pub(super) fn lines(&self) -> (usize, usize) {
        (self.first_line, self.last_line)
    }

    pub(super) fn fits(&self) -> bool {
        self.bytes <= self.limits.max_bytes && self.line_count() <= self.limits.max_lines
    }

    pub(super) fn start(&self) -> &Chunk {
        &self.start
    }

    pub(super) fn end(&self) -> Chunk {
        let mut end = Chunk::default();
        self.end.iter().for_each(|chunk| end.append(chunk));
        end
    }

    /// The refusal of a range that does not fit.
    pub(super) fn too_large(&self) -> AdmitErrorKind {
        let TextLimits { max_bytes, max_lines } = self.limits;
        let fitting = count_lines(first_lines(&self.start.text, self.limits));
        let fits = (fitting > 0).then(|| (self.first_line, self.first_line + fitting - 1));
        let lines = self.line_count();
        AdmitErrorKind::TextTooLarge { lines, bytes: self.bytes, max_lines, max_bytes, fits }
    }

    /// Whole lines from the start, or a part of the first if it is too long or a column was given.
    /// The source has `total` lines.
    pub(super) fn first_page(self, total: usize) -> Result<Excerpt, AdmitErrorKind> {
        let Self { limits, first_line: first, first_line_bytes: length, start: mut chunk, .. } =
            self;
        if self.column > 0 && self.column >= length {
            let range = format!("column {}", self.column + 1);
            return Err(AdmitErrorKind::InvalidRange { range, count: length, unit: "bytes" });
        }
        let whole = first_lines(&chunk.text, limits);
        let extent = if self.column == 0 && (!whole.is_empty() || chunk.text.is_empty()) {
            let last = first + count_lines(whole) - 1;
            chunk.text.truncate(whole.len());
            (first > 1 || last < total).then_some(Extent::Lines { first, last, total })
        } else {
            let kept = chunk.first_piece().floor_char_boundary(limits.max_bytes);
            chunk.text.truncate(kept);
            let before = chunk.column;
            Some(Extent::PartOfLine {
                line: first,
                total,
                first: before + 1,
                last: before + kept,
                length,
            })
        };
        Ok(Excerpt { chunk, extent })
    }

    /// The end of a range that does not fit: whole lines, unless the last is itself too long.
    pub(super) fn last_page(self) -> Excerpt {
        let mut chunk = self.end();
        let text = &chunk.text;
        let by_lines = after_lines(text, count_lines(text).saturating_sub(self.limits.max_lines));
        let earliest = by_lines.max(text.len().saturating_sub(self.limits.max_bytes));
        let line_start =
            memchr::memchr(b'\n', &text.as_bytes()[earliest - 1..]).map(|at| earliest + at);
        let extent = match line_start.filter(|start| *start < text.len()) {
            Some(start) => {
                chunk.drop_start(start);
                Extent::LastLines { count: count_lines(&chunk.text), total: self.line_count() }
            }
            None => {
                chunk.drop_start(text.ceil_char_boundary(earliest));
                Extent::LastBytes { count: chunk.text.len(), total: self.bytes }
            }
        };
        Excerpt { chunk, extent: Some(extent) }
    }

    fn line_count(&self) -> usize {
        self.last_line + 1 - self.first_line
    }
}
