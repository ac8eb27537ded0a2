//! Prints a document's text, and writes the figures that it needs to a folder.
//!
//! `cargo run --example extract -- FILE [FOLDER]`

use std::error::Error;
use std::io::Write;
use std::path::Path;
use std::sync::Arc;

use attache_document::InProcess;
use attache_model::document::{FigureId, Parser, Signature};

fn main() -> Result<(), Box<dyn Error>> {
    let mut arguments = std::env::args().skip(1);
    let name = arguments.next().ok_or("name a file")?;
    let folder = arguments.next();
    let file = std::fs::read(&name)?;
    let signature = Signature::sniff(&file, &name).ok_or("it is not a document")?;
    let mut document = InProcess.open(Arc::new(file), signature, Arc::new(|| false))?;
    let overview = document.overview();
    let mut out = std::io::stdout().lock();
    writeln!(out, "{overview:?}")?;

    let mut figures = Vec::new();
    let mut number = 1;
    while number <= overview.sections {
        for section in document.read(number..=overview.sections, usize::MAX)? {
            writeln!(out, "=== {number} {:?} {:?}", section.title, section.figures)?;
            writeln!(out, "=== hidden: [{}], gaps: {:?}", section.hidden, section.gaps)?;
            writeln!(out, "{}", section.text)?;
            let needed = section.figures.iter().enumerate().filter(|(_, figure)| figure.is_needed);
            figures.extend(needed.map(|(index, _)| FigureId { section: number, index }));
            number += 1;
        }
    }

    let Some(folder) = folder else { return Ok(()) };
    for (FigureId { section, index }, image) in figures.iter().zip(document.draw(&figures)) {
        std::fs::write(Path::new(&folder).join(format!("{section}-{index}")), image?)?;
    }
    Ok(())
}
