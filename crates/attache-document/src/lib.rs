//! Turns a document's bytes into its outline, text and pictures, and leaves out what a viewer would
//! not show.
//!
//! Each kind is a module that implements [`attache_model::document::Document`].

mod child;
#[allow(dead_code, reason = "not every kind is read yet")]
mod grid;
#[cfg(feature = "heic")]
mod heic;
#[allow(dead_code, reason = "not every kind is read yet")]
mod markdown;
mod open;
#[allow(dead_code, reason = "not every kind is read yet")]
mod parsed;
mod pdf;
#[allow(dead_code, reason = "not every kind is read yet")]
mod picture;
mod tiff;

pub use child::{ChildProcess, serve};
pub use open::InProcess;
