//! Errors and notices in the one shape that every interface shows.

use std::fmt;

use serde::{Deserialize, Serialize};

/// An error that can say what it is called and what to do about it.
pub trait Explain: std::error::Error {
    /// The stable name that programs match on.
    fn code(&self) -> &'static str;

    /// One action that lets the user go on.
    fn hint(&self) -> String;

    /// The error as plain data.
    fn report(&self) -> Report {
        Report { code: self.code().to_owned(), message: self.to_string(), hint: self.hint() }
    }
}

/// An error as plain data.
#[derive(Debug, Clone, PartialEq, Eq, Serialize, Deserialize)]
#[cfg_attr(feature = "schema", derive(schemars::JsonSchema))]
pub struct Report {
    /// See [`Explain::code`].
    pub code: String,
    /// What went wrong, with the actual value and the limit.
    pub message: String,
    /// See [`Explain::hint`].
    pub hint: String,
}

impl Report {
    /// An error with this code, message and hint.
    pub fn new(code: &str, message: impl Into<String>, hint: impl Into<String>) -> Self {
        Self { code: code.to_owned(), message: message.into(), hint: hint.into() }
    }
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
pub struct Notice {
    /// The stable name that programs match on.
    pub code: String,
    /// What happened.
    pub message: String,
}

impl Notice {
    /// A notice with this code and message.
    pub fn new(code: &str, message: impl Into<String>) -> Self {
        Self { code: code.to_owned(), message: message.into() }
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
