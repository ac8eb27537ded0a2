//! The engine's events and records as session updates.

use agent_client_protocol::v1::schema::{
    self as acp, ContentBlock, ContentChunk, EmbeddedResource, EmbeddedResourceResource,
    ImageContent, SessionUpdate, TextResourceContents, ToolCallStatus, ToolCallUpdate,
    ToolCallUpdateFields, ToolKind,
};
use attache_engine::content::wire::{OutputKind, ToolCall};
use attache_engine::content::{
    Code, Format, Message, Notice, ObjectStore, Part, Store, displayable,
};
use attache_engine::{EventKind, Outcome, RunningTurn, Snapshot, Status, summary_notice};
use percent_encoding::{AsciiSet, NON_ALPHANUMERIC, utf8_percent_encode};

use crate::errors;

const IN_URI: &AsciiSet = &NON_ALPHANUMERIC.remove(b'.').remove(b'-').remove(b'_').remove(b'/');

pub(crate) fn of_event(event: EventKind, store: &Store) -> Option<SessionUpdate> {
    Some(match event {
        EventKind::Text { text } => of_output(OutputKind::Text { text }),
        EventKind::Reasoning { text } => of_output(OutputKind::Reasoning { text }),
        EventKind::ToolCall { call } => of_call(&call),
        EventKind::ToolResult { call_id, parts, is_error } => {
            of_result(call_id, &parts, is_error, store)
        }
        EventKind::Notice(notice) => note(&notice.message),
        EventKind::Queued { .. } | EventKind::Started { .. } | EventKind::Finished { .. } => {
            return None;
        }
    })
}

/// Sends a session as it stands: its messages, how each turn ended, and what a running one has said.
pub(crate) fn replay(snapshot: Snapshot, store: &Store, mut send: impl FnMut(SessionUpdate)) {
    let mut turns = snapshot.turns.into_iter().peekable();
    for entry in snapshot.messages {
        of_message(entry.message, store).into_iter().for_each(&mut send);
        while let Some(turn) = turns.next_if(|turn| turn.through <= entry.seq) {
            of_outcome(turn.outcome).into_iter().for_each(&mut send);
        }
    }
    if let Some(RunningTurn { text, notices, .. }) = snapshot.running {
        of_notices(&notices).into_iter().for_each(&mut send);
        send(of_output(OutputKind::Text { text }));
        send(note("this turn is still running"));
    }
}

fn of_outcome(outcome: Outcome) -> Vec<SessionUpdate> {
    let mut updates = of_notices(&outcome.notices);
    if let Some(error) = outcome.error {
        updates.push(note(&errors::rpc_error(error).message));
    } else if outcome.status == Status::Interrupted {
        updates.push(note("interrupted"));
    }
    updates
}

/// A compaction is left out, since its summary is among the messages.
fn of_notices(notices: &[Notice]) -> Vec<SessionUpdate> {
    let shown = notices.iter().filter(|notice| notice.code != Code::Compacted);
    shown.map(|notice| note(&notice.message)).collect()
}

fn of_message(message: Message, store: &Store) -> Vec<SessionUpdate> {
    match message {
        Message::User { parts } => parts
            .iter()
            .flat_map(|part| blocks(part, store))
            .map(|block| SessionUpdate::UserMessageChunk(ContentChunk::new(block)))
            .collect(),
        Message::Assistant { reply, .. } => {
            reply.outputs.into_iter().map(|output| of_output(output.kind)).collect()
        }
        Message::Tool { call_id, parts, is_error } => {
            vec![of_result(call_id, &parts, is_error, store)]
        }
        Message::Summary { through, .. } => vec![note(&summary_notice(through).message)],
    }
}

/// The protocol has no place for notices, so they are set apart in the answer. Editors render that
/// as Markdown, and a notice may hold a file's name, so it goes in a code span.
pub(crate) fn note(message: &str) -> SessionUpdate {
    of_output(OutputKind::Text {
        text: format!("\n\n> `{}`\n\n", displayable(message, 1024).replace('`', "'")),
    })
}

fn of_output(output: OutputKind) -> SessionUpdate {
    match output {
        OutputKind::Text { text } => {
            SessionUpdate::AgentMessageChunk(ContentChunk::new(text.into()))
        }
        OutputKind::Reasoning { text } => {
            SessionUpdate::AgentThoughtChunk(ContentChunk::new(text.into()))
        }
        OutputKind::ToolCall(call) => of_call(&call),
    }
}

fn of_call(call: &ToolCall) -> SessionUpdate {
    let kind = match call.name.as_str() {
        "read" | "zoom" => ToolKind::Read,
        "glob" | "grep" => ToolKind::Search,
        "task" => ToolKind::Think,
        _ => ToolKind::Other,
    };
    let arguments = call.argument_object();
    let subject = ["pattern", "path", "prompt"]
        .iter()
        .find_map(|key| arguments[key].as_str())
        .unwrap_or_default();
    let title = displayable(&format!("{} {subject}", call.name), 120);
    SessionUpdate::ToolCall(
        acp::ToolCall::new(call.id.clone(), title)
            .kind(kind)
            .status(ToolCallStatus::InProgress)
            .raw_input(arguments),
    )
}

fn of_result(call_id: String, parts: &[Part], is_error: bool, store: &Store) -> SessionUpdate {
    let status = if is_error { ToolCallStatus::Failed } else { ToolCallStatus::Completed };
    let content: Vec<_> =
        parts.iter().flat_map(|part| blocks(part, store)).map(Into::into).collect();
    SessionUpdate::ToolCallUpdate(ToolCallUpdate::new(
        call_id,
        ToolCallUpdateFields::new().status(status).content(content),
    ))
}

/// A document is its text as the model got it, and then its pictures.
fn blocks(part: &Part, store: &Store) -> Vec<ContentBlock> {
    match part {
        Part::Image(stored) => vec![image(part, store.read_by_id(stored.attachment.id).ok())],
        Part::Inline { row } => vec![image(part, row.image_bytes())],
        Part::File(file) => vec![resource(part, file.text.clone())],
        Part::Document(document) => {
            let pictures = document.view.pictures().cloned().map(Part::Image);
            let pictures = pictures.flat_map(|picture| blocks(&picture, store));
            std::iter::once(resource(part, part.to_text())).chain(pictures).collect()
        }
        Part::Text { .. } | Part::Link(_) => vec![part.to_text().into()],
    }
}

fn resource(part: &Part, text: String) -> ContentBlock {
    let contents = TextResourceContents::new(text, uri(part));
    ContentBlock::Resource(EmbeddedResource::new(EmbeddedResourceResource::TextResourceContents(
        contents,
    )))
}

/// An image whose object is lost is shown as its label.
fn image(part: &Part, bytes: Option<Vec<u8>>) -> ContentBlock {
    match bytes.and_then(|bytes| Some((Format::sniff(&bytes)?, bytes))) {
        Some((format, bytes)) => ContentBlock::Image(
            ImageContent::new(base64_simd::STANDARD.encode_to_string(bytes), format.media_type())
                .uri(uri(part)),
        ),
        None => part.to_text().into(),
    }
}

fn uri(part: &Part) -> String {
    format!("attachment:///{}", utf8_percent_encode(&part.name().unwrap_or_default(), IN_URI))
}
