//! One turn: an input run to its outcome, through as many calls to the model as its tools need.
//!
//! A turn is a state machine. [`Step`] lists its states, and the methods below follow in that order.

mod ending;
mod voice;

use std::collections::HashSet;
use std::panic::AssertUnwindSafe;
use std::sync::Arc;

use attache_content::wire::{Failure, Reply, Route};
use attache_content::{
    Answer, Assembled, Attempts, Code, Conversation, Explain, Layout, Message, Notice, OutputKind,
    Part, Report, RequestError, Stop, ToolCall,
};
use attache_provider::{ProviderError, Providers};
use bytes::Bytes;
use futures_util::FutureExt;
use tokio_util::sync::CancellationToken;

use self::voice::Voice;
use crate::bus::EventBus;
use crate::compaction::{Compactor, is_nearly_full, is_worth_compacting};
use crate::db::{Database, history, inputs};
use crate::error::{EngineError, Result};
use crate::event::{EventKind, Status};
use crate::id::InputId;
use crate::input::{Delivery, Input};
use crate::requests::{Additions, Requests, resolving};
use crate::session::Session;
use crate::tasks::blocking;
use crate::tools::{CallSite, RunChild, SessionTools};

const MAX_ANSWERS: usize = 32;

/// What every turn works with.
#[derive(Clone)]
pub(crate) struct Services {
    pub db: Arc<Database>,
    pub providers: Arc<Providers>,
    pub requests: Requests,
    pub tools: Arc<SessionTools>,
    pub compactor: Compactor,
    pub bus: Arc<EventBus>,
}

pub(crate) struct Turn {
    services: Services,
    children: Arc<dyn RunChild>,
    session: Arc<Session>,
    interrupt: CancellationToken,
    model: Option<String>,
    with_tools: bool,
    voice: Voice,
    /// The inputs that enter the history with the next request. They wait until it is assembled, so
    /// that a steer which does not fit can have a turn of its own.
    joining: Vec<Input>,
    /// The inputs that this turn answers.
    inputs: Vec<InputId>,
    /// Steers that did not fit this turn.
    deferred: HashSet<InputId>,
    /// The sequence number of its first message, once it has one.
    start: Option<u64>,
    /// The first of its messages that no accepted request has held.
    unaccepted: Option<u64>,
    answers: usize,
    /// Compaction is tried once for each answer.
    may_compact: bool,
}

enum Step {
    /// Assemble the next request, with the inputs that are joining.
    Prepare,
    /// Summarise earlier turns and prepare again. If that shortens nothing, go on as given.
    Compact {
        otherwise: Box<Step>,
    },
    /// Move the joining inputs into the history.
    Join(Box<Attempt>),
    /// Stream the model's answer, and record it.
    Send(Box<Attempt>),
    /// Find a request that does better than the one that was refused.
    Recover(Box<Attempt>, Failure),
    /// Run the tools that an answer calls, and see whether the turn goes on.
    UseTools(Answer),
    End(Result<Status>),
}

/// A request, what it was assembled from, and what came of those that were tried in its place.
struct Attempt {
    route: Route,
    conversation: Arc<Conversation>,
    request: Assembled,
    history: Attempts,
}

const INTERRUPTED: Step = Step::End(Ok(Status::Interrupted));

impl Turn {
    /// The caller holds the session's lock.
    pub(crate) fn new(
        services: Services,
        children: Arc<dyn RunChild>,
        session: Session,
        first: Input,
        interrupt: CancellationToken,
    ) -> Self {
        Self {
            voice: Voice::new(&services.db, services.bus.clone(), &session.id, &first.id),
            services,
            children,
            session: Arc::new(session),
            interrupt,
            model: first.model.clone(),
            with_tools: first.tools,
            inputs: vec![first.id.clone()],
            joining: vec![first],
            deferred: HashSet::new(),
            start: None,
            unaccepted: None,
            answers: 0,
            may_compact: true,
        }
    }

    /// Fails only if the outcome cannot be recorded.
    pub(crate) async fn run(mut self) -> Result<()> {
        tracing::info!(session = %self.session.id, input = %self.inputs[0], "a turn begins");
        let mut ending = match AssertUnwindSafe(self.steps()).catch_unwind().await {
            Ok(ending) => ending,
            Err(_) => Err(EngineError::Crashed),
        };
        // However early the turn has ended, its prompt was acknowledged and must not be lost.
        if self.start.is_none() && !self.joining.is_empty() && !self.promote_joining().await? {
            ending = Ok(Status::Cancelled);
        }
        ending::record(&self.services.db, self.voice, self.inputs, self.unaccepted, ending).await
    }

