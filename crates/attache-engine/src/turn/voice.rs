//! All that a turn says as it runs goes through here: to this process's listeners, to the journal for
//! those who follow, and into the outcome.

use std::sync::Arc;

use attache_content::wire::Delta;
use attache_content::{Attempts, Notice};
use attache_provider::Progress;

use crate::bus::EventBus;
use crate::db::Database;
use crate::event::{EventKind, Outcome};
use crate::id::{InputId, SessionId};
use crate::journal::{JournalWriter, Line, Said};

pub(super) struct Voice {
    bus: Arc<EventBus>,
    pub session: SessionId,
    journal: JournalWriter,
    /// The sequence number that the next message will have.
    next_seq: u64,
    /// The text of the answer that is streaming.
    said: String,
    pub outcome: Outcome,
}

impl Voice {
    pub(super) fn new(
        db: &Database,
        bus: Arc<EventBus>,
        session: &SessionId,
        turn: &InputId,
    ) -> Self {
        Self {
            bus,
            session: session.clone(),
            journal: JournalWriter::begin(db.journal_path(session), turn),
            next_seq: 0,
            said: String::new(),
            outcome: Outcome::default(),
        }
    }

    /// Notes that all messages before `seq` are recorded.
    pub(super) fn await_message(&mut self, seq: u64) {
        self.next_seq = seq;
    }

    /// Notes that a request goes to `model`, for the first time or again.
    pub(super) fn begin_attempt(&mut self, model: &str) {
        self.write_down(Said::Asking(model.to_owned()));
    }

    /// Tells of something that is in the database already.
    pub(super) fn emit(&self, kind: EventKind) {
        self.bus.emit(&self.session, kind);
    }

    pub(super) fn notify(&mut self, notice: Notice) {
        self.outcome.notices.push(notice.clone());
        self.mention(notice);
    }

    /// Passes on a streaming answer. Its first words show that the request was accepted, so the notices
    /// that were held back until then go first.
    pub(super) fn relay(&mut self, progress: Progress, model: &str, attempts: &mut Attempts) {
        let delta = match progress {
            Progress::Retrying(notice) => {
                tracing::info!(session = %self.session, model, "the request failed and will be retried");
                self.mention(notice);
                return self.begin_attempt(model);
            }
            Progress::Words(delta) => delta,
        };
        attempts.take_notices().into_iter().for_each(|notice| self.notify(notice));
        match delta {
            Delta::Reasoning(text) => {
                self.write_down(Said::Reasoning(text.clone()));
                self.emit(EventKind::Reasoning { text });
            }
            Delta::Text(text) => {
                // The pieces add up to the outcome's answer, in which steps are paragraphs.
                let starts_paragraph = self.said.is_empty() && !self.outcome.answer.is_empty();
                let shown = if starts_paragraph { format!("\n\n{text}") } else { text.clone() };
                self.said.push_str(&text);
                self.write_down(Said::Text(text));
                self.emit(EventKind::Text { text: shown });
            }
        }
    }

    /// The text that has streamed since this was last called.
    pub(super) fn take_said(&mut self) -> String {
        std::mem::take(&mut self.said)
    }

    /// Tells of a notice that matters only for the moment.
    fn mention(&mut self, notice: Notice) {
        self.write_down(Said::Notice(notice.clone()));
        self.emit(EventKind::Notice(notice));
    }

    fn write_down(&mut self, said: Said) {
        self.journal.write(&Line { seq: self.next_seq, said });
    }
}
