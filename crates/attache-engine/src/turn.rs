//! One turn: an input run to its outcome, through as many model steps as its tools need.

mod exchange;

use std::collections::HashSet;
use std::panic::AssertUnwindSafe;
use std::sync::Arc;

use attache_content::wire::{Reply, Route, Stop};
use attache_content::{Answer, Code, Explain, Layout, Message, Notice, Report};
use futures_util::FutureExt;
use tokio_util::sync::CancellationToken;

use crate::db::{Result, history, inputs};
use crate::engine::Engine;
use crate::error::EngineError;
use crate::event::{EventKind, Outcome, Status};
use crate::id::InputId;
use crate::inbox::{Delivery, Input};
use crate::session::Session;
use crate::tools::ToolContext;

const MAX_STEPS: usize = 32;

pub(crate) struct Turn {
    engine: Engine,
    session: Arc<Session>,
    interrupt: CancellationToken,
    with_tools: bool,
    /// The inputs that enter the history with the next request. They wait until it is assembled, so
    /// that a steer which does not fit can have a turn of its own.
    joining: Vec<Input>,
    /// The inputs that this turn answers.
    inputs: Vec<InputId>,
    /// Steers that did not fit this turn, and wait for one of their own.
    deferred: HashSet<InputId>,
    /// The sequence number of its first message, once it has one.
    start: Option<u64>,
    /// The first of its messages that no accepted request has held.
    unaccepted: Option<u64>,
    outcome: Outcome,
}

impl Turn {
    /// Fails only if the outcome cannot be recorded. The caller holds the session's lock.
    pub(crate) async fn run(
        engine: Engine,
        session: Session,
        first: Input,
        interrupt: CancellationToken,
    ) -> Result<()> {
        let model = first.model.clone();
        let mut turn = Self {
            engine,
            session: Arc::new(session),
            interrupt,
            with_tools: first.tools,
            inputs: vec![first.id.clone()],
            joining: vec![first],
            deferred: HashSet::new(),
            start: None,
            unaccepted: None,
            outcome: Outcome::default(),
        };
        let steps = AssertUnwindSafe(turn.steps(model.as_deref())).catch_unwind().await;
        let result = steps.unwrap_or_else(|_| {
            turn.outcome.error =
                Some(Report::new(Code::Internal, "the turn crashed", "report this as a bug"));
            Ok(Status::Failed)
        });
        turn.finish(result).await
    }

    async fn steps(&mut self, model: Option<&str>) -> Result<Status> {
        let route = self.engine.route(model, Some(&self.session))?;
        for _ in 0..MAX_STEPS {
            let reply = match self.exchange(&route).await? {
                Ok(reply) => reply,
                Err(status) => return Ok(status),
            };
            self.call_tools(&route, &reply).await?;
            match reply.stop {
                _ if self.interrupt.is_cancelled() && reply.calls().next().is_some() => {
                    return Ok(Status::Interrupted);
                }
                Stop::Interrupted => return Ok(Status::Interrupted),
                Stop::Length => return Ok(Status::Truncated),
                Stop::Declined => return Ok(Status::Declined),
                Stop::Done => {}
            }
            self.joining = self.steers(&route).await?;
            if self.joining.is_empty() && reply.calls().next().is_none() {
                return Ok(Status::Answered);
            }
        }
        Ok(Status::StepLimit)
    }

    /// The steers that may join this turn. One that asks for another model, or differs on tools,
    /// must not reach this provider, and waits for a turn of its own.
    async fn steers(&self, route: &Route) -> Result<Vec<Input>> {
        let session = self.session.clone();
        let mut pending = self
            .engine
            .blocking(move |engine| engine.0.db.read(|db| inputs::pending(db, &session.id)))
            .await?;
        pending.retain(|input| {
            let asked_for = self.engine.route(input.model.as_deref(), Some(&self.session));
            input.delivery == Delivery::Steer
                && input.tools == self.with_tools
                && asked_for.is_ok_and(|asked_for| asked_for.id() == route.id())
                && !self.deferred.contains(&input.id)
        });
        Ok(pending)
    }

