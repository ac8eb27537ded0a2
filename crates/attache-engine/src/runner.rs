//! Decides who runs a session: whichever task, in whichever process, holds its lock file.

use std::fs::{File, TryLockError};
use std::path::PathBuf;
use std::pin::pin;
use std::time::Duration;

use attache_content::create_private_dir;
use futures_util::FutureExt;
use futures_util::future::BoxFuture;
use tokio::sync::SemaphorePermit;
use tokio_util::sync::CancellationToken;

use crate::db::{Result, inputs, private_file};
use crate::engine::{Engine, joined, lock};
use crate::error::EngineError;
use crate::event::Outcome;
use crate::id::{InputId, SessionId};
use crate::inbox::Input;
use crate::session::Session;
use crate::turn::Turn;

/// How often to look whether another process has let go of a session.
const POLL: Duration = Duration::from_millis(50);

/// Each turn holds its request in memory, which with images is tens of megabytes.
pub(crate) const MAX_TURNS: usize = 16;

/// A turn that is running in this process.
pub(crate) struct RunningTurn {
    /// The input that began it.
    input: InputId,
    interrupt: CancellationToken,
}

/// Lists a turn as running until it is dropped, which even a panic does.
struct Registration<'a> {
    engine: &'a Engine,
    session: SessionId,
    session_lock: Option<SessionLock>,
}

impl Drop for Registration<'_> {
    fn drop(&mut self) {
        lock(&self.engine.0.running).remove(&self.session);
        // Those who are woken must find the session free.
        self.session_lock.take();
        self.engine.0.progress.notify_waiters();
    }
}

/// The right to append to a session's history. The system frees it if the process dies.
pub(crate) struct SessionLock {
    file: File,
    path: PathBuf,
}

impl SessionLock {
    /// Removes the lock file of a session that no longer exists.
    pub(crate) fn remove(self) {
        // One that is left behind is empty and harmless.
        let _ = std::fs::remove_file(&self.path);
    }
}

impl Drop for SessionLock {
    fn drop(&mut self) {
        // A child process that is being started shares the handle for a moment, and with it the lock.
        let _ = self.file.unlock();
    }
}

enum Next {
    Done(Outcome),
    Run(SessionLock, Session, Input),
    Wait,
}