    async fn steps(&mut self) -> Result<Status> {
        let route = self.route_for(self.model.as_deref())?;
        let mut step = Step::Prepare;
        loop {
            step = match step {
                Step::Prepare => self.prepare(&route).await?,
                Step::Compact { otherwise } => self.compact(&route, *otherwise).await,
                Step::Join(attempt) => self.join(attempt).await?,
                Step::Send(attempt) => self.send(attempt).await?,
                Step::Recover(attempt, failure) => self.recover(*attempt, failure).await,
                Step::UseTools(answer) => self.use_tools(&route, answer).await?,
                Step::End(ending) => return ending,
            };
        }
    }

    async fn prepare(&mut self, route: &Route) -> Result<Step> {
        let attempt = match self.interrupt.run_until_cancelled(self.first_attempt(route)).await {
            None => return Ok(INTERRUPTED),
            Some(Ok(attempt)) => Box::new(attempt),
            Some(Err(EngineError::Request { .. }))
                if self.start.is_some() && !self.joining.is_empty() =>
            {
                self.deferred.extend(self.joining.drain(..).map(|steer| steer.id));
                return Ok(Step::Prepare);
            }
            Some(Err(
                error @ EngineError::Request { source: RequestError::BodyTooLarge { .. }, .. },
            )) => {
                return Ok(Step::Compact { otherwise: Step::End(Err(error)).into() });
            }
            Some(Err(error)) => return Err(error),
        };
        let last = attempt.conversation.entries.last().map(|entry| &entry.message);
        Ok(if matches!(last, Some(Message::Assistant { .. })) {
            // The steer that prolonged the turn has been deferred or cancelled.
            Step::End(Ok(Status::Answered))
        } else if is_nearly_full(&attempt.route, &attempt.conversation, &attempt.request) {
            Step::Compact { otherwise: Step::Join(attempt).into() }
        } else {
            Step::Join(attempt)
        })
    }

    /// A failure to compact is no reason to fail the turn.
    async fn compact(&mut self, route: &Route, otherwise: Step) -> Step {
        if !std::mem::take(&mut self.may_compact) {
            return otherwise;
        }
        let summarise = self.services.compactor.summarise(&self.session.id, route, self.start);
        match self.interrupt.run_until_cancelled(summarise).await {
            None => INTERRUPTED,
            Some(Ok(None)) => otherwise,
            Some(Ok(Some(notice))) => {
                self.voice.notify(notice);
                Step::Prepare
            }
            Some(Err(error)) => {
                let message = format!("the session could not be compacted: {error}");
                self.voice.notify(Notice::new(error.code(), message));
                otherwise
            }
        }
    }

    async fn join(&mut self, attempt: Box<Attempt>) -> Result<Step> {
        if self.joining.is_empty() || self.promote_joining().await? {
            return Ok(Step::Send(attempt));
        }
        if self.start.is_none() {
            return Ok(Step::End(Ok(Status::Cancelled)));
        }
        self.joining = self.steers(&attempt.route).await?;
        Ok(Step::Prepare)
    }

    async fn send(&mut self, mut attempt: Box<Attempt>) -> Result<Step> {
        let session = self.session.id.clone();
        let seq = self.services.db.read_async(move |db| history::next_seq(db, &session)).await?;
        self.voice.await_message(seq);

        let Attempt { route, request, history, .. } = &mut *attempt;
        let model = route.id();
        tracing::debug!(
            session = %self.session.id,
            model,
            bytes = request.body.len(),
            images = request.images.len(),
            "asking"
        );
        self.voice.begin_attempt(&model);
        history.add_notices(request.notices.drain(..));
        let body = Bytes::from(std::mem::take(&mut request.body));
        let ask = self.services.providers.ask(route, body.clone(), |progress| {
            self.voice.relay(progress, &model, history);
        });
        let ended = self.interrupt.run_until_cancelled(ask).await;

        let said = self.voice.take_said();
        match ended {
            Some(Ok(reply)) => {
                history.take_notices().into_iter().for_each(|notice| self.voice.notify(notice));
                Ok(Step::UseTools(self.record_answer(*attempt, reply).await?))
            }
            Some(Err(ProviderError::Failed { failure, .. })) if said.is_empty() => {
                attempt.request.body = body.into();
                Ok(Step::Recover(attempt, *failure))
            }
            Some(Err(error)) => {
                self.keep_partial_answer(*attempt, said).await?;
                Err(error.into())
            }
            None => {
                self.keep_partial_answer(*attempt, said).await?;
                Ok(INTERRUPTED)
            }
        }
    }

