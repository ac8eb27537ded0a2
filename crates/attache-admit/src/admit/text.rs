//! Selects lines of text and holds them to the limits.

use attache_model::{Extent, Span};

use crate::error::AdmitErrorKind;

/// The limits on one attached text, after its lines are selected.
#[derive(Debug, Clone, Copy, PartialEq, Eq)]
pub struct TextLimits {
    /// Default: 51,200.
    pub max_bytes: usize,
    /// Default: 2,000.
    pub max_lines: usize,
}

impl Default for TextLimits {
    fn default() -> Self {
        Self { max_bytes: 51_200, max_lines: 2000 }
    }
}

/// What becomes of text that is over the limits.
#[derive(Debug, Clone, Copy, Default, PartialEq, Eq)]
pub enum Oversize {
    /// It is refused, with a range to try.
    #[default]
    Refuse,
    /// Its first lines are kept, as one page of it.
    KeepStart,
    /// Its last lines are kept, and the user is told.
    KeepEnd,
}

/// Consecutive lines of a text.
#[derive(Clone, Copy)]
pub(super) struct Selection<'a> {
    pub text: &'a str,
    first_line: usize,
    total_lines: usize,
}

/// The lines of `range`, or all of them. A range may end past the last line.
pub(super) fn select(text: &str, range: Option<Span>) -> Result<Selection<'_>, AdmitErrorKind> {
    let total_lines = count_lines(text);
    let Some(Span { start, end }) = range else {
        return Ok(Selection { text, first_line: 1, total_lines });
    };
    if start == 0 || start > total_lines.max(1) || end.is_some_and(|end| end < start) {
        let range = format!("{start}-{}", end.map(|end| end.to_string()).unwrap_or_default());
        return Err(AdmitErrorKind::InvalidRange { range, count: total_lines, unit: "lines" });
    }
    let text = &text[after_lines(text, start - 1)..after_lines(text, end.unwrap_or(total_lines))];
    Ok(Selection { text, first_line: start, total_lines })
}

impl<'a> Selection<'a> {
    pub(super) fn line_count(&self) -> usize {
        count_lines(self.text)
    }

    /// The text that is attached under `limits`, and which part of the source that is.
    pub(super) fn within(
        self,
        limits: TextLimits,
        oversize: Oversize,
    ) -> Result<(&'a str, Option<Extent>), AdmitErrorKind> {
        let TextLimits { max_bytes, max_lines } = limits;
        let head = self.head(limits);
        let first = self.first_line;
        let total = self.total_lines;
        let last = first + head.line_count() - 1;
        let fits = head.text.len() == self.text.len();
        match oversize {
            Oversize::Refuse if !fits => {
                let bytes = self.text.len();
                let lines = self.line_count();
                let fits = (last >= first).then_some((first, last));
                Err(AdmitErrorKind::TextTooLarge { lines, bytes, max_lines, max_bytes, fits })
            }
            Oversize::KeepEnd if !fits => Ok(self.tail(limits)),
            Oversize::KeepStart if !fits && last < first => {
                let start = &self.text[..self.text.floor_char_boundary(max_bytes)];
                Ok((start, Some(Extent::StartOfLine { line: first, total })))
            }
            _ => Ok((
                head.text,
                (first > 1 || last < total).then_some(Extent::Lines { first, last, total }),
            )),
        }
    }

    /// The end of a selection that does not fit: whole lines, unless the last is itself too long.
    fn tail(self, limits: TextLimits) -> (&'a str, Option<Extent>) {
        let text = self.text;
        let lines = self.line_count();
        let by_lines = after_lines(text, lines.saturating_sub(limits.max_lines));
        let earliest = by_lines.max(text.len().saturating_sub(limits.max_bytes));
        let line_start =
            memchr::memchr(b'\n', &text.as_bytes()[earliest - 1..]).map(|at| earliest + at);
        match line_start.map(|start| &text[start..]).filter(|kept| !kept.is_empty()) {
            Some(kept) => {
                (kept, Some(Extent::LastLines { count: count_lines(kept), total: lines }))
            }
            None => {
                let kept = &text[text.ceil_char_boundary(earliest)..];
                (kept, Some(Extent::LastBytes { count: kept.len(), total: text.len() }))
            }
        }
    }

    /// As many whole lines from the start as fit.
    pub(super) fn head(self, limits: TextLimits) -> Self {
        let text = &self.text[..after_lines(self.text, limits.max_lines)];
        let end = match text.as_bytes().get(..limits.max_bytes) {
            Some(room) if room.len() < text.len() => {
                memchr::memrchr(b'\n', room).map_or(0, |at| at + 1)
            }
            _ => text.len(),
        };
        Self { text: &text[..end], ..self }
    }
}

fn count_lines(text: &str) -> usize {
    memchr::memchr_iter(b'\n', text.as_bytes()).count()
        + usize::from(!text.is_empty() && !text.ends_with('\n'))
}

/// The offset just past the first `lines` lines.
fn after_lines(text: &str, lines: usize) -> usize {
    let Some(last) = lines.checked_sub(1) else { return 0 };
    memchr::memchr_iter(b'\n', text.as_bytes()).nth(last).map_or(text.len(), |at| at + 1)
}
