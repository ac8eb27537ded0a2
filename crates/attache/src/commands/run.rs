//! `attache run`: the answer on standard output, and all else on standard error.

use std::pin::pin;
use std::process::ExitCode;
use std::time::Duration;

use attache_content::{Code, Report, displayable};
use attache_engine::{Engine, EngineError, Event, EventKind, InputId, Outcome, SessionId, Status};
use tokio::runtime::Handle;
use tokio::sync::mpsc::UnboundedReceiver;
use tokio::task::spawn_blocking;
use tokio::time::timeout;

use super::{block_on, prompt, stop_requested};
use crate::cli::PromptArgs;
use crate::output::{self, Result};

/// How long the last output may wait for its reader after a signal.
const READER_PATIENCE: Duration = Duration::from_secs(2);

pub(super) fn run(engine: &Engine, args: &PromptArgs) -> Result {
    let session = prompt::session(engine, &args.target)?;
    let submission = prompt::submission(engine, &session, args)?;
    block_on(async {
        let mut stop = pin!(stop_requested());
        let events = engine.subscribe();
        let input = engine.submit(&session.id, submission).await?;
        let printer = Printer {
            session: session.id.clone(),
            input: input.clone(),
            json: args.json,
            ours: false,
            shown: String::new(),
        };
        let turn = engine.run(&session.id, &input);
        // Printing has a thread of its own, since a reader that stalls would block this one.
        let runtime = Handle::current();
        let mut printing = spawn_blocking(move || runtime.block_on(printer.follow(events, turn)));

        let printed = tokio::select! {
            printed = &mut printing => Some(printed),
            () = &mut stop => None,
        };
        // After a signal or a failure to print, this records the answer so far.
        if !matches!(printed, Some(Ok(Ok(_)))) {
            engine.withdraw(&session.id, &input);
            engine.shut_down().await;
        }
        let printed = match printed {
            Some(printed) => printed,
            None => timeout(READER_PATIENCE, printing).await.unwrap_or(Ok(Ok(ExitCode::FAILURE))),
        };
        printed.unwrap_or_else(|error| std::panic::resume_unwind(error.into_panic()))
    })
}

struct Printer {
    session: SessionId,
    input: InputId,
    json: bool,
    /// Whether the running turn answers our input, rather than one that was waiting before it.
    ours: bool,
    shown: String,
}

impl Printer {
    async fn follow(
        mut self,
        mut events: UnboundedReceiver<Event>,
        turn: impl Future<Output = std::result::Result<Outcome, EngineError>>,
    ) -> Result {
        let mut turn = pin!(turn);
        let outcome = loop {
            tokio::select! {
                biased;
                Some(event) = events.recv() => self.show(&event)?,
                outcome = &mut turn => break outcome?,
            }
        };
        while let Ok(event) = events.try_recv() {
            self.show(&event)?;
        }
        self.finish(outcome)
    }

    fn show(&mut self, event: &Event) -> Result<()> {
        match &event.kind {
            _ if event.session != self.session => return Ok(()),
            EventKind::Started { input, .. } if *input == self.input => self.ours = true,
            EventKind::Started { input, .. } if !self.ours => {
                output::aside(format_args!(
                    "note: first answering {input}, which was waiting in this session"
                ));
                return Ok(());
            }
            EventKind::Finished { inputs, outcome } => {
                if let Some(error) =
                    outcome.error.as_ref().filter(|_| !inputs.contains(&self.input))
                {
                    output::aside(format_args!(
                        "note: an earlier input in this session failed with {}",
                        crate::remedies::worded(error.clone())
                    ));
                }
                return Ok(());
            }
            EventKind::Text { .. } | EventKind::Reasoning { .. } if !self.ours => return Ok(()),
            _ => {}
        }
        match &event.kind {
            _ if self.json => output::json_line(event)?,
            EventKind::Text { text } => {
                self.shown.push_str(text);
                output::text(text)?;
            }
            EventKind::ToolCall { call } => {
                let line_end = if self.shown.is_empty() { "" } else { "\n" };
                output::aside(format_args!(
                    "{line_end}> {} {}",
                    call.name,
                    displayable(&call.arguments, 200)
                ));
            }
            EventKind::Notice(notice) => output::notice(notice),
            _ => {}
        }
        Ok(())
    }

    fn finish(mut self, mut outcome: Outcome) -> Result {
        if matches!(outcome.status, Status::Interrupted | Status::Cancelled) {
            let hint = format!("go on with `attache run -s {}`", self.session);
            outcome.error = Some(Report::new(Code::Interrupted, "the turn was interrupted", hint));
        }
        outcome.error = outcome.error.map(crate::remedies::worded);
        let error = outcome.error.clone();
        if self.json {
            output::json_line(&Event {
                session: self.session,
                kind: EventKind::Finished { inputs: vec![self.input], outcome },
            })?;
        } else {
            // Another process that held the session may have answered for us.
            if !self.ours {
                outcome.notices.iter().for_each(output::notice);
                output::text(&outcome.answer)?;
                self.shown = outcome.answer;
            }
            if !self.shown.is_empty() && !self.shown.ends_with('\n') {
                output::line("")?;
            }
        }
        Ok(error.map_or(ExitCode::SUCCESS, |report| output::fail(&report, false)))
    }
}
