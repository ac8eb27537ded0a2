//! `attache` with no command: the terminal client.

use std::io::{IsTerminal, stdin, stdout};

use attache_content::{Code, Report};
use attache_engine::Engine;

use super::{block_on_pool, prompt, stop_requested};
use crate::cli::Target;
use crate::output::Result;

pub(super) fn open(engine: &Engine, target: &Target) -> Result<()> {
    if !stdin().is_terminal() || !stdout().is_terminal() {
        return Err(Report::new(
            Code::NotATerminal,
            "the interactive client needs a terminal",
            "use `attache run` in scripts and pipes",
        ));
    }
    let session = prompt::session(engine, target)?;
    block_on_pool(attache_tui::run(engine.clone(), session, target.model.clone(), stop_or_quit()))
}

/// Any signal that would end the process must leave it time to restore the terminal.
async fn stop_or_quit() {
    #[cfg(unix)]
    if let Ok(mut quit) = tokio::signal::unix::signal(tokio::signal::unix::SignalKind::quit()) {
        return tokio::select! {
            _ = quit.recv() => {}
            () = stop_requested() => {}
        };
    }
    stop_requested().await;
}
