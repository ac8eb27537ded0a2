//! Writes a plan into a body, and leaves every other byte alone.

use std::borrow::Cow;
use std::collections::BTreeMap;
use std::ops::Range;

use attache_image::Format;
use attache_model::{Notice, displayable};
use attache_wire::Api;

use super::adjustments::FittedImage;
use super::boundary::{Plan, Treatment};
use super::images::CleanImage;
use super::outline::{MediaType, Outline, Slot, Surroundings};
use super::{Receipt, Refitted, text_block};
use crate::{label, notice};

const MAX_REASON_CHARS: usize = 160;
/// A white PNG of 32 by 32 pixels, for a place where an image is required.
const BLANK: &str = "iVBORw0KGgoAAAANSUhEUgAAACAAAAAgCAAAAABWESUoAAAAGElEQVR42mP8z4AfMDGMKhhVMKpghCoAAKM9AT8q/1PbAAAAAElFTkSuQmCC";

struct Edit<'a> {
    range: Range<usize>,
    text: Cow<'a, str>,
    /// The image whose data this is.
    sent: Option<FittedImage>,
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
    for (index, (slot, treatment)) in outline.images.iter().zip(&plan.treatments).enumerate() {
        let subject = label::numbered(index + 1);
        let label = match treatment {
            Treatment::Shown(clean) => {
                writer.show(slot, clean, index, index >= current);
                continue;
            }
            Treatment::Evicted => label::evicted(&subject, None),
            Treatment::Withheld(reason) => {
                label::withheld(&subject, &displayable(reason, MAX_REASON_CHARS))
            }
        };
        writer.replace(slot, &label);
        if let Surroundings::AmongImages { siblings, .. } = &slot.surroundings {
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
            writer.edit(end..end, text_block(api, label::OMITTED_REASONING, ""));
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

    fn show(&mut self, slot: &Slot<'_>, clean: &'a CleanImage, index: usize, is_current: bool) {
        let loss = clean.cut_short.then(|| label::CUT_SHORT.into());
        let notes: Vec<_> =
            label::resized(clean.original, clean.size).into_iter().chain(loss).collect();
        if !notes.is_empty() {
            self.note(slot, &label::shown(&label::numbered(index + 1), &notes));
        }
        let base64_bytes = clean.base64.len() as u64;
        self.fill(
            slot,
            clean.format,
            &clean.base64,
            Some(FittedImage { index, offset: 0, size: clean.size, base64_bytes, is_current }),
        );
    }

    fn fill(
        &mut self,
        slot: &Slot<'_>,
        format: Format,
        base64: &'a str,
        sent: Option<FittedImage>,
    ) {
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
        let (at, text) = match slot.surroundings {
            Surroundings::AmongText => (slot.block.start, format!("{block},")),
            Surroundings::AmongImages { note_at, .. } => (note_at, format!("{block},")),
            // A lone part that was written in place of a list has no room beside it.
            Surroundings::Alone { .. } if self.api == Api::Gemini => return,
            Surroundings::Alone { note_at } => {
                (note_at, format!(r#",{{"role":"user","content":[{block}]}}"#))
            }
        };
        self.edit(at..at, text);
    }

    fn replace(&mut self, slot: &Slot<'_>, label: &str) {
        match slot.surroundings {
            Surroundings::AmongText => {
                let mark = slot
                    .cache_mark
                    .clone()
                    .map(|mark| format!(",{}", String::from_utf8_lossy(&self.body[mark])));
                self.edit(
                    slot.block.range(),
                    text_block(self.api, label, &mark.unwrap_or_default()),
                );
            }
            Surroundings::AmongImages { .. } => self.note(slot, label),
            Surroundings::Alone { .. } => {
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

    fn finish(mut self) -> (Vec<u8>, Vec<FittedImage>) {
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
            images.extend(sent.map(|sent| FittedImage { offset: fitted.len(), ..sent }));
            fitted.extend_from_slice(text.as_bytes());
            copied = range.end;
        }
        fitted.extend_from_slice(&self.body[copied..]);
        (fitted, images)
    }
}

fn notices(plan: &Plan, dropped_reasoning: bool) -> Vec<Notice> {
    let all = || plan.treatments.iter();
    let shown = || all().filter_map(Treatment::shown);
    let changes = [
        tally(notice::stripped, shown().filter(|image| image.changes.stripped)),
        tally(notice::resized, shown().filter(|image| image.size != image.original)),
        tally(notice::cut_short, shown().filter(|image| image.cut_short)),
        tally(notice::evicted, all().filter(|image| matches!(image, Treatment::Evicted))),
        tally(notice::withheld, all().filter(|image| matches!(image, Treatment::Withheld(_)))),
        dropped_reasoning.then(notice::reasoning_dropped),
    ];
    let mut notices: Vec<_> = changes.into_iter().flatten().collect();
    if notices.is_empty() {
        notices.extend(tally(notice::normalised, shown()));
    }
    notices
}

/// A notice that counts these images, if there are any.
fn tally(notice: fn(&str) -> Notice, images: impl Iterator) -> Option<Notice> {
    let count = images.count();
    (count > 0).then(|| notice(&notice::image_count(count)))
}
