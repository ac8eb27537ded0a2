//! Words for what is shown of a recording, and what is not. The model and the user are told the same.

use attache_image::frames::{Chosen, Ending, Frame};
use attache_model::{Code, ImagePart, Moment};

pub(super) const FIRST_FRAME_ONLY: &str = "an animation, of which only the first frame is shown";
pub(super) const ONLY_THESE_KEPT: &str = "Only these frames of it were kept, and not its file.";
pub(super) const WAY_TO_MORE: &str =
    "For more frames of a moment, read it again with `at` in seconds, such as 2-3.5.\n";

pub(super) fn time_of(frame: &Frame) -> String {
    format!("frame at {} s", Moment::instant(frame.at_ms))
}

/// Such as `3 frames of 12.5 s`.
pub(super) fn extent(chosen: &Chosen, at: Option<Moment>) -> String {
    let frames = counted(chosen.frames.len());
    let length = Moment::instant(chosen.end_ms);
    match at {
        Some(Moment { start, end }) => {
            format!("{frames} at {} s", Moment { start, end: chosen.end_ms.min(end).max(start) })
        }
        None if chosen.ending == Ending::Limit => format!("{frames} of the first {length} s"),
        None => format!("{frames} of {length} s"),
    }
}

/// The line before the frames, of which this is the first if there are any.
pub(super) fn introduction(
    first: Option<&ImagePart>,
    is_video: bool,
    at: Option<Moment>,
) -> String {
    let size = first.map(|frame| match (frame.origin.size, frame.attachment.size()) {
        (recorded, stored) if recorded == stored => recorded.to_string(),
        (recorded, stored) => format!("{recorded}, scaled to {stored}"),
    });
    match (size, at) {
        (None, _) => String::new(),
        (Some(size), Some(at)) if at.start == at.end => format!("It is {size}.\n"),
        (Some(size), _) => {
            let follows = !is_video && at.is_none();
            let first = if follows { " The image before this is its first frame." } else { "" };
            format!("It is {size}.{first} These frames were chosen by how much it changes.\n")
        }
    }
}

/// A clause for each thing that is left out.
pub(super) fn omissions(chosen: &Chosen, is_video: bool) -> Vec<(Code, String)> {
    let end = Moment::instant(chosen.end_ms);
    let mut told = Vec::new();
    if is_video {
        told.push((Code::PartShown, "its sound, if it has any, is not sent".to_owned()));
    }
    if chosen.left_out > 0 {
        let clause = format!("left out {} in which it changes", counted(chosen.left_out));
        told.push((Code::PicturesLeftOut, clause));
    }
    told.extend(match chosen.ending {
        Ending::Finished => None,
        Ending::Limit => {
            Some((Code::PartShown, format!("it is too long to decode at once past {end} s")))
        }
        Ending::Damage => Some((
            Code::CutShort,
            format!("it is damaged or cut short, so frames may be missing; it plays to {end} s"),
        )),
    });
    told
}

fn counted(frames: usize) -> String {
    if frames == 1 { "1 frame".to_owned() } else { format!("{frames} frames") }
}
