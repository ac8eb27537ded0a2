//! What a route without vision gets of a document: its text, and no pictures of its pages.

use attache_model::{Code, Conversation, DisplayName, Entry, Notice, Part, Position};
use attache_wire::Route;

use super::Layout;

/// A converted document, of which a route gets only the text.
pub(super) struct TextOnly<'a> {
    name: &'a DisplayName,
    /// The pictures of its pages.
    pub pages: Vec<Position>,
    pages_without_text: usize,
}

impl<'a> TextOnly<'a> {
    /// The documents in `entry` whose text has to stand alone. A scan has none, and is not among them.
    pub(super) fn in_entry(entry: &'a Entry, route: &Route) -> Vec<Self> {
        if route.vision == Some(true) {
            return Vec::new();
        }
        let mut documents: Vec<Self> = Vec::new();
        let mut parts = entry.parts().peekable();
        while let Some((position, part)) = parts.next() {
            let Some(page) = part.as_image().filter(|_| part.is_page()) else { continue };
            let name = &page.attachment.filename;
            // A page's text comes right after its picture, under the same name.
            let has_text =
                matches!(parts.peek(), Some((_, Part::File(text))) if text.name == *name);
            let mut document = documents.pop_if(|document| document.name == name).unwrap_or(Self {
                name,
                pages: Vec::new(),
                pages_without_text: 0,
            });
            document.pages.push(position);
            document.pages_without_text += usize::from(!has_text);
            documents.push(document);
        }
        documents.retain(|document| document.pages_without_text < document.pages.len());
        documents
    }

    fn notice(&self, route: &Route) -> Notice {
        let model = route.id();
        let name = self.name;
        let mut message =
            format!("{model} does not take images, so it gets only the text of {name}");
        if self.pages_without_text > 0 {
            message += &format!("; {} of its pages have none", self.pages_without_text);
        }
        Notice::new(Code::TextOnly, message)
    }
}

/// One for each document that this route gets for the first time, and without its pictures.
pub(super) fn notices(conversation: &Conversation, layout: &Layout, route: &Route) -> Vec<Notice> {
    let entries = conversation.entries.iter().filter(|entry| !entry.failed);
    entries
        .flat_map(|entry| TextOnly::in_entry(entry, route))
        .filter(|document| document.pages.iter().any(|&page| layout.is_new(page)))
        .map(|document| document.notice(route))
        .collect()
}
