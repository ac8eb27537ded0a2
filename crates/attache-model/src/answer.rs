//! A model's answer as it is stored.

use serde::{Deserialize, Serialize};
use serde_json::Value;

/// One answer of a model. Every tool call in it has an id.
#[derive(Debug, Clone, Default, PartialEq, Serialize, Deserialize)]
#[cfg_attr(feature = "schema", derive(schemars::JsonSchema))]
#[allow(missing_docs, reason = "a field has a comment where its name is not enough")]
pub struct Answer {
    /// Its text, reasoning and tool calls, in order.
    pub outputs: Vec<Output>,
    pub usage: Usage,
    pub stop: Stop,
}

/// A piece of an answer.
#[derive(Debug, Clone, PartialEq, Serialize, Deserialize)]
#[cfg_attr(feature = "schema", derive(schemars::JsonSchema))]
#[allow(missing_docs, reason = "a field has a comment where its name is not enough")]
pub struct Output {
    #[serde(flatten)]
    pub kind: OutputKind,
    /// Opaque data, such as a signature, that the same route wants back with this piece. It is
    /// valid only while everything before it in the request is unchanged.
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub replay: Option<Value>,
}

/// The things that a model can say.
#[derive(Debug, Clone, PartialEq, Serialize, Deserialize)]
#[cfg_attr(feature = "schema", derive(schemars::JsonSchema))]
#[serde(tag = "type", rename_all = "snake_case")]
#[allow(missing_docs, reason = "a field has a comment where its name is not enough")]
pub enum OutputKind {
    /// Part of the answer.
    Text { text: String },
    /// The model's thinking, or a summary of it.
    Reasoning {
        /// The words, which may be none.
        text: String,
    },
    /// A request to run a tool.
    ToolCall(ToolCall),
}

/// A model's request to run a tool.
#[derive(Debug, Clone, Default, PartialEq, Eq, Serialize, Deserialize)]
#[cfg_attr(feature = "schema", derive(schemars::JsonSchema))]
#[allow(missing_docs, reason = "a field has a comment where its name is not enough")]
pub struct ToolCall {
    /// What its result refers to it by.
    pub id: String,
    pub name: String,
    /// JSON text, as the model wrote it.
    pub arguments: String,
}

/// Token counts.
#[derive(Debug, Clone, Copy, Default, PartialEq, Eq, Serialize, Deserialize)]
#[cfg_attr(feature = "schema", derive(schemars::JsonSchema))]
#[serde(rename_all = "camelCase")]
pub struct Usage {
    /// All input, cached or not.
    pub input_tokens: u64,
    /// The part of the input that came from the provider's cache.
    pub cached_tokens: u64,
    /// All output, reasoning included.
    pub output_tokens: u64,
}

/// Why an answer ended.
#[derive(Debug, Clone, Copy, Default, PartialEq, Eq, Serialize, Deserialize)]
#[cfg_attr(feature = "schema", derive(schemars::JsonSchema))]
#[serde(rename_all = "snake_case")]
pub enum Stop {
    /// The model finished, or is waiting for its tool calls.
    #[default]
    Done,
    /// It ran out of output tokens or context.
    Length,
    /// The model or a filter declined.
    #[serde(rename = "refusal")]
    Declined,
    /// The stream was cut short.
    Interrupted,
}

impl Answer {
    /// The answer's text, without reasoning.
    pub fn text(&self) -> String {
        self.outputs.iter().filter_map(Output::text).collect()
    }

    /// The tools to run.
    pub fn calls(&self) -> impl Iterator<Item = &ToolCall> {
        self.outputs.iter().filter_map(Output::call)
    }
}

impl From<OutputKind> for Output {
    fn from(kind: OutputKind) -> Self {
        Self { kind, replay: None }
    }
}

impl Output {
    /// The words, if this is answer text that is not blank. Providers reject blank blocks.
    pub fn text(&self) -> Option<&str> {
        match &self.kind {
            OutputKind::Text { text } if !text.trim().is_empty() => Some(text),
            _ => None,
        }
    }

    /// The call, if this is one.
    pub fn call(&self) -> Option<&ToolCall> {
        match &self.kind {
            OutputKind::ToolCall(call) => Some(call),
            _ => None,
        }
    }
}

impl ToolCall {
    /// The arguments as an object, which is empty if the model wrote anything else.
    pub fn argument_object(&self) -> Value {
        Value::Object(serde_json::from_str(&self.arguments).unwrap_or_default())
    }
}

impl std::ops::AddAssign for Usage {
    fn add_assign(&mut self, other: Self) {
        self.input_tokens = self.input_tokens.saturating_add(other.input_tokens);
        self.cached_tokens = self.cached_tokens.saturating_add(other.cached_tokens);
        self.output_tokens = self.output_tokens.saturating_add(other.output_tokens);
    }
}
