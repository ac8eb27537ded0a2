//! All that a client needs to show a session, as it stood at one moment.

use std::collections::BTreeSet;

use attache_content::{Entry, Message, Notice, Position, Usage};
use serde::Serialize;

use crate::db::inputs::InputRow;
use crate::event::Outcome;
use crate::id::InputId;
use crate::input::Input;
use crate::session::Session;

/// A session at one moment. A [`Follower`](crate::Follower) gives the events from exactly there.
#[derive(Debug, Clone, PartialEq, Serialize)]
#[cfg_attr(feature = "schema", derive(schemars::JsonSchema))]
pub struct Snapshot {
    /// Its title, project and last model.
    pub session: Session,
    /// The record, oldest first. Each answer names its model.
    pub messages: Vec<Entry>,
    /// How each turn ended, oldest first.
    pub turns: Vec<EndedTurn>,
    /// The turn that is running, in this process or another.
    pub running: Option<RunningTurn>,
    /// The inputs that have not started, oldest first.
    pub pending: Vec<Input>,
    /// The attachments that have been taken out of requests.
    pub detached: BTreeSet<Position>,
    /// What all of its answers cost together.
    pub usage: Usage,
}

/// A turn that is over.
#[derive(Debug, Clone, PartialEq, Serialize)]
#[cfg_attr(feature = "schema", derive(schemars::JsonSchema))]
pub struct EndedTurn {
    /// The prompt that began it, and any steers.
    pub inputs: Vec<InputId>,
    /// The sequence number of its last message, after which its outcome belongs.
    pub through: u64,
    /// Its status, notices and error.
    #[serde(flatten)]
    pub outcome: Outcome,
}

/// What a turn has said since its last recorded message.
#[derive(Debug, Clone, Default, PartialEq, Eq, Serialize)]
#[cfg_attr(feature = "schema", derive(schemars::JsonSchema))]
pub struct RunningTurn {
    /// The model's reasoning so far.
    pub reasoning: String,
    /// The answer so far.
    pub text: String,
    /// The notices of the whole turn so far.
    pub notices: Vec<Notice>,
}

/// The turns that these inputs ran in and that are over. `last_seq` is the session's last message.
pub(crate) fn ended_turns(inputs: &[InputRow], last_seq: u64) -> Vec<EndedTurn> {
    let mut started: Vec<_> = inputs.iter().filter_map(|input| Some((input.seq?, input))).collect();
    started.sort_by_key(|(seq, _)| *seq);
    let mut turns: Vec<EndedTurn> = Vec::new();
    for (index, (_, input)) in started.iter().enumerate() {
        let Some(ending) = &input.ending else { continue };
        // The first release did not note where a turn ended.
        let before_next = started.get(index + 1).map_or(last_seq, |(next, _)| next - 1);
        let through = ending.through.unwrap_or(before_next);
        match turns.last_mut() {
            Some(turn) if turn.through == through => turn.inputs.push(input.id.clone()),
            _ => turns.push(EndedTurn {
                inputs: vec![input.id.clone()],
                through,
                outcome: ending.outcome.clone(),
            }),
        }
    }
    turns
}

pub(crate) fn total_usage(messages: &[Entry]) -> Usage {
    let mut total = Usage::default();
    for entry in messages {
        if let Message::Assistant { reply, .. } = &entry.message {
            total += reply.usage;
        }
    }
    total
}
