//! The list that opens under `@` and `/`.

use std::ops::Range;

use attache_engine::content::mention_of;
use ratatui::crossterm::event::{KeyCode, KeyEvent};

use super::keys::list_step;
use super::{App, slash};
use crate::composer::{self, Origin};
use crate::menu::{Menu, Row};

const MAX_MATCHES: usize = 50;

pub(crate) struct Completion {
    /// Each row's value is the text that it inserts.
    pub menu: Menu<String>,
    /// The word that is being completed, and where it is.
    word: (String, Range<usize>),
    /// The word that the rows were found for, which lags while a search runs.
    found_for: String,
    is_searching: bool,
}

impl App {
    /// Says whether the list took the key.
    pub(super) fn press_in_completion(&mut self, key: KeyEvent) -> bool {
        let Some(Completion { menu, word: (word, range), found_for, .. }) = &mut self.completion
        else {
            return false;
        };
        let Some(chosen) = menu.chosen() else { return false };
        // Enter sends a word that is whole already, or one for which the rows are out of date.
        let completes = word == found_for && chosen.trim_end() != word;
        match (key.code, list_step(key)) {
            (_, Some(step)) => menu.step(step),
            (KeyCode::Esc, _) => self.completion = None,
            (KeyCode::Tab | KeyCode::Enter, _)
                if key.code == KeyCode::Tab || (completes && key.modifiers.is_empty()) =>
            {
                self.composer.replace(range.clone(), composer::units(chosen, Origin::Typed));
                self.completion = None;
                self.update_completion();
            }
            _ => return false,
        }
        true
    }

    pub(super) fn update_completion(&mut self) {
        let (word, range) = self.composer.word_before_cursor();
        let is_mention =
            |at: &usize| !word[..*at].ends_with(|c: char| c.is_ascii_alphanumeric() || c == '`');
        if word.starts_with('/') && range.start == 0 {
            let mut rows = slash::rows(&self.open.workspace);
            rows.retain(|row| row.value.starts_with(&word));
            self.completion = Some(Completion {
                menu: Menu::new(rows),
                found_for: word.clone(),
                word: (word, range),
                is_searching: false,
            });
        } else if let Some(at) = word.find('@').filter(is_mention) {
            let start = range.start + composer::units(&word[..at], Origin::Typed).len();
            let word = (word[at..].to_owned(), start..range.end);
            match &mut self.completion {
                Some(completion) if completion.word.0.starts_with('@') => completion.word = word,
                none => {
                    *none = Some(Completion {
                        menu: Menu::new(Vec::new()),
                        word,
                        found_for: String::new(),
                        is_searching: false,
                    })
                }
            }
            self.search();
        } else {
            self.completion = None;
        }
    }

    /// One search runs at a time, and the next takes up whatever has been typed meanwhile.
    fn search(&mut self) {
        let Some(completion) = self
            .completion
            .as_mut()
            .filter(|open| !open.is_searching && open.found_for != open.word.0)
        else {
            return;
        };
        completion.is_searching = true;
        let engine = self.engine.clone();
        let workspace = self.open.workspace.clone();
        let word = completion.word.0.clone();
        let work = async move {
            Ok(engine
                .blocking(move |_| {
                    (workspace.complete(word[1..].trim_matches('"'), MAX_MATCHES), word)
                })
                .await)
        };
        self.spawn(work, |app, (paths, word)| {
            if let Some(completion) =
                app.completion.as_mut().filter(|open| open.word.0.starts_with('@'))
            {
                // A folder gets no space, so that its contents are offered next.
                let row = |path: String| Row {
                    value: mention_of(&path) + if path.ends_with('/') { "" } else { " " },
                    label: path,
                    detail: String::new(),
                };
                completion.menu = Menu::new(paths.into_iter().map(row).collect());
                completion.found_for = word;
                completion.is_searching = false;
                app.search();
            }
            Ok(())
        });
    }
}
