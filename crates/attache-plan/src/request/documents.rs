//! What a route without vision, or without tools, misses of a document.

use attache_model::document::DocumentKind;
use attache_model::{
    Code, Conversation, DocumentPart, Message, Notice, Part, Position, Selection, Unit,
};
use attache_wire::Route;

use super::{Layout, RequestError};

/// Refuses a prompt with a scan or a recording, of which a route without vision would get nothing.
pub(super) fn check_legible(
    conversation: &Conversation,
    route: &Route,
) -> Result<(), RequestError> {
    let in_turn = attached(conversation).filter(|(at, _)| at.seq >= conversation.turn_start);
    let mut documents = in_turn.filter_map(|(_, part)| part.as_document());
    let is_recording = |document: &DocumentPart| document.kind == DocumentKind::Recording;
    let needs_vision = |document| is_scan(document) || is_recording(document);
    match documents.find(|document| route.vision != Some(true) && needs_vision(*document)) {
        Some(recording) if is_recording(recording) => {
            Err(RequestError::Recording { model: route.id(), name: recording.name.clone() })
        }
        Some(scan) => Err(RequestError::Scan { model: route.id(), name: scan.name.clone() }),
        None => Ok(()),
    }
}

/// For each document that this route gets for the first time, what it cannot get of it.
pub(super) fn notices(conversation: &Conversation, layout: &Layout, route: &Route) -> Vec<Notice> {
    let mut notices = Vec::new();
    for (_, part) in attached(conversation).filter(|(position, _)| layout.is_new(*position)) {
        let name = part.name().unwrap_or_default();
        if route.vision != Some(true) && part.pictures().any(|picture| picture.page) {
            let model = route.id();
            let outcome = if part.is_image() { "does not get" } else { "gets only the text of" };
            let message = format!("{model} does not take images, so it {outcome} {name}");
            notices.push(Notice::new(Code::TextOnly, message));
        }
        let next = part.as_document().and_then(|document| document.view.next);
        if let Some(next) = next.filter(|_| !can_read(conversation, route)) {
            let message = format!(
                "{} has no tools here, so it cannot reach the rest of {name}; {}",
                route.id(),
                way_to_choose(&name, next)
            );
            notices.push(Notice::new(Code::PartShown, message));
        }
    }
    notices.dedup();
    notices
}

/// Whether the model is offered the tool that reads more of an attachment.
pub(super) fn can_read(conversation: &Conversation, route: &Route) -> bool {
    route.tools && conversation.tools.iter().any(|tool| tool.name == "read")
}

/// The parts of prompts that are still being sent.
fn attached(conversation: &Conversation) -> impl Iterator<Item = (Position, &Part)> {
    let prompts = conversation
        .entries
        .iter()
        .filter(|entry| !entry.failed && matches!(entry.message, Message::User { .. }));
    let parts = prompts.flat_map(|entry| entry.parts());
    parts.filter(|(position, _)| !conversation.detached.contains(position))
}

/// Its view is pictures of pages, with no text but the lines that number them.
fn is_scan(document: &DocumentPart) -> bool {
    let is_no_text = |line: &str| line.trim().is_empty() || line.starts_with("[Page ");
    document.kind.unit() == Unit::Pages
        && document.view.pictures().next().is_some()
        && document.view.text().lines().all(is_no_text)
}

/// A range after a file's name counts one unit, so it cannot start inside a page or a line.
fn way_to_choose(name: &str, next: Selection) -> String {
    match next {
        Selection { pages: Some(span), lines: None, column: None, .. }
        | Selection { pages: None, lines: Some(span), column: None, .. } => {
            format!("to choose another part, attach it as {name}:{span}")
        }
        _ => "to send another part, save that as a file of its own".to_owned(),
    }
}
