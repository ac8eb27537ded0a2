//! How a turn's end is worded and recorded.

use std::sync::Arc;

use attache_content::wire::{Cause, Failure, Route};
use attache_content::{Assembled, Code, Entry, Explain, Notice, Remedy};
use attache_provider::ProviderError;

use super::MAX_ANSWERS;
use super::voice::Voice;
use crate::db::{Database, history, inputs};
use crate::error::{EngineError, Result};
use crate::event::{EventKind, Outcome, Status};
use crate::id::{InputId, SessionId};

/// The error for a request that cannot be bettered, naming what may be at fault. `unaccepted` are the
/// messages that the provider has never taken.
pub(super) fn refusal<'a>(
    session: &SessionId,
    route: &Route,
    request: &Assembled,
    unaccepted: impl Iterator<Item = &'a Entry>,
    failure: Failure,
) -> EngineError {
    let id = session.to_string();
    let way_out = match failure.cause {
        Cause::BodyTooLarge
        | Cause::TooManyImages { .. }
        | Cause::Media { .. }
        | Cause::Unexplained
        | Cause::StaleReasoning => {
            let parts = unaccepted.flat_map(|entry| entry.message.parts());
            return EngineError::Rejected {
                model: route.id(),
                failure: failure.into(),
                attachments: parts.filter_map(|part| part.name()).collect(),
                session: session.clone(),
            };
        }
        Cause::ContextLength => Some(Remedy::Compact { session: id }),
        Cause::NoVision => Some(Remedy::WithoutImages { session: id }),
        Cause::Credentials | Cause::NotFound | Cause::Quota => None,
        // A server may also crash on an image, which looks like any other outage.
        _ => {
            let new_images = request.images.iter().filter(|image| image.is_new);
            let mut attachments: Vec<_> = new_images.map(|image| image.name.to_string()).collect();
            attachments.dedup();
            let is_suspect = !attachments.is_empty() && failure.status.is_some();
            is_suspect.then_some(Remedy::Detach { session: id, attachments })
        }
    };
    EngineError::Provider { source: ProviderError::failed(route, failure), way_out }
}

/// Gives `inputs` their outcome. If the provider rejected the turn, the messages from `unaccepted` on
/// are marked so that their attachments are not sent again.
pub(super) async fn record(
    db: &Arc<Database>,
    mut voice: Voice,
    inputs: Vec<InputId>,
    unaccepted: Option<u64>,
    ending: Result<Status>,
) -> Result<()> {
    let rejected_from = unaccepted.filter(|_| matches!(ending, Err(EngineError::Rejected { .. })));
    voice.outcome.status = match ending {
        // Whoever cancelled the input has recorded that.
        Ok(Status::Cancelled) => return Ok(()),
        Ok(status) => status,
        Err(error) => {
            voice.outcome.error = Some(error.report());
            if error.is_retryable() { Status::Unavailable } else { Status::Failed }
        }
    };
    if let Some(notice) = shortfall(&voice.outcome) {
        voice.notify(notice);
    }
    tracing::info!(session = %voice.session, status = ?voice.outcome.status, "a turn ends");

    let (session, ids, outcome) = (voice.session.clone(), inputs.clone(), voice.outcome.clone());
    let recorded = db.write_async(move |db| {
        if let Some(seq) = rejected_from {
            history::mark_failed(db, &session, seq)?;
        }
        inputs::finish(db, &session, &ids, outcome)
    });
    let recorded = recorded.await;
    let mut outcome = std::mem::take(&mut voice.outcome);
    if let Err(error) = &recorded {
        outcome = Outcome { status: Status::Failed, error: Some(error.report()), ..outcome };
    }
    voice.emit(EventKind::Finished { inputs, outcome });
    recorded
}

/// What the user must know of an answer that might otherwise pass for a whole one.
fn shortfall(outcome: &Outcome) -> Option<Notice> {
    Some(match outcome.status {
        Status::Truncated => {
            Notice::new(Code::AnswerTruncated, "the answer reached the model's output limit")
        }
        Status::Declined => Notice::new(
            Code::AnswerDeclined,
            "the model or the provider's filter declined to answer",
        ),
        Status::StepLimit => Notice::new(
            Code::StepLimit,
            format!("the turn stopped after {MAX_ANSWERS} steps; prompt again to go on"),
        ),
        Status::Answered if outcome.answer.is_empty() => {
            Notice::new(Code::AnswerEmpty, "the model ended its turn without a word")
        }
        _ => return None,
    })
}
