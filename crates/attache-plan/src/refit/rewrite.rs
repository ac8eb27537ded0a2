//! Writes a plan into a body, and leaves every other byte alone.

use std::borrow::Cow;
use std::collections::BTreeMap;
use std::ops::Range;

use attache_image::Format;
use attache_model::{Code, Notice, displayable};
use attache_wire::Api;

use super::boundary::{Fate, Plan};
use super::images::Clean;
use super::outline::{MediaType, Outline, Seat, Slot};
use super::{Receipt, Refitted, Sent, count_of, text_block};
use crate::request::resized;

const MAX_REASON_CHARS: usize = 160;
/// A white PNG of 32 by 32 pixels, for a place where an image is required.
const BLANK: &str = "iVBORw0KGgoAAAANSUhEUgAAACAAAAAgCAAAAABWESUoAAAAGElEQVR42mP8z4AfMDGMKhhVMKpghCoAAKM9AT8q/1PbAAAAAElFTkSuQmCC";

struct Edit<'a> {
    range: Range<usize>,
    text: Cow<'a, str>,
    /// The image whose data this is.
    sent: Option<Sent>,
}

struct Writer<'a> {
    body: &'a [u8],
    api: Api,
    edits: Vec<Edit<'a>>,
}

pub(super) fn apply<'a>(
    body: &'a [u8],
    api: Api,
    outline: &Outline<'_>,
    plan: &Plan,
    examined: usize,
) -> Refitted<'a> {
    let mut writer = Writer { body, api, edits: Vec::new() };
    let current = outline.rounds.iter().rev().nth(1).map_or(0, |round| round.images);
    let mut thinned = BTreeMap::new();
    for (index, (slot, fate)) in outline.images.iter().zip(&plan.fates).enumerate() {
        let number = index + 1;
        let label = match fate {
            Fate::Shown(clean) => {
                writer.show(slot, clean, index, index >= current);
                continue;
            }
            Fate::Evicted => format!("[Image #{number}; no longer shown]"),
            Fate::Withheld(reason) => {
                format!("[Image #{number} is not shown: {}]", displayable(reason, MAX_REASON_CHARS))
            }
        };
        writer.replace(slot, &label);
        if let Seat::AmongImages { siblings, .. } = &slot.seat {
            let (_, gone) = thinned
                .entry(siblings[0].start)
                .or_insert_with(|| (siblings, vec![false; siblings.len()]));
            gone[siblings.partition_point(|sibling| sibling.start < slot.block.start)] = true;
        }
    }
    thinned.values().for_each(|(siblings, gone)| writer.remove(siblings, gone));

    let (stale, kept) = outline.reasoning.split_at(
        outline
            .reasoning
            .partition_point(|message| message.siblings[0].start < plan.reasoning_from),
    );
    for message in stale {
        writer.remove(&message.siblings, &message.signed);
        if api == Api::Anthropic && !message.signed.contains(&false) {
            let end = message.siblings[message.siblings.len() - 1].end;
            writer.edit(end..end, text_block(api, "[Reasoning omitted]", ""));
        }
    }
    let (fitted, images) = writer.finish();
    let is_changed = fitted != body;
    Refitted {
        notices: if is_changed { notices(plan, !stale.is_empty()) } else { Vec::new() },
        body: if is_changed { fitted.into() } else { body.into() },
        receipt: Receipt { images, has_reasoning: !kept.is_empty() },
        examined,
    }
}

impl<'a> Writer<'a> {
    fn edit(&mut self, range: Range<usize>, text: impl Into<Cow<'a, str>>) {
        self.edits.push(Edit { range, text: text.into(), sent: None });
    }

    fn show(&mut self, slot: &Slot<'_>, clean: &'a Clean, index: usize, is_current: bool) {
        let loss =
            clean.cut_short.then(|| "the file is cut short, so its last rows are grey".into());
        let notes: Vec<_> = resized(clean.original, clean.size).into_iter().chain(loss).collect();
        if !notes.is_empty() {
            self.note(slot, &format!("[Image #{}; {}]", index + 1, notes.join("; ")));
        }
        let base64_bytes = clean.base64.len() as u64;
        self.fill(
            slot,
            clean.format,
            &clean.base64,
            Some(Sent { index, offset: 0, size: clean.size, base64_bytes, is_current }),
        );
    }