    /// What a refusal teaches is kept only if it works, since a layout is saved with its answer.
    async fn recover(&mut self, attempt: Attempt, failure: Failure) -> Step {
        tracing::debug!(status = failure.status, "the provider refused a request");
        let Attempt { route, conversation, request, mut history } = attempt;
        if let Some(layout) = history.replan(&request, &conversation, &route, &failure) {
            let assemble = self.assemble(route.clone(), conversation.clone(), layout);
            match self.interrupt.run_until_cancelled(assemble).await {
                None => return INTERRUPTED,
                Some(Ok(next)) if history.may_send(&next.request.body) => {
                    return Step::Send(Box::new(Attempt { history, ..next }));
                }
                Some(_) => {}
            }
        }
        let may_be_too_long = is_worth_compacting(&route, &request, &failure.cause);
        let unaccepted = conversation
            .entries
            .iter()
            .filter(|entry| self.unaccepted.is_some_and(|first| entry.seq >= first));
        let error = ending::refusal(&self.session.id, &route, &request, unaccepted, failure);
        let give_up = Step::End(Err(error));
        if may_be_too_long { Step::Compact { otherwise: give_up.into() } } else { give_up }
    }

    /// A call that an interruption leaves without a result is given one when requests are assembled.
    async fn use_tools(&mut self, route: &Route, answer: Answer) -> Result<Step> {
        let calls_tools = answer.calls().next().is_some();
        for call in answer.calls() {
            if !self.interrupt.is_cancelled() {
                self.call_tool(route, call).await?;
            }
        }
        match answer.stop {
            _ if calls_tools && self.interrupt.is_cancelled() => return Ok(INTERRUPTED),
            Stop::Interrupted => return Ok(INTERRUPTED),
            Stop::Length => return Ok(Step::End(Ok(Status::Truncated))),
            Stop::Declined => return Ok(Step::End(Ok(Status::Declined))),
            Stop::Done => {}
        }
        self.joining = self.steers(route).await?;
        self.may_compact = true;
        Ok(if !calls_tools && self.joining.is_empty() {
            Step::End(Ok(Status::Answered))
        } else if self.answers == MAX_ANSWERS {
            Step::End(Ok(Status::StepLimit))
        } else {
            Step::Prepare
        })
    }

    fn route_for(&self, model: Option<&str>) -> Result<Route> {
        Ok(self.services.providers.route(model, self.session.model.as_deref())?)
    }

    async fn first_attempt(&self, route: &Route) -> Result<Attempt> {
        let Services { requests, tools, .. } = self.services.clone();
        let (session, known_route) = (self.session.clone(), route.clone());
        let prompts = self.joining.iter().map(|input| input.parts.clone()).collect();
        let (with_tools, turn_start) = (self.with_tools, self.start);
        let load = blocking(move || {
            let tools = tools.specs(&session, &known_route, with_tools)?;
            requests.conversation(&session, &known_route, Additions { tools, prompts, turn_start })
        });
        let (conversation, layout) = load.await?;
        let mut parts = conversation.entries.iter().flat_map(|entry| entry.message.parts());
        let has_images = parts.any(Part::is_image);
        let route = self.services.providers.discover(route.clone(), has_images).await?;
        self.assemble(route, Arc::new(conversation), layout).await
    }

    async fn assemble(
        &self,
        route: Route,
        conversation: Arc<Conversation>,
        layout: Layout,
    ) -> Result<Attempt> {
        let (requests, session) = (self.services.requests.clone(), self.session.clone());
        resolving(move || {
            let request = requests.assemble(&session, &route, &conversation, &layout)?;
            Ok(Attempt { route, conversation, request, history: Attempts::default() })
        })
        .await
    }

