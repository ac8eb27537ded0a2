//! How each remedy is performed from the command line.

use std::borrow::Cow;

use attache_content::{Remedy, Report};

/// The report with its hint in terms of flags and sub-commands.
pub(crate) fn worded(report: Report) -> Report {
    report.worded_by(|remedy| Some(word(remedy)))
}

/// The word as a shell would take it.
pub(crate) fn quoted(word: &str) -> Cow<'_, str> {
    shlex::try_quote(word).unwrap_or(word.into())
}

fn word(remedy: &Remedy) -> String {
    match remedy {
        Remedy::Convert { .. } => "pass --convert to have it converted".to_owned(),
        Remedy::ChooseRange { attachment, unit, first, last } => {
            format!("attach a range of {unit}, such as {}", quoted(&format!("{attachment}:{first}-{last}")))
        }
        Remedy::NameEncoding { .. } => {
            "name its encoding, as with --encoding windows-1252 or --encoding utf-16le".to_owned()
        }
        Remedy::KeepEnd { .. } => "keep its end with --tail".to_owned(),
        Remedy::AllowDenied { .. } => "pass --allow-denied".to_owned(),
        Remedy::AttachDirectly { .. } => "attach the file with --file".to_owned(),
        Remedy::Detach { session, attachments } => {
            let names = shlex::try_join(attachments.iter().map(String::as_str)).unwrap_or_default();
            format!("run `attache session detach {session} {names}`")
        }
        Remedy::WithoutImages { session } => format!("run `attache session detach {session} --all`"),
        Remedy::Compact { session } => format!("run `attache session compact {session}`"),
        Remedy::ChooseModel { needs_vision: true } => "choose a model with image input, with -m".to_owned(),
        Remedy::ChooseModel { needs_vision: false } => {
            "name a model with -m or ATTACHE_MODEL, such as ollama/gemma3 or one from `attache models`".to_owned()
        }
        Remedy::Preview => "see the request with `attache pack`, which needs no key".to_owned(),
        Remedy::MoveSession { session } => {
            format!("run `attache session move {session} DIR` with the project's new folder")
        }
        Remedy::DeleteSession { session } => {
            format!("run `attache session delete {session}` first to replace it")
        }
        Remedy::ChooseSession => "see `attache session list`".to_owned(),
        Remedy::Advice { .. } | Remedy::AttachAgain { .. } | Remedy::Retry => {
            remedy.to_string()
        }
    }
}
