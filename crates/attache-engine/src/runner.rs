//! Takes inputs from the inbox and runs their turns: one at a time in a session, and a few at a time in
//! this process.

use std::collections::HashMap;
use std::pin::pin;
use std::sync::{Arc, Mutex};
use std::time::Duration;

use futures_util::FutureExt;
use futures_util::future::BoxFuture;
use tokio::sync::{Semaphore, SemaphorePermit};
use tokio_util::sync::CancellationToken;

use crate::abandoned;
use crate::db::{SessionLock, inputs};
use crate::error::{EngineError, Result};
use crate::event::{Outcome, Status};
use crate::id::{InputId, SessionId};
use crate::inbox::Inbox;
use crate::input::{Input, Submission};
use crate::session::Session;
use crate::sessions::Sessions;
use crate::tasks::{blocking, joined, lock};
use crate::tools::RunChild;
use crate::turn::{Services, Turn};

/// Each turn holds its request in memory, which with images is tens of megabytes.
const MAX_TURNS: usize = 8;
/// How often to look whether another process has let go of a session.
const POLL: Duration = Duration::from_millis(50);
/// How long to wait for the system to have file handles or room again.
const SHORTAGE_PAUSE: Duration = Duration::from_secs(1);

pub(crate) struct Runner {
    services: Services,
    sessions: Arc<Sessions>,
    inbox: Inbox,
    running: Mutex<HashMap<SessionId, RunningTurn>>,
    /// What interrupts each session that is waiting for a slot.
    waiting: Mutex<HashMap<SessionId, CancellationToken>>,
    slots: Semaphore,
    /// Interrupts every turn, for good.
    closing: CancellationToken,
}

struct RunningTurn {
    /// The input that began it.
    input: InputId,
    interrupt: CancellationToken,
}

/// What must happen next for an input to end.
enum Next {
    Done(Outcome),
    /// Run the session's oldest pending input, which may be an earlier one.
    Run(SessionLock, Session, Input),
    /// Another task or process is running the session.
    Wait,
}

/// How a wait for a slot ended.
enum Waited<'a> {
    Got(SemaphorePermit<'a>),
    /// The session's turn is to end as soon as it begins, for which it needs no slot.
    Interrupted,
    /// The input has ended, or the engine is closing.
    Moot,
}

impl Runner {
    pub(crate) fn new(services: Services, sessions: Arc<Sessions>, inbox: Inbox) -> Self {
        Self {
            services,
            sessions,
            inbox,
            running: Mutex::default(),
            waiting: Mutex::default(),
            slots: Semaphore::new(MAX_TURNS),
            closing: CancellationToken::new(),
        }
    }