    fn fill(&mut self, slot: &Slot<'_>, format: Format, base64: &'a str, sent: Option<Sent>) {
        let (Range { start, end }, media_type) = (slot.data.range(), format.media_type());
        let (opening, closing) = match slot.media_type {
            MediaType::InUrl => (format!("\"data:{media_type};base64,"), "\"".to_owned()),
            MediaType::Missing(key) => ("\"".to_owned(), format!(r#"","{key}":"{media_type}""#)),
            MediaType::Member(declared) => {
                self.edit(declared.range(), format!("\"{media_type}\""));
                ("\"".to_owned(), "\"".to_owned())
            }
        };
        self.edit(start..start, opening);
        self.edits.push(Edit { range: start..end, text: base64.into(), sent });
        self.edit(end..end, closing);
    }

    fn note(&mut self, slot: &Slot<'_>, text: &str) {
        let block = text_block(self.api, text, "");
        let (at, text) = match slot.seat {
            Seat::AmongText => (slot.block.start, format!("{block},")),
            Seat::AmongImages { note_at, .. } => (note_at, format!("{block},")),
            // A lone part that was written in place of a list has no room beside it.
            Seat::Alone { .. } if self.api == Api::Gemini => return,
            Seat::Alone { note_at } => {
                (note_at, format!(r#",{{"role":"user","content":[{block}]}}"#))
            }
        };
        self.edit(at..at, text);
    }

    fn replace(&mut self, slot: &Slot<'_>, label: &str) {
        match slot.seat {
            Seat::AmongText => {
                let mark = slot
                    .cache_mark
                    .clone()
                    .map(|mark| format!(",{}", String::from_utf8_lossy(&self.body[mark])));
                self.edit(
                    slot.block.range(),
                    text_block(self.api, label, &mark.unwrap_or_default()),
                );
            }
            Seat::AmongImages { .. } => self.note(slot, label),
            Seat::Alone { .. } => {
                self.fill(slot, Format::Png, BLANK, None);
                self.note(slot, label);
            }
        }
    }

    /// Takes items out of a list or an object, each with one of the commas beside it.
    fn remove(&mut self, siblings: &[Range<usize>], gone: &[bool]) {
        let first_kept = gone.iter().position(|gone| !gone).unwrap_or(gone.len());
        for (index, item) in siblings.iter().enumerate().filter(|(index, _)| gone[*index]) {
            if index > first_kept {
                self.edit(siblings[index - 1].end..item.end, "");
            } else {
                self.edit(
                    item.start..siblings.get(index + 1).map_or(item.end, |next| next.start),
                    "",
                );
            }
        }
    }

    fn finish(mut self) -> (Vec<u8>, Vec<Sent>) {
        self.edits.sort_by_key(|edit| (edit.range.start, edit.range.end));
        let (added, removed) = self.edits.iter().fold((0, 0), |(added, removed), edit| {
            (added + edit.text.len(), removed + edit.range.len())
        });
        let mut fitted = Vec::with_capacity((self.body.len() + added).saturating_sub(removed));
        let (mut images, mut copied) = (Vec::new(), 0);
        for Edit { range, text, sent } in self.edits {
            // What lies inside a part that has been removed goes with it.
            let Some(between) = self.body.get(copied..range.start) else { continue };
            fitted.extend_from_slice(between);
            images.extend(sent.map(|sent| Sent { offset: fitted.len(), ..sent }));
            fitted.extend_from_slice(text.as_bytes());
            copied = range.end;
        }
        fitted.extend_from_slice(&self.body[copied..]);
        (fitted, images)
    }
}

fn notices(plan: &Plan, dropped_reasoning: bool) -> Vec<Notice> {
    let tally = |code, what: &str, counts: fn(&Fate) -> bool| {
        let count = plan.fates.iter().filter(|fate| counts(fate)).count();
        (count > 0).then(|| Notice::new(code, format!("{} {what}", count_of(count))))
    };
    let notices = [
        tally(Code::MetadataRemoved, "stripped of metadata", |fate| {
            fate.shown().is_some_and(|clean| clean.changes.stripped)
        }),
        tally(Code::ImageScaled, "resized", |fate| {
            fate.shown().is_some_and(|clean| clean.size != clean.original)
        }),
        tally(Code::CutShort, "cut short and completed in grey", |fate| {
            fate.shown().is_some_and(|clean| clean.cut_short)
        }),
        tally(Code::ImagesLabelled, "replaced by labels to fit the limits", |fate| {
            matches!(fate, Fate::Evicted)
        }),
        tally(Code::ImageWithheld, "unusable and replaced by labels", |fate| {
            matches!(fate, Fate::Withheld(_))
        }),
        dropped_reasoning
            .then(|| Notice::new(Code::ReasoningDropped, "earlier reasoning left out")),
    ];
    let mut notices: Vec<_> = notices.into_iter().flatten().collect();
    if notices.is_empty() {
        notices.extend(tally(Code::ImageNormalised, "normalised", |fate| fate.shown().is_some()));
    }
    notices
}
