//! The one way in. Every byte from outside, be it a file, a paste or a tool's result, is read here
//! within limits and from where it may be, and becomes typed parts.
//!
//! Start with [`Admitter`].

mod admit;
mod completion;
mod convertible;
mod document;
mod error;
mod helper;
mod parallel;
mod picture;
mod progress;
mod reader;
mod rules;
mod secrets;
mod sight;
mod source;
mod stored;
#[cfg(unix)]
mod watchdog;

pub use admit::{Admitted, Admitter, Loaded, TextStream};
pub use completion::{PathIndex, rank};
pub use convertible::{CONVERSION_TIMEOUT, ConvertibleFormat};
pub use error::{AdmitError, AdmitErrorKind, ConvertError};
pub use helper::{HelperOutput, run_helper};
pub use parallel::map_in_order;
pub use progress::Progress;
pub use reader::{Found, InvalidPattern, Match, Pattern, Reader, Reading, Subject, Whole, Zoom};
pub use rules::{Conversion, DocumentLimits, Options, Oversize, Pictures, Rules, TextLimits};
pub use secrets::{MASK_NOTE, Masked, MaskedPlace, Masker};
pub use sight::Sight;
pub use source::{
    Attachment, Deny, PasteContext, Project, Source, Streamed, mention_of, unix_newlines, uri,
};
pub use stored::read_checked;
#[cfg(unix)]
pub use watchdog::Watchdog;
