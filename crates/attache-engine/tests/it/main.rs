//! Tests of the public interface, against the strict scripted provider.

#![allow(clippy::unwrap_used, reason = "a test fails by panicking")]

mod compaction;
mod crowding;
mod inbox;
mod long_sessions;
mod ollama;
mod providers;
mod recovery;
mod rig;
mod snapshots;
mod stopping;
mod storage;
mod stored_documents;
mod tools;
mod transfer;
mod uploads;
mod zoom;
