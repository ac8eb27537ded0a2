//! Documents are generated here, read through the public interface, and checked for what a viewer
//! would show.

#[cfg(unix)]
mod child;
mod signature;
mod support;
