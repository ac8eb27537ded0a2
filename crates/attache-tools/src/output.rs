//! What a call gives back.

use attache_admit::Admitted;
use attache_model::{Notice, Part, Report};
use attache_store::Unpublished;

use crate::failure::worded_for_model;

/// What a tool gives, or why it could not.
pub type ToolResult = Result<ToolOutput, Report>;

/// The result of one call. Whatever came from outside has passed admission to get in here.
#[derive(Debug, Clone, Default)]
pub struct ToolOutput {
    /// What the model gets.
    pub parts: Vec<Part>,
    /// What the user is told.
    pub notices: Vec<Notice>,
    /// Whether the parts tell of a failure.
    pub is_error: bool,
    /// The bytes that the parts refer to. Publish them before a record holds the parts.
    pub objects: Unpublished,
}

impl ToolOutput {
    /// A result in the tool's own words.
    pub fn text(text: impl Into<String>) -> Self {
        Self { parts: vec![Part::text(text)], ..Self::default() }
    }

    /// Tells the model what went wrong, and what it can do about that.
    pub fn failure(report: Report) -> Self {
        Self { is_error: true, ..Self::text(worded_for_model(report).to_string()) }
    }

    /// Appends admitted content.
    pub fn push(&mut self, admitted: Admitted) {
        self.parts.extend(admitted.parts);
        self.notices.extend(admitted.notices);
        self.objects.extend(admitted.objects);
    }
}

impl From<Admitted> for ToolOutput {
    fn from(admitted: Admitted) -> Self {
        let mut output = Self::default();
        output.push(admitted);
        output
    }
}
