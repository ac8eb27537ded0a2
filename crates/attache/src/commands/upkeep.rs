//! `attache gc`, `attache doctor` and `attache models`.

use std::process::ExitCode;
use std::time::Duration;

use attache_content::{Explain, Report, human_bytes};
use attache_engine::{Collected, Engine, EngineError, ModelInfo};
use attache_provider::ProviderError;

use super::block_on;
use crate::config;
use crate::output::{self, Result};
use crate::remedies::worded;

pub(super) fn collect(engine: &Engine, grace: Duration) -> Result<()> {
    let Collected { objects, other_files, bytes } = engine.collect(grace)?;
    output::line(format_args!(
        "removed {objects} stored objects and {other_files} cached or unfinished files, {}",
        human_bytes(bytes)
    ))
}

pub(super) fn doctor() -> Result {
    let mut status = ExitCode::SUCCESS;
    let mut problem = |report: &Report| {
        status = ExitCode::FAILURE;
        output::line(worded(report.clone()))
    };
    let engine = config::settings().and_then(|settings| {
        output::line("ok: configuration")?;
        Ok(Engine::open(settings)?)
    });
    let engine = match engine {
        Ok(engine) => engine,
        Err(report) => return problem(&report).map(|()| ExitCode::FAILURE),
    };
    match engine.route(None, None).and_then(|route| engine.key(&route).map(|_| route.id())) {
        Ok(model) => output::line(format_args!("ok: model {model}"))?,
        // Packing and admitting need no model, so having none is not a fault.
        Err(error @ EngineError::Provider { source: ProviderError::NoModel, .. }) => {
            output::line(format_args!("note: {error}; {}", worded(error.report()).hint))?
        }
        Err(error) => problem(&error.into())?,
    }
    for store in engine.unclaimed_stores() {
        output::line(format_args!(
            "note: no database uses {store} in the data folder; delete it unless one has been moved away"
        ))?;
    }
    let (objects, problems) = engine.check()?;
    if problems.is_empty() {
        output::line(format_args!("ok: database and {objects} stored objects"))?;
    }
    problems.iter().try_for_each(problem)?;
    Ok(status)
}

pub(super) fn models(engine: &Engine) -> Result<()> {
    let models = block_on(async { Ok(engine.models().await) })?;
    if models.is_empty() {
        output::aside(format_args!(
            "note: no model is usable yet; {}",
            worded(ProviderError::NoModel.report()).hint
        ));
        return Ok(());
    }
    let row = |ModelInfo { id, vision, context }| {
        let input =
            vision.map_or("unreachable", |vision| if vision { "text, image" } else { "text" });
        [id, input.to_owned(), context.map(|tokens| tokens.to_string()).unwrap_or_default()]
    };
    output::line(output::table(["MODEL", "INPUT", "CONTEXT"], models.into_iter().map(row)))
}
