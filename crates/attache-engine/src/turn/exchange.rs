//! One step of a turn: assemble a request, send it, and plan again if the provider refuses it.

use std::sync::Arc;

use attache_content::wire::{Cause, Delta, Failure, OutputKind, Reply, Route, Stop};
use attache_content::{
    Answer, Assembled, AttachmentId, Conversation, Explain, Layout, MAX_REPLANS, Message, Notice,
    Remedy, RequestError,
};
use bytes::Bytes;

use super::Turn;
use crate::compaction::{is_nearly_full, is_worth_compacting};
use crate::db::{Result, history, inputs};
use crate::error::EngineError;
use crate::event::{EventKind, Status};

/// A request, and what it was assembled from.
struct Prepared {
    route: Route,
    conversation: Arc<Conversation>,
    request: Assembled,
}

impl Turn {
    /// The model's recorded reply, or the status with which the turn ends without one.
    pub(super) async fn exchange(&mut self, route: &Route) -> Result<Result<Answer, Status>> {
        let interrupt = self.interrupt.clone();
        let mut may_compact = true;
        loop {
            let Some(prepared) = interrupt.run_until_cancelled(self.prepare(route)).await else {
                return Ok(Err(Status::Interrupted));
            };
            let prepared =
                match prepared {
                    Err(EngineError::Request { .. })
                        if self.start.is_some() && !self.joining.is_empty() =>
                    {
                        self.deferred.extend(self.joining.drain(..).map(|input| input.id));
                        continue;
                    }
                    Err(EngineError::Request {
                        source: RequestError::BodyTooLarge { .. }, ..
                    }) if std::mem::take(&mut may_compact) && self.compact(route).await => continue,
                    prepared => prepared?,
                };
            if matches!(
                prepared.conversation.entries.last().map(|entry| &entry.message),
                Some(Message::Assistant { .. })
            ) {
                // The steer that prolonged the turn has been deferred or cancelled.
                return Ok(Err(Status::Answered));
            }
            let is_full =
                is_nearly_full(&prepared.route, &prepared.conversation, &prepared.request);
            if is_full && std::mem::take(&mut may_compact) && self.compact(route).await {
                continue;
            }
            if !self.join().await? {
                match self.start {
                    None => return Ok(Err(Status::Cancelled)),
                    Some(_) => self.joining = self.steers(route).await?,
                }
                continue;
            }
            let can_shorten = is_worth_compacting(&prepared.route, &prepared.request);
            match self.send(prepared).await {
                Err(
                    EngineError::Provider { failure, .. } | EngineError::Rejected { failure, .. },
                ) if can_shorten(&failure.cause)
                    && std::mem::take(&mut may_compact)
                    && self.compact(route).await => {}
                result => return result,
            }
        }
    }

    async fn prepare(&self, route: &Route) -> Result<Prepared> {
        let (session, known, with_tools, start) =
            (self.session.clone(), route.clone(), self.with_tools, self.start);
        let prompts: Vec<_> = self.joining.iter().map(|input| input.parts.clone()).collect();
        let load = self.engine.blocking(move |engine| {
            engine.conversation(&session, &known, with_tools, start, &prompts)
        });
        let (conversation, layout) = load.await?;
        let mut parts = conversation.entries.iter().flat_map(|entry| entry.message.parts());
        let has_images = parts.any(|part| part.is_image());
        self.assemble(
            self.engine.discover(route.clone(), has_images).await?,
            Arc::new(conversation),
            layout,
        )
        .await
    }

    async fn assemble(
        &self,
        route: Route,
        conversation: Arc<Conversation>,
        layout: Layout,
    ) -> Result<Prepared> {
        let session = self.session.clone();
        let assemble = self.engine.resolving(move |engine| {
            let request = engine.assemble(&session, &route, &conversation, &layout)?;
            Ok(Prepared { route, conversation, request })
        });
        assemble.await
    }

    /// Moves the joining inputs into the history. If one has been cancelled, none moves.
    pub(super) async fn join(&mut self) -> Result<bool> {
        let session = self.session.clone();
        let joining = self.joining.clone();
        let promote = move |db: &_| {
            let first = history::next_seq(db, &session.id)?;
            for (seq, input) in (first..).zip(&joining) {
                if !inputs::promote(db, &session.id, input, seq)? {
                    return Err(EngineError::NoInput(input.id.clone()));
                }
            }
            Ok((first..).zip(joining))
        };
        let joined = match self.engine.blocking(|engine| engine.0.db.write(promote)).await {
            Err(EngineError::NoInput(_)) => None,
            joined => Some(joined?),
        };
        self.joining.clear();
        let Some(joined) = joined else { return Ok(false) };
        for (seq, input) in joined {
            if self.start.is_some() {
                self.inputs.push(input.id.clone());
            }
            self.start.get_or_insert(seq);
            self.unaccepted.get_or_insert(seq);
            self.emit(EventKind::Started { input: input.id, seq, parts: input.parts });
            input.notices.into_iter().for_each(|notice| self.notify(notice));
        }
        Ok(true)
    }

