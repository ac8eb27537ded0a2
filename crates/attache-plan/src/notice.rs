//! What the user is told of the changes to a request. `images` is a list of names, or a count.

use attache_model::{Code, Notice};

pub(crate) fn replanned(change: &str) -> Notice {
    Notice::new(Code::Replanned, format!("the provider refused the request; {change}"))
}

pub(crate) fn evicted(images: &str) -> Notice {
    let message = format!("to stay within the model's limits, labels now stand in for {images}");
    Notice::new(Code::ImagesLabelled, message)
}

pub(crate) fn untiled(images: &str) -> Notice {
    let message = format!(
        "the tiles of {images} do not fit the request, so the model gets the whole picture, scaled down"
    );
    Notice::new(Code::TilesDropped, message)
}

pub(crate) fn shrunk(images: &str) -> Notice {
    let message = format!("to fit the request, the model gets a smaller copy of {images}");
    Notice::new(Code::ImagesShrunk, message)
}

pub(crate) fn results_elided(count: usize) -> Notice {
    let message = format!("the model's context is full; {}", labels_for_results(count));
    Notice::new(Code::ResultsLabelled, message)
}

pub(crate) fn stripped(images: &str) -> Notice {
    Notice::new(Code::MetadataRemoved, format!("{images} stripped of metadata"))
}

pub(crate) fn resized(images: &str) -> Notice {
    Notice::new(Code::ImageScaled, format!("{images} resized"))
}

pub(crate) fn cut_short(images: &str) -> Notice {
    Notice::new(Code::CutShort, format!("{images} cut short and completed in grey"))
}

pub(crate) fn withheld(images: &str) -> Notice {
    Notice::new(Code::ImageWithheld, format!("{images} unusable and replaced by labels"))
}

pub(crate) fn first_frame(images: &str) -> Notice {
    Notice::new(Code::PicturesLeftOut, format!("{images} cut to the first frame"))
}

pub(crate) fn normalised(images: &str) -> Notice {
    Notice::new(Code::ImageNormalised, format!("{images} normalised"))
}

pub(crate) fn reasoning_dropped() -> Notice {
    Notice::new(Code::ReasoningDropped, "earlier reasoning left out")
}

pub(crate) fn labels_for(what: &str) -> String {
    format!("sending labels in place of {what}")
}

pub(crate) fn labels_for_results(count: usize) -> String {
    labels_for(&format!("{count} of this turn's tool results"))
}

pub(crate) fn image_count(count: usize) -> String {
    if count == 1 { "1 image".to_owned() } else { format!("{count} images") }
}

/// The first few names, and how many more there are.
pub(crate) fn name_list<'a>(names: impl Iterator<Item = &'a str>) -> String {
    const NAMED: usize = 3;
    let names: Vec<_> = names.collect();
    match names.split_at_checked(NAMED) {
        Some((first, rest)) if !rest.is_empty() => {
            format!("{} and {} more images", first.join(", "), rest.len())
        }
        _ => names.join(", "),
    }
}
