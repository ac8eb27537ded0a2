//! Changes the images and reasoning of an outlined body, and leaves every other byte alone.

use std::borrow::Cow;
use std::collections::BTreeMap;
use std::ops::Range;

use attache_model::Format;

use crate::outline::{InlineImage, Outline, Placement};
use crate::shape::MediaType;

/// A white PNG of 32 by 32 pixels, for a place where an image is required.
const BLANK: &str = "iVBORw0KGgoAAAANSUhEUgAAACAAAAAgCAAAAABWESUoAAAAGElEQVR42mP8z4AfMDGMKhhVMKpghCoAAKM9AT8q/1PbAAAAAElFTkSuQmCC";

/// Collects changes to a body. An image is named by its index in [`Outline::images`].
pub struct Editor<'a> {
    outline: &'a Outline<'a>,
    edits: Vec<Edit<'a>>,
    /// The lists of images alone that lose some, by where each starts.
    thinned: BTreeMap<usize, ThinnedList<'a>>,
}

/// A body with its changes made.
pub struct Edited {
    /// The bytes to post.
    pub body: Vec<u8>,
    /// Where the data of each image that was set starts in `body`, by the image's index.
    pub offsets: BTreeMap<usize, usize>,
}

struct Edit<'a> {
    range: Range<usize>,
    text: Cow<'a, str>,
    /// The image whose data this is.
    image: Option<usize>,
}

struct ThinnedList<'a> {
    siblings: &'a [Range<usize>],
    gone: Vec<bool>,
}

impl<'a> Editor<'a> {
    /// An editor that would give back the outline's body as it is.
    pub fn new(outline: &'a Outline<'a>) -> Self {
        Self { outline, edits: Vec::new(), thinned: BTreeMap::new() }
    }

    /// Gives an image new data, and the media type to match.
    pub fn set_image(&mut self, index: usize, format: Format, base64: &'a str) {
        self.fill(&self.outline.images[index], format, base64, Some(index));
    }

    /// Puts words as near to an image as the format allows.
    pub fn add_note(&mut self, index: usize, text: &str) {
        let image = &self.outline.images[index];
        let block = self.text_block(text, None);
        match image.placement {
            Placement::AmongText => self.insert(image.block.start, format!("{block},")),
            Placement::AmongImages { note_at, .. } => self.insert(note_at, format!("{block},")),
            // A lone part that was written in place of a list has no room beside it.
            Placement::Alone { .. } if self.outline.shape.takes_lone_objects => {}
            Placement::Alone { note_at } => {
                self.insert(note_at, format!(r#",{{"role":"user","content":[{block}]}}"#));
            }
        }
    }

    /// Takes an image out, and puts a label in its place or near it.
    pub fn replace_image(&mut self, index: usize, label: &str) {
        let image = &self.outline.images[index];
        match &image.placement {
            Placement::AmongText => {
                let block = self.text_block(label, image.cache_mark.clone());
                self.replace(image.block.range(), block);
            }
            Placement::AmongImages { siblings, .. } => {
                self.add_note(index, label);
                let list = self
                    .thinned
                    .entry(siblings[0].start)
                    .or_insert_with(|| ThinnedList { siblings, gone: vec![false; siblings.len()] });
                let place = siblings.partition_point(|sibling| sibling.start < image.block.start);
                list.gone[place] = true;
            }
            Placement::Alone { .. } => {
                self.fill(image, Format::Png, BLANK, None);
                self.add_note(index, label);
            }
        }
    }

    /// Takes out the signed reasoning of the answers before `offset`. An answer that may not be left
    /// empty gets `placeholder`.
    pub fn drop_reasoning_before(&mut self, offset: usize, placeholder: &str) {
        let outline = self.outline;
        for answer in outline.reasoning.iter().take_while(|answer| answer.start() < offset) {
            self.remove(&answer.siblings, &answer.signed);
            if outline.shape.refuses_empty_answers && !answer.signed.contains(&false) {
                let end = answer.siblings[answer.siblings.len() - 1].end;
                self.insert(end, self.text_block(placeholder, None));
            }
        }
    }

    /// Makes all the changes in one pass.
    pub fn finish(mut self) -> Edited {
        for list in std::mem::take(&mut self.thinned).into_values() {
            self.remove(list.siblings, &list.gone);
        }
        self.edits.sort_by_key(|edit| (edit.range.start, edit.range.end));
        let original = self.outline.body;
        let added: usize = self.edits.iter().map(|edit| edit.text.len()).sum();
        let removed: usize = self.edits.iter().map(|edit| edit.range.len()).sum();

        let mut body = Vec::with_capacity((original.len() + added).saturating_sub(removed));
        let mut offsets = BTreeMap::new();
        let mut copied = 0;
        for Edit { range, text, image } in self.edits {
            // What lies inside a part that has been removed goes with it.
            let Some(between) = original.get(copied..range.start) else { continue };
            body.extend_from_slice(between);
            if let Some(index) = image {
                offsets.insert(index, body.len());
            }
            body.extend_from_slice(text.as_bytes());
            copied = range.end;
        }
        body.extend_from_slice(&original[copied..]);
        Edited { body, offsets }
    }

    /// A block of plain text, which takes over the member of the body at `cache_mark`.
    fn text_block(&self, text: &str, cache_mark: Option<Range<usize>>) -> String {
        let mut block = (self.outline.shape.text_block)(text).to_bytes();
        if let Some(mark) = cache_mark {
            let members = block.strip_suffix(b"}").unwrap_or(&block);
            block = [members, b",", &self.outline.body[mark], b"}"].concat();
        }
        String::from_utf8_lossy(&block).into_owned()
    }

    fn fill(
        &mut self,
        image: &InlineImage<'_>,
        format: Format,
        base64: &'a str,
        index: Option<usize>,
    ) {
        let data = image.payload.data.range();
        let media_type = format.media_type();
        let (opening, closing) = match image.payload.media_type {
            MediaType::InUrl => (format!("\"data:{media_type};base64,"), "\"".to_owned()),
            MediaType::Missing(key) => ("\"".to_owned(), format!(r#"","{key}":"{media_type}""#)),
            MediaType::Member(declared) => {
                self.replace(declared.range(), format!("\"{media_type}\""));
                ("\"".to_owned(), "\"".to_owned())
            }
        };
        self.insert(data.start, opening);
        self.insert(data.end, closing);
        self.edits.push(Edit { range: data, text: base64.into(), image: index });
    }

    /// Takes items out of a list or an object, each with one of the commas beside it.
    fn remove(&mut self, siblings: &[Range<usize>], gone: &[bool]) {
        let first_kept = gone.iter().position(|gone| !gone).unwrap_or(gone.len());
        for (index, item) in siblings.iter().enumerate().filter(|(index, _)| gone[*index]) {
            let with_comma = if index > first_kept {
                siblings[index - 1].end..item.end
            } else {
                item.start..siblings.get(index + 1).map_or(item.end, |next| next.start)
            };
            self.replace(with_comma, String::new());
        }
    }

    fn insert(&mut self, at: usize, text: String) {
        self.replace(at..at, text);
    }

    fn replace(&mut self, range: Range<usize>, text: String) {
        self.edits.push(Edit { range, text: text.into(), image: None });
    }
}
