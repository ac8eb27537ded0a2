//! Tests of the public interface. Bodies and streams are also tested end to end, in the engine.

#![allow(clippy::unwrap_used, reason = "a test fails by panicking")]

mod catalogue;
mod failures;
mod streams;

fn route(name: &str) -> attache_wire::Route {
    attache_wire::Catalogue::builtin().route(name).unwrap()
}
