//! How each remedy is performed through the API.

use attache_engine::content::{Remedy, Report};
use attache_engine::{Event, EventKind, Outcome};

/// The report with the remedies that a caller can perform, and its hint in terms of calls. If there
/// is none, it keeps those that whoever runs the server can.
pub(crate) fn worded(mut report: Report) -> Report {
    if report.remedies.iter().any(|remedy| word(remedy).is_some()) {
        report.remedies.retain(|remedy| word(remedy).is_some());
    }
    report.worded_by(word)
}

pub(crate) fn word_outcome(outcome: &mut Outcome) {
    outcome.error = outcome.error.take().map(worded);
}

pub(crate) fn word_event(event: &mut Event) {
    if let EventKind::Finished { outcome, .. } = &mut event.kind {
        word_outcome(outcome);
    }
}

fn word(remedy: &Remedy) -> Option<String> {
    let words = match remedy {
        Remedy::Advice { text } => text.clone(),
        Remedy::Convert { .. } => {
            r#"send it again with "convert": true, or with ?convert=true if it is an upload"#
                .to_owned()
        }
        Remedy::ChooseRange { unit, first, last, .. } => {
            format!(
                "give only some {unit}, with a file: URL that ends in ?start={first}&end={last}"
            )
        }
        Remedy::NameEncoding { .. } => {
            r#"name it, as in "encoding": "windows-1252", or ?encoding=windows-1252 if it is an upload"#
                .to_owned()
        }
        Remedy::AttachDirectly { .. } => {
            r#"send it to POST /api/attachment, and put the result in "files""#.to_owned()
        }
        Remedy::AttachAgain { .. } => {
            "restore it by sending the same file to POST /api/attachment".to_owned()
        }
        Remedy::Detach { session, attachments } => {
            let body = serde_json::json!({ "attachments": attachments });
            format!("POST {body} to /api/session/{session}/detach")
        }
        Remedy::WithoutImages { session } => {
            format!(r#"POST {{"all":true}} to /api/session/{session}/detach"#)
        }
        Remedy::Compact { session } => format!("POST to /api/session/{session}/compact"),
        Remedy::ChooseModel { needs_vision: true } => {
            r#"set "model" to one with image input from GET /api/model"#.to_owned()
        }
        Remedy::ChooseModel { needs_vision: false } => {
            r#"set "model" to one from GET /api/model"#.to_owned()
        }
        Remedy::Preview => {
            "see a file as a model would get it with POST /api/preview, which needs no key"
                .to_owned()
        }
        // An id that is known already is not run twice.
        Remedy::Retry => r#"send the prompt again under a new "id""#.to_owned(),
        Remedy::DeleteSession { session } => format!("DELETE /api/session/{session} first"),
        Remedy::ChooseSession => "take an id from GET /api/session".to_owned(),
        Remedy::KeepEnd { .. }
        | Remedy::AllowDenied { .. }
        | Remedy::MoveSession { .. } => return None,
    };
    Some(words)
}
