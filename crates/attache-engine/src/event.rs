//! What the engine tells its front ends.

use attache_content::wire::{ToolCall, Usage};
use attache_content::{Code, Notice, Part, Report};
use serde::{Deserialize, Serialize};

use crate::id::{InputId, SessionId};
use crate::input::Input;

/// Something that happened in a session, in this process.
#[derive(Debug, Clone, PartialEq, Serialize)]
#[cfg_attr(feature = "schema", derive(schemars::JsonSchema))]
pub struct Event {
    /// The session.
    pub session: SessionId,
    /// What happened.
    #[serde(flatten)]
    pub kind: EventKind,
}

/// What can happen in a session.
#[derive(Debug, Clone, PartialEq, Serialize)]
#[cfg_attr(feature = "schema", derive(schemars::JsonSchema))]
#[serde(tag = "type", rename_all = "snake_case", rename_all_fields = "camelCase")]
#[allow(missing_docs, reason = "each variant's comment covers its fields")]
pub enum EventKind {
    /// An input is durable and waits in the inbox.
    Queued { input: Input },
    /// An input has left the inbox and is message `seq` of the history.
    Started { input: InputId, seq: u64, parts: Vec<Part> },
    /// More words of the answer.
    Text { text: String },
    /// More words of the model's reasoning.
    Reasoning { text: String },
    /// A tool is about to run.
    ToolCall { call: ToolCall },
    /// A tool has run.
    ToolResult { call_id: String, parts: Vec<Part>, is_error: bool },
    /// Something was done that the user should know of.
    Notice(Notice),
    /// These inputs are done with, for better or worse.
    Finished {
        inputs: Vec<InputId>,
        #[serde(flatten)]
        outcome: Outcome,
    },
}

/// How an input ended.
#[derive(Debug, Clone, Default, PartialEq, Serialize, Deserialize)]
#[cfg_attr(feature = "schema", derive(schemars::JsonSchema))]
pub struct Outcome {
    /// In a word.
    pub status: Status,
    /// All that the model said in the turn.
    pub answer: String,
    /// What the turn cost.
    pub usage: Usage,
    /// The turn's notices.
    pub notices: Vec<Notice>,
    /// Why it failed, if it did.
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub error: Option<Report>,
}

/// How an input ended, in a word.
#[derive(Debug, Clone, Copy, Default, PartialEq, Eq, Serialize, Deserialize)]
#[cfg_attr(feature = "schema", derive(schemars::JsonSchema))]
#[serde(rename_all = "snake_case")]
pub enum Status {
    /// The model finished.
    #[default]
    Answered,
    /// The answer ran into the model's output limit.
    Truncated,
    /// The model or a filter declined.
    Declined,
    /// The model was still calling tools after the most steps that a turn may take.
    StepLimit,
    /// The turn was interrupted, or its process died. What was said until then is kept.
    Interrupted,
    /// The input was taken back before it ran.
    Cancelled,
    /// It failed, and would fail again.
    Failed,
    /// The provider failed in a way that is worth retrying.
    Unavailable,
}

impl Outcome {
    /// Counts one of the turn's answers in. Each is a paragraph of the whole.
    pub(crate) fn add_answer(&mut self, text: &str, usage: Usage) {
        self.usage += usage;
        if !text.is_empty() && !self.answer.is_empty() {
            self.answer.push_str("\n\n");
        }
        self.answer.push_str(text);
    }
}

impl From<Status> for Outcome {
    fn from(status: Status) -> Self {
        Self { status, ..Self::default() }
    }
}

/// What a user is shown in place of a summary of the messages up to number `through`.
pub fn summary_notice(through: u64) -> Notice {
    Notice::new(Code::Compacted, format!("a summary stands in for the first {through} messages"))
}
