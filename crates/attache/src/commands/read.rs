//! `attache read`: the reader, for people and for other agents.
//!
//! It opens no database, starts no runtime and syncs no file, so that it answers at once.

mod answer;
mod cache;
mod command_line;

use std::io::stdin;
use std::path::MAIN_SEPARATOR_STR;
use std::process::ExitCode;
use std::sync::Arc;

use attache_content::{
    Admitter, Attachment, Code, Found, Notice, Oversize, Pattern, Pictures, Reader, Reading,
    Remedy, Report, Rules, Sight, Source, Subject, TextStream, Whole, Zoom, printable,
};

use self::answer::{Answer, Writer};
use self::cache::Cache;
use crate::cli::ReadArgs;
use crate::config;
use crate::meter::Meter;
use crate::output::{self, Result};

/// The most matches that are printed without `--all`.
const MAX_MATCHES: usize = 100;

pub(super) fn read(args: &ReadArgs) -> Result {
    let cache = Arc::new(Cache::new(config::cache_folder()));
    let status = answer(args, &cache).map_err(with_own_remedies);
    cache.trim();
    status
}

fn answer(args: &ReadArgs, cache: &Arc<Cache>) -> Result {
    let pattern = args.find.as_deref().map(Pattern::new).transpose()?;
    let admitter = admitter(args)?;
    let attachment = attachment(args, &admitter)?;
    let policy = admitter.rules().image;
    let meter = Meter::start(1);
    let reader = Reader::new(meter.watch(admitter), cache.clone());

    if let Some(pattern) = pattern {
        let limit = if args.all { usize::MAX } else { MAX_MATCHES };
        let found =
            reader.search_within(Subject::File(attachment), args.selection(), &pattern, limit)?;
        drop(meter);
        let status = if found.matches.is_empty() { ExitCode::FAILURE } else { ExitCode::SUCCESS };
        return list_matches(found, args).print(args.json).map(|()| status);
    }
    let reading = if let Some(edges) = args.zoom {
        let (subject, sight) = (Subject::File(attachment), Sight::of_admitted(&policy));
        Reading { content: reader.zoom(subject, zoom(edges, args)?, &sight)?, next: None }
    } else if args.all {
        match reader.whole(attachment)? {
            Whole::Parts(content) => {
                let next = content.parts.first().and_then(|part| part.as_document()?.view.next);
                Reading { content, next }
            }
            Whole::Text(text) => {
                drop(meter);
                return print_text(*text, args.json).map(|()| ExitCode::SUCCESS);
            }
        }
    } else {
        reader.view(Subject::File(attachment), args.selection())?
    };
    drop(meter);
    Writer::write(&reading, args, cache, &policy)?.print(args.json).map(|()| ExitCode::SUCCESS)
}

fn zoom(edges: [f64; 4], args: &ReadArgs) -> Result<Zoom> {
    if let Some(pages) = args.pages.filter(|pages| pages.end != Some(pages.start)) {
        let message = format!("--pages is {pages}, and a zoom is of one page");
        return Err(Report::new(Code::InvalidRange, message, "give one number"));
    }
    Ok(Zoom { edges, page: args.pages.map(|pages| pages.start), at: args.selection().at })
}

/// The remedies for a prompt, as this command performs them.
fn with_own_remedies(report: Report) -> Report {
    let remedies = report.remedies.into_iter().map(|remedy| match remedy {
        _ if report.code == Code::IsDirectory => Remedy::advice("name a file in it to search"),
        Remedy::KeepEnd { .. } => Remedy::advice("pass --lines or --find"),
        remedy => remedy,
    });
    Report::with_remedies(report.code, report.message, remedies.collect())
}

fn admitter(args: &ReadArgs) -> Result<Admitter> {
    let (project, rules) = config::project_rules()?;
    let mut options = args.reading.options();
    if args.all && args.reading.pictures.is_none() {
        options.pictures = Pictures::None;
    }
    // Refusing long text keeps it out of prompts. Here it is asked for, a part at a time.
    let admitter = Admitter::new(project.root(), Rules { oversize: Oversize::Outline, ..rules });
    Ok(admitter.map_err(|error| output::io_failure("open the project", &error))?.with(options))
}

fn attachment(args: &ReadArgs, admitter: &Admitter) -> Result<Attachment> {
    if args.file == "-" {
        return Ok(admitter.read_piped(stdin().lock())?);
    }
    let mut attachment = Attachment::from_argument(&args.file);
    // To name a folder here is to ask plainly for its listing.
    if let Source::Path { path, .. } = &mut attachment.source
        && path.is_dir()
    {
        path.as_mut_os_string().push(MAIN_SEPARATOR_STR);
    }
    Ok(attachment)
}

fn list_matches(found: Found, args: &ReadArgs) -> Answer {
    let mut text: String = found.matches.iter().map(|found| format!("{found}\n")).collect();
    if found.has_more {
        let command = command_line::for_every_match(args);
        text += &format!("\n[The first {MAX_MATCHES} matches. All: {command}]\n");
    }
    let notices = found.notes.into_iter().map(|note| Notice::new(Code::PartShown, note)).collect();
    Answer { text, notices, ..Answer::default() }
}

/// Prints plain text as it is read. Only JSON holds it whole, since a refusal may still come.
fn print_text(mut text: TextStream<'_>, json: bool) -> Result<()> {
    let mut answer = Answer::default();
    if json {
        while let Some(piece) = text.next_piece()? {
            answer.text += &piece;
        }
    } else {
        output::stream(|out| {
            while let Some(piece) = text.next_piece()? {
                out.write_all(printable(&piece).as_bytes()).map_err(output::cannot_print)?;
            }
            Ok(())
        })?;
    }
    Answer { notices: text.notices(), ..answer }.print(json)
}
