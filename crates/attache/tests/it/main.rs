//! Tests of the real binary, in an environment of its own.

#![allow(clippy::unwrap_used, reason = "a test fails by panicking")]

mod acp;
mod bad_documents;
mod config;
mod convert;
mod crashes;
#[cfg(target_os = "linux")]
mod disks;
mod documents;
mod following;
mod listening;
mod logging;
mod parser;
mod proxy;
mod read;
mod recordings;
mod run;
mod samples;
mod sandbox;
mod serve;
mod sessions;
#[cfg(unix)]
mod signals;
mod terminal;
mod uploads;
mod zoom;
