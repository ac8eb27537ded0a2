//! Why a parser gave nothing.

use serde::{Deserialize, Serialize};

use crate::code::Code;
use crate::name::displayable;
use crate::remedy::Remedy;
use crate::report::Explain;

const MAX_REASON_CHARS: usize = 255;

/// Why a document, or a part of one, could not be read.
#[derive(Debug, Clone, PartialEq, Eq, Serialize, Deserialize, thiserror::Error)]
#[allow(missing_docs, reason = "the messages document the variants")]
pub enum ParseError {
    #[error("it needs a password")]
    Encrypted,
    #[error("it is damaged or cut short: {reason}")]
    Damaged { reason: String },
    #[error("it is {what}, which Attaché does not read")]
    Unsupported { what: String },
    #[error("it holds {actual} {unit}, exceeding the limit of {limit}")]
    TooLarge { actual: u64, limit: u64, unit: String },
    #[error("reading it took more than the limit of {seconds} seconds")]
    TimedOut { seconds: u64 },
    #[error("reading it took more than the limit of {mebibytes} MiB of memory")]
    OutOfMemory { mebibytes: u64 },
    #[error("it could not be read: {reason}")]
    Failed { reason: String },
    #[error("reading it was interrupted")]
    Interrupted,
}

impl ParseError {
    /// [`Self::Damaged`], with a library's complaint made safe to show.
    pub fn damaged(reason: impl ToString) -> Self {
        Self::Damaged { reason: displayable(&reason.to_string(), MAX_REASON_CHARS) }
    }

    /// [`Self::Failed`], with a library's complaint made safe to show.
    pub fn failed(reason: impl ToString) -> Self {
        Self::Failed { reason: displayable(&reason.to_string(), MAX_REASON_CHARS) }
    }
}

impl Explain for ParseError {
    fn code(&self) -> Code {
        match self {
            Self::Encrypted => Code::EncryptedDocument,
            Self::Damaged { .. } => Code::CorruptDocument,
            Self::Unsupported { .. } => Code::UnsupportedFormat,
            Self::TooLarge { .. } | Self::OutOfMemory { .. } => Code::DecodedTooLarge,
            Self::TimedOut { .. } => Code::ConversionTimeout,
            Self::Failed { .. } => Code::ConversionFailed,
            Self::Interrupted => Code::Interrupted,
        }
    }

    fn remedies(&self) -> Vec<Remedy> {
        vec![match self {
            Self::Encrypted => Remedy::advice("save a copy without the password"),
            Self::Damaged { .. } => {
                Remedy::advice("get the file again, or open it and save a new copy")
            }
            Self::Unsupported { .. } | Self::Failed { .. } => {
                Remedy::advice("open it, and export what you need as PDF, PNG or text")
            }
            Self::TooLarge { .. } | Self::OutOfMemory { .. } | Self::TimedOut { .. } => {
                Remedy::advice("save the part that you need as a file of its own")
            }
            Self::Interrupted => Remedy::Retry,
        }]
    }
}
