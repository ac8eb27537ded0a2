//! A list to choose from.

use attache_engine::rank;

pub(crate) struct Row<T> {
    pub label: String,
    pub detail: String,
    pub value: T,
}

pub(crate) struct Menu<T> {
    pub rows: Vec<Row<T>>,
    /// The indices of the rows that match, best first.
    pub matching: Vec<usize>,
    /// An index into `matching`.
    pub selected: usize,
}

impl<T> Menu<T> {
    pub(crate) fn new(rows: Vec<Row<T>>) -> Self {
        Self { matching: (0..rows.len()).collect(), rows, selected: 0 }
    }

    pub(crate) fn filter(&mut self, query: &str) {
        self.matching = rank(query, self.rows.iter().map(|row| row.label.as_str()));
        self.selected = 0;
    }

    pub(crate) fn step(&mut self, by: isize) {
        self.selected =
            (self.selected as isize + by).rem_euclid(self.matching.len().max(1) as isize) as usize;
    }

    pub(crate) fn chosen(&self) -> Option<&T> {
        self.matching.get(self.selected).map(|&index| &self.rows[index].value)
    }
}
