//! Documents are generated here, read through the public interface, and checked for what a viewer
//! would show.

mod archive;
#[cfg(unix)]
mod child;
mod epub;
mod mail;
mod mutations;
mod notebook;
mod office;
mod opendocument;
mod pdf;
mod rtf;
mod samples;
mod signature;
mod support;
