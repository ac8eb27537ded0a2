//! The ways on from a failure, as data. Each front end offers those that it can perform.

use std::fmt;

use serde::{Deserialize, Serialize};

/// One way on from a failure. Its display form names no flag, key or button, so it is true anywhere.
///
/// An `attachment` is named as the user gave it, and a `session` by its id.
#[derive(Debug, Clone, PartialEq, Eq, Serialize, Deserialize)]
#[cfg_attr(feature = "schema", derive(schemars::JsonSchema))]
#[serde(tag = "kind", rename_all = "snake_case")]
#[allow(missing_docs, reason = "each variant's comment covers its fields")]
pub enum Remedy {
    /// Something for the user to do outside Attaché, or in its configuration.
    Advice { text: String },
    /// Attach it again with conversion on.
    Convert { attachment: String },
    /// Attach a part of it. The range from `first` to `last` would be taken.
    ChooseRange { attachment: String, unit: Unit, first: usize, last: usize },
    /// Attach only as much of its end as fits.
    KeepEnd { attachment: String },
    /// Attach it again, saying which encoding its text is in.
    NameEncoding { attachment: String },
    /// Attach it although it may hold secrets.
    AllowDenied { attachment: String },
    /// Attach it as a file, which unlike a mention may lie outside the project.
    AttachDirectly { attachment: String },
    /// Attach the same file again, which restores its stored copy.
    AttachAgain { attachment: String },
    /// Take these attachments, given by id or name, out of the session's requests.
    Detach { session: String, attachments: Vec<String> },
    /// Go on without the session's images.
    WithoutImages { session: String },
    /// Replace the session's answered history with a summary.
    Compact { session: String },
    /// Use another model.
    ChooseModel { needs_vision: bool },
    /// Look at the request without sending it, which needs no key.
    Preview,
    /// Send the same again.
    Retry,
    /// Point the session at the folder where its project now is.
    MoveSession { session: String },
    /// Delete the session that is in the way.
    DeleteSession { session: String },
    /// Pick one of the sessions that exist.
    ChooseSession,
}

/// What a range counts.
#[derive(
    Debug, Clone, Copy, PartialEq, Eq, Serialize, Deserialize, strum::Display, strum::IntoStaticStr,
)]
#[cfg_attr(feature = "schema", derive(schemars::JsonSchema))]
#[serde(rename_all = "snake_case")]
#[strum(serialize_all = "snake_case")]
#[allow(missing_docs, reason = "the names say it all")]
pub enum Unit {
    Lines,
    Pages,
    Slides,
    Sheets,
    Cells,
}

impl Unit {
    /// What one of them is called.
    pub fn singular(self) -> &'static str {
        match self {
            Self::Lines => "line",
            Self::Pages => "page",
            Self::Slides => "slide",
            Self::Sheets => "sheet",
            Self::Cells => "cell",
        }
    }
}

impl Remedy {
    /// [`Self::Advice`] with these words.
    pub fn advice(text: impl Into<String>) -> Self {
        Self::Advice { text: text.into() }
    }
}

impl fmt::Display for Remedy {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        match self {
            Self::Advice { text } => f.write_str(text),
            Self::Convert { .. } => f.write_str("have it converted"),
            Self::ChooseRange { unit, first, last, .. } => {
                write!(f, "attach a range such as {unit} {first}-{last}")
            }
            Self::KeepEnd { .. } => f.write_str("attach only its end"),
            Self::NameEncoding { .. } => f.write_str("name its encoding"),
            Self::AllowDenied { .. } => f.write_str("allow it although it may hold secrets"),
            Self::AttachDirectly { .. } => f.write_str("attach the file itself"),
            Self::AttachAgain { .. } => f.write_str("attach the same file again to restore it"),
            Self::Detach { attachments, .. } => write!(f, "detach {}", attachments.join(", ")),
            Self::WithoutImages { .. } => f.write_str("go on without the session's images"),
            Self::Compact { .. } => f.write_str("compact the session"),
            Self::ChooseModel { needs_vision: true } => {
                f.write_str("choose a model with image input")
            }
            Self::ChooseModel { needs_vision: false } => f.write_str("choose a model"),
            Self::Preview => f.write_str("look at the request without sending it"),
            Self::Retry => f.write_str("try again"),
            Self::MoveSession { .. } => f.write_str("move the session to where its project now is"),
            Self::DeleteSession { session } => write!(f, "delete session {session} first"),
            Self::ChooseSession => f.write_str("choose one of the sessions that are listed"),
        }
    }
}
