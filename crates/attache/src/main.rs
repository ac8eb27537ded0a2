//! The `attache` command: arguments, configuration, printing and exit codes.

mod cli;
mod commands;
mod config;
mod output;

use std::process::ExitCode;

use clap::Parser;

/// Touching fresh pages costs as much as the work on them. This allocator keeps freed ones
/// for a moment, so the next image reuses them.
#[global_allocator]
static ALLOCATOR: mimalloc::MiMalloc = mimalloc::MiMalloc;

fn main() -> ExitCode {
    let cli = cli::Cli::parse();
    let json = cli.wants_json();
    commands::dispatch(cli).unwrap_or_else(|report| output::fail(&report, json))
}
