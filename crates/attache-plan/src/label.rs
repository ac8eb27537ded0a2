//! What the model is told beside an image, or in place of something that it is not shown.
//!
//! A `subject` is what the label calls the image, such as `Image #2: plan.png`.

use attache_image::Size;
use attache_model::document::DocumentKind;
use attache_model::{
    AttachmentId, DocumentPart, MAX_DESCRIPTION_CHARS, NamedId, Part, Region, displayable,
};

pub(crate) const ELIDED_RESULT: &str = "[This result is not shown, since the context has no room \
    for it. If you need it, ask for a smaller part.]";
pub(crate) const OMITTED_REASONING: &str = "[Reasoning omitted]";

/// Enough of an id to tell a conversation's images apart, and few enough to copy without a slip.
const SHORT_ID_DIGITS: usize = 12;

// The reasons that [`withheld`] gives.
pub(crate) const REJECTED: &str = "the provider rejected it";
pub(crate) const DETACHED: &str = "the user removed it";
pub(crate) const NO_VISION: &str = "this model does not take images";

// The notes that [`shown`] gives.
pub(crate) const FLATTENED: &str = "transparency flattened onto a plain background";
pub(crate) const FIRST_FRAME: &str = "an animation, of which only the first frame is shown";
pub(crate) const CUT_SHORT: &str = "the file is cut short, so its last rows are grey";

/// The subject for an image that has no name.
pub(crate) fn numbered(number: usize) -> String {
    format!("Image #{number}")
}

/// The subject for a part, which never holds an absolute path. A document's pages take no number,
/// so that a user's "Image #2" is their second image.
pub(crate) fn subject(number: usize, part: &Part) -> String {
    let name = part.name().unwrap_or_default();
    let path = part.as_image().and_then(|image| image.path.as_deref());
    let name = match path.filter(|path| *path != name) {
        Some(path) => format!("{name} at {}", displayable(path, MAX_DESCRIPTION_CHARS)),
        None => name,
    };
    if part.is_page() { name } else { format!("{}: {name}", numbered(number)) }
}

/// The line before an image that is shown.
pub(crate) fn shown(subject: &str, notes: &[String]) -> String {
    let notes: String = notes.iter().flat_map(|note| ["; ", note]).collect();
    format!("[{subject}{notes}]")
}

/// The note on how the size that is sent differs from the original, if it does.
pub(crate) fn resized(original: Size, sent: Size) -> Option<String> {
    let holds = sent.width >= original.width && sent.height >= original.height;
    let change = if holds { "padded" } else { "scaled" };
    (sent != original).then(|| format!("originally {original}, {change} to {sent}"))
}

/// `regions` are in pixels of the `original`, and are told in the units of `grid`.
pub(crate) fn tiled(original: Size, tiles: usize, regions: &[Region], grid: Size) -> String {
    let order = match regions {
        [first, .., last] if first.top == last.top => "from left to right",
        [first, .., last] if first.left != last.left => "row by row",
        _ => "from top to bottom",
    };
    let mut note = format!("originally {original}, shown as {tiles} overlapping tiles {order}");
    if regions.len() == tiles {
        let x = |x| u64::from(x) * u64::from(grid.width) / u64::from(original.width.max(1));
        let y = |y| u64::from(y) * u64::from(grid.height) / u64::from(original.height.max(1));
        let place = |it: &Region| {
            format!("({},{},{},{})", x(it.left), y(it.top), x(it.right), y(it.bottom))
        };
        let places: Vec<_> = regions.iter().map(place).collect();
        note += &format!("; with the whole as {grid}, their left, top, right and bottom are ");
        note += &places.join(" ");
    }
    note
}

/// The note on an image that has more detail than is shown. A box is in the units of `grid`.
pub(crate) fn way_to_zoom(id: AttachmentId, grid: Size) -> String {
    let digits = &id.hex()[..SHORT_ID_DIGITS];
    format!("for detail, zoom sha256:{digits} with a box within {grid}")
}

/// What stands in for an image that has given way, with its id if the model can read it again.
pub(crate) fn evicted(subject: &str, readable_as: Option<AttachmentId>) -> String {
    match readable_as {
        Some(id) => format!("[{subject}; no longer shown; to see it again, read {id}]"),
        None => format!("[{subject}; no longer shown]"),
    }
}

/// What stands in for an attachment that is not sent, and why.
pub(crate) fn withheld(subject: &str, reason: &str) -> String {
    format!("[{subject} is not shown: {reason}]")
}

/// The line after a document's view, for a model that has the tools to go further.
pub(crate) fn way_to_the_rest(DocumentPart { id, kind, view, .. }: &DocumentPart) -> String {
    match view.next {
        _ if *kind == DocumentKind::Recording => format!(
            "\n[For more frames of a moment, read {id} with at in seconds, such as \"2-3.5\".]"
        ),
        Some(next) => format!(
            "\n[There is more. With {id} as the path, grep searches all of it, and read goes on \
             with {next}.]"
        ),
        None => format!("\n[To grep or read it again, give {id} as the path.]"),
    }
}

/// What stands in for the messages that a summary covers.
pub(crate) fn summary(text: &str, attachments: &[NamedId]) -> String {
    let mut summary = format!("[Summary of the conversation so far]\n{text}");
    for NamedId { name, id } in attachments {
        summary += &format!("\n[{name} is attachment {id}]");
    }
    summary
}
