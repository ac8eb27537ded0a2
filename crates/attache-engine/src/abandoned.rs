//! Ends the turn of a process that died, as an interruption would have: what it had said is kept.

use attache_content::{Answer, Code, Message, OutputKind, Stop};

use crate::db::{Database, SessionLock, history, inputs};
use crate::error::Result;
use crate::event::{Outcome, Status};
use crate::id::SessionId;
use crate::journal::{JournalReader, Line, Said};

/// Closes the session's open turn, unless some process is running it.
pub(crate) fn close_if_unheld(db: &Database, session: &SessionId) -> Result<()> {
    let is_open = || db.read(|db| Ok(!inputs::started(db, session)?.is_empty()));
    // A turn that has just ended frees the lock too, and holding it then would make an idle session
    // seem busy. So it is only tried at first, and the turn is looked at again.
    let seems_abandoned = is_open()? && db.try_lock(session)?.is_some();
    if seems_abandoned
        && is_open()?
        && let Some(session_lock) = db.try_lock(session)?
    {
        close(db, session, &session_lock)?;
    }
    Ok(())
}

/// Closes the session's open turn, if it has one. Since the caller has the lock, nobody is running it.
pub(crate) fn close(db: &Database, session: &SessionId, session_lock: &SessionLock) -> Result<()> {
    let started = db.read(|db| inputs::started(db, session))?;
    let Some((first_input, first_seq)) = started.first() else { return Ok(()) };
    let lines = match JournalReader::default().read(&db.journal_path(session)) {
        Some((turn, lines)) if turn == *first_input => lines,
        _ => Vec::new(),
    };
    db.write(|db| {
        if let Some(answer) = partial_answer(&lines, history::next_seq(db, session)?) {
            history::append(db, session, answer)?;
        }
        let mut outcome = Outcome::from(Status::Interrupted);
        for entry in history::after(db, session, *first_seq, None)? {
            if let Message::Assistant { reply, .. } = entry.message {
                outcome.add_answer(&reply.text(), reply.usage);
            }
        }
        for line in lines {
            if let Said::Notice(notice) = line.said
                && notice.code != Code::Retrying
            {
                outcome.notices.push(notice);
            }
        }
        let ids: Vec<_> = started.iter().map(|(id, _)| id.clone()).collect();
        inputs::finish(db, session, &ids, outcome)
    })?;
    session_lock.discard_journal();
    Ok(())
}

/// The words that were to become message `seq`, if any had come.
fn partial_answer(lines: &[Line], seq: u64) -> Option<Message> {
    let mut model = None;
    let mut text = String::new();
    for line in lines.iter().filter(|line| line.seq == seq) {
        match &line.said {
            Said::Asking(asked) => model = Some(asked.clone()),
            Said::Text(more) => text.push_str(more),
            Said::Reasoning(_) | Said::Notice(_) => {}
        }
    }
    if text.is_empty() {
        return None;
    }
    let outputs = vec![OutputKind::Text { text }.into()];
    let reply = Answer { outputs, usage: Default::default(), stop: Stop::Interrupted };
    Some(Message::Assistant { model: model?, reply })
}
