//! A table's cells, and how far to trust them.

use hayro::kurbo::Rect;

/// A few boxes with more text than this in one of them are frames around the parts of a page.
const MAX_CELL_BYTES: usize = 600;

pub(super) struct Table {
    pub bounds: Rect,
    /// Every row has a cell for every column.
    pub rows: Vec<Vec<String>>,
}

impl Table {
    /// It leaves out the rows and columns that are empty throughout, as double rules make them.
    pub(super) fn new(bounds: Rect, mut rows: Vec<Vec<String>>) -> Self {
        rows.retain(|row| row.iter().any(|cell| !cell.is_empty()));
        for column in (0..rows.first().map_or(0, Vec::len)).rev() {
            if rows.iter().all(|row| row[column].is_empty()) {
                for row in &mut rows {
                    row.remove(column);
                }
            }
        }
        Self { bounds, rows }
    }

    /// Whether it has two rows and two columns, and is not nearly empty as a chart's grid is.
    pub(super) fn is_plausible(&self) -> bool {
        let filled = self.cells().filter(|cell| !cell.is_empty()).count();
        let is_frame = self.rows.len() <= 3 && self.cells().any(|cell| cell.len() > MAX_CELL_BYTES);
        !is_frame
            && self.rows.len() >= 2
            && self.rows[0].len() >= 2
            && filled * 5 > self.cells().count()
    }

    /// An empty cell may be a merged one, or the sign of a misplaced one. The corner is often empty.
    pub(super) fn is_in_doubt(&self) -> bool {
        self.cells().skip(1).any(String::is_empty)
    }

    fn cells(&self) -> impl Iterator<Item = &String> {
        self.rows.iter().flatten()
    }
}
