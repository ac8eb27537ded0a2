//! Summarises older history for the model. The record itself never changes.

use std::fmt::Write;
use std::sync::Arc;

use attache_content::wire::{
    Block, Cause, Failure, Message as WireMessage, Reply, Request, Route, Stop,
};
use attache_content::{
    Assembled, Code, Conversation, Entry, Message, NamedId, Notice, Part, context_of,
};
use attache_provider::{Progress, ProviderError, Providers};
use rusqlite::Connection;

use crate::bus::EventBus;
use crate::db::{Database, history};
use crate::error::Result;
use crate::event::EventKind;
use crate::id::SessionId;

const THRESHOLD_PERCENT: u64 = 80;
/// At three to four bytes a token, this much transcript fills about half of the context.
const TRANSCRIPT_BYTES_PER_TOKEN: u64 = 2;

const MIN_PIECE_BYTES: u64 = 1024;
/// How many of the latest images stay within the model's reach by id, and how many documents.
const LISTED_OF_A_KIND: usize = 40;
/// How much of a document's view the summariser reads. What mattered in it is in the answers, and
/// the model can read the rest again.
const MAX_VIEW_BYTES: usize = 8 << 10;

const INSTRUCTIONS: &str = "Summarise the conversation that you are given, for an assistant that \
    will carry it on with nothing but your summary. Keep the user's goals, the decisions, the open \
    questions, exact names and figures, and each attachment's name with what was learned from it. \
    Answer with the summary alone.";

/// Whether a request comes near the model's context, by our estimate or the provider's last count.
pub(crate) fn is_nearly_full(
    route: &Route,
    conversation: &Conversation,
    request: &Assembled,
) -> bool {
    let counted = conversation.entries.iter().rev().find_map(|entry| match &entry.message {
        Message::Assistant { reply, .. } => {
            Some(reply.usage.input_tokens.saturating_add(reply.usage.output_tokens))
        }
        _ => None,
    });
    request.tokens.max(counted.unwrap_or(0)) > context_of(route) / 100 * THRESHOLD_PERCENT
}

/// Whether compaction would answer a refusal. It turns images into labels, so it is not tried for a
/// claim about the context that our own estimate does not bear out.
pub(crate) fn is_worth_compacting(route: &Route, refused: &Assembled, cause: &Cause) -> bool {
    match cause {
        Cause::ContextLength => {
            let costs_no_image = refused.images.iter().all(|image| image.is_current);
            costs_no_image || refused.tokens > context_of(route) / 2
        }
        Cause::BodyTooLarge => {
            let image_bytes: usize = refused.images.iter().map(|image| image.bytes.len()).sum();
            image_bytes * 3 < refused.body.len()
        }
        _ => false,
    }
}

#[derive(Clone)]
pub(crate) struct Compactor {
    pub db: Arc<Database>,
    pub providers: Arc<Providers>,
    pub bus: Arc<EventBus>,
}

impl Compactor {
    /// Gives a notice if there was anything to summarise. Nothing from `turn_start` on is. The caller
    /// holds the session's lock.
    pub(crate) async fn summarise(
        &self,
        session: &SessionId,
        route: &Route,
        turn_start: Option<u64>,
    ) -> Result<Option<Notice>> {
        let (id, model) = (session.clone(), route.id());
        let answered =
            self.db.read_async(move |db| answered_history(db, &id, &model, turn_start)).await?;
        let Some(through) = answered.entries.last().map(|entry| entry.seq) else { return Ok(None) };
        let text = self.summary_of(session, route, &transcript(&answered)).await?;

        let id = session.clone();
        let record = move |db: &_| {
            let covered = Conversation {
                entries: history::after(db, &id, 0, None)?,
                detached: history::detached(db, &id)?,
                ..Conversation::default()
            };
            let mut attachments = reachable(&covered, through, kept_document);
            attachments.extend(reachable(&covered, through, image));
            history::append(db, &id, Message::Summary { text, through, attachments })
        };
        self.db.write_async(record).await?;
        let message =
            format!("a summary now stands in for {} earlier messages", answered.entries.len());
        Ok(Some(Notice::new(Code::Compacted, message)))
    }

    /// A transcript too long for one request is folded into the summary a piece at a time.
    async fn summary_of(
        &self,
        session: &SessionId,
        route: &Route,
        transcript: &str,
    ) -> Result<String> {
        let route = self.providers.discover(route.clone(), false).await?;
        let mut piece_bytes = context_of(&route)
            .saturating_mul(TRANSCRIPT_BYTES_PER_TOKEN)
            .min(route.limits.max_request_bytes / 4)
            .max(MIN_PIECE_BYTES);
        let mut summary = String::new();
        let mut rest = transcript;
        while !rest.is_empty() {
            let (piece, later) = rest.split_at(rest.floor_char_boundary(piece_bytes as usize));
            let can_halve = piece.len() as u64 >= 2 * MIN_PIECE_BYTES;
            let reply = match self.ask(session, &route, &summary, piece).await {
                Err(error) if can_halve && is_too_long(&error) => {
                    piece_bytes = piece.len() as u64 / 2;
                    continue;
                }
                reply => reply?,
            };
            summary = reply.text();
            if summary.is_empty() || reply.stop != Stop::Done {
                let failure = Failure::transient("it gave no whole summary");
                return Err(ProviderError::failed(&route, failure).into());
            }
            rest = later;
        }
        Ok(summary)
    }

