//! Attached text, and the markers that set it apart from the prompt.

use std::fmt;

use serde::{Deserialize, Serialize};

use super::MAX_DESCRIPTION_CHARS;
use crate::name::{DisplayName, displayable};
use crate::reference::AttachmentId;

/// Attached text, within the text limits.
#[derive(Debug, Clone, PartialEq, Eq, Serialize, Deserialize)]
#[cfg_attr(feature = "schema", derive(schemars::JsonSchema))]
#[allow(missing_docs, reason = "a field has a comment where its name is not enough")]
pub struct TextPart {
    pub kind: TextKind,
    pub name: DisplayName,
    /// Where it lies in the project, if it does.
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub path: Option<String>,
    /// What the client said of it.
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub description: Option<String>,
    /// Which part of the source this is, if not all of it.
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub extent: Option<Extent>,
    /// The text, with Unix line ends.
    pub text: String,
}

/// What attached text was read from.
#[derive(Debug, Clone, Copy, PartialEq, Eq, Serialize, Deserialize)]
#[cfg_attr(feature = "schema", derive(schemars::JsonSchema))]
#[serde(rename_all = "snake_case")]
pub enum TextKind {
    /// The contents of a file or pipe.
    File,
    /// The names in a folder.
    Directory,
}

/// The part of a source that was attached.
#[derive(Debug, Clone, Copy, PartialEq, Eq, Serialize, Deserialize)]
#[cfg_attr(feature = "schema", derive(schemars::JsonSchema))]
#[serde(tag = "type", rename_all = "snake_case")]
#[allow(missing_docs, reason = "the display form documents the variants")]
pub enum Extent {
    Lines {
        first: usize,
        last: usize,
        total: usize,
    },
    LastLines {
        count: usize,
        total: usize,
    },
    LastBytes {
        count: usize,
        total: usize,
    },
    StartOfLine {
        line: usize,
        total: usize,
    },
    /// Bytes `first` to `last`, counted from 1, of a line that has `length` before its line end.
    PartOfLine {
        line: usize,
        total: usize,
        first: usize,
        last: usize,
        length: usize,
    },
    FirstEntries {
        count: usize,
        total: usize,
    },
}

impl fmt::Display for Extent {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        match self {
            Self::Lines { first, last, total } => write!(f, "lines {first}-{last} of {total}"),
            Self::LastLines { count, total } => write!(f, "only the last {count} of {total} lines"),
            Self::LastBytes { count, total } => write!(f, "only the last {count} of {total} bytes"),
            Self::StartOfLine { line, total } => {
                write!(f, "only the start of line {line} of {total}")
            }
            Self::PartOfLine { line, total, first, last, length } => {
                write!(f, "bytes {first}-{last} of the {length} in line {line} of {total}")
            }
            Self::FirstEntries { count, total } => {
                write!(f, "only the first {count} of {total} entries")
            }
        }
    }
}

impl TextPart {
    /// Its project-relative path, or else its name.
    pub fn title(&self) -> String {
        displayable(self.path.as_deref().unwrap_or(self.name.as_str()), MAX_DESCRIPTION_CHARS)
    }

    /// The number that its first line has in its source.
    pub fn first_line(&self) -> usize {
        let first = match self.extent {
            Some(Extent::Lines { first, .. }) => first,
            Some(Extent::StartOfLine { line, .. } | Extent::PartOfLine { line, .. }) => line,
            Some(Extent::LastLines { count, total }) => total.saturating_sub(count) + 1,
            Some(Extent::LastBytes { .. } | Extent::FirstEntries { .. }) | None => 1,
        };
        first.max(1)
    }

    /// The text between its begin and end markers.
    pub(crate) fn render(&self) -> String {
        let kind = match self.kind {
            TextKind::File => "FILE",
            TextKind::Directory => "DIRECTORY",
        };
        let remarks = [self.extent.map(|extent| extent.to_string()), self.description.clone()];
        let subject = format!("{kind} {}", self.title());
        Markers::around(&self.text, subject, &remarks).enclose(&self.text)
    }
}

/// The lines between which attached text is sent.
#[derive(Debug, Clone, PartialEq, Eq)]
pub struct Markers {
    /// Names the attachment, and says which part of it follows.
    pub begin: String,
    /// Cannot be forged by the text.
    pub end: String,
}

impl Markers {
    pub(super) fn around(text: &str, mut subject: String, remarks: &[Option<String>]) -> Self {
        // No text holds its own digest, so a marker with one in it cannot be forged from inside.
        if text.contains("----- END") {
            subject += &format!(" #{}", &AttachmentId::of(text.as_bytes()).hex()[..16]);
        }
        let remarks = remarks.iter().flatten();
        let remarks: String = remarks
            .map(|note| format!(" ({})", displayable(note, MAX_DESCRIPTION_CHARS)))
            .collect();
        Self {
            begin: format!("----- BEGIN {subject}{remarks} -----"),
            end: format!("----- END {subject} -----"),
        }
    }

    pub(super) fn enclose(&self, text: &str) -> String {
        let line_end = if text.is_empty() || text.ends_with('\n') { "" } else { "\n" };
        format!("{}\n{text}{line_end}{}", self.begin, self.end)
    }
}
