//! The first view of a long text: its start, its end, and a log's failures.

use std::collections::BTreeMap;
use std::io::Read;

use attache_model::{Block, View};

use super::chunk::first_lines;
use super::clean::Cleaner;
use super::ends::Ends;
use super::failures::{Failure, Failures};
use super::row::{self, Line, MAX_GAP_BYTES, MAX_ROW_OVERHEAD, Row, lines_of};
use crate::error::AdmitErrorKind;
use crate::rules::TextLimits;

const MAX_FAILURES: usize = 24;
const LINES_BEFORE_FAILURE: usize = 3;
const LINES_AFTER_FAILURE: usize = 8;
/// How much is shown of a failure's line, and of each line around it.
const FAILURE_BYTES: usize = 600;
const CONTEXT_BYTES: usize = 300;

/// The view of a range that does not fit. `text` is that range again, for the lines around failures.
pub(super) fn view(
    ends: &Ends,
    failures: Failures,
    text: Cleaner<'_, impl Read>,
    limits: TextLimits,
) -> Result<View, AdmitErrorKind> {
    let mut room = Room { bytes: limits.max_bytes, lines: limits.max_lines };
    room.take(MAX_GAP_BYTES, 1);
    let mut start = lines_of(ends.start()).peekable();

    // A table's header gives every row its meaning, so the first line may take most of the room.
    let header =
        start.next_if(|line| line.text.len() < room.bytes / 8 * 7 && room.take_row(&line.whole()));
    let mut rows: Vec<Row> = header.map(Line::whole).into_iter().collect();

    let failures: Vec<_> = failures.ranked().take(MAX_FAILURES).collect();
    let around = rows_around(&failures, text)?;
    let of_failures = room.within_half(|room| choose_failures(&failures, around, room));
    let has_failures = !of_failures.is_empty();
    rows.extend(of_failures);

    rows.extend(room.within_half(|room| fill(room, start, |line, bytes| line.part(0, bytes))));
    let end = ends.end();
    let backwards = lines_of(&end).collect::<Vec<_>>().into_iter().rev();
    rows.extend(fill(&mut room, backwards, |line, bytes| {
        line.part(line.text.len().saturating_sub(bytes), bytes)
    }));

    let (first, last) = ends.lines();
    let (text, next) = row::render(rows, first, last);
    let shown =
        if has_failures { "the start, the failures and the end" } else { "the start and the end" };
    let whole =
        if first == last { format!("line {first}") } else { format!("lines {first}-{last}") };
    Ok(View {
        extent: format!("{shown} of {whole}"),
        // Only limits too small for a gap's mark cut anything here.
        blocks: vec![Block::Text { text: first_lines(&text, limits).to_owned() }],
        notes: Vec::new(),
        next,
    })
}

/// What is left of the limits.
#[derive(Clone, Copy)]
struct Room {
    bytes: usize,
    lines: usize,
}

impl Room {
    /// Takes that much, if there is that much.
    fn take(&mut self, bytes: usize, lines: usize) -> bool {
        let fits = bytes <= self.bytes && lines <= self.lines;
        if fits {
            self.bytes -= bytes;
            self.lines -= lines;
        }
        fits
    }

    fn take_row(&mut self, row: &Row) -> bool {
        self.take(row.shown_bytes(), 1)
    }

    /// Lets `choose` take up to half.
    fn within_half(&mut self, choose: impl FnOnce(&mut Self) -> Vec<Row>) -> Vec<Row> {
        let mut half = Self { bytes: self.bytes / 2, lines: self.lines / 2 };
        self.take(half.bytes, half.lines);
        let rows = choose(&mut half);
        self.bytes += half.bytes;
        self.lines += half.lines;
        rows
    }
}

/// Whole lines while they fit. If they leave most of the room empty, the next is `cut` to fill it.
fn fill<'a>(
    room: &mut Room,
    lines: impl Iterator<Item = Line<'a>>,
    cut: impl Fn(Line<'a>, usize) -> Row,
) -> Vec<Row> {
    let half = room.bytes / 2;
    let mut rows = Vec::new();
    for line in lines {
        let row = line.whole();
        if room.take_row(&row) {
            rows.push(row);
            continue;
        }
        if room.bytes > half.max(MAX_ROW_OVERHEAD) {
            let part = cut(line, room.bytes - MAX_ROW_OVERHEAD);
            rows.extend(room.take_row(&part).then_some(part));
        }
        break;
    }
    rows
}

/// Each failure's own line comes before any line around one.
fn choose_failures(
    failures: &[Failure],
    mut rows: BTreeMap<usize, Row>,
    room: &mut Room,
) -> Vec<Row> {
    let mut chosen = Vec::new();
    for failure in failures {
        let row = rows.remove(&failure.line);
        chosen.extend(row.filter(|row| room.take(row.shown_bytes() + MAX_GAP_BYTES, 2)));
    }
    let lines: Vec<_> = chosen.iter().map(|row| row.line).collect();
    for line in lines {
        let around: Vec<_> = context_of(line).filter_map(|line| rows.remove(&line)).collect();
        let bytes: usize = around.iter().map(Row::shown_bytes).sum();
        if !room.take(bytes, around.len()) {
            break;
        }
        chosen.extend(around);
    }
    chosen
}

fn context_of(line: usize) -> impl Iterator<Item = usize> {
    line.saturating_sub(LINES_BEFORE_FAILURE)..=line + LINES_AFTER_FAILURE
}

/// The failures' lines and those around them, each cut to a length that leaves room for the others.
fn rows_around(
    failures: &[Failure],
    mut text: Cleaner<'_, impl Read>,
) -> Result<BTreeMap<usize, Row>, AdmitErrorKind> {
    let contexts = failures.iter().flat_map(|failure| context_of(failure.line));
    let mut wanted: BTreeMap<_, _> = contexts.map(|line| (line, 0..CONTEXT_BYTES)).collect();
    for &Failure { line, column } in failures {
        let start = if column < FAILURE_BYTES / 2 { 0 } else { column - FAILURE_BYTES / 4 };
        wanted.insert(line, start..start + FAILURE_BYTES);
    }

    let mut rows = BTreeMap::new();
    while wanted.range(text.last_line()..).next().is_some()
        && let Some(chunk) = text.next_chunk()?
    {
        if wanted.range(chunk.first_line..text.last_line() + 1).next().is_none() {
            continue;
        }
        for line in lines_of(&chunk) {
            if let Some(bytes) = wanted.get(&line.number)
                && let Some(from) = bytes.start.checked_sub(line.column)
            {
                rows.insert(line.number, line.part(from, bytes.len()));
            }
        }
    }
    Ok(rows)
}
