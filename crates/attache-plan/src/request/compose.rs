//! Turns stored messages into the provider-neutral request.

use std::collections::HashSet;

use attache_admit::Sight;
use attache_model::document::DocumentKind;
use attache_model::{
    Answer, Block as ViewBlock, Conversation, DocumentPart, Entry, ImagePart,
    MAX_DESCRIPTION_CHARS, Markers, Message, Part, Position, displayable,
};
use attache_wire::{self as wire, Block, Image, Output, OutputKind, Request, Route, ToolResult};
use sha2::{Digest, Sha256};

use super::documents;
use super::layout::{Layout, Place, Prefix};
use super::pictures::{Pictures, State};
use super::rendition::Rendition;
use crate::label;

const ZOOM_TOOL: &str = "zoom";
const NO_RESULT: &str = "The call was interrupted before it gave a result.";

pub(super) struct Composed {
    pub request: Request,
    pub prefix: Prefix,
    pub reasoning_after: u64,
}

/// Every tool call gets exactly one result, however the turn that made it ended.
///
/// Signed reasoning is bound to all that came before it. So everything composed is also hashed,
/// and if the part that was sent before no longer hashes the same, for whatever reason, the
/// reasoning up to here is dropped for good.
pub(super) fn compose(
    conversation: &Conversation,
    pictures: &Pictures<'_>,
    layout: &Layout,
    route: &Route,
) -> Composed {
    let has_vision = route.vision == Some(true);
    let mut tools = if route.tools { conversation.tools.clone() } else { Vec::new() };
    tools.retain(|tool| has_vision || tool.name != ZOOM_TOOL);
    let mut composer = Composer {
        conversation,
        pictures,
        layout,
        call_ids: HashSet::new(),
        open_calls: Vec::new(),
        has_vision,
        can_zoom: tools.iter().any(|tool| tool.name == ZOOM_TOOL),
        sight: layout.sight(route),
        can_read: documents::can_read(conversation, route),
        messages: Vec::new(),
        answers: Vec::new(),
        images: 0,
        hasher: Sha256::new_with_prefix(&conversation.system),
    };
    for tool in &tools {
        composer.hasher.update(
            [&tool.name, &tool.description, &tool.parameters.to_string()]
                .map(String::as_str)
                .concat(),
        );
    }

    let mut unchanged = false;
    let route_id = route.id();
    for entry in conversation.entries.iter().filter(|entry| !layout.omitted.contains(&entry.seq)) {
        composer.push(entry, &route_id);
        if let Some(prefix) = layout.prefix.as_ref().filter(|prefix| prefix.through == entry.seq) {
            unchanged = prefix.digest == composer.digest();
        }
    }

    let through = conversation.entries.last().map_or(0, |entry| entry.seq);
    let reasoning_after = if unchanged { layout.reasoning_after } else { through };
    let prefix = Prefix { through, digest: composer.digest() };
    let Composer { mut messages, answers, .. } = composer;
    for (_, index) in answers.into_iter().filter(|(seq, _)| *seq <= reasoning_after) {
        if let wire::Message::Assistant(outputs) = &mut messages[index] {
            outputs.iter_mut().for_each(|output| output.replay = None);
        }
    }
    Composed {
        request: Request { system: conversation.system.clone(), tools, messages },
        prefix,
        reasoning_after,
    }
}

struct Composer<'a> {
    conversation: &'a Conversation,
    pictures: &'a Pictures<'a>,
    layout: &'a Layout,
    /// Every call id that has been sent.
    call_ids: HashSet<String>,
    /// The stored ids of the last answer's calls, in order, until each has its result.
    open_calls: Vec<Option<String>>,
    has_vision: bool,
    can_read: bool,
    can_zoom: bool,
    sight: Sight,
    messages: Vec<wire::Message>,
    /// The sequence number of each answer, and its index in `messages`.
    answers: Vec<(u64, usize)>,
    images: usize,
    hasher: Sha256,
}

