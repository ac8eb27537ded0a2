//! The one way in. Every byte from outside, be it a file, a paste or a tool's result, is read here
//! within limits and from where it may be, and becomes typed parts.
//!
//! Start with [`Admitter`].

mod admit;
mod completion;
mod error;
mod helper;
mod parallel;
mod source;
mod stored;

pub use admit::{
    Admitted, Admitter, CONVERSION_TIMEOUT, Conversion, ConvertError, Foreign, Loaded, Options,
    Oversize, Rules, TextLimits, pdf,
};
pub use completion::{PathIndex, rank};
pub use error::{AdmitError, Refusal};
pub use helper::{HelperOutput, run_helper};
pub use parallel::map_in_order;
pub use source::{
    Attachment, Deny, Host, LineRange, Project, Source, mention_of, unix_newlines, uri,
};
pub use stored::read_checked;
