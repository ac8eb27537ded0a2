//! Word, PowerPoint and Excel files.

#![allow(clippy::unwrap_used, reason = "a helper that fails should fail its test")]

mod compound;
mod package;
mod sheets;
mod slides;
mod word;

use attache_model::document::{Overview, Section};

use crate::support::open;

fn read(file: &[u8]) -> (Overview, Vec<Section>) {
    let mut document = open("file", file).unwrap();
    let overview = document.overview();
    let sections = document.read(1..=overview.sections, usize::MAX).unwrap();
    (overview, sections)
}

fn outline(overview: &Overview) -> Vec<(usize, &str)> {
    overview.outline.iter().map(|heading| (heading.at, heading.title.as_str())).collect()
}