impl<'a> Composer<'a> {
    fn push(&mut self, entry: &Entry, route_id: &str) {
        self.hasher.update(entry.seq.to_le_bytes());
        match &entry.message {
            Message::User { .. } => {
                let blocks = self.blocks(entry);
                self.push_user(blocks);
            }
            Message::Summary { text, attachments, .. } => {
                let block = self.text(label::summary(text, attachments));
                self.push_user(vec![block]);
            }
            Message::Assistant { model, reply } => {
                self.push_answer(entry.seq, reply, model == route_id)
            }
            Message::Tool { call_id, is_error, .. } => {
                let mut blocks = if self.layout.elided.contains(&entry.seq) {
                    vec![self.text(label::ELIDED_RESULT.to_owned())]
                } else {
                    self.blocks(entry)
                };
                if blocks.is_empty() {
                    blocks.push(Block::Text("(no output)".to_owned()));
                }
                let index = self.open_calls.iter().position(|open| open.as_ref() == Some(call_id));
                if let (Some(index), Some(wire::Message::ToolResults(results))) =
                    (index, self.messages.last_mut())
                {
                    results[index].blocks = blocks;
                    results[index].is_error = *is_error;
                    self.open_calls[index] = None;
                }
            }
        }
    }

    fn push_answer(&mut self, seq: u64, reply: &Answer, is_own: bool) {
        if reply.outputs.iter().all(|output| output.text().is_none() && output.call().is_none()) {
            return;
        }
        if self.messages.is_empty() {
            self.push_user(Vec::new());
        }
        self.open_calls = reply.calls().map(|call| Some(call.id.clone())).collect();
        let mut outputs = reply.outputs.clone();
        let mut results = Vec::new();
        for Output { kind, replay } in &mut outputs {
            if !is_own {
                *replay = None;
            }
            let OutputKind::ToolCall(call) = kind else { continue };
            // Some servers reuse ids, and others refuse a conversation in which one recurs.
            if !self.call_ids.insert(call.id.clone()) {
                call.id += &format!("_{seq}_{}", results.len());
            }
            let blocks = vec![Block::Text(NO_RESULT.to_owned())];
            results.push(ToolResult {
                call_id: call.id.clone(),
                name: call.name.clone(),
                blocks,
                is_error: true,
            });
        }
        self.answers.push((seq, self.messages.len()));
        self.messages.push(wire::Message::Assistant(outputs));
        if !results.is_empty() {
            self.messages.push(wire::Message::ToolResults(results));
        }
    }

    /// A prompt that was never answered runs on into the next, since roles must alternate.
    fn push_user(&mut self, blocks: Vec<Block>) {
        match self.messages.last_mut() {
            Some(wire::Message::User(earlier)) => earlier.extend(blocks),
            _ if blocks.is_empty() => {
                self.messages.push(wire::Message::User(vec![Block::Text("(empty)".to_owned())]))
            }
            _ => self.messages.push(wire::Message::User(blocks)),
        }
    }

    fn blocks(&mut self, entry: &Entry) -> Vec<Block> {
        let mut blocks = Vec::new();
        let mut number = 0;
        for (position, part) in entry.parts() {
            number += usize::from(part.is_image() && !part.is_page());
            let place = Place { position, picture: 0 };
            let text = match part {
                _ if self.conversation.detached.contains(&position) => {
                    withheld(part, label::DETACHED)
                }
                _ if entry.failed && part.name().is_some() => withheld(part, label::REJECTED),
                Part::Document(document) => self.push_view(document, position, &mut blocks),
                _ if part.is_image() && self.layout.rejected.contains(&place) => {
                    withheld(part, label::REJECTED)
                }
                _ if part.is_image() => {
                    self.image_label(place, &label::subject(number, part), part.as_image(), false)
                }
                _ => part.to_text(),
            };
            if !text.trim().is_empty() {
                blocks.push(self.text(text));
            }
            if part.is_image() {
                blocks.extend(self.pieces(place));
            }
        }
        blocks
    }

