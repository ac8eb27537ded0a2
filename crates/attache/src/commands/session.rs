//! `attache session`.

use std::collections::BTreeSet;
use std::fs::File;
use std::io::stdin;
use std::path::Path;
use std::time::Duration;

use attache_content::{DocumentPart, Entry, Message, Part, Position};
use attache_engine::{
    DEFAULT_GRACE, Detach, Engine, ExportContents, Outcome, Session, SessionId, SessionQuery,
    Status,
};

use super::{block_on, upkeep};
use crate::cli::SessionCommand;
use crate::output::{self, Result};
use crate::remedies::worded;

const SECONDS_PER_DAY: u64 = 24 * 60 * 60;

pub(super) fn session(engine: &Engine, command: SessionCommand) -> Result<()> {
    match command {
        SessionCommand::List { json: true } => {
            engine.sessions(&SessionQuery::default())?.iter().try_for_each(output::json_line)
        }
        SessionCommand::List { json: false } => list(&engine.sessions(&SessionQuery::default())?),
        SessionCommand::Show { id } => show(engine, &id),
        SessionCommand::Export { id, no_inline, originals } => {
            let contents = match (no_inline, originals) {
                (true, _) => ExportContents::References,
                (_, true) => ExportContents::Originals,
                _ => ExportContents::Visible,
            };
            output::stream(|out| Ok(engine.export(&id, contents, out)?))
        }
        SessionCommand::Import { file } if file == Path::new("-") => {
            output::line(engine.import(stdin().lock())?)
        }
        SessionCommand::Import { file } => {
            let document = File::open(&file).map_err(|error| {
                output::io_failure(format_args!("read {}", file.display()), &error)
            })?;
            output::line(engine.import(document)?)
        }
        SessionCommand::Compact { id, model } => {
            let notice = block_on(async { Ok(engine.compact(&id, model.as_deref()).await?) })?;
            output::line(
                notice.map_or("there is nothing to compact".to_owned(), |notice| notice.message),
            )
        }
        SessionCommand::Detach { id, attachments, all } => {
            let detached = engine
                .detach(&id, &if all { Detach::AllImages } else { Detach::Named(attachments) })?;
            detached.iter().try_for_each(|info| {
                output::line(format_args!("detached {}", describe(&info.part)))
            })
        }
        SessionCommand::Cancel { id, input } => Ok(engine.cancel(&id, &input)?),
        SessionCommand::Move { id, dir } => {
            let project = engine.move_session(&id, &dir)?;
            output::line(format_args!("moved {id} to {}", project.display()))
        }
        SessionCommand::Delete { id } => Ok(engine.delete_session(&id)?),
        SessionCommand::Prune { older_than, delete, .. } => {
            prune(engine, Duration::from_secs(u64::from(older_than) * SECONDS_PER_DAY), delete)
        }
    }
}

fn list(sessions: &[Session]) -> Result<()> {
    let zone = jiff::tz::TimeZone::system();
    let row = |session: &Session| {
        let updated = jiff::Timestamp::from_millisecond(session.updated)
            .unwrap_or_default()
            .to_zoned_datetime(zone.clone());
        let project =
            session.project.file_name().unwrap_or_default().to_string_lossy().into_owned();
        [
            session.id.to_string(),
            updated.strftime("%F %R").to_string(),
            project,
            session.title.clone(),
        ]
    };
    if sessions.is_empty() {
        Ok(())
    } else {
        output::line(output::table(["ID", "UPDATED", "PROJECT", "TITLE"], sessions.iter().map(row)))
    }
}

fn show(engine: &Engine, id: &SessionId) -> Result<()> {
    let snapshot = engine.snapshot(id)?;
    let mut turns = snapshot.turns.into_iter().peekable();
    for entry in &snapshot.messages {
        show_message(entry, &snapshot.detached)?;
        while let Some(turn) = turns.next_if(|turn| turn.through <= entry.seq) {
            show_ending(turn.outcome)?;
        }
    }
    if let Some(running) = snapshot.running {
        output::line(format_args!("## running\n{}\n", running.text))?;
    }
    for input in snapshot.pending {
        output::line(format_args!("## pending {}", input.id))?;
        input.parts.iter().map(describe).chain([String::new()]).try_for_each(output::line)?;
    }
    let children =
        engine.sessions(&SessionQuery { parent: Some(id.clone()), ..SessionQuery::default() })?;
    children
        .iter()
        .try_for_each(|child| output::line(format_args!("## child {}: {}", child.id, child.title)))
}

fn show_message(entry: &Entry, detached: &BTreeSet<Position>) -> Result<()> {
    let failed = if entry.failed { " (failed)" } else { "" };
    let (speaker, words) = match &entry.message {
        Message::User { .. } => ("user", Vec::new()),
        Message::Tool { .. } => ("tool", Vec::new()),
        Message::Summary { text, .. } => ("summary", vec![text.clone()]),
        Message::Assistant { model, reply } => {
            let calls = reply.calls().map(|call| format!("> {} {}", call.name, call.arguments));
            (model.as_str(), std::iter::once(reply.text()).chain(calls).collect())
        }
    };
    output::line(format_args!("## {speaker}{failed}"))?;
    words.iter().filter(|words| !words.is_empty()).try_for_each(output::line)?;
    for (position, part) in entry.parts() {
        let mark = if detached.contains(&position) { " (detached)" } else { "" };
        output::line(format_args!("{}{mark}", describe(part)))?;
    }
    output::line("")
}

/// Marks a turn that failed or was stopped.
fn show_ending(outcome: Outcome) -> Result<()> {
    match outcome.error {
        Some(error) => output::line(format_args!("## failed\n{}\n", worded(error))),
        None if outcome.status == Status::Interrupted => output::line("## interrupted\n"),
        None => Ok(()),
    }
}

fn describe(part: &Part) -> String {
    match (part, part.name()) {
        (Part::Image(image), Some(name)) => {
            format!("[{name} {} {}]", image.attachment.size(), image.attachment.id)
        }
        (Part::Document(document), Some(name)) => {
            let DocumentPart { kind, view, id, .. } = document;
            let pictures = output::counted(view.pictures().count(), "picture");
            format!("[{name} {kind}, {}, {pictures} {id}]", view.extent)
        }
        (_, Some(name)) => format!("[{name}]"),
        (_, None) => part.to_text(),
    }
}

fn prune(engine: &Engine, age: Duration, delete: bool) -> Result<()> {
    let stale = engine.stale_sessions(age)?;
    list(&stale)?;
    if !delete {
        output::aside(format_args!(
            "{} sessions would be deleted; add --delete --yes to do it",
            stale.len()
        ));
        return Ok(());
    }
    engine.delete_sessions(stale.iter().map(|session| &session.id))?;
    output::line(format_args!("deleted {} sessions", stale.len()))?;
    upkeep::collect(engine, DEFAULT_GRACE)
}
