//! A conversation as it is stored: messages of typed parts that refer to their images.

use std::collections::BTreeSet;

use crate::answer::Answer;
use serde::{Deserialize, Serialize};
use serde_json::Value;

use crate::name::DisplayName;
use crate::part::Part;
use crate::reference::AttachmentId;

/// All that a request is assembled from.
#[derive(Debug, Clone, Default, PartialEq)]
#[allow(missing_docs, reason = "a field has a comment where its name is not enough")]
pub struct Conversation {
    pub system: String,
    /// What the model may call.
    pub tools: Vec<ToolSpec>,
    /// The messages, oldest first.
    pub entries: Vec<Entry>,
    /// The sequence number at which the running turn began. The user's images from there on are
    /// never dropped.
    pub turn_start: u64,
    /// The attachments that the user has taken out of requests.
    pub detached: BTreeSet<Position>,
}

impl Conversation {
    /// A conversation of one prompt.
    pub fn of(parts: Vec<Part>) -> Self {
        Self { entries: vec![Entry::new(1, Message::User { parts })], ..Self::default() }
    }
}

/// A function that the model may call.
#[derive(Debug, Clone, PartialEq)]
pub struct ToolSpec {
    /// Letters, digits, `_` and `-`.
    pub name: String,
    /// What it does, for the model.
    pub description: String,
    /// The JSON Schema of its arguments.
    pub parameters: Value,
}

/// A message in its place.
#[derive(Debug, Clone, PartialEq, Serialize, Deserialize)]
#[cfg_attr(feature = "schema", derive(schemars::JsonSchema))]
#[allow(missing_docs, reason = "a field has a comment where its name is not enough")]
pub struct Entry {
    /// Its sequence number, from 1. It never changes.
    pub seq: u64,
    /// Whether it belongs to a turn that the provider rejected. Its attachments are not replayed.
    #[serde(default, skip_serializing_if = "std::ops::Not::not")]
    pub failed: bool,
    #[serde(flatten)]
    pub message: Message,
}

impl Entry {
    /// A message that has not failed.
    pub fn new(seq: u64, message: Message) -> Self {
        Self { seq, failed: false, message }
    }

    /// Its parts, each with its position.
    pub fn parts(&self) -> impl Iterator<Item = (Position, &Part)> {
        (0..)
            .zip(self.message.parts())
            .map(|(part, content)| (Position { seq: self.seq, part }, content))
    }
}

/// One step of a conversation.
#[derive(Debug, Clone, PartialEq, Serialize, Deserialize)]
#[cfg_attr(feature = "schema", derive(schemars::JsonSchema))]
#[serde(tag = "role", rename_all = "snake_case", rename_all_fields = "camelCase")]
#[allow(missing_docs, reason = "a field has a comment where its name is not enough")]
pub enum Message {
    /// A prompt.
    User { parts: Vec<Part> },
    /// An answer.
    Assistant {
        /// The `provider/model` that gave it. No other route is sent its signed reasoning.
        model: String,
        #[serde(flatten)]
        reply: Answer,
    },
    /// The result of one tool call.
    Tool {
        /// The call that it answers.
        call_id: String,
        parts: Vec<Part>,
        is_error: bool,
    },
    /// What stands in for all earlier messages.
    Summary {
        text: String,
        /// The sequence number of the last message that it covers.
        through: u64,
        /// The attachments in those messages that the model can still ask for, latest first.
        #[serde(default, skip_serializing_if = "Vec::is_empty")]
        attachments: Vec<NamedId>,
    },
}

/// An attachment that a summary has taken the place of.
#[derive(Debug, Clone, PartialEq, Eq, Serialize, Deserialize)]
#[cfg_attr(feature = "schema", derive(schemars::JsonSchema))]
pub struct NamedId {
    /// What the summary calls it.
    pub name: DisplayName,
    /// What the model reopens it by.
    pub id: AttachmentId,
}

impl Message {
    /// The parts of a prompt or tool result. Other messages have none.
    pub fn parts(&self) -> &[Part] {
        match self {
            Self::User { parts } | Self::Tool { parts, .. } => parts,
            Self::Assistant { .. } | Self::Summary { .. } => &[],
        }
    }
}

/// Where a part stands in a conversation.
#[derive(Debug, Clone, Copy, PartialEq, Eq, PartialOrd, Ord, Serialize, Deserialize)]
#[cfg_attr(feature = "schema", derive(schemars::JsonSchema))]
pub struct Position {
    /// The message's sequence number.
    pub seq: u64,
    /// The part's index in it.
    pub part: u32,
}
