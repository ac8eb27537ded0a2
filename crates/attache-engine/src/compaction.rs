//! Summarises older history for the model. The record itself never changes.

use std::fmt::Write;

use attache_content::wire::{Block, Cause, Failure, Message as WireMessage, Request, Route, Stop};
use attache_content::{Assembled, Code, Conversation, Entry, Message, NamedId, Notice, context_of};

use crate::db::{Result, history};
use crate::engine::Engine;
use crate::error::EngineError;
use crate::id::SessionId;
use crate::provider::failed;

const THRESHOLD_PERCENT: u64 = 80;
/// At three to four bytes a token, this much transcript fills about half of the context.
const TRANSCRIPT_BYTES_PER_TOKEN: u64 = 2;

const MIN_PIECE_BYTES: u64 = 1024;
/// How many of the latest images stay within the model's reach by id.
const LISTED_IMAGES: usize = 40;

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

/// Which refusals of a request compaction would answer. It turns images into labels, so it is not
/// tried for a claim about the context that our own estimate does not bear out.
pub(crate) fn is_worth_compacting(
    route: &Route,
    request: &Assembled,
) -> impl Fn(&Cause) -> bool + use<> {
    let costs_no_image = request.images.iter().all(|image| image.is_current);
    let is_half_full = request.tokens > context_of(route) / 2;
    let image_bytes: usize = request.images.iter().map(|image| image.bytes.len()).sum();
    let is_mostly_text = image_bytes * 3 < request.body.len();
    move |cause| match cause {
        Cause::ContextLength => costs_no_image || is_half_full,
        Cause::BodyTooLarge => is_mostly_text,
        _ => false,
    }
}

impl Engine {
    /// Replaces all that has been answered in an idle session with a summary, in future requests.
    /// Gives a notice that says so, or `None` if there was nothing to summarise.
    pub async fn compact(
        &self,
        session: &SessionId,
        model: Option<&str>,
    ) -> Result<Option<Notice>> {
        let id = session.clone();
        let claim = self.blocking(move |engine| {
            Ok::<_, EngineError>((engine.session(&id)?, engine.try_lock(&id)?))
        });
        let (session, lock) = claim.await?;
        let _lock = lock.ok_or_else(|| EngineError::Busy(session.id.clone()))?;
        let notice = self.summarise(&session.id, &self.route(model, Some(&session))?, None).await?;
        Ok(notice.inspect(|notice| self.notify(&session.id, notice.clone())))
    }

    /// The caller holds the session's lock. Nothing from `turn_start` on is summarised.
    pub(crate) async fn summarise(
        &self,
        session: &SessionId,
        route: &Route,
        turn_start: Option<u64>,
    ) -> Result<Option<Notice>> {
        let id = session.clone();
        let model = route.id();
        let load = move |db: &_| {
            let layout = history::layouts(db, &id)?.remove(&model).unwrap_or_default();
            Ok((history::context(db, &id)?, history::detached(db, &id)?, layout))
        };
        let (mut entries, detached, layout) =
            self.blocking(|engine| engine.0.db.read(load)).await?;
        entries.retain(|entry| turn_start.is_none_or(|start| entry.seq < start));
        let is_answer = |entry: &Entry| {
            matches!(entry.message, Message::Assistant { .. } | Message::Tool { .. })
        };
        let Some(last) = entries.iter().rposition(is_answer) else { return Ok(None) };
        entries.truncate(last + 1);

        // A history too long for one request is folded into the summary a piece at a time.
        let route = self.discover(route.clone(), false).await?;
        let mut piece_bytes = context_of(&route)
            .saturating_mul(TRANSCRIPT_BYTES_PER_TOKEN)
            .min(route.limits.max_request_bytes / 4)
            .max(MIN_PIECE_BYTES);
        let transcript = transcript(&Conversation {
            // What this model would not answer would keep it from summarising too.
            entries: entries.iter().filter(|entry| !layout.omits(entry.seq)).cloned().collect(),
            detached,
            ..Conversation::default()
        });
        let (mut rest, mut summary) = (transcript.as_str(), String::new());
        while !rest.is_empty() {
            let (piece, later) = rest.split_at(rest.floor_char_boundary(piece_bytes as usize));
            let earlier = if summary.is_empty() {
                String::new()
            } else {
                format!("Summary of what came before:\n{summary}\n\n")
            };
            let messages = vec![WireMessage::User(vec![Block::Text(earlier + piece)])];
            let request =
                Request { system: INSTRUCTIONS.to_owned(), messages, ..Request::default() };
            let reply =
                match self.ask(session, &route, request.to_body(&route).into(), |_| {}).await {
                    Err(EngineError::Provider { failure, .. })
                        if matches!(failure.cause, Cause::ContextLength | Cause::BodyTooLarge)
                            && piece.len() as u64 >= 2 * MIN_PIECE_BYTES =>
                    {
                        piece_bytes = piece.len() as u64 / 2;
                        continue;
                    }
                    reply => reply?,
                };
            rest = later;
            summary = reply.text();
            if summary.is_empty() || reply.stop != Stop::Done {
                return Err(failed(&route, Failure::transient("it gave no whole summary")));
            }
        }

        let (id, through) = (session.clone(), entries[last].seq);
        let record = move |db: &_| {
            let covered = Conversation {
                entries: history::after(db, &id, 0, None)?,
                detached: history::detached(db, &id)?,
                ..Conversation::default()
            };
            let attachments = reachable_images(&covered, through);
            history::append(db, &id, Message::Summary { text: summary, through, attachments })
        };
        self.blocking(move |engine| engine.0.db.write(record)).await?;
        Ok(Some(Notice::new(
            Code::Compacted,
            format!("a summary now stands in for {} earlier messages", entries.len()),
        )))
    }
}

/// The latest distinct images up to message `through`. Names can recur, so the model needs their ids
/// to reopen them. They come from the record, since a model cannot be relied on to copy them.
fn reachable_images(record: &Conversation, through: u64) -> Vec<NamedId> {
    let covered = record.entries.iter().rev().filter(|entry| entry.seq <= through && !entry.failed);
    let mut listed: Vec<NamedId> = Vec::new();
    for (position, part) in covered.flat_map(Entry::parts) {
        let Some(image) = part.as_image().map(|image| &image.attachment) else { continue };
        let is_listed = listed.iter().any(|known| known.id == image.id);
        if listed.len() < LISTED_IMAGES && !is_listed && !record.detached.contains(&position) {
            listed.push(NamedId { name: image.filename.clone(), id: image.id });
        }
    }
    listed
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
        let is_withheld = |position, part: &attache_content::Part| {
            conversation.detached.contains(position) || (entry.failed && part.name().is_some())
        };
        for (position, part) in &entry.parts().collect::<Vec<_>>() {
            if !is_withheld(position, part) {
                text.extend([part.to_text().as_str(), "\n"]);
            }
        }
        text.push('\n');
    }
    text
}
