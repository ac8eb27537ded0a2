//! The session on the screen: a snapshot, kept up to date by the events that follow it.

use std::sync::Arc;
use std::time::Duration;

use attache_engine::content::{Entry, Message, Part, Report};
use attache_engine::{Engine, EventKind, Follower, Input, Session, SessionId, Status, Workspace};
use tokio::time::{Instant, sleep, sleep_until};

use crate::composer::{self, Origin, Unit};
use crate::transcript::{Item, Transcript};

const MAX_RECALLED: usize = 100;
const PAUSE_AFTER_FAILURE: Duration = Duration::from_secs(1);
/// How long a prompt may wait in an idle session before its sender is taken to have left.
const WAIT_FOR_SENDER: Duration = Duration::from_secs(1);

pub(crate) struct OpenSession {
    pub session: Session,
    pub(super) workspace: Arc<Workspace>,
    pub transcript: Transcript,
    pub pending: Vec<Input>,
    pub activity: Option<Activity>,
    pub(super) recall: Recall,
    engine: Engine,
    follower: Follower,
    paused_until: Option<Instant>,
    /// Whether this process has set out to run what waits, since the last event.
    has_taken_over: bool,
}

#[derive(Clone, Copy, PartialEq, Eq)]
pub(crate) enum Activity {
    Working,
    /// Another process runs the turn, so it cannot be stopped from here.
    WorkingElsewhere,
    Compacting,
}

impl Activity {
    fn of_turn(engine: &Engine, session: &SessionId) -> Self {
        if engine.is_running(session) { Self::Working } else { Self::WorkingElsewhere }
    }
}

/// Earlier prompts that had no pasted image, oldest first.
pub(super) struct Recall {
    pub prompts: Vec<Vec<Unit>>,
    /// How many of them the user has stepped back over.
    pub back: usize,
}

impl OpenSession {
    pub(super) fn load(engine: &Engine, id: &SessionId) -> Result<Self, Report> {
        let (snapshot, follower) = engine.follow(id)?;
        Ok(Self {
            workspace: engine.workspace(&snapshot.session)?,
            activity: snapshot.running.is_some().then(|| Activity::of_turn(engine, id)),
            recall: Recall::of(&snapshot.messages),
            transcript: Transcript::of(snapshot.messages, snapshot.turns, snapshot.running),
            pending: snapshot.pending,
            session: snapshot.session,
            engine: engine.clone(),
            follower,
            paused_until: None,
            has_taken_over: false,
        })
    }

    /// Waits for the next event and takes it in. It is safe to drop the future.
    pub(crate) async fn advance(&mut self) -> Result<(), Report> {
        if let Some(deadline) = self.paused_until {
            sleep_until(deadline).await;
            self.paused_until = None;
        }
        let is_waiting_idly = self.activity.is_none() && !self.pending.is_empty();
        let event = tokio::select! {
            event = self.follower.next() => event,
            () = sleep(WAIT_FOR_SENDER), if is_waiting_idly && !self.has_taken_over => {
                self.has_taken_over = true;
                self.engine.settle_in_background(&self.session.id);
                return Ok(());
            }
        };
        match event {
            Ok(event) => {
                self.has_taken_over = false;
                self.observe(event);
                Ok(())
            }
            Err(error) => {
                self.paused_until = Some(Instant::now() + PAUSE_AFTER_FAILURE);
                Err(error.into())
            }
        }
    }

    fn observe(&mut self, event: EventKind) {
        let transcript = &mut self.transcript;
        match event {
            EventKind::Queued { input } => self.pending.push(input),
            EventKind::Started { input, parts, .. } => {
                self.pending.retain(|pending| pending.id != input);
                self.activity = Some(Activity::of_turn(&self.engine, &self.session.id));
                transcript.push(Item::Prompt { parts, failed: false });
            }
            EventKind::Text { text } => transcript.push(Item::Answer(text)),
            EventKind::Reasoning { text } => transcript.push(Item::Reasoning(text)),
            EventKind::ToolCall { call } => transcript.push(Item::Call(call)),
            EventKind::ToolResult { parts, is_error, .. } => {
                transcript.push(Item::Result { parts, is_error })
            }
            EventKind::Notice(notice) => transcript.push(Item::Note(notice.message)),
            EventKind::Finished { inputs, outcome } => {
                self.pending.retain(|pending| !inputs.contains(&pending.id));
                // Cancelling a prompt that waits leaves the running turn as it is.
                if outcome.status != Status::Cancelled {
                    transcript.end_turn(outcome);
                    self.activity = None;
                }
            }
        }
    }
}

impl Recall {
    fn of(entries: &[Entry]) -> Self {
        let recallable = entries.iter().rev().filter_map(|entry| {
            let Message::User { parts } = &entry.message else { return None };
            let [attached @ .., Part::Text { text }] = parts.as_slice() else { return None };
            (!attached.iter().any(Part::is_image)).then(|| composer::units(text, Origin::Typed))
        });
        let mut prompts: Vec<_> = recallable.take(MAX_RECALLED).collect();
        prompts.reverse();
        Self { prompts, back: 0 }
    }
}
