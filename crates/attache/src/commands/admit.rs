//! `attache admit`: images into the store, and their references out.

use std::ops::ControlFlow;
use std::path::Path;
use std::process::ExitCode;

use attache_content::{
    Admitted, Attachment, ImagePart, ImageRef, Options, Part, Report, human_bytes,
};
use attache_engine::Engine;
use serde::Serialize;

use crate::cli::AdmitArgs;
use crate::meter::Meter;
use crate::output::{self, Result};

/// One line of `--json`.
#[derive(Default, Serialize)]
struct Line<'a> {
    source: &'a str,
    #[serde(skip_serializing_if = "Option::is_none")]
    attachment: Option<&'a ImageRef>,
    #[serde(skip_serializing_if = "<[_]>::is_empty")]
    tiles: &'a [ImageRef],
    #[serde(skip_serializing_if = "Option::is_none")]
    error: Option<&'a Report>,
}

/// Every input gets its line, and the status is 1 if any was refused.
pub(super) fn admit(engine: &Engine, args: &AdmitArgs) -> Result {
    let admitter = engine.workspace_at(engine.project())?.admitter.clone().with(Options {
        images_only: true,
        convert: args.convert.then_some(true),
        ..Options::default()
    });
    let meter = Meter::start(args.files.len());
    let admitter = meter.watch(admitter);
    let attachments = args.files.iter().map(|file| Attachment::from_argument(file)).collect();
    let mut sources = args.files.iter().map(|file| file.to_string_lossy());
    let mut status = ExitCode::SUCCESS;

    let stopped = admitter.admit_each(attachments, |admitted| {
        let source = sources.next().unwrap_or_default();
        let kept = admitted
            .map_err(Report::from)
            .and_then(|admitted| keep(engine, admitted, args.out.as_deref()))
            .map_err(crate::remedies::worded);
        if kept.is_err() {
            status = ExitCode::FAILURE;
        }
        meter
            .suspend(|| print(&source, &kept, args.json))
            .map_or_else(ControlFlow::Break, ControlFlow::Continue)
    });
    stopped.break_value().map_or(Ok(status), Err)
}

fn keep(engine: &Engine, admitted: Admitted, out: Option<&Path>) -> Result<Admitted> {
    admitted.publish(engine.store())?;
    let Some(folder) = out else { return Ok(admitted) };
    for reference in admitted.parts.iter().flat_map(Part::references) {
        let Some((format, _)) = reference.image else { continue };
        let path = folder.join(format!("{}.{}", reference.id.hex(), format.extension()));
        let written = std::fs::create_dir_all(folder)
            .and_then(|()| std::fs::write(path, admitted.object(reference.id).unwrap_or_default()));
        written.map_err(|error| {
            output::io_failure(format_args!("write into {}", folder.display()), &error)
        })?;
    }
    Ok(admitted)
}

fn print(source: &str, result: &Result<Admitted>, json: bool) -> Result<()> {
    let admitted = match result {
        Ok(admitted) => admitted,
        Err(error) if json => {
            return output::json_line(&Line { source, error: Some(error), ..Line::default() });
        }
        Err(error) => {
            output::aside(error);
            return Ok(());
        }
    };
    admitted.notices.iter().for_each(output::notice);
    admitted.parts.iter().filter_map(Part::as_image).try_for_each(
        |image @ ImagePart { attachment, tiles, .. }| {
            if json {
                return output::json_line(&Line {
                    source,
                    attachment: Some(attachment),
                    tiles,
                    error: None,
                });
            }
            let ImageRef { id, filename, media_type, encoded_bytes, .. } = attachment;
            let size = attachment.size();
            let bytes = human_bytes(*encoded_bytes);
            let steps = image.steps().join(", ");
            output::line(format_args!("{id}  {filename}  {size} {media_type} {bytes}  {steps}"))
        },
    )
}
