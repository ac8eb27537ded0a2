//! Brings a request within a model's limits, and plans it again when the provider refuses it.
//!
//! An [`Assembler`] writes the body for a stored conversation. A [`Refitter`] edits a body that another
//! program wrote. Both ask the same [`plan`] what must give way, and the same recovery policy what
//! to try after a refusal. [`Attempts`] bounds those tries.

mod attempts;
mod label;
mod limits;
mod notice;
pub mod plan;
mod recovery;
mod refit;
mod request;

pub use attempts::{Attempts, MAX_REPLANS};
pub use refit::{Adjustments, Receipt, Refitted, Refitter};
pub use request::{Assembled, Assembler, Layout, RequestError, SentImage, context_of, text_tokens};

/// The name by which callers of [`Refitter::fit`] may also know its last argument.
pub type Concessions = Adjustments;
