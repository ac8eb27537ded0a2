//! Turns a document's bytes into its outline, text and pictures, and leaves out what a viewer would
//! not show.
//!
//! Each kind is a module that implements [`attache_model::document::Document`].

mod open;

pub use open::InProcess;
