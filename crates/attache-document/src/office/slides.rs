//! What presentations of both formats share.

use attache_model::document::{DocumentKind, Heading, HiddenKind};

use crate::markdown::{Markdown, Written};
use crate::parsed::Parsed;

/// Stands for a slide that the show skips, so that later slides keep their numbers.
pub(super) fn hidden() -> Written {
    let mut markdown = Markdown::default();
    markdown.title("hidden");
    markdown.hide(HiddenKind::Slide, 1);
    markdown.finish()
}

pub(super) fn write_notes(notes: &str, markdown: &mut Markdown) {
    if !notes.trim().is_empty() {
        markdown.paragraph(&format!("Notes: {}", notes.trim()));
    }
}

/// A presentation whose outline is the titles of the slides that show.
pub(super) fn presentation(kind: DocumentKind, slides: Vec<Written>) -> Parsed {
    let shown = slides
        .iter()
        .zip(1..)
        .filter(|(slide, _)| slide.section.hidden.count(HiddenKind::Slide) == 0);
    let outline = shown
        .filter_map(|(slide, at)| {
            Some(Heading { level: 1, title: slide.section.title.clone()?, at })
        })
        .collect();
    let mut parsed = Parsed::new(kind, slides);
    parsed.overview.outline = outline;
    parsed
}
