//! Brings a request within a model's limits, and plans it again when the provider refuses it.
//!
//! An [`Assembler`] writes the body for a stored conversation. A [`Refitter`] edits a body that another
//! program wrote.

mod refit;
mod request;

pub use refit::{Concessions, Receipt, Refitted, Refitter, may_hold_images, requested_model};
pub use request::{
    Assembled, Assembler, Layout, MAX_REPLANS, RequestError, SentImage, context_of, plan,
    text_tokens,
};
