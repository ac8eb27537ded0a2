//! Cuts a page at its gutters, so that each column is read to its end before the next.

use super::row::{Item, Row, is_list_marker, is_number};
use crate::pdf::letters::is_unspaced;
use crate::pdf::spans::Span;

/// In points, how far the starts of a column's lines may differ.
const EDGE_TOLERANCE: f64 = 2.0;
/// In points, how far a quotation mark may hang into the gutter.
const MAX_HANG: f64 = 5.0;
const MAX_EDGES: usize = 40;
const MAX_DEPTH: usize = 6;
/// Columns of short entries, as in an index, have at least this many lines.
const MIN_LIST_LINES: usize = 15;

#[derive(Default)]
pub(super) struct Columns<'s> {
    /// The rows of each stretch that reads from top to bottom.
    pub in_order: Vec<Vec<Row<'s>>>,
    /// Whether some of them may as well be the columns of a table.
    pub is_in_doubt: bool,
}

#[derive(Clone, Copy, PartialEq)]
enum Gutter {
    Clear,
    Doubtful,
}

pub(super) fn split(items: Vec<Item<'_>>) -> Columns<'_> {
    let mut columns = Columns::default();
    columns.add(Row::group(items), 0);
    columns
}

impl<'s> Columns<'s> {
    fn add(&mut self, mut rows: Vec<Row<'s>>, depth: usize) {
        while depth < MAX_DEPTH
            && let Some(cut) = find_cut(&rows)
        {
            self.is_in_doubt |= cut.gutter == Gutter::Doubtful;
            let below = rows.split_off(cut.start + cut.length);
            let beside = rows.split_off(cut.start).into_iter().flat_map(|row| row.items);
            let (left, right) = beside.partition(|item| item.bounds().x0 < cut.x);
            self.add(rows, depth + 1);
            self.add(Row::group(left), depth + 1);
            self.add(Row::group(right), depth + 1);
            rows = below;
        }
        self.in_order.push(rows);
    }
}

/// A stretch of rows with a gutter through it.
struct Cut {
    x: f64,
    start: usize,
    length: usize,
    gutter: Gutter,
}

/// The cut through the most rows.
fn find_cut(rows: &[Row<'_>]) -> Option<Cut> {
    let mut best: Option<Cut> = None;
    for x in shared_edges(rows) {
        let crosses = |row: &Row<'_>| {
            row.items.iter().any(|item| item.bounds().x0 < x && item.bounds().x1 > x)
        };
        let mut start = 0;
        for stretch in rows.split(crosses) {
            let length = stretch.len();
            if length > best.as_ref().map_or(2, |best| best.length)
                && let Some(gutter) = judge(stretch, x)
            {
                best = Some(Cut { x, start, length, gutter });
            }
            start += length + 1;
        }
    }
    best
}

/// Places just before where several spans start, from the left, without the margin.
fn shared_edges(rows: &[Row<'_>]) -> Vec<f64> {
    let items = rows.iter().flat_map(|row| &row.items);
    let mut starts: Vec<_> = items.map(|item| item.bounds().x0).collect();
    starts.sort_by(f64::total_cmp);
    let mut clusters: Vec<_> = starts.chunk_by(|a, b| b - a < EDGE_TOLERANCE).skip(1).collect();
    clusters.retain(|cluster| cluster.len() > 1);
    clusters.sort_by_key(|cluster| std::cmp::Reverse(cluster.len()));
    clusters.truncate(MAX_EDGES);
    let mut edges: Vec<_> = clusters.iter().map(|cluster| cluster[0] - MAX_HANG).collect();
    edges.sort_by(f64::total_cmp);
    edges
}

/// Whether the two sides of `x` are read one after the other, and not across as a table is.
fn judge(rows: &[Row<'_>], x: f64) -> Option<Gutter> {
    let spans = rows.iter().flat_map(Row::spans);
    let (left, right): (Vec<_>, Vec<_>) = spans.partition(|span| span.bounds.x0 < x);
    if left.len().min(right.len()) < 2 || !has_lines_abreast(rows, x) {
        return None;
    }
    let sides = [&left, &right];
    let are_prose = sides.iter().all(|side| is_prose(side));
    if !is_drawn_side_by_side(&left, &right) {
        return (are_prose && sides.iter().all(|side| runs_on(side))).then_some(Gutter::Doubtful);
    }
    let shared_rows = rows.iter().filter(|row| row.bounds.x0 < x && row.bounds.x1 > x);
    let shared_rows = shared_rows.count();
    let fewest = left.len().min(right.len());
    if are_prose {
        return Some(Gutter::Clear);
    }
    let are_out_of_step = fewest >= 3 && shared_rows * 4 < fewest * 3;
    let are_lists = fewest >= MIN_LIST_LINES
        && sides
            .iter()
            .all(|side| side.iter().filter(|it| is_number(&it.text)).count() * 4 < side.len());
    (are_out_of_step || are_lists).then_some(Gutter::Doubtful)
}

/// Without these, `x` is only where some lines are indented to.
fn has_lines_abreast(rows: &[Row<'_>], x: f64) -> bool {
    let spans = || rows.iter().flat_map(Row::spans).filter(|span| !is_list_marker(&span.text));
    let mut abreast = spans().zip(spans().skip(1)).filter(|(span, next)| {
        (span.bounds.x0 < x) != (next.bounds.x0 < x) && next.bounds.y0 < span.bounds.y1
    });
    abreast.nth(1).is_some()
}

/// A table is drawn a row at a time, so its drawing changes sides over and over.
fn is_drawn_side_by_side(left: &[&Span], right: &[&Span]) -> bool {
    let lefts = left.iter().map(|span| (span.order, true));
    let mut drawn: Vec<_> = lefts.chain(right.iter().map(|span| (span.order, false))).collect();
    drawn.sort_unstable();
    let changes = drawn.windows(2).filter(|pair| pair[0].1 != pair[1].1).count();
    changes <= 2 + left.len().min(right.len()) / 5
}

/// Whether most of its text is in spans of several words.
fn is_prose(side: &[&Span]) -> bool {
    let is_wordy = |span: &&&Span| {
        span.text.split(' ').nth(2).is_some()
            || span.text.chars().filter(|&letter| is_unspaced(letter)).nth(8).is_some()
    };
    let wordy: usize = side.iter().filter(is_wordy).map(|span| span.text.len()).sum();
    wordy * 5 > side.iter().map(|span| span.text.len()).sum::<usize>() * 3
}

/// Whether its sentences go on from line to line.
fn runs_on(side: &[&Span]) -> bool {
    let continued = side.iter().filter(|span| span.text.starts_with(char::is_lowercase)).count();
    side.len() >= 3 && continued * 2 > side.len()
}
