//! Writes a plan into a body, and says what that changed.

use attache_model::{Notice, displayable};
use attache_wire::{Editor, Outline};

use super::adjustments::{FittedImage, Receipt};
use super::boundary::{Plan, Treatment};
use crate::{label, notice};

const MAX_REASON_CHARS: usize = 160;

/// The fitted body, and what it holds.
pub(super) fn apply(outline: &Outline<'_>, plan: &Plan) -> (Vec<u8>, Receipt) {
    let mut editor = Editor::new(outline);
    for (index, treatment) in plan.treatments.iter().enumerate() {
        let subject = label::numbered(index + 1);
        match treatment {
            Treatment::Shown(image) => {
                let mut notes = Vec::from_iter(label::resized(image.original, image.size));
                if image.is_animation {
                    notes.push(label::FIRST_FRAME.to_owned());
                }
                if image.cut_short {
                    notes.push(label::CUT_SHORT.to_owned());
                }
                if !notes.is_empty() {
                    editor.add_note(index, &label::shown(&subject, &notes));
                }
                editor.set_image(index, image.format, &image.base64);
            }
            Treatment::Evicted => editor.replace_image(index, &label::evicted(&subject, None)),
            Treatment::Withheld(reason) => {
                let reason = displayable(reason, MAX_REASON_CHARS);
                editor.replace_image(index, &label::withheld(&subject, &reason));
            }
        }
    }
    editor.drop_reasoning_before(plan.reasoning_from, label::OMITTED_REASONING);
    let edited = editor.finish();

    let first_current = outline.rounds.iter().rev().nth(1).map_or(0, |round| round.images);
    let images = edited.offsets.into_iter().filter_map(|(index, offset)| {
        let image = plan.treatments[index].shown()?;
        Some(FittedImage {
            index,
            offset,
            size: image.size,
            base64_bytes: image.base64.len() as u64,
            is_current: index >= first_current,
        })
    });
    let has_reasoning = outline.reasoning_offsets().any(|offset| offset >= plan.reasoning_from);
    (edited.body, Receipt { images: images.collect(), has_reasoning })
}

/// What to tell the user of a plan that changed the body.
pub(super) fn notices(outline: &Outline<'_>, plan: &Plan) -> Vec<Notice> {
    let dropped_reasoning = outline.reasoning_offsets().any(|offset| offset < plan.reasoning_from);
    let all = || plan.treatments.iter();
    let shown = || all().filter_map(Treatment::shown);
    let changes = [
        tally(notice::stripped, shown().filter(|image| image.changes.stripped)),
        tally(notice::resized, shown().filter(|image| image.size != image.original)),
        tally(notice::cut_short, shown().filter(|image| image.cut_short)),
        tally(notice::first_frame, shown().filter(|image| image.is_animation)),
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
