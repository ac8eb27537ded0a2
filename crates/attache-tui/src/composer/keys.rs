//! The Emacs keys.

use std::ops::Range;

use ratatui::crossterm::event::{KeyCode, KeyEvent, KeyModifiers};

use super::{Composer, Unit};

impl Composer {
    /// Applies an editing key. Any other key does nothing.
    pub(crate) fn press(&mut self, key: KeyEvent) {
        use KeyCode::*;
        let control = key.modifiers.contains(KeyModifiers::CONTROL);
        let alt = key.modifiers.contains(KeyModifiers::ALT);
        let cursor = self.cursor;
        let end = self.units.len();
        let previous = cursor.saturating_sub(1);
        let next = end.min(cursor + 1);
        match (key.code, control, alt) {
            // Windows reports AltGr as both modifiers.
            (Char(c), false, false) | (Char(c), true, true) => self.type_char(c),
            (Enter, ..) | (Char('j'), true, _) => self.type_char('\n'),
            (Left, false, false) | (Char('b'), true, _) => self.cursor = previous,
            (Right, false, false) | (Char('f'), true, _) => self.cursor = next,
            (Left, ..) | (Char('b'), ..) => self.cursor = self.word_start(),
            (Right, ..) | (Char('f'), ..) => self.cursor = self.word_end(),
            (Home, ..) | (Char('a'), true, _) => self.cursor = self.line().start,
            (End, ..) | (Char('e'), true, _) => self.cursor = self.line().end,
            (Backspace, _, true) => self.kill(self.word_start()..cursor),
            (Backspace, ..) | (Char('h'), true, _) => {
                _ = self.replace(previous..cursor, Vec::new())
            }
            (Delete, ..) | (Char('d'), true, _) => _ = self.replace(cursor..next, Vec::new()),
            (Char('d'), ..) => self.kill(cursor..self.word_end()),
            (Char('w'), true, _) => self.kill(self.back_over(|unit| !unit.is_space())..cursor),
            (Char('u'), true, _) => self.kill(self.line().start..cursor),
            (Char('k'), true, _) => self.kill(cursor..self.line().end.max(next)),
            (Char('y'), true, _) => _ = self.insert(self.killed.clone()),
            (Char('t'), true, _) if cursor > 0 && end > 1 => {
                let pair = next - 2..next;
                self.replace(pair.clone(), self.units[pair].iter().rev().cloned().collect());
            }
            // Terminals send Ctrl+_ and Ctrl+/ as the same byte as Ctrl+7.
            (Char('z' | '_' | '/' | '7'), true, _) => self.undo(),
            _ => {}
        }
    }

    fn kill(&mut self, range: Range<usize>) {
        if !range.is_empty() {
            self.killed = self.units[range.clone()].to_vec();
            self.replace(range, Vec::new());
        }
    }

    /// The cursor's line, without its line end.
    fn line(&self) -> Range<usize> {
        let is_break = |unit: &Unit| unit.text() == "\n";
        let (before, after) = self.units.split_at(self.cursor);
        before.iter().rposition(is_break).map_or(0, |index| index + 1)
            ..self.cursor + after.iter().position(is_break).unwrap_or(after.len())
    }

    fn word_start(&self) -> usize {
        self.back_over(is_word)
    }

    /// Where the run of `within` units before the cursor starts, past any others in between.
    fn back_over(&self, within: impl Fn(&Unit) -> bool) -> usize {
        let before = &self.units[..self.cursor];
        let end = before.iter().rposition(&within).unwrap_or(0);
        before[..end].iter().rposition(|unit| !within(unit)).map_or(0, |index| index + 1)
    }

    fn word_end(&self) -> usize {
        let after = &self.units[self.cursor..];
        let start = after.iter().position(is_word).unwrap_or(after.len());
        self.cursor + start + after[start..].iter().take_while(|unit| is_word(unit)).count()
    }
}

fn is_word(unit: &Unit) -> bool {
    matches!(unit, Unit::Handle(_)) || unit.text().starts_with(char::is_alphanumeric)
}
