//! A piece of a text that knows where in the text it lies.

use attache_model::Span;

use crate::rules::TextLimits;

/// Consecutive bytes of a text. It holds whole lines, unless a line is too long to hold.
#[derive(Debug, Clone, Default)]
pub(super) struct Chunk {
    pub text: String,
    /// The number of the line that it starts in.
    pub first_line: usize,
    /// How many bytes of that line come before it.
    pub column: usize,
    /// What cleaning did to it, and perhaps to lines that have since been cut from it.
    pub changes: Vec<(usize, Change)>,
}

/// Something that was done to a line, which user and model are told.
#[derive(Debug, Clone, Copy, PartialEq, Eq)]
pub(super) enum Change {
    BytesReplaced,
    /// With what the secret was, such as `a GitHub token`.
    Masked(&'static str),
}

impl Chunk {
    /// The line and column of the byte at `offset`.
    pub(super) fn position(&self, offset: usize) -> (usize, usize) {
        let before = &self.text.as_bytes()[..offset];
        let column =
            memchr::memrchr(b'\n', before).map_or(self.column + offset, |at| offset - at - 1);
        (self.first_line + count_line_ends(before), column)
    }

    /// The part of it that lies in `lines`, if any does.
    pub(super) fn within(mut self, lines: Span) -> Option<Self> {
        if let Some(last) = lines.end {
            let count = last.checked_sub(self.first_line)?.saturating_add(1);
            self.text.truncate(after_lines(&self.text, count));
        }
        self.drop_start(after_lines(&self.text, lines.start.saturating_sub(self.first_line)));
        (!self.text.is_empty()).then_some(self)
    }

    /// Drops its first `bytes`, but no part of a character.
    pub(super) fn drop_start(&mut self, bytes: usize) {
        let bytes = self.text.floor_char_boundary(bytes);
        (self.first_line, self.column) = self.position(bytes);
        self.text.drain(..bytes);
    }

    /// Adds the chunk that comes next.
    pub(super) fn append(&mut self, next: &Self) {
        if self.text.is_empty() {
            self.first_line = next.first_line;
            self.column = next.column;
        }
        self.text += &next.text;
        self.changes.extend(&next.changes);
    }

    /// Its text up to the first line end.
    pub(super) fn first_piece(&self) -> &str {
        &self.text[..memchr::memchr(b'\n', self.text.as_bytes()).unwrap_or(self.text.len())]
    }
}

/// As many whole lines from the start of `text` as fit.
pub(in crate::admit) fn first_lines(text: &str, limits: TextLimits) -> &str {
    let text = &text[..after_lines(text, limits.max_lines)];
    match text.as_bytes().get(..limits.max_bytes) {
        Some(room) if room.len() < text.len() => {
            &text[..memchr::memrchr(b'\n', room).map_or(0, |at| at + 1)]
        }
        _ => text,
    }
}

pub(super) fn count_line_ends(text: &[u8]) -> usize {
    memchr::memchr_iter(b'\n', text).count()
}

pub(in crate::admit) fn count_lines(text: &str) -> usize {
    count_line_ends(text.as_bytes()) + usize::from(!text.is_empty() && !text.ends_with('\n'))
}

/// The offset just past the first `lines` lines.
pub(in crate::admit) fn after_lines(text: &str, lines: usize) -> usize {
    let Some(last) = lines.checked_sub(1) else { return 0 };
    memchr::memchr_iter(b'\n', text.as_bytes()).nth(last).map_or(text.len(), |at| at + 1)
}
