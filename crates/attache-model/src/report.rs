//! Errors and notices in the one shape that every interface shows.

use std::fmt;

use serde::{Deserialize, Serialize};

use crate::code::Code;
use crate::remedy::Remedy;

/// An error that can say what it is called and what to do about it.
pub trait Explain: std::error::Error {
    /// The stable name that programs match on.
    fn code(&self) -> Code;

    /// The ways on, best first. There is always one.
    fn remedies(&self) -> Vec<Remedy>;

    /// The error as plain data.
    fn report(&self) -> Report {
        Report::with_remedies(self.code(), self.to_string(), self.remedies())
    }
}

/// An error as plain data.
#[derive(Debug, Clone, PartialEq, Eq, Serialize, Deserialize)]
#[cfg_attr(feature = "schema", derive(schemars::JsonSchema))]
pub struct Report {
    /// The stable name that programs match on.
    pub code: Code,
    /// What went wrong, with the actual value and the limit.
    pub message: String,
    /// The remedies in words, for people. Programs read `remedies`.
    pub hint: String,
    /// The ways on, best first.
    #[serde(default)]
    pub remedies: Vec<Remedy>,
}

impl Report {
    /// An error whose one remedy is a piece of advice.
    pub fn new(code: Code, message: impl Into<String>, advice: impl Into<String>) -> Self {
        Self::with_remedies(code, message, vec![Remedy::advice(advice)])
    }

    /// An error with these remedies, worded so that they hold in any front end.
    pub fn with_remedies(code: Code, message: impl Into<String>, remedies: Vec<Remedy>) -> Self {
        let hint = as_hint(remedies.iter().map(Remedy::to_string));
        Self { code, message: message.into(), hint, remedies }
    }

    /// The report as one front end shows it. `word` says how a remedy is performed there, or gives
    /// `None` for one that cannot be. If none can, the hint stays as it is.
    #[must_use]
    pub fn worded_by(self, word: impl Fn(&Remedy) -> Option<String>) -> Self {
        let hint = as_hint(self.remedies.iter().filter_map(word));
        if hint.is_empty() { self } else { Self { hint, ..self } }
    }
}

fn as_hint(remedies: impl Iterator<Item = String>) -> String {
    remedies.collect::<Vec<_>>().join(", or ")
}

impl fmt::Display for Report {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        write!(f, "error[{}]: {}\n  hint: {}", self.code, self.message, self.hint)
    }
}

impl std::error::Error for Report {}

impl<E: Explain> From<E> for Report {
    fn from(error: E) -> Self {
        error.report()
    }
}

/// Something that was done on the user's behalf and that they should know of.
#[derive(Debug, Clone, PartialEq, Eq, Serialize, Deserialize)]
#[cfg_attr(feature = "schema", derive(schemars::JsonSchema))]
#[allow(missing_docs, reason = "a field has a comment where its name is not enough")]
pub struct Notice {
    /// The stable name that programs match on.
    pub code: Code,
    pub message: String,
}

impl Notice {
    /// A notice with this code and message.
    pub fn new(code: Code, message: impl Into<String>) -> Self {
        Self { code, message: message.into() }
    }
}

/// A count of bytes for people to read, such as `722 KB`.
pub fn human_bytes(bytes: u64) -> String {
    match bytes {
        0..1000 => format!("{bytes} B"),
        1000..999_500 => format!("{:.0} KB", bytes as f64 / 1e3),
        _ => format!("{:.1} MB", bytes as f64 / 1e6),
    }
}
