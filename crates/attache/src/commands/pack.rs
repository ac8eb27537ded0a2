//! `attache pack`: what a model would get, without sending it.

use std::io::{IsTerminal, stdout};
use std::path::Path;
use std::process::ExitCode;

use attache_content::{Assembled, Part, SentImage, human_bytes, text_tokens};
use attache_engine::Engine;

use super::prompt;
use crate::cli::PromptArgs;
use crate::output::{self, Result};
use crate::picture_files;

pub(super) fn pack(engine: &Engine, args: &PromptArgs, out: Option<&Path>) -> Result {
    let session = prompt::session(engine, &args.target)?;
    let route = engine.route_or_example(args.target.model.as_deref(), Some(&session))?;
    let submission = prompt::submission(engine, &session, args)?;
    let request = engine.pack(&session, &submission, &route)?;

    let rows: Vec<_> = (0..)
        .zip(&submission.prompt.parts)
        .filter_map(|(index, part)| row(index, part, &request, route.alpha))
        .collect();
    if !rows.is_empty() {
        output::aside(output::table(["NAME", "BEFORE", "AFTER", "DONE", "TOKENS"], rows));
    }
    submission.prompt.notices.iter().chain(&request.notices).for_each(output::notice);
    let model = route.id();
    let size = human_bytes(request.body.len() as u64);
    output::aside(format_args!("{model} would get {size}, about {} tokens.", request.tokens));
    if let Some(folder) = out {
        write_images(&request.images, folder)?;
    }
    if !stdout().is_terminal() {
        output::bytes(&request.body)?;
    }
    Ok(ExitCode::SUCCESS)
}

fn row(index: u32, part: &Part, request: &Assembled, keeps_alpha: bool) -> Option<[String; 5]> {
    let is_of_part = |sent: &&SentImage| sent.is_current && sent.position.part == index;
    let sent: Vec<_> = request.images.iter().filter(is_of_part).collect();
    let picture_tokens: u64 = sent.iter().map(|sent| sent.tokens).sum();
    let (before, after, done, tokens) = match part {
        Part::Image(image) => {
            let first = sent.first()?;
            let bytes = sent.iter().map(|sent| sent.bytes.len() as u64).sum();
            let mut done = image.steps();
            if image.transparent && !keeps_alpha {
                done.push("flattened".to_owned());
            }
            let stored =
                image.tiles.first().filter(|_| sent.len() > 1).unwrap_or(&image.attachment);
            if first.size != stored.size() {
                done.push("fitted to the model".to_owned());
            }
            (
                format!("{} {}", image.origin.size, human_bytes(image.origin.bytes)),
                format!("{} {} {}", first.size, first.format, human_bytes(bytes)),
                done.join(", "),
                picture_tokens,
            )
        }
        Part::Document(document) => {
            let bytes = document.view.text().len() as u64;
            let pictures = output::counted(sent.len(), "picture");
            (
                format!("{} {}", document.kind, human_bytes(document.source_bytes)),
                format!("text {}, {pictures}", human_bytes(bytes)),
                document.view.extent.clone(),
                text_tokens(bytes) + picture_tokens,
            )
        }
        Part::File(file) => {
            let bytes = file.text.len() as u64;
            let done = file.extent.map_or("whole".to_owned(), |extent| extent.to_string());
            (
                "text".to_owned(),
                format!("{} lines {}", file.text.lines().count(), human_bytes(bytes)),
                done,
                text_tokens(bytes),
            )
        }
        _ => return None,
    };
    Some([part.name()?, before, after, done, tokens.to_string()])
}

/// The number in front keeps the order, tells tiles apart, and spares the originals.
fn write_images(images: &[SentImage], folder: &Path) -> Result<()> {
    let failed =
        |error| output::io_failure(format_args!("write into {}", folder.display()), &error);
    std::fs::create_dir_all(folder).map_err(failed)?;
    for (number, image) in (1..).zip(images) {
        let stem = picture_files::stem(&image.name);
        std::fs::write(
            folder.join(format!("{number:02}-{stem}.{}", image.format.extension())),
            &*image.bytes,
        )
        .map_err(failed)?;
    }
    Ok(())
}
