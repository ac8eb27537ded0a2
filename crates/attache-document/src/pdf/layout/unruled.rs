//! Finds the tables that show only in how their text lines up.

use std::ops::Range;

use super::row::{Row, find_leader, is_list_marker};
use super::table::Table;
use crate::pdf::spans::Span;

// Distances are shares of the font's size.
const MIN_GUTTER: f64 = 0.5;
const MAX_ROW_GAP: f64 = 2.5;

/// The table that starts at the first of `rows`, and how many of them it takes.
pub(super) fn table_at_start(rows: &[Row<'_>]) -> Option<(Table, usize)> {
    let first = rows.first().filter(|row| has_cells(row))?;
    let mut columns = with_row(&[], first);
    let mut length = 1;
    let mut full_rows = 1;
    for (index, pair) in rows.windows(2).enumerate() {
        let (above, row) = (&pair[0], &pair[1]);
        let is_near = row.bounds.y0 - above.bounds.y1 < MAX_ROW_GAP * above.size();
        let bridges = |span: &Span| columns.iter().filter(|it| overlaps(it, span)).count() > 1;
        if row.table().is_some() || !is_near || row.spans().any(bridges) {
            break;
        }
        let widened = with_row(&columns, row);
        if widened.len() < columns.len() {
            break;
        }
        columns = widened;
        if has_cells(row) {
            full_rows += 1;
            length = index + 2;
        } else if row.bounds.x0 > columns[0].end && length == index + 1 {
            length += 1;
        }
    }
    let rows = &rows[..length];
    if columns.len() < 2 || full_rows + columns.len() < 5 || full_rows < 2 {
        return None;
    }
    if rows.iter().all(Row::is_code) {
        return None;
    }
    let bounds = rows.iter().fold(first.bounds, |all, row| all.union(row.bounds));
    let table = Table::new(bounds, rows.iter().map(|row| cells_of(row, &columns)).collect());
    table.is_plausible().then_some((table, length))
}

/// Whether it has parts that lie apart, and is not an item of a list or of a table of contents.
fn has_cells(row: &Row<'_>) -> bool {
    let is_item = row.spans().next().is_some_and(|span| is_list_marker(&span.text));
    row.items.len() > 1
        && !row.spans().any(|span| find_leader(&span.text).is_some())
        && with_row(&[], row).len() > 1 + usize::from(is_item)
}

fn overlaps(column: &Range<f64>, span: &Span) -> bool {
    span.bounds.x0 < column.end && span.bounds.x1 > column.start
}

/// The stretches of x that hold text, once `row` is added.
fn with_row(columns: &[Range<f64>], row: &Row<'_>) -> Vec<Range<f64>> {
    let spans = row.spans().map(|span| span.bounds.x0..span.bounds.x1);
    let mut all: Vec<_> = columns.iter().cloned().chain(spans).collect();
    all.sort_by(|a, b| a.start.total_cmp(&b.start));
    let min_gutter = MIN_GUTTER * row.size();
    all.dedup_by(|next, kept| {
        let is_joined = next.start - kept.end < min_gutter;
        if is_joined {
            kept.end = kept.end.max(next.end);
        }
        is_joined
    });
    all
}

fn cells_of(row: &Row<'_>, columns: &[Range<f64>]) -> Vec<String> {
    let mut cells = vec![Vec::new(); columns.len()];
    for span in row.spans() {
        let after = columns.partition_point(|column| column.start <= span.bounds.x0);
        cells[after.saturating_sub(1)].push(span.text.as_str());
    }
    cells.iter().map(|cell| cell.join(" ")).collect()
}
