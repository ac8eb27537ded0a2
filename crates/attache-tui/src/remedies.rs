//! How each remedy is performed with the client's keys and commands.

use attache_engine::content::{Remedy, Report, mention_of};

/// The remedies that can be performed here, in words. Empty if there are none.
pub(crate) fn hint(report: &Report) -> String {
    // An error that the first release stored has only its hint.
    if report.remedies.is_empty() {
        return report.hint.clone();
    }
    report.remedies.iter().filter_map(word).collect::<Vec<_>>().join(", or ")
}

fn word(remedy: &Remedy) -> Option<String> {
    let words = match remedy {
        Remedy::Advice { text } => text.clone(),
        Remedy::Convert { .. } => "press Ctrl+O to have it converted".to_owned(),
        Remedy::ChooseRange { attachment, first, last, .. } => {
            format!(
                "mention a range such as {}:{first}-{last} if it is in the project",
                mention_of(attachment)
            )
        }
        Remedy::NameEncoding { .. } => {
            "save it as UTF-8, or set attachment.text.encoding and start again".to_owned()
        }
        Remedy::AttachDirectly { .. } => "paste its path".to_owned(),
        Remedy::AttachAgain { .. } => {
            "paste or mention the same file again to restore it".to_owned()
        }
        Remedy::Detach { .. } => "detach it with /attachments".to_owned(),
        Remedy::WithoutImages { .. } => "detach the session's images with /attachments".to_owned(),
        Remedy::Compact { .. } => "make room with /compact".to_owned(),
        Remedy::ChooseModel { needs_vision: true } => {
            "use /model to choose one with image input".to_owned()
        }
        Remedy::ChooseModel { needs_vision: false } => {
            "name a model, as in /model ollama/gemma3".to_owned()
        }
        Remedy::Retry => "send it again".to_owned(),
        Remedy::MoveSession { session } => {
            format!("leave, and run `attache session move {session} DIR`")
        }
        Remedy::ChooseSession => "choose one with /sessions".to_owned(),
        Remedy::KeepEnd { .. }
        | Remedy::AllowDenied { .. }
        | Remedy::Preview
        | Remedy::DeleteSession { .. } => return None,
    };
    Some(words)
}
