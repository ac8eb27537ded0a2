//! Chooses which of a window's figures are sent, and admits them as images.

use std::ops::ControlFlow;

use attache_image::{Converted, Format, Normalized, Policy};
use attache_model::document::{Figure, FigureId, ParseError};
use attache_model::{Block, ImagePart, MAX_TITLE_CHARS, Unit, displayable};
use attache_store::Unpublished;

use super::window::{Piece, Window, stand_in};
use super::{Extraction, is_drawn_by_page};
use crate::error::AdmitErrorKind;
use crate::parallel::map_in_order;
use crate::picture::image_part;
use crate::rules::{Pictures, Rules};

/// A window with its pictures in place.
#[derive(Default)]
pub(super) struct Drawn {
    pub blocks: Vec<Block>,
    pub objects: Unpublished,
    /// The figures that were wanted and are not sent, each by its place in the document's unit.
    pub left_out: Vec<(usize, Absence)>,
}

/// Why a figure is not sent.
#[derive(Debug, Clone, PartialEq, Eq)]
pub(super) enum Absence {
    TextAlone {
        is_scan: bool,
    },
    OverLimit(usize),
    /// A picture of the page would show what was masked in its text.
    HoldsSecret,
    Failed(String),
}

pub(super) fn draw(
    extraction: &mut Extraction,
    window: &Window,
    pictures: Pictures,
    rules: &Rules,
) -> Result<Drawn, AdmitErrorKind> {
    let mut drawn = Drawn::default();
    let chosen = choose(extraction, window, pictures, rules.document.max_pictures, &mut drawn);
    let mut images = admit(extraction, &chosen, &rules.image)?.into_iter();
    for piece in &window.pieces {
        let id = match piece {
            Piece::Text(text) => {
                drawn.push_text(text);
                continue;
            }
            Piece::Figure(id) if chosen.contains(id) => *id,
            Piece::Figure(id) => {
                drawn.push_text(&figure(extraction, *id).map(stand_in).unwrap_or_default());
                continue;
            }
        };
        match images.next() {
            Some(Ok((image, bytes))) => {
                let part = image_part(image, bytes, extraction.name(), &mut drawn.objects);
                let description = Some(describe(extraction, id));
                drawn.blocks.push(Block::Picture(ImagePart { description, page: true, ..part }));
            }
            Some(Err(reason)) => drawn.left_out.push((place(extraction, id), reason)),
            None => break,
        }
    }
    Ok(drawn)
}

impl Drawn {
    fn push_text(&mut self, text: &str) {
        match self.blocks.last_mut() {
            Some(Block::Text { text: earlier }) => earlier.push_str(text),
            _ if text.is_empty() => {}
            _ => self.blocks.push(Block::Text { text: text.to_owned() }),
        }
    }
}

fn choose(
    extraction: &Extraction,
    window: &Window,
    pictures: Pictures,
    limit: usize,
    drawn: &mut Drawn,
) -> Vec<FigureId> {
    let mut chosen = Vec::new();
    for piece in &window.pieces {
        let Piece::Figure(id) = *piece else { continue };
        if pictures != Pictures::All && !figure(extraction, id).is_some_and(|it| it.is_needed) {
            continue;
        }
        let page = extraction.known(id.section).filter(|_| is_drawn_by_page(extraction.kind()));
        let absence = if pictures == Pictures::None {
            Absence::TextAlone {
                is_scan: page.is_some_and(|page| page.content.text.trim().is_empty()),
            }
        } else if page.is_some_and(|page| !page.masked.is_empty()) {
            Absence::HoldsSecret
        } else if chosen.len() >= limit {
            Absence::OverLimit(limit)
        } else {
            chosen.push(id);
            continue;
        };
        drawn.left_out.push((place(extraction, id), absence));
    }
    chosen
}

/// A figure's normalised image, and the length of its file.
type Image = Result<(Normalized, u64), Absence>;

fn admit(
    extraction: &mut Extraction,
    figures: &[FigureId],
    policy: &Policy,
) -> Result<Vec<Image>, AdmitErrorKind> {
    let failed = |reason: &dyn ToString| Absence::Failed(reason.to_string());
    if figures.is_empty() {
        return Ok(Vec::new());
    }
    let mut files = match extraction.draw(figures) {
        Err(reason @ AdmitErrorKind::OriginalNotKept) => {
            return Ok(figures.iter().map(|_| Err(failed(&reason))).collect());
        }
        files => files?,
    };
    if files.contains(&Err(ParseError::Interrupted)) {
        return Err(ParseError::Interrupted.into());
    }
    files.resize_with(figures.len(), || Err(ParseError::failed("the parser gave no picture")));

    let normalize = |_, file: Result<Vec<u8>, ParseError>| {
        let file = file.map_err(|error| failed(&error))?;
        let image = match Format::sniff(&file) {
            Some(_) => attache_image::normalize_converted(&file, Converted::default(), policy),
            None => attache_image::normalize_bitmap(&file, policy),
        };
        Ok((image.map_err(|error| failed(&error))?, file.len() as u64))
    };
    let mut images = Vec::new();
    let _: ControlFlow<()> = map_in_order(files, normalize, |image| {
        images.push(image);
        ControlFlow::Continue(())
    });
    Ok(images)
}

fn figure(extraction: &Extraction, id: FigureId) -> Option<&Figure> {
    extraction.known(id.section)?.content.figures.get(id.index)
}

/// The line or section to ask for, to see the figure.
fn place(extraction: &Extraction, id: FigureId) -> usize {
    let Some(known) =
        extraction.known(id.section).filter(|_| extraction.kind().unit() == Unit::Lines)
    else {
        return id.section;
    };
    let line = figure(extraction, id).map_or(0, |figure| figure.after_lines) + 1;
    line.min(known.content.text.lines().count().max(1))
}

fn describe(extraction: &Extraction, id: FigureId) -> String {
    let kind = extraction.kind();
    let place = format!("{} {}", kind.unit().singular(), place(extraction, id));
    let caption = figure(extraction, id).and_then(|figure| figure.caption.as_deref());
    match caption.map(|caption| displayable(caption, MAX_TITLE_CHARS)) {
        _ if is_drawn_by_page(kind) => place,
        Some(caption) if !caption.is_empty() => format!("picture at {place}: {caption}"),
        _ => format!("picture at {place}"),
    }
}