    /// Says whether the history is now shorter. A failure here is no reason to fail the turn.
    async fn compact(&mut self, route: &Route) -> bool {
        let interrupt = self.interrupt.clone();
        let summarise = self.engine.summarise(&self.session.id, route, self.start);
        let notice = match interrupt.run_until_cancelled(summarise).await {
            None => return true,
            Some(Ok(None)) => return false,
            Some(Ok(Some(notice))) => Ok(notice),
            Some(Err(error)) => Err(Notice::new(
                error.code(),
                format!("the session could not be compacted: {error}"),
            )),
        };
        self.notify(notice.clone().unwrap_or_else(|notice| notice));
        notice.is_ok()
    }

    /// A refused body is never sent again, and what a refusal teaches is kept only if it works.
    async fn send(&mut self, mut prepared: Prepared) -> Result<Result<Answer, Status>> {
        let interrupt = self.interrupt.clone();
        let mut refused = Vec::new();
        let mut notices = Vec::new();
        loop {
            notices.append(&mut prepared.request.notices);
            let (body, mut said) =
                (Bytes::from(std::mem::take(&mut prepared.request.body)), String::new());
            let answer = interrupt
                .run_until_cancelled(self.stream(
                    &prepared.route,
                    body.clone(),
                    &mut said,
                    &mut notices,
                ))
                .await;
            let Prepared { route, conversation, mut request } = prepared;
            let failure = match answer.transpose() {
                Ok(Some(reply)) => return self.record(&route, reply, request.layout).await.map(Ok),
                // What the user has already seen of the answer is kept.
                ended if !said.is_empty() => {
                    let outputs = vec![OutputKind::Text { text: said }.into()];
                    self.record(
                        &route,
                        Reply { outputs, stop: Stop::Interrupted, ..Reply::default() },
                        request.layout,
                    )
                    .await?;
                    return ended.map(|_| Err(Status::Interrupted));
                }
                Ok(None) => return Ok(Err(Status::Interrupted)),
                Err(EngineError::Provider { failure, .. }) => failure,
                Err(error) => return Err(error),
            };

            refused.push(AttachmentId::of(&body));
            request.body = body.into();
            let mut next = None;
            if let Some((layout, notice)) = request
                .replan(&conversation, &route, &failure.cause)
                .filter(|_| refused.len() <= MAX_REPLANS && !failure_is_load(&failure))
            {
                notices.push(notice);
                let Some(assembled) = interrupt
                    .run_until_cancelled(self.assemble(route.clone(), conversation.clone(), layout))
                    .await
                else {
                    return Ok(Err(Status::Interrupted));
                };
                next = assembled
                    .ok()
                    .filter(|next| !refused.contains(&AttachmentId::of(&next.request.body)));
            }
            prepared =
                next.ok_or_else(|| self.give_up(&route, &conversation, &request, failure))?;
        }
    }

    /// Streams one answer. `notices` are given out only once the provider has accepted the request.
    async fn stream(
        &mut self,
        route: &Route,
        body: Bytes,
        said: &mut String,
        notices: &mut Vec<Notice>,
    ) -> Result<Reply> {
        let (engine, session) = (self.engine.clone(), self.session.id.clone());
        let mut follows_text = !self.outcome.answer.is_empty();
        let show = |delta| {
            notices.drain(..).for_each(|notice| self.notify(notice));
            match delta {
                Delta::Reasoning(text) => self.emit(EventKind::Reasoning { text }),
                Delta::Text(mut text) => {
                    said.push_str(&text);
                    // The pieces add up to the outcome's answer, in which steps are paragraphs.
                    if std::mem::take(&mut follows_text) {
                        text.insert_str(0, "\n\n");
                    }
                    self.emit(EventKind::Text { text });
                }
            }
        };
        let reply = engine.ask(&session, route, body, show).await?;
        notices.drain(..).for_each(|notice| self.notify(notice));
        Ok(reply)
    }

    /// The error for a request that cannot be bettered, naming what may be at fault.
    fn give_up(
        &self,
        route: &Route,
        conversation: &Conversation,
        request: &Assembled,
        failure: Box<Failure>,
    ) -> EngineError {
        let (model, session) = (route.id(), self.session.id.clone());
        let way_out = match failure.cause {
            Cause::BodyTooLarge
            | Cause::TooManyImages { .. }
            | Cause::Media { .. }
            | Cause::Unexplained
            | Cause::StaleReasoning => {
                let unaccepted = conversation
                    .entries
                    .iter()
                    .filter(|entry| self.unaccepted.is_some_and(|seq| entry.seq >= seq));
                let attachments = unaccepted
                    .flat_map(|entry| entry.message.parts())
                    .filter_map(|part| part.name())
                    .collect();
                return EngineError::Rejected { model, failure, attachments, session };
            }
            Cause::ContextLength => Some(Remedy::Compact { session: session.to_string() }),
            Cause::NoVision => Some(Remedy::WithoutImages { session: session.to_string() }),
            // A server may also crash on an image, which looks like any other outage.
            _ => {
                let mut suspects: Vec<_> = request
                    .images
                    .iter()
                    .filter(|image| image.is_new)
                    .map(|image| image.name.to_string())
                    .collect();
                suspects.dedup();
                (!suspects.is_empty() && failure.status.is_some())
                    .then(|| Remedy::Detach { session: session.to_string(), attachments: suspects })
            }
        };
        EngineError::Provider { model, failure, way_out }
    }
}

/// Whether the server says that it is busy, which nothing in the request has caused.
fn failure_is_load(failure: &Failure) -> bool {
    matches!(failure.cause, Cause::Transient { .. })
        && matches!(failure.status, Some(408 | 409 | 429 | 503 | 529))
}
