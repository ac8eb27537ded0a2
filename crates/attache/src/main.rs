//! The `attache` command: arguments, configuration, printing and exit codes.

mod cli;
mod commands;
mod config;
mod logging;
mod meter;
mod output;
mod parser;
mod picture_files;
mod remedies;
mod signals;

use std::process::ExitCode;

fn main() -> ExitCode {
    if parser::is_child() {
        return parser::serve();
    }
    let cli = cli::Cli::read();
    let json = cli.wants_json();
    commands::dispatch(cli).unwrap_or_else(|report| output::fail(&report, json))
}
