//! Finds the images, rounds and signed reasoning in a body that another program wrote.

use std::borrow::Cow;
use std::ops::Range;
use std::sync::Arc;

use crate::formats;
use crate::route::Route;
use crate::shape::{MediaType, Payload, Reasoning, Shape};
use crate::span::{Members, Span};

/// No format nests images more deeply than a document in a tool result.
const MAX_DEPTH: usize = 6;
/// The keys under which any format nests content, with their other spellings. All are searched in
/// every body, since gateways take one format's blocks inside another's.
const CONTAINERS: [&[&str]; 3] =
    [&["content", "parts"], &["output", "source"], &["functionResponse", "function_response"]];

/// Whether a body has a word that every inline image needs. It is much faster than outlining.
pub fn may_hold_images(body: &[u8]) -> bool {
    [&b"\"image"[..], b"\"inline", b"\"data:image"]
        .iter()
        .any(|word| memchr::memmem::find(body, word).is_some())
}

/// The `model` that a body names.
pub fn requested_model(body: &[u8]) -> Option<String> {
    Some(Span::root(body).members().get(&["model"])?.text()?.into_owned())
}

/// The bytes of a body that one of the paths in [`crate::Cause::Media`] points at.
pub fn range_at(body: &[u8], path: &[String]) -> Option<Range<usize>> {
    Span::root(body).descend(path).map(Span::range)
}

/// A map of a body, which an [`crate::Editor`] changes it by. Offsets are in bytes of that body.
pub struct Outline<'a> {
    /// In the order in which they are written.
    pub images: Vec<InlineImage<'a>>,
    /// The requests that the conversation has made so far, of which this is the last.
    pub rounds: Vec<Round>,
    pub(crate) reasoning: Vec<Reasoning>,
    pub(crate) body: &'a [u8],
    pub(crate) shape: &'static Shape,
}

/// The conversation up to a point at which the model was asked.
#[derive(Debug, Clone, Copy)]
pub struct Round {
    /// Where its last message ends.
    pub end: usize,
    /// How many images it holds.
    pub images: usize,
    /// The length of its body without them.
    pub text_bytes: u64,
}

/// An image whose data is in the body.
pub struct InlineImage<'a> {
    pub(crate) block: Span<'a>,
    pub(crate) payload: Payload<'a>,
    pub(crate) cache_mark: Option<Range<usize>>,
    pub(crate) placement: Placement,
}

/// What may stand in an image's place, and where words about it go.
#[derive(Clone)]
pub(crate) enum Placement {
    /// It is in a list that takes text.
    AmongText,
    /// It is in a list of images alone. Text goes at `note_at`, the start of the message's own
    /// list, since Gemini refuses anything after a function's response.
    AmongImages { siblings: Arc<Vec<Range<usize>>>, note_at: usize },
    /// An image is required here. Text goes in a message of its own, at `note_at`.
    Alone { note_at: usize },
}

impl<'a> InlineImage<'a> {
    /// Whether its data is a `data:` URL, and not bare base64.
    pub fn is_url(&self) -> bool {
        matches!(self.payload.media_type, MediaType::InUrl)
    }

    /// Its data as it is written, with quotes and escapes.
    pub fn raw_data(&self) -> &'a [u8] {
        self.payload.data.bytes()
    }

    /// Its data, if that is a string.
    pub fn data(&self) -> Option<Cow<'a, str>> {
        self.payload.data.text()
    }
}

impl<'a> Outline<'a> {
    /// Reads a body in the route's format. Whatever cannot be read is taken to hold nothing.
    pub fn read(body: &'a [u8], route: &Route) -> Self {
        let shape = route.api.shape();
        let mut outline =
            Self { images: Vec::new(), rounds: Vec::new(), reasoning: Vec::new(), body, shape };
        let mut root = Span::root(body).members();
        if let Some(wrapped) = root.get(shape.wrappers) {
            root = wrapped.members();
        }
        let Some(list) = root.get(&[shape.messages]) else { return outline };
        let mut round =
            Round { end: 0, images: 0, text_bytes: (body.len() - list.bytes().len()) as u64 };
        let mut is_waiting = false;
        let lone = (shape.takes_lone_objects && list.is_object()).then_some(list);
        for message in list.elements().chain(lone) {
            let members = message.members();
            let is_answer = is_answer(&members);
            if is_answer {
                if is_waiting {
                    outline.rounds.push(round);
                }
                outline.reasoning.extend((shape.bound_reasoning)(&members, &route.model));
            }
            is_waiting = !is_answer;
            if !(is_answer && shape.signs_pictures) {
                outline.search(&members, &Placement::Alone { note_at: message.end }, 0);
            }
            let data: usize =
                outline.images[round.images..].iter().map(|image| image.raw_data().len()).sum();
            let text_bytes = round.text_bytes + (message.bytes().len() - data + 1) as u64;
            round = Round { end: message.end, images: outline.images.len(), text_bytes };
        }
        outline.rounds.push(round);
        outline.images.sort_by_key(|image| image.block.start);
        outline
    }

    /// The offset of each answer whose reasoning is signed for all that came before it.
    pub fn reasoning_offsets(&self) -> impl Iterator<Item = usize> {
        self.reasoning.iter().map(Reasoning::start)
    }

    /// Looks only where formats put content, so that a tool's arguments are never touched.
    fn search(&mut self, members: &Members<'a>, outer: &Placement, depth: usize) {
        if depth >= MAX_DEPTH {
            return;
        }
        for container in CONTAINERS.iter().filter_map(|keys| members.get(keys)) {
            if container.is_object() {
                self.visit(container, outer, outer, depth);
                continue;
            }
            let blocks: Vec<_> = container.elements().collect();
            let is_parts = members.get(&["parts"]).is_some();
            let (placement, inner) = match (outer, blocks.first()) {
                (&Placement::Alone { note_at }, _) if is_parts && depth > 0 => {
                    let siblings = Arc::new(blocks.iter().map(|block| block.range()).collect());
                    (Placement::AmongImages { siblings, note_at }, outer.clone())
                }
                (_, Some(first)) if is_parts => {
                    (Placement::AmongText, Placement::Alone { note_at: first.start })
                }
                _ => (Placement::AmongText, outer.clone()),
            };
            for block in blocks {
                self.visit(block, &placement, &inner, depth);
            }
        }
    }

    /// `placement` holds if the block is an image, and `inner` for whatever is nested in it.
    fn visit(&mut self, block: Span<'a>, placement: &Placement, inner: &Placement, depth: usize) {
        let members = block.members();
        let Some(payload) = formats::image_in(&members) else {
            return self.search(&members, inner, depth + 1);
        };
        let mark = members.position(&["cache_control", "prompt_cache_breakpoint"]);
        let cache_mark = mark.map(|index| members.ranges().swap_remove(index));
        self.images.push(InlineImage { block, payload, cache_mark, placement: placement.clone() });
    }
}

fn is_answer(message: &Members<'_>) -> bool {
    let kind = message.text("type");
    matches!(&*message.text("role"), "assistant" | "model")
        || kind == "reasoning"
        || kind.ends_with("_call")
}
