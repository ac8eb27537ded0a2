//! Arranges a page's spans as Markdown: tables first, then columns, then the prose in each.

mod columns;
mod hyphens;
mod prose;
mod row;
mod ruled;
mod table;
mod unruled;

use self::prose::{Measure, Style};
use self::row::{Item, Row};
use super::scene::Scene;
use super::spans::Spans;
use crate::markdown::Markdown;

pub(super) struct Layout {
    pub markdown: String,
    /// Whether a table or the order of the text may be wrong.
    pub is_in_doubt: bool,
}

pub(super) fn arrange(spans: &Spans, scene: &Scene) -> Layout {
    let mut loose: Vec<_> = spans.all.iter().collect();
    let rules = scene.rules.iter().map(|&rule| spans.to_reading * rule);
    let ruled = ruled::take_tables(rules, &mut loose);
    let (level, turned): (Vec<_>, Vec<_>) = loose.into_iter().partition(|span| span.is_level);
    let style = Style::of(&level);
    let items = level.into_iter().map(Item::Span).chain(ruled.tables.iter().map(Item::Table));
    let columns = columns::split(items.collect());

    let mut is_in_doubt = spans.has_right_to_left || ruled.has_other_grid || columns.is_in_doubt;
    let mut out = Markdown::default();
    for rows in &columns.in_order {
        let measure = Measure::of(rows);
        let mut prose_start = 0;
        let mut index = 0;
        while index < rows.len() {
            let unruled = unruled::table_at_start(&rows[index..]);
            let found = match &unruled {
                Some((table, length)) => Some((table, *length)),
                None => rows[index].table().map(|table| (table, 1)),
            };
            let Some((table, length)) = found else {
                index += 1;
                continue;
            };
            prose::write(&rows[prose_start..index], &style, measure, &mut out);
            out.table(&table.rows);
            is_in_doubt |= table.is_in_doubt();
            index += length;
            prose_start = index;
        }
        prose::write(&rows[prose_start..], &style, measure, &mut out);
    }
    turned.iter().for_each(|span| out.paragraph(&span.text));
    Layout { markdown: out.finish().section.text, is_in_doubt }
}

/// The words of some spans, in reading order, as one line.
pub(super) fn one_line(spans: &Spans) -> String {
    let rows = Row::group(spans.all.iter().map(Item::Span).collect());
    prose::unwrap(rows.iter().map(Row::text))
}
