//! Spans that share a baseline.

use hayro::kurbo::Rect;

use super::table::Table;
use crate::pdf::spans::{Span, WORD_GAP};

/// How far two baselines of one row may differ, as a share of the smaller font's size.
const MAX_STEP: f64 = 0.45;

#[derive(Clone, Copy)]
pub(super) enum Item<'s> {
    Span(&'s Span),
    Table(&'s Table),
}

impl<'s> Item<'s> {
    pub(super) fn bounds(self) -> Rect {
        match self {
            Self::Span(span) => span.bounds,
            Self::Table(table) => table.bounds,
        }
    }

    pub(super) fn span(self) -> Option<&'s Span> {
        match self {
            Self::Span(span) => Some(span),
            Self::Table(_) => None,
        }
    }

    /// A table is placed by its top.
    fn baseline(self) -> f64 {
        self.span().map_or(self.bounds().y0, |span| span.bounds.y1)
    }
}

/// At least one span, in reading order, or else a table alone.
pub(super) struct Row<'s> {
    pub items: Vec<Item<'s>>,
    pub bounds: Rect,
}

impl<'s> Row<'s> {
    /// Sorts items into rows, from the top.
    pub(super) fn group(mut items: Vec<Item<'s>>) -> Vec<Self> {
        items.sort_by(|a, b| a.baseline().total_cmp(&b.baseline()));
        let mut rows: Vec<Self> = Vec::new();
        for item in items {
            match rows.last_mut().filter(|row| row.is_level_with(item)) {
                Some(row) => {
                    row.items.push(item);
                    row.bounds = row.bounds.union(item.bounds());
                }
                None => rows.push(Self { items: vec![item], bounds: item.bounds() }),
            }
        }
        for row in &mut rows {
            row.items.sort_by(|a, b| a.bounds().x0.total_cmp(&b.bounds().x0));
        }
        rows
    }

    fn is_level_with(&self, item: Item<'_>) -> bool {
        self.items[0].span().zip(item.span()).is_some_and(|(first, span)| {
            span.bounds.y1 - first.bounds.y1 < MAX_STEP * span.size.min(first.size)
        })
    }

    pub(super) fn table(&self) -> Option<&'s Table> {
        match self.items[0] {
            Item::Table(table) => Some(table),
            Item::Span(_) => None,
        }
    }

    pub(super) fn spans(&self) -> impl Iterator<Item = &'s Span> {
        self.items.iter().filter_map(|item| item.span())
    }

    /// The size of its longest span.
    pub(super) fn size(&self) -> f64 {
        self.spans().max_by_key(|span| span.text.len()).map_or(0.0, |span| span.size)
    }

    pub(super) fn is_code(&self) -> bool {
        self.spans().all(|span| span.is_monospace)
    }

    pub(super) fn ends_with_space(&self) -> bool {
        self.spans().last().is_some_and(|span| span.ends_with_space)
    }

    pub(super) fn text(&self) -> String {
        let mut text = String::new();
        let mut end = None;
        for span in self.spans() {
            let gap = end.replace(span.bounds.x1).map_or(0.0, |end| span.bounds.x0 - end);
            if gap.abs() > WORD_GAP * span.size {
                text.push(' ');
            }
            text.push_str(&span.text);
        }
        text
    }
}

/// Whether it is a figure, such as `1,200`, `(4.5%)` or `$3`.
pub(super) fn is_number(text: &str) -> bool {
    let digits = text.chars().filter(char::is_ascii_digit).count();
    digits > text.chars().filter(|letter| letter.is_alphabetic()).count()
}

/// Where the dots that lead to a page number start.
pub(super) fn find_leader(text: &str) -> Option<usize> {
    text.find(".....").or_else(|| text.find(". . . . ."))
}

pub(super) fn is_bullet(letter: char) -> bool {
    "•◦▪▫■●○‣∙·►➢❖".contains(letter)
}

/// Whether it is what starts an item of a list, such as `•`, `2.` or `(b)`.
pub(super) fn is_list_marker(word: &str) -> bool {
    let mut letters = word.chars();
    if let (Some(only), None) = (letters.next(), letters.next()) {
        return is_bullet(only) || "-–*".contains(only);
    }
    let label = word.trim_start_matches(['(', '[']).strip_suffix(['.', ')', ']']).unwrap_or("");
    match label.as_bytes() {
        [letter] => letter.is_ascii_digit() || letter.is_ascii_lowercase(),
        [tens, ones] => tens.is_ascii_digit() && ones.is_ascii_digit(),
        _ => false,
    }
}
