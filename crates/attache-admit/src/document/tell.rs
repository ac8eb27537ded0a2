//! Words for what a view leaves out. The model and the user are told the same.

use std::collections::BTreeMap;

use attache_model::{Block, Code, DocumentPart, Notice, Unit};

use super::Extraction;
use super::figures::{Absence, Drawn};
use super::window::Window;
use crate::secrets::MASK_NOTE;

/// The most places that one sentence lists.
const MAX_PLACES: usize = 12;
/// The most sentences of one sort.
const MAX_SENTENCES: usize = 4;

/// Sentences for the model, and notices for the user.
pub(super) fn omissions(
    extraction: &Extraction,
    window: &Window,
    drawn: &Drawn,
) -> (Vec<String>, Vec<Notice>) {
    let unit = extraction.kind().unit();
    let mut hidden = extraction.overview().hidden.clone();
    let shows_placeholder = drawn
        .blocks
        .iter()
        .any(|block| matches!(block, Block::Text { text } if text.contains("[masked ")));
    let mut gaps = Places::default();
    let mut secrets = Places::default();
    for stretch in &window.stretches {
        let Some(known) = extraction.known(stretch.section) else { continue };
        hidden.extend(&known.content.hidden);
        known.content.gaps.iter().for_each(|gap| gaps.add(gap.clone(), stretch.section));
        if shows_placeholder && !known.masked.is_empty() {
            secrets.add(format!("masked {}", known.masked), stretch.section);
        }
    }
    let mut pictures = Places::default();
    drawn.left_out.iter().for_each(|(place, absence)| pictures.add(why(absence), *place));

    // The one section of a document that flows has no number worth giving.
    let in_sections = Some(unit).filter(|unit| *unit != Unit::Lines);
    let mut told = Vec::new();
    if !hidden.is_empty() {
        told.push((Code::HiddenLeftOut, format!("left out what a viewer does not show: {hidden}")));
    }
    told.extend(gaps.clauses(in_sections).map(|clause| (Code::PageIncomplete, clause)));
    told.extend(pictures.clauses(Some(unit)).map(|clause| (Code::PicturesLeftOut, clause)));
    told.extend(secrets.clauses(in_sections).map(|clause| (Code::SecretsMasked, clause)));

    let mut notes: Vec<_> = told.iter().map(|(_, clause)| format!("Note: {clause}.")).collect();
    if !secrets.0.is_empty() {
        notes.push(MASK_NOTE.to_owned());
    }
    let name = extraction.name();
    let notice = |(code, clause)| Notice::new(code, format!("{name}: {clause}"));
    (notes, told.into_iter().map(notice).collect())
}

/// What the user is told of a document that they attached.
pub(crate) fn summary(DocumentPart { name, kind, view, .. }: &DocumentPart) -> Notice {
    let pictures = match view.pictures().count() {
        0 => String::new(),
        1 => " and 1 picture".to_owned(),
        count => format!(" and {count} pictures"),
    };
    let sent = format!("{name} ({kind}, {}) goes as text{pictures}", view.extent);
    match view.next {
        Some(_) => {
            Notice::new(Code::PartShown, format!("{sent}; the rest can be searched and read"))
        }
        None => Notice::new(Code::Converted, sent),
    }
}

fn why(absence: &Absence) -> String {
    match absence {
        Absence::TextAlone { is_scan: true } => {
            "a picture is left out, since only text was asked for, and there is no text".to_owned()
        }
        Absence::TextAlone { is_scan: false } => {
            "a picture is left out, since only text was asked for".to_owned()
        }
        Absence::OverLimit(limit) => {
            format!(
                "a picture is left out, since one view holds {limit}; a view that starts there shows it"
            )
        }
        Absence::HoldsSecret => "the picture is left out, since it would show a secret".to_owned(),
        Absence::Failed(reason) => format!("a picture is left out, since {reason}"),
    }
}

/// Where each of some remarks applies.
#[derive(Default)]
struct Places(BTreeMap<String, Vec<usize>>);

impl Places {
    fn add(&mut self, remark: String, place: usize) {
        let places = self.0.entry(remark).or_default();
        if places.last() != Some(&place) {
            places.push(place);
        }
    }

    /// Such as `at pages 3, 7, a font could not be drawn`.
    fn clauses(&self, unit: Option<Unit>) -> impl Iterator<Item = String> {
        let clause = move |(remark, places): (&String, &Vec<usize>)| match unit {
            Some(unit) => format!("at {}, {remark}", list(places, unit)),
            None => remark.clone(),
        };
        let more = self.0.len().saturating_sub(MAX_SENTENCES);
        let rest = (more > 0).then(|| format!("there are {more} more remarks like the last"));
        self.0.iter().take(MAX_SENTENCES).map(clause).chain(rest)
    }
}

fn list(places: &[usize], unit: Unit) -> String {
    let shown: Vec<_> = places.iter().take(MAX_PLACES).map(usize::to_string).collect();
    match places.len() {
        1 => format!("{} {}", unit.singular(), places[0]),
        count if count > MAX_PLACES => {
            format!("{unit} {} and {} more", shown.join(", "), count - MAX_PLACES)
        }
        _ => format!("{unit} {}", shown.join(", ")),
    }
}
