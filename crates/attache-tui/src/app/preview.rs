//! What the model will get of a pasted file, in a few words.

use attache_engine::content::{Admitted, Assembled, Code, Part, human_bytes, text_tokens};
use ratatui_image::protocol::Protocol;

use crate::thumbnail::Graphics;
use crate::transcript::extent;

pub(crate) struct Preview {
    /// An image's size before and after, or a document's kind and extent.
    pub extent: String,
    pub bytes: String,
    /// How many images are sent, where that is worth saying.
    pub images: String,
    pub tokens: u64,
    /// What is left out of it, or masked.
    pub omissions: Vec<String>,
    pub thumbnail: Option<Protocol>,
}

impl Preview {
    pub(super) fn new(
        admitted: &Admitted,
        request: &Assembled,
        graphics: Option<Graphics>,
    ) -> Self {
        let sent = &request.images;
        let texts = admitted.parts.iter().filter(|part| !part.is_image());
        let text_bytes: u64 = texts.map(|part| part.to_text().len() as u64).sum();
        let image_bytes: u64 = sent.iter().map(|image| image.bytes.len() as u64).sum();
        let image_tokens: u64 = sent.iter().map(|image| image.tokens).sum();
        let sent_bytes = human_bytes(text_bytes + image_bytes);
        let subject = admitted.parts.first();

        let (extent, source_bytes) = match (subject, sent.first()) {
            (Some(Part::Image(image)), Some(first)) => {
                (format!("{} → {}", image.origin.size, first.size), Some(image.origin.bytes))
            }
            _ => (
                subject.and_then(extent).unwrap_or_default(),
                subject.and_then(Part::as_document).map(|document| document.source_bytes),
            ),
        };
        let images = match (subject.is_some_and(Part::is_image), sent.len()) {
            (_, 0) | (true, 1) => String::new(),
            (true, count) => format!(" in {count} images"),
            (false, 1) => " with 1 picture".to_owned(),
            (false, count) => format!(" with {count} pictures"),
        };
        let notices = admitted.notices.iter().chain(&request.notices);
        // The card says all that a notice of conversion does. An image's notices come with its turn.
        let omissions = notices.filter(|notice| {
            notice.code != Code::Converted && !subject.is_some_and(Part::is_image)
        });
        Self {
            extent,
            bytes: match source_bytes {
                Some(bytes) => format!("{} → {sent_bytes}", human_bytes(bytes)),
                None => sent_bytes,
            },
            images,
            tokens: text_tokens(text_bytes) + image_tokens,
            omissions: omissions.map(|notice| notice.message.clone()).collect(),
            thumbnail: graphics
                .zip(sent.first())
                .and_then(|(graphics, first)| graphics.thumbnail(&first.bytes)),
        }
    }
}