    /// A call that an interruption leaves without a result is given one when requests are assembled.
    async fn call_tools(&mut self, route: &Route, reply: &Answer) -> Result<()> {
        let context = ToolContext {
            engine: self.engine.clone(),
            session: self.session.clone(),
            route: route.clone(),
            interrupt: self.interrupt.clone(),
            enabled: self.with_tools,
        };
        for call in reply.calls() {
            if self.interrupt.is_cancelled() {
                break;
            }
            self.emit(EventKind::ToolCall { call: call.clone() });
            let (output, is_error) = context.call(call).await;
            let (call_id, parts, notices) =
                (call.id.clone(), output.parts.clone(), output.notices.clone());
            let message =
                Message::Tool { call_id: call_id.clone(), parts: parts.clone(), is_error };
            let session = self.session.clone();
            let record = move |engine: &Engine| {
                output.publish(engine.store())?;
                engine.0.db.write(|db| {
                    output.restore(engine.store())?;
                    history::append(db, &session.id, message)
                })
            };
            self.engine.blocking(record).await?;
            notices.into_iter().for_each(|notice| self.notify(notice));
            self.emit(EventKind::ToolResult { call_id, parts, is_error });
        }
        Ok(())
    }

    /// Records an answer together with the layout of the request that got it.
    async fn record(&mut self, route: &Route, reply: Reply, layout: Layout) -> Result<Answer> {
        self.outcome.usage += reply.usage;
        let text = reply.text();
        if !text.is_empty() && !self.outcome.answer.is_empty() {
            self.outcome.answer.push_str("\n\n");
        }
        self.outcome.answer.push_str(&text);

        let (session, model) = (self.session.clone(), route.id());
        let record = move |db: &_| {
            let seq = history::next_seq(db, &session.id)?;
            let reply = reply.into_answer(seq);
            history::save_layout(db, &session.id, &model, &layout)?;
            history::append(db, &session.id, Message::Assistant { model, reply: reply.clone() })
                .map(|()| (reply, seq))
        };
        let (reply, seq) = self.engine.blocking(|engine| engine.0.db.write(record)).await?;
        self.unaccepted = Some(seq + 1);
        Ok(reply)
    }

    async fn finish(mut self, mut result: Result<Status>) -> Result<()> {
        // However early the turn has ended, its prompt was acknowledged and must not be lost.
        if self.start.is_none() && !self.joining.is_empty() && !self.join().await? {
            result = Ok(Status::Cancelled);
        }
        let rejected_from =
            self.unaccepted.filter(|_| matches!(result, Err(EngineError::Rejected { .. })));
        self.outcome.status = result.unwrap_or_else(|error| {
            self.outcome.error = Some(error.report());
            if error.is_retryable() { Status::Unavailable } else { Status::Failed }
        });
        let cut_short = match self.outcome.status {
            // Whoever cancelled the input has recorded that.
            Status::Cancelled => return Ok(()),
            Status::Truncated => Some((
                Code::AnswerTruncated,
                "the answer reached the model's output limit".to_owned(),
            )),
            Status::Declined => Some((
                Code::AnswerDeclined,
                "the model or the provider's filter declined to answer".to_owned(),
            )),
            Status::StepLimit => Some((
                Code::StepLimit,
                format!("the turn stopped after {MAX_STEPS} steps; prompt again to go on"),
            )),
            Status::Answered if self.outcome.answer.is_empty() => {
                Some((Code::AnswerEmpty, "the model ended its turn without a word".to_owned()))
            }
            _ => None,
        };
        if let Some((code, message)) = cut_short {
            self.notify(Notice::new(code, message));
        }

        let Self { engine, session, inputs, outcome, .. } = self;
        engine
            .blocking(move |engine| {
                let recorded = engine.0.db.write(|db| {
                    rejected_from
                        .map_or(Ok(()), |seq| history::mark_failed(db, &session.id, seq))?;
                    inputs.iter().try_for_each(|id| inputs::finish(db, &session.id, id, &outcome))
                });
                let outcome = match &recorded {
                    Ok(()) => outcome,
                    Err(error) => {
                        Outcome { status: Status::Failed, error: Some(error.report()), ..outcome }
                    }
                };
                engine.emit(&session.id, EventKind::Finished { inputs, outcome });
                recorded
            })
            .await
    }

    fn emit(&self, kind: EventKind) {
        self.engine.emit(&self.session.id, kind);
    }

    fn notify(&mut self, notice: Notice) {
        self.outcome.notices.push(notice.clone());
        self.emit(EventKind::Notice(notice));
    }
}
