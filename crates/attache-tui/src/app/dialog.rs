//! A list that takes over the keys until something is chosen from it.

use attache_engine::content::{Position, Report};
use attache_engine::{Detach, InputId, Session};
use ratatui::crossterm::event::{KeyCode, KeyEvent, KeyModifiers};

use super::App;
use super::keys::list_step;
use crate::menu::{Menu, Row};

pub(crate) struct Dialog {
    pub title: &'static str,
    pub query: String,
    pub menu: Menu<Choice>,
}

#[derive(Clone)]
pub(crate) enum Choice {
    Model(String),
    Session(Session),
    Detach(Position),
    Cancel(InputId),
    /// A row that is only there to be read.
    Nothing,
}

impl App {
    pub(super) fn offer(&mut self, title: &'static str, rows: Vec<Row<Choice>>) {
        self.dialog = Some(Dialog { title, query: String::new(), menu: Menu::new(rows) });
    }

    pub(super) fn press_in_dialog(&mut self, key: KeyEvent) {
        let Some(Dialog { query, menu, .. }) = &mut self.dialog else { return };
        match (key.code, list_step(key)) {
            (_, Some(step)) => return menu.step(step),
            (KeyCode::Enter, _) => {
                let choice = menu.chosen().cloned().unwrap_or(Choice::Nothing);
                self.dialog = None;
                return self.attempt(|app| app.choose(choice));
            }
            (KeyCode::Char(c), _) if !key.modifiers.contains(KeyModifiers::CONTROL) => {
                query.push(c)
            }
            (KeyCode::Backspace, _) => _ = query.pop(),
            (KeyCode::Esc | KeyCode::Char('c'), _) => return self.dialog = None,
            _ => return,
        }
        menu.filter(query);
    }

    pub(super) fn choose(&mut self, choice: Choice) -> Result<(), Report> {
        let engine = self.engine.clone();
        let session = self.open.session.id.clone();
        match choice {
            Choice::Model(name) => {
                engine.route(Some(&name), None)?;
                self.model = Some(name);
                self.choose_route();
            }
            Choice::Session(session) => self.switch_to(session)?,
            Choice::Detach(position) => {
                let work = async move {
                    Ok(engine
                        .blocking(move |engine| engine.detach(&session, &Detach::At(position)))
                        .await?)
                };
                self.spawn(work, |app, detached| {
                    detached
                        .iter()
                        .filter_map(|info| info.part.name())
                        .for_each(|name| app.note(format!("{name} will not be sent again")));
                    Ok(())
                });
            }
            Choice::Cancel(input) => {
                self.spawn(
                    async move {
                        Ok(engine.blocking(move |engine| engine.cancel(&session, &input)).await?)
                    },
                    |_, ()| Ok(()),
                );
            }
            Choice::Nothing => {}
        }
        Ok(())
    }
}
