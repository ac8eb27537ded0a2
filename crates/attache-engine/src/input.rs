//! A prompt, on its way into the inbox and in it.

use attache_content::{Admitted, Notice, Part};
use serde::{Deserialize, Serialize};

use crate::id::InputId;

/// A prompt on its way into the inbox.
#[derive(Debug, Clone)]
pub struct Submission {
    /// Its name. Submitting it again does nothing.
    pub id: InputId,
    /// What it says and holds.
    pub prompt: Admitted,
    /// When it runs.
    pub delivery: Delivery,
    /// The `provider/model` to answer it, if not the default.
    pub model: Option<String>,
    /// Whether the model may call tools.
    pub tools: bool,
}

/// When an input runs, if a turn is running already.
#[derive(Debug, Clone, Copy, Default, PartialEq, Eq, Serialize, Deserialize)]
#[cfg_attr(feature = "schema", derive(schemars::JsonSchema))]
#[serde(rename_all = "snake_case")]
pub enum Delivery {
    /// After that turn.
    #[default]
    Queue,
    /// In that turn, before its next call to the model.
    Steer,
}

/// A prompt in the inbox. [`Submission`] documents the fields.
#[derive(Debug, Clone, PartialEq, Serialize, Deserialize)]
#[cfg_attr(feature = "schema", derive(schemars::JsonSchema))]
#[allow(missing_docs, reason = "documented once, on the submission")]
pub struct Input {
    pub id: InputId,
    pub parts: Vec<Part>,
    pub delivery: Delivery,
    pub model: Option<String>,
    pub tools: bool,
    /// What admission had to say.
    #[serde(default, skip_serializing_if = "Vec::is_empty")]
    pub notices: Vec<Notice>,
}

impl Submission {
    /// A queued prompt for the default model, with tools.
    pub fn new(prompt: Admitted) -> Self {
        Self {
            id: InputId::generate(),
            prompt,
            delivery: Delivery::Queue,
            model: None,
            tools: true,
        }
    }
}
