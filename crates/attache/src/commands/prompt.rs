//! What `run` and `pack` share: from arguments to a session and a submission.

use std::io::{IsTerminal, stdin};
use std::sync::mpsc::{RecvTimeoutError, channel};
use std::time::Duration;

use attache_content::{Admitter, Attachment, Options, Oversize, Source};
use attache_engine::{Engine, Session, Submission};

use crate::cli::{PromptArgs, Target};
use crate::meter::Meter;
use crate::output::{self, Result};

/// A pipe that is silent for this long may be one that nobody will ever close.
const STDIN_PATIENCE: Duration = Duration::from_secs(3);

pub(super) fn session(engine: &Engine, target: &Target) -> Result<Session> {
    Ok(match &target.session {
        Some(id) => engine.session(id),
        None if target.resume => engine.latest_session(),
        None => engine.begin_session(engine.project()),
    }?)
}

pub(super) fn submission(
    engine: &Engine,
    session: &Session,
    args: &PromptArgs,
) -> Result<Submission> {
    let workspace = engine.workspace(session)?;
    let admitter = workspace.admitter.clone().with(Options {
        oversize: if args.tail { Oversize::KeepEnd } else { Oversize::default() },
        no_mentions: args.no_mentions,
        ..args.reading.options()
    });
    let command = args.command.as_deref().map(|name| workspace.command(name)).transpose()?;
    let mut files: Vec<_> = args.files.iter().map(|file| Attachment::from_argument(file)).collect();
    if !args.no_stdin && !stdin().is_terminal() {
        files.extend(piped(&admitter)?);
    }

    let meter = Meter::start(files.len());
    let admitter = meter.watch(admitter);
    let text = args.prompt.join(" ");
    let prompt = match command {
        Some(command) => command.prompt(&admitter, &text, files),
        None => admitter.prompt(&text, files).map_err(Into::into),
    };
    Ok(Submission {
        model: args.target.model.clone(),
        tools: !args.no_tools,
        ..Submission::new(prompt?)
    })
}

/// Standard input as an attachment, unless it is empty.
fn piped(admitter: &Admitter) -> Result<Option<Attachment>> {
    let (done, waiting) = channel::<()>();
    std::thread::spawn(move || {
        if waiting.recv_timeout(STDIN_PATIENCE) == Err(RecvTimeoutError::Timeout) {
            output::aside("note: waiting for standard input to end; --no-stdin skips it");
        }
    });
    let attachment = admitter.read_piped(stdin().lock())?;
    drop(done);
    Ok((attachment.source != Source::Piped(Vec::new())).then_some(attachment))
}