impl Engine {
    /// Runs a session's inbox, oldest first, until `input` is done with, and gives its outcome. If
    /// another task or process is running the session, this waits its turn.
    ///
    /// The work is a task of its own: it starts at once, and goes on if the future is dropped.
    pub fn run(&self, session: &SessionId, input: &InputId) -> BoxFuture<'static, Result<Outcome>> {
        joined(tokio::spawn(self.clone().drive(session.clone(), input.clone()))).boxed()
    }

    /// As [`Self::run`], but once `stop` resolves the input is cancelled, or its turn interrupted.
    pub async fn run_until(
        &self,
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
        let (id, pending) = (session.clone(), input.clone());
        self.blocking(move |engine| engine.withdraw(&id, &pending)).await;
        outcome.await
    }

    /// Stops work on an input for its owner. One that a turn has taken up is interrupted, and stays
    /// in the history. One that is still waiting is cancelled.
    pub fn withdraw(&self, session: &SessionId, input: &InputId) {
        let began_turn =
            lock(&self.0.running).get(session).is_some_and(|turn| turn.input == *input);
        if began_turn || self.cancel(session, input).is_err() {
            self.interrupt(session);
        }
    }

    /// Runs whatever is pending in a session, and returns once it is idle.
    pub async fn settle(&self, session: &SessionId) -> Result<()> {
        loop {
            let id = session.clone();
            let unfinished = self.blocking(move |engine| {
                engine.session(&id).and_then(|_| engine.0.db.read(|db| inputs::unfinished(db, &id)))
            });
            let Some(last) = unfinished.await?.pop().filter(|_| !self.0.closing.is_cancelled())
            else {
                return Ok(());
            };
            self.run(session, &last).await?;
        }
    }

    /// How the session's latest input to end has ended.
    pub fn last_outcome(&self, session: &SessionId) -> Result<Option<Outcome>> {
        self.0.db.read(|db| inputs::last_outcome(db, session))
    }

    /// The sessions with input that is pending or running, here or in another process.
    pub fn unsettled_sessions(&self) -> Result<Vec<SessionId>> {
        self.0.db.read(inputs::sessions_with_unfinished)
    }

    /// Stops the session's turn, keeping what has been said. Says whether this process had one.
    pub fn interrupt(&self, session: &SessionId) -> bool {
        lock(&self.0.running).get(session).inspect(|turn| turn.interrupt.cancel()).is_some()
    }

    /// Interrupts every turn in this process and waits until they are recorded. Pending input stays
    /// in the inbox, and no more of it is run.
    pub async fn shut_down(&self) {
        self.0.closing.cancel();
        while !lock(&self.0.running).is_empty() {
            let _ = tokio::time::timeout(POLL, self.0.progress.notified()).await;
        }
    }

    pub(crate) fn try_lock(&self, session: &SessionId) -> Result<Option<SessionLock>> {
        let path = self.0.db.locks.join(session.as_str());
        let file = create_private_dir(&self.0.db.locks).and_then(|()| private_file(&path));
        let locked = file.and_then(|file| match file.try_lock() {
            Ok(()) => Ok(Some(SessionLock { file, path })),
            Err(TryLockError::WouldBlock) => Ok(None),
            Err(TryLockError::Error(error)) => Err(error),
        });
        locked.map_err(EngineError::io("lock the session"))
    }

    async fn drive(self, session: SessionId, input: InputId) -> Result<Outcome> {
        let mut slot = None;
        loop {
            let progress = self.0.progress.notified();
            let (id, wanted) = (session.clone(), input.clone());
            match self.blocking(move |engine| engine.next(&id, &wanted)).await? {
                Next::Done(outcome) => return Ok(outcome),
                _ if self.0.closing.is_cancelled() => return Ok(crate::Status::Interrupted.into()),
                Next::Wait => {
                    slot = None;
                    let _ = tokio::time::timeout(POLL, progress).await;
                }
                Next::Run(session_lock, record, first) => {
                    slot = slot.or_else(|| self.0.turn_slots.try_acquire().ok());
                    if slot.is_some() || self.is_helping_a_turn(&record) {
                        self.run_turn(session_lock, record, first).await?;
                        slot = None;
                    } else {
                        drop(session_lock);
                        slot = self.wait_for_slot(&session, &input).await?;
                    }
                }
            }
        }
    }

    async fn run_turn(
        &self,
        session_lock: SessionLock,
        session: Session,
        first: Input,
    ) -> Result<()> {
        let interrupt = self.0.closing.child_token();
        let turn = RunningTurn { input: first.id.clone(), interrupt: interrupt.clone() };
        lock(&self.0.running).insert(session.id.clone(), turn);
        let _registration = Registration {
            engine: self,
            session: session.id.clone(),
            session_lock: Some(session_lock),
        };
        Turn::run(self.clone(), session, first, interrupt).await
    }

    /// A helper runs in the slot of the parent that waits for it. Otherwise parents could hold them all.
    fn is_helping_a_turn(&self, session: &Session) -> bool {
        session.parent.as_ref().is_some_and(|parent| lock(&self.0.running).contains_key(parent))
    }

    /// Waits in line for a slot. `None` if the input ends, or the engine closes, meanwhile.
    async fn wait_for_slot(
        &self,
        session: &SessionId,
        input: &InputId,
    ) -> Result<Option<SemaphorePermit<'_>>> {
        let mut slot = pin!(self.0.turn_slots.acquire());
        loop {
            let progress = self.0.progress.notified();
            let (id, wanted) = (session.clone(), input.clone());
            let look_up =
                move |engine: &Self| engine.0.db.read(|db| inputs::outcome(db, &id, &wanted));
            if self.blocking(look_up).await? != Some(None) {
                return Ok(None);
            }
            tokio::select! {
                slot = &mut slot => return Ok(slot.ok()),
                () = self.0.closing.cancelled() => return Ok(None),
                () = progress => {}
            }
        }
    }

    fn next(&self, session: &SessionId, wanted: &InputId) -> Result<Next> {
        let outcome = |db: &_| {
            inputs::outcome(db, session, wanted)?
                .ok_or_else(|| EngineError::NoInput(wanted.clone()))
        };
        if let Some(outcome) = self.0.db.read(outcome)? {
            return Ok(Next::Done(outcome));
        }
        let Some(session_lock) = self.try_lock(session)? else { return Ok(Next::Wait) };
        let (outcome, pending) = self.0.db.write(|db| {
            inputs::close_abandoned(db, session)?;
            Ok((outcome(db)?, inputs::pending(db, session)?))
        })?;
        Ok(match (outcome, pending.into_iter().next()) {
            (Some(outcome), _) => Next::Done(outcome),
            (None, Some(first)) => Next::Run(session_lock, self.session(session)?, first),
            (None, None) => Next::Wait,
        })
    }
}
