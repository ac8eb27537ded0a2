//! Which key does what. Editing keys go on to the composer.

use attache_engine::Delivery;
use attache_engine::content::{Code, Report};
use ratatui::crossterm::event::{KeyCode, KeyEvent, KeyModifiers};

use super::App;
use super::open_session::{Activity, Recall};

/// The step that a key takes through a list.
pub(super) fn list_step(key: KeyEvent) -> Option<isize> {
    match (key.code, key.modifiers == KeyModifiers::CONTROL) {
        (KeyCode::Up, _) | (KeyCode::Char('p'), true) => Some(-1),
        (KeyCode::Down, _) | (KeyCode::Char('n'), true) => Some(1),
        _ => None,
    }
}

impl App {
    pub(super) fn press(&mut self, key: KeyEvent) {
        use KeyCode::*;
        if self.dialog.is_some() {
            return self.press_in_dialog(key);
        }
        if self.press_in_completion(key) {
            return;
        }
        let is_empty = self.composer.units().is_empty();
        let page = self.open.transcript.page();
        match (key.code, key.modifiers == KeyModifiers::CONTROL) {
            (Enter, _) if key.modifiers.is_empty() => self.submit(Delivery::Queue),
            (Char('s') | Enter, true) => self.submit(Delivery::Steer),
            // Some terminals keep Ctrl+V for themselves.
            (Char('v'), control) if control || key.modifiers == KeyModifiers::ALT => {
                self.paste_clipboard()
            }
            (Char('o'), true) => self.convert(),
            (Esc, _) if self.open.activity.is_none() && self.outbox.is_preparing() => {
                self.outbox.stop()
            }
            (Esc, _) => self.stop_turn(),
            (Char('c'), true) if !is_empty => {
                self.refusal = None;
                self.composer.replace_all(Vec::new());
            }
            (Char('c'), true) => self.has_quit = !self.engine.interrupt(&self.open.session.id),
            (Char('d'), true) if is_empty => self.has_quit = true,
            (PageUp, _) => self.open.transcript.scroll(-page),
            (PageDown, _) => self.open.transcript.scroll(page),
            _ => match list_step(key) {
                Some(step) if key.modifiers == KeyModifiers::SHIFT => {
                    self.open.transcript.scroll(step)
                }
                Some(step) if !self.composer.move_rows(step) => return self.recall(step),
                Some(_) => {}
                None => self.composer.press(key),
            },
        }
        self.update_completion();
    }

    fn stop_turn(&mut self) {
        self.refusal = None;
        let has_stopped = self.engine.interrupt(&self.open.session.id);
        if !has_stopped && self.open.activity == Some(Activity::WorkingElsewhere) {
            let message = "another process is running this turn";
            self.refusal =
                Some(Report::new(Code::SessionBusy, message, "only that process can stop it"));
        }
    }

    /// Steps through earlier prompts, but never over a draft that would be lost.
    fn recall(&mut self, step: isize) {
        let Recall { prompts, back } = &mut self.open.recall;
        let at = |back: usize| prompts.get(prompts.len() - back).map_or(&[][..], Vec::as_slice);
        if self.composer.units().is_empty() {
            *back = 0;
        }
        if self.composer.units() == at(*back) {
            *back = back.saturating_add_signed(-step).min(prompts.len());
            self.composer.replace_all(at(*back).to_vec());
        }
    }
}