    /// Moves the joining inputs into the history, and says whether it did. If one has been cancelled,
    /// none moves.
    async fn promote_joining(&mut self) -> Result<bool> {
        let (session, joining) = (self.session.id.clone(), self.joining.clone());
        let promoted =
            self.services.db.write_async(move |db| inputs::promote(db, &session, &joining));
        let first_seq = promoted.await?;
        let joined = std::mem::take(&mut self.joining);
        let Some(first_seq) = first_seq else { return Ok(false) };
        self.voice.await_message(first_seq + joined.len() as u64);
        for (seq, input) in (first_seq..).zip(joined) {
            if self.start.is_some() {
                self.inputs.push(input.id.clone());
            }
            self.start.get_or_insert(seq);
            self.unaccepted.get_or_insert(seq);
            self.voice.emit(EventKind::Started { input: input.id, seq, parts: input.parts });
            input.notices.into_iter().for_each(|notice| self.voice.notify(notice));
        }
        Ok(true)
    }

    /// The steers that may join this turn. One that asks for another model, or differs on tools,
    /// must not reach this provider, and waits for a turn of its own.
    async fn steers(&self, route: &Route) -> Result<Vec<Input>> {
        let session = self.session.id.clone();
        let mut pending =
            self.services.db.read_async(move |db| inputs::pending(db, &session)).await?;
        pending.retain(|input| {
            input.delivery == Delivery::Steer
                && input.tools == self.with_tools
                && self.route_for(input.model.as_deref()).is_ok_and(|its| its.id() == route.id())
                && !self.deferred.contains(&input.id)
        });
        Ok(pending)
    }

    /// Records an answer together with the layout of the request that got it.
    async fn record_answer(&mut self, attempt: Attempt, reply: Reply) -> Result<Answer> {
        self.voice.outcome.add_answer(&reply.text(), reply.usage);
        let (session, model) = (self.session.id.clone(), attempt.route.id());
        let layout = attempt.request.layout;
        let record = self.services.db.write_async(move |db| {
            let seq = history::next_seq(db, &session)?;
            let answer = reply.into_answer(seq);
            history::save_layout(db, &session, &model, &layout)?;
            history::append(db, &session, Message::Assistant { model, reply: answer.clone() })?;
            Ok((answer, seq))
        });
        let (answer, seq) = record.await?;
        self.answers += 1;
        self.unaccepted = Some(seq + 1);
        self.voice.await_message(seq + 1);
        Ok(answer)
    }

    /// Records what the user has already seen of an answer that was cut short, if anything.
    async fn keep_partial_answer(&mut self, attempt: Attempt, text: String) -> Result<()> {
        if !text.is_empty() {
            let outputs = vec![OutputKind::Text { text }.into()];
            let partial = Reply { outputs, stop: Stop::Interrupted, ..Reply::default() };
            self.record_answer(attempt, partial).await?;
        }
        Ok(())
    }

    async fn call_tool(&mut self, route: &Route, call: &ToolCall) -> Result<()> {
        self.voice.emit(EventKind::ToolCall { call: call.clone() });
        let output = if self.with_tools {
            let site = CallSite {
                session: &self.session,
                route,
                interrupt: &self.interrupt,
                children: &self.children,
            };
            self.services.tools.call(site, call).await
        } else {
            let message = "tools are turned off";
            attache_tools::ToolOutput::failure(Report::new(
                Code::UnknownTool,
                message,
                "answer without them",
            ))
        };
        tracing::debug!(is_error = output.is_error, "a tool has run");

        let (call_id, parts, is_error) = (call.id.clone(), output.parts.clone(), output.is_error);
        let message = Message::Tool { call_id: call_id.clone(), parts: parts.clone(), is_error };
        let notices = output.notices.clone();
        let (db, session) = (self.services.db.clone(), self.session.id.clone());
        let record = blocking(move || {
            output.objects.publish(&db.store)?;
            db.write(|connection| {
                // Collection deletes only under the write lock, so what is there now stays.
                output.objects.restore(&db.store)?;
                history::append(connection, &session, message)?;
                history::next_seq(connection, &session)
            })
        });
        let next_seq = record.await?;
        // These belong before the result, so the voice moves on only after them.
        notices.into_iter().for_each(|notice| self.voice.notify(notice));
        self.voice.await_message(next_seq);
        self.voice.emit(EventKind::ToolResult { call_id, parts, is_error });
        Ok(())
    }
}
