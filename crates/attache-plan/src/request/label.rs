//! What the model is told about each image, and the user about several.

use attache_image::Size;
use attache_model::{DisplayName, MAX_DESCRIPTION_CHARS, NamedId, Part, displayable};

use super::rendition::Rendition;

/// What stands in for a tool's result that the context has no room for.
pub(super) const ELIDED: &str = "[This result is not shown, since the context has no room for it. \
    If you need it, ask for a smaller part.]";

/// What stands in for the messages that a summary covers.
pub(super) fn summary(text: &str, attachments: &[NamedId]) -> String {
    let mut summary = format!("[Summary of the conversation so far]\n{text}");
    for NamedId { name, id } in attachments {
        summary += &format!("\n[{name} is attachment {id}]");
    }
    summary
}

/// The line before an image that is shown. It never holds an absolute path.
pub(super) fn shown(number: usize, part: &Part, pieces: &[Rendition], flattened: bool) -> String {
    let mut notes = Vec::new();
    if let (Part::Image(image), [first, rest @ ..]) = (part, pieces) {
        let original = image.origin.size;
        if !rest.is_empty() {
            notes.push(format!(
                "originally {original}, shown as {} overlapping tiles from top to bottom",
                pieces.len()
            ));
        } else if let Some(change) = resized(original, first.size) {
            notes.push(change);
        } else if flattened {
            notes.push(original.to_string());
        }
        if flattened {
            notes.push("transparency flattened onto a plain background".to_owned());
        }
        notes.extend(image.description.iter().map(|text| displayable(text, MAX_DESCRIPTION_CHARS)));
    }
    let notes: String = notes.iter().flat_map(|note| ["; ", note]).collect();
    format!("[{}{notes}]", subject(number, part))
}

/// How the size that is sent differs from the original, if it does.
pub(crate) fn resized(original: Size, sent: Size) -> Option<String> {
    let holds = sent.width >= original.width && sent.height >= original.height;
    let change = if holds { "padded" } else { "scaled" };
    (sent != original).then(|| format!("originally {original}, {change} to {sent}"))
}

/// What stands in for an image that has given way.
pub(super) fn evicted(number: usize, part: &Part, can_read: bool) -> String {
    match part.as_image().filter(|_| can_read) {
        Some(image) => format!(
            "[{}; no longer shown; to see it again, read {}]",
            subject(number, part),
            image.attachment.id
        ),
        None => format!("[{}; no longer shown]", subject(number, part)),
    }
}

/// What stands in for an attachment that is not sent, and why.
pub(super) fn withheld(part: &Part, reason: &str) -> String {
    format!("[Attachment {} is not shown: {reason}]", part.name().unwrap_or_default())
}

/// A document's pages take no number, so that a user's "Image #2" is their second image.
fn subject(number: usize, part: &Part) -> String {
    let name = part.name().unwrap_or_default();
    let number = if part.is_page() { String::new() } else { format!("Image #{number}: ") };
    match part.as_image().and_then(|image| image.path.as_deref()).filter(|path| *path != name) {
        Some(path) => format!("{number}{name} at {}", displayable(path, MAX_DESCRIPTION_CHARS)),
        None => format!("{number}{name}"),
    }
}

/// The first few names, and how many more there are.
pub(super) fn name_list<'a>(names: impl Iterator<Item = &'a DisplayName>) -> String {
    const NAMED: usize = 3;
    let names: Vec<_> = names.map(DisplayName::as_str).collect();
    match names.split_at_checked(NAMED) {
        Some((first, rest)) if !rest.is_empty() => {
            format!("{} and {} more images", first.join(", "), rest.len())
        }
        _ => names.join(", "),
    }
}