    async fn ask(
        &self,
        session: &SessionId,
        route: &Route,
        summary: &str,
        piece: &str,
    ) -> Result<Reply, ProviderError> {
        let text = match summary {
            "" => piece.to_owned(),
            summary => format!("Summary of what came before:\n{summary}\n\n{piece}"),
        };
        let messages = vec![WireMessage::User(vec![Block::Text(text)])];
        let request = Request { system: INSTRUCTIONS.to_owned(), messages, ..Request::default() };
        let report = |progress| {
            if let Progress::Retrying(notice) = progress {
                self.bus.emit(session, EventKind::Notice(notice));
            }
        };
        self.providers.ask(route, request.to_body(route).into(), report).await
    }
}

fn is_too_long(error: &ProviderError) -> bool {
    error
        .failure()
        .is_some_and(|failure| matches!(failure.cause, Cause::ContextLength | Cause::BodyTooLarge))
}

/// What the model is shown of the session, up to its last answer before `turn_start`.
fn answered_history(
    db: &Connection,
    session: &SessionId,
    model: &str,
    turn_start: Option<u64>,
) -> Result<Conversation> {
    let layout = history::layout(db, session, model)?;
    let mut entries = history::context(db, session)?;
    // What this model would not answer would keep it from summarising too.
    entries.retain(|entry| {
        turn_start.is_none_or(|start| entry.seq < start) && !layout.omits(entry.seq)
    });
    let is_answer =
        |entry: &Entry| matches!(entry.message, Message::Assistant { .. } | Message::Tool { .. });
    entries.truncate(entries.iter().rposition(is_answer).map_or(0, |last| last + 1));
    Ok(Conversation {
        entries,
        detached: history::detached(db, session)?,
        ..Conversation::default()
    })
}

/// The latest distinct attachments of one kind up to message `through`. Names can recur, so the model
/// needs their ids to reopen them. They come from the record, since a model cannot be relied on to
/// copy them.
fn reachable(
    record: &Conversation,
    through: u64,
    of_kind: fn(&Part) -> Option<NamedId>,
) -> Vec<NamedId> {
    let covered = record.entries.iter().rev().filter(|entry| entry.seq <= through && !entry.failed);
    let mut listed: Vec<NamedId> = Vec::new();
    for (position, part) in covered.flat_map(Entry::parts) {
        let Some(attachment) = of_kind(part) else { continue };
        let is_listed = listed.iter().any(|known| known.id == attachment.id);
        if listed.len() < LISTED_OF_A_KIND && !is_listed && !record.detached.contains(&position) {
            listed.push(attachment);
        }
    }
    listed
}

fn image(part: &Part) -> Option<NamedId> {
    let image = &part.as_image()?.attachment;
    Some(NamedId { name: image.filename.clone(), id: image.id })
}

fn kept_document(part: &Part) -> Option<NamedId> {
    let document = part.as_document().filter(|document| document.is_kept())?;
    Some(NamedId { name: document.name.clone(), id: document.id })
}

/// The messages as plain text, with a label for each image.
fn transcript(conversation: &Conversation) -> String {
    let mut text = String::new();
    for entry in &conversation.entries {
        // Writing to a string cannot fail.
        let _ = match &entry.message {
            Message::User { .. } => writeln!(text, "User:"),
            Message::Tool { .. } => writeln!(text, "Tool result:"),
            Message::Summary { text: summary, .. } => {
                writeln!(text, "Summary of what came before:\n{summary}")
            }
            Message::Assistant { reply, .. } => writeln!(text, "Assistant:\n{}", reply.text())
                .and_then(|()| {
                    reply.calls().try_for_each(|call| {
                        writeln!(text, "[Called {} with {}]", call.name, call.arguments)
                    })
                }),
        };
        let is_withheld = |position, part: &Part| {
            conversation.detached.contains(position) || (entry.failed && part.name().is_some())
        };
        for (position, part) in &entry.parts().collect::<Vec<_>>() {
            if !is_withheld(position, part) {
                text.extend([for_summariser(part).as_str(), "\n"]);
            }
        }
        text.push('\n');
    }
    text
}

fn for_summariser(part: &Part) -> String {
    let mut text = part.to_text();
    if let Some(document) = part.as_document().filter(|_| text.len() > MAX_VIEW_BYTES) {
        text.truncate(text.floor_char_boundary(MAX_VIEW_BYTES));
        text += "\n[The rest of what the assistant saw of it is left out here]\n";
        text += document.markers().end.lines().next().unwrap_or_default();
    }
    text
}
