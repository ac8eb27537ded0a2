//! The planner and the recovery, through their public interfaces.

#![allow(clippy::unwrap_used, reason = "a test fails by panicking")]

mod attempts;
mod planner;