    pub(crate) fn run(
        self: &Arc<Self>,
        session: &SessionId,
        input: &InputId,
    ) -> BoxFuture<'static, Result<Outcome>> {
        joined(tokio::spawn(self.clone().drive(session.clone(), input.clone()))).boxed()
    }

    pub(crate) async fn run_until(
        self: &Arc<Self>,
        session: &SessionId,
        input: &InputId,
        stop: impl Future<Output = ()>,
    ) -> Result<Outcome> {
        let mut outcome = self.run(session, input);
        tokio::select! {
            biased;
            () = stop => {}
            outcome = &mut outcome => return outcome,
        }
        let (runner, session, input) = (self.clone(), session.clone(), input.clone());
        blocking(move || runner.withdraw(&session, &input)).await;
        outcome.await
    }

    pub(crate) async fn settle(self: &Arc<Self>, session: &SessionId) -> Result<()> {
        while !self.closing.is_cancelled() {
            let (runner, id) = (self.clone(), session.clone());
            let unfinished = blocking(move || {
                runner.sessions.get(&id)?;
                runner.services.db.read(|db| inputs::unfinished(db, &id))
            });
            let Some(last) = unfinished.await?.pop() else { break };
            self.run(session, &last).await?;
        }
        Ok(())
    }

    /// Nobody is there to be told of a shortage of file handles or disk, so it is waited out.
    pub(crate) async fn settle_unattended(self: Arc<Self>, session: SessionId) {
        while let Err(
            error @ (EngineError::Io { .. } | EngineError::Database(_) | EngineError::DiskFull),
        ) = self.settle(&session).await
        {
            tracing::warn!(%session, %error, "the inbox cannot be run; trying again");
            self.closing.run_until_cancelled(tokio::time::sleep(SHORTAGE_PAUSE)).await;
        }
    }

    pub(crate) fn is_running(&self, session: &SessionId) -> bool {
        lock(&self.running).contains_key(session)
    }

    pub(crate) fn interrupt(&self, session: &SessionId) -> bool {
        let running = lock(&self.running).get(session).map(|turn| turn.interrupt.clone());
        let token = running.or_else(|| lock(&self.waiting).get(session).cloned());
        token.inspect(|token| token.cancel()).is_some()
    }

    pub(crate) fn withdraw(&self, session: &SessionId, input: &InputId) {
        let began_turn = lock(&self.running).get(session).is_some_and(|turn| turn.input == *input);
        if began_turn || self.inbox.cancel(session, input).is_err() {
            self.interrupt(session);
        }
    }

    pub(crate) async fn shut_down(&self) {
        self.closing.cancel();
        while !lock(&self.running).is_empty() {
            let _ = tokio::time::timeout(POLL, self.services.bus.next_ending()).await;
        }
    }

    async fn drive(self: Arc<Self>, session: SessionId, input: InputId) -> Result<Outcome> {
        let mut waited = Waited::Moot;
        loop {
            let ending = self.services.bus.next_ending();
            let (runner, id, wanted) = (self.clone(), session.clone(), input.clone());
            let (session_lock, record, first) =
                match blocking(move || runner.next(&id, &wanted)).await? {
                    Next::Done(outcome) => return Ok(outcome),
                    _ if self.closing.is_cancelled() => return Ok(Status::Interrupted.into()),
                    Next::Wait => {
                        waited = Waited::Moot;
                        let _ = tokio::time::timeout(POLL, ending).await;
                        continue;
                    }
                    Next::Run(session_lock, record, first) => (session_lock, record, first),
                };
            let interrupt = self.closing.child_token();
            let _slot = match std::mem::replace(&mut waited, Waited::Moot) {
                Waited::Got(slot) => Some(slot),
                Waited::Interrupted => {
                    interrupt.cancel();
                    None
                }
                Waited::Moot if self.is_helping_a_turn(&record) => None,
                Waited::Moot => match self.slots.try_acquire() {
                    Ok(slot) => Some(slot),
                    Err(_) => {
                        drop(session_lock);
                        waited = self.wait_for_slot(&session, &input).await?;
                        continue;
                    }
                },
            };
            let _listed =
                Listing::new(&self, &record.id, session_lock, &first.id, interrupt.clone());
            Turn::new(self.services.clone(), Arc::new(self.clone()), record, first, interrupt)
                .run()
                .await?;
        }
    }

    fn next(&self, session: &SessionId, wanted: &InputId) -> Result<Next> {
        let db = &self.services.db;
        let outcome = |db: &_| {
            inputs::outcome(db, session, wanted)?
                .ok_or_else(|| EngineError::NoInput(wanted.clone()))
        };
        if let Some(outcome) = db.read(outcome)? {
            return Ok(Next::Done(outcome));
        }
        let Some(session_lock) = db.try_lock(session)? else { return Ok(Next::Wait) };
        abandoned::close(db, session, &session_lock)?;
        let (outcome, pending) = db.read(|db| Ok((outcome(db)?, inputs::pending(db, session)?)))?;
        Ok(match (outcome, pending.into_iter().next()) {
            (Some(outcome), _) => Next::Done(outcome),
            (None, Some(first)) => Next::Run(session_lock, self.sessions.get(session)?, first),
            (None, None) => Next::Wait,
        })
    }

    /// A helper runs in the slot of the parent that waits for it. Otherwise parents could hold them all.
    fn is_helping_a_turn(&self, session: &Session) -> bool {
        session.parent.as_ref().is_some_and(|parent| self.is_running(parent))
    }

    /// Waits in line for a slot.
    async fn wait_for_slot(&self, session: &SessionId, input: &InputId) -> Result<Waited<'_>> {
        let interrupt = lock(&self.waiting).entry(session.clone()).or_default().clone();
        let mut slot = pin!(self.slots.acquire());
        let waited = loop {
            let ending = self.services.bus.next_ending();
            let (id, wanted) = (session.clone(), input.clone());
            match self.services.db.read_async(move |db| inputs::outcome(db, &id, &wanted)).await {
                Ok(Some(None)) => {}
                ended => break ended.map(|_| Waited::Moot),
            }
            tokio::select! {
                slot = &mut slot => break Ok(slot.map_or(Waited::Moot, Waited::Got)),
                () = self.closing.cancelled() => break Ok(Waited::Moot),
                () = interrupt.cancelled() => {
                    // Several of a session's inputs may be waiting, and one interruption ends one turn.
                    let is_first = lock(&self.waiting).remove(session).is_some_and(|token| token.is_cancelled());
                    return Ok(if is_first { Waited::Interrupted } else { Waited::Moot });
                }
                () = ending => {}
            }
        };
        lock(&self.waiting).remove(session);
        waited
    }
}

impl RunChild for Arc<Runner> {
    fn run_child(
        &self,
        child: SessionId,
        submission: Submission,
        stop: CancellationToken,
    ) -> BoxFuture<'_, Result<Outcome>> {
        Box::pin(async move {
            let input = self.inbox.submit(&child, submission).await;
            self.sessions.forget_unsaved(&child);
            self.run_until(&child, &input?, stop.cancelled()).await
        })
    }
}

/// Lists a turn as running until it is dropped, which even a panic does.
struct Listing<'a> {
    runner: &'a Runner,
    session: SessionId,
    session_lock: Option<SessionLock>,
}

impl<'a> Listing<'a> {
    fn new(
        runner: &'a Runner,
        session: &SessionId,
        session_lock: SessionLock,
        input: &InputId,
        interrupt: CancellationToken,
    ) -> Self {
        lock(&runner.running)
            .insert(session.clone(), RunningTurn { input: input.clone(), interrupt });
        Self { runner, session: session.clone(), session_lock: Some(session_lock) }
    }
}

impl Drop for Listing<'_> {
    fn drop(&mut self) {
        lock(&self.runner.running).remove(&self.session);
        // Those who are woken must find the session free.
        self.session_lock = None;
        self.runner.services.bus.announce_ending();
    }
}
