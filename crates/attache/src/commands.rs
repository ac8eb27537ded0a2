//! One module for each sub-command, or for a few that belong together.

mod admit;
mod interactive;
mod listen;
mod pack;
mod prompt;
mod read;
mod run;
mod session;
mod upkeep;

use std::process::ExitCode;
use std::time::Duration;

use attache_engine::Engine;
use tokio::runtime::Builder;

use crate::cli::{Cli, Command};
use crate::config;
use crate::logging::{self, Destination};
use crate::output::{self, Result};
use crate::signals::stop_requested;

pub(crate) fn dispatch(cli: Cli) -> Result {
    let Some(command) = cli.command else {
        logging::start(Destination::DataFolder)?;
        return interactive::open(&open()?, &cli.target).map(succeed);
    };
    logging::start(Destination::StandardError)?;
    match command {
        Command::Run(args) => run::run(&open()?, &args),
        Command::Pack { prompt, out } => pack::pack(&open()?, &prompt, out.as_deref()),
        Command::Read(args) => read::read(&args),
        Command::Admit(args) => admit::admit(&open()?, &args),
        Command::Serve { address, allow_dir } => {
            listen::serve(open()?, &address, &allow_dir).map(succeed)
        }
        Command::Acp => {
            let engine = open()?;
            block_on_pool(async { attache_acp::serve(engine, stop_requested()).await }).map(succeed)
        }
        Command::Proxy { upstream, address, model } => {
            listen::proxy(&upstream, &address, model.as_deref()).map(succeed)
        }
        Command::Session(command) => session::session(&open_for_upkeep()?, command).map(succeed),
        Command::Gc { grace } => {
            upkeep::collect(&open_for_upkeep()?, Duration::from_secs(grace)).map(succeed)
        }
        Command::Doctor => upkeep::doctor(),
        Command::Models => upkeep::models(&open()?).map(succeed),
        Command::Schema => output::line(config::schema()).map(succeed),
        Command::Completions { shell } => {
            let mut script = Vec::new();
            clap_complete::generate(shell, &mut Cli::visible(), "attache", &mut script);
            output::bytes(&script).map(succeed)
        }
    }
}

fn open() -> Result<Engine> {
    Ok(Engine::open(config::settings()?)?)
}

fn open_for_upkeep() -> Result<Engine> {
    Ok(Engine::open_for_upkeep(config::settings()?)?)
}

fn succeed((): ()) -> ExitCode {
    ExitCode::SUCCESS
}

/// Runs async work on this thread. Starting no workers keeps a short command short.
fn block_on<T>(work: impl Future<Output = Result<T>>) -> Result<T> {
    drive(Builder::new_current_thread(), work)
}

/// Runs async work that lasts, with a worker for each core.
fn block_on_pool<T>(work: impl Future<Output = Result<T>>) -> Result<T> {
    drive(Builder::new_multi_thread(), work)
}

fn drive<T>(mut builder: Builder, work: impl Future<Output = Result<T>>) -> Result<T> {
    let runtime =
        builder.enable_all().build().map_err(|error| output::io_failure("start", &error))?;
    let result = runtime.block_on(work);
    // Image work that an interruption abandoned is not waited for.
    runtime.shutdown_timeout(Duration::from_millis(200));
    result
}
