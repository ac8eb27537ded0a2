//! Where each unit of the draft lies on the screen.

use std::borrow::Cow;

use ratatui::style::{Style, Stylize};
use ratatui::text::{Line, Span};
use unicode_width::UnicodeWidthStr;

use super::{Composer, Labels, Unit, handles};
use crate::wrap::TAB;

/// Only this many units on each side of the cursor are laid out, so a huge paste stays quick.
const WINDOW: usize = 4096;

/// A unit in its place. One more, with no text, stands for the end of the draft.
struct Placed<'a> {
    index: usize,
    row: usize,
    column: usize,
    text: Cow<'a, str>,
}

impl Composer {
    /// At most `max_rows` lines around the cursor, and the cursor's column and row among them.
    pub(crate) fn lines(
        &mut self,
        width: usize,
        max_rows: usize,
    ) -> (Vec<Line<'static>>, (u16, u16)) {
        self.width = width;
        let (placed, (column, row)) = self.place();
        let first = (row + 1).saturating_sub(max_rows);
        let count = placed.last().map_or(1, |last| last.row + 1 - first).min(max_rows);
        let mut lines = vec![Line::default(); count];
        for unit in placed.iter().filter(|unit| (first..first + count).contains(&unit.row)) {
            let is_handle = matches!(self.units.get(unit.index), Some(Unit::Handle(_)));
            let span = Span::styled(unit.text.to_string(), Style::new());
            lines[unit.row - first].push_span(if is_handle { span.magenta().bold() } else { span });
        }
        (lines, (column as u16, (row - first) as u16))
    }

    /// Moves the cursor one screen row up or down. Says whether there was one.
    pub(crate) fn move_rows(&mut self, step: isize) -> bool {
        let (placed, (column, row)) = self.place();
        let target = placed
            .iter()
            .rfind(|unit| Some(unit.row) == row.checked_add_signed(step) && unit.column <= column);
        target.map(|unit| unit.index).inspect(|&index| self.cursor = index).is_some()
    }

    fn place(&self) -> (Vec<Placed<'_>>, (usize, usize)) {
        // The window moves in whole steps, so lines do not wrap anew with every key.
        let start = (self.cursor / WINDOW).saturating_sub(1) * WINDOW;
        let mut labels = Labels::default();
        for handle in handles(&self.units[..start]) {
            labels.number(handle);
        }
        let mut placed = Vec::<Placed<'_>>::new();
        let mut row = 0;
        let mut column = 0;
        let mut word_start = 0;
        for index in start..=self.units.len().min(self.cursor + WINDOW) {
            let unit = self.units.get(index);
            let text: Cow<'_, str> = match unit {
                Some(Unit::Handle(handle)) => labels.next(handle).into(),
                _ => match unit.map_or("", Unit::text) {
                    "\t" => TAB.into(),
                    "\n" => "".into(),
                    text => text.into(),
                },
            };
            if column + text.width().max(1) > self.width && column > 0 {
                // The word that is being written moves down whole, unless it fills the row.
                let indent = placed
                    .get(word_start)
                    .map(|first| first.column)
                    .filter(|&indent| indent > 0)
                    .unwrap_or(column);
                for moved in
                    placed.iter_mut().skip(word_start).filter(|moved| moved.column >= indent)
                {
                    moved.row = row + 1;
                    moved.column -= indent;
                }
                if indent == column {
                    word_start = placed.len();
                }
                row += 1;
                column -= indent;
            }
            let width = text.width();
            placed.push(Placed { index, row, column, text });
            column += width;
            if unit.is_some_and(Unit::is_space) {
                word_start = placed.len();
            }
            if unit.is_some_and(|unit| unit.text() == "\n") {
                row += 1;
                column = 0;
            }
        }
        let cursor = &placed[self.cursor - start];
        let position = (cursor.column, cursor.row);
        (placed, position)
    }
}
