//! Turns a document's bytes into its outline, text and pictures, and leaves out what a viewer would
//! not show.
//!
//! Each kind is a module that implements [`attache_model::document::Document`].

mod archive;
mod blocks;
mod canvas;
mod child;
mod container;
mod epub;
mod grid;
#[cfg(feature = "heic")]
mod heic;
mod html;
mod ink;
mod mail;
mod markdown;
mod notebook;
mod office;
mod open;
mod opendocument;
mod package;
mod parsed;
mod pdf;
mod picture;
mod rtf;
mod tiff;
mod xml;

pub use child::{ChildProcess, serve};
pub use open::InProcess;