    /// Adds a document's view up to its last picture that is shown, and gives the text after that.
    fn push_view(
        &mut self,
        document: &DocumentPart,
        position: Position,
        blocks: &mut Vec<Block>,
    ) -> String {
        let Markers { begin, end } = document.markers();
        let mut text = begin + "\n";
        let mut place = Place { position, picture: 0 };
        for block in &document.view.blocks {
            match block {
                ViewBlock::Text { text: more } => text += more,
                ViewBlock::Picture(picture) => {
                    let is_pdf = document.kind == DocumentKind::Pdf;
                    text += &self.image_label(place, document.name.as_str(), Some(picture), is_pdf);
                    text += "\n";
                    if matches!(self.state(place), Some(State::Shown { .. })) {
                        blocks.push(self.text(std::mem::take(&mut text)));
                        blocks.extend(self.pieces(place));
                    }
                    place.picture += 1;
                }
            }
        }
        if !text.is_empty() && !text.ends_with('\n') {
            text += "\n";
        }
        text += &end;
        if document.is_kept() && self.can_read {
            text += &label::way_to_the_rest(document);
        }
        text
    }

    /// The line that goes before the image at `place`, or that stands in for it.
    fn image_label(
        &self,
        place: Place,
        subject: &str,
        image: Option<&ImagePart>,
        is_pdf: bool,
    ) -> String {
        if let Some(State::Shown { pieces, flattened }) = self.state(place) {
            let notes = image.map(|image| self.notes(image, pieces, *flattened, is_pdf));
            return label::shown(subject, &notes.unwrap_or_default());
        }
        let from_document = image.filter(|image| image.page);
        let subject = match from_document.and_then(|image| image.description.as_deref()) {
            Some(whence) => format!("{subject}; {}", displayable(whence, MAX_DESCRIPTION_CHARS)),
            None => subject.to_owned(),
        };
        if self.layout.rejected.contains(&place) {
            label::withheld(&subject, label::REJECTED)
        } else if from_document.is_some() && !self.has_vision {
            label::withheld(&subject, label::NO_VISION)
        } else {
            let readable = image.filter(|_| self.can_read);
            label::evicted(&subject, readable.map(|image| image.attachment.id))
        }
    }

    /// What the model should know of an image that is sent as these pieces.
    fn notes(
        &self,
        image: &ImagePart,
        pieces: &[Rendition],
        flattened: bool,
        is_pdf: bool,
    ) -> Vec<String> {
        let original = image.origin.size;
        let grid = self.sight.grid(image.attachment.size());
        let (size, is_reduced) = match pieces {
            [whole] => {
                let seen = (self.sight.on_server)(whole.size);
                let is_reduced = seen.width < original.width || seen.height < original.height;
                (label::resized(original, seen), is_reduced)
            }
            tiles => (Some(label::tiled(original, tiles.len(), &image.tile_regions, grid)), true),
        };
        let mut notes = Vec::new();
        if flattened {
            notes.push(size.unwrap_or_else(|| original.to_string()));
            notes.push(label::FLATTENED.to_owned());
        } else {
            notes.extend(size);
        }
        notes.extend(image.description.iter().map(|text| displayable(text, MAX_DESCRIPTION_CHARS)));
        // A PDF's page can always be drawn larger.
        if self.can_zoom && (is_reduced || is_pdf) {
            notes.push(label::way_to_zoom(image.attachment.id, grid));
        }
        notes
    }

    fn state(&self, place: Place) -> Option<&'a State> {
        self.pictures.get(place).map(|picture| &picture.state)
    }

    /// The image at `place`, or its tiles, if it is shown.
    fn pieces(&mut self, place: Place) -> Vec<Block> {
        let Some(State::Shown { pieces, .. }) = self.state(place) else { return Vec::new() };
        let block = |piece: &Rendition| {
            self.hasher.update(&piece.key);
            let tag = self.images;
            self.images += 1;
            Block::Image(Image {
                media_type: piece.format.media_type(),
                bytes: piece.bytes.clone(),
                tag,
            })
        };
        pieces.iter().map(block).collect()
    }

    fn text(&mut self, text: String) -> Block {
        self.hasher.update(&text);
        Block::Text(text)
    }

    fn digest(&self) -> String {
        hex::encode(self.hasher.clone().finalize())
    }
}

fn withheld(part: &Part, reason: &str) -> String {
    label::withheld(&format!("Attachment {}", part.name().unwrap_or_default()), reason)
}
