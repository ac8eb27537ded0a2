//! Where a body keeps its images and its signed reasoning, in each wire format.

use std::ops::Range;
use std::sync::Arc;

use attache_admit::uri;
use attache_image::Format;
use attache_wire::{Api, Route};

use super::span::{Members, Span};

/// No format nests images more deeply than a document in a tool result.
const MAX_DEPTH: usize = 6;
const INLINE_DATA: &[&str] = &["inlineData", "inline_data"];
const CONTAINERS: [&[&str]; 3] =
    [&["content", "parts"], &["output", "source"], &["functionResponse", "function_response"]];

/// Whether a body has a word that every inline image needs. It is much faster than fitting.
pub fn may_hold_images(body: &[u8]) -> bool {
    [&b"\"image"[..], b"\"inline", b"\"data:image"]
        .iter()
        .any(|word| memchr::memmem::find(body, word).is_some())
}

/// The `model` that a body names.
pub fn requested_model(body: &[u8]) -> Option<String> {
    Some(Span::root(body).members().get(&["model"])?.text()?.into_owned())
}

#[derive(Default)]
pub(super) struct Outline<'a> {
    pub images: Vec<Slot<'a>>,
    /// The requests that the conversation has made so far, of which this is the last.
    pub rounds: Vec<Round>,
    pub reasoning: Vec<Reasoning>,
}

/// The conversation up to a point at which the model was asked.
pub(super) struct Round {
    /// Where its last message ends.
    pub end: usize,
    /// How many images it holds.
    pub images: usize,
    /// The length of its body without them.
    pub text_bytes: u64,
}

/// The signed parts of one message.
pub(super) struct Reasoning {
    pub siblings: Vec<Range<usize>>,
    pub signed: Vec<bool>,
}

/// One inline image.
pub(super) struct Slot<'a> {
    pub block: Span<'a>,
    /// Base64, or a `data:` URL.
    pub data: Span<'a>,
    pub media_type: MediaType<'a>,
    pub cache_mark: Option<Range<usize>>,
    pub surroundings: Surroundings,
}

pub(super) enum MediaType<'a> {
    InUrl,
    Member(Span<'a>),
    /// The member with this key has to be added.
    Missing(&'static str),
}

/// What may stand in an image's place, and where words about it go.
#[derive(Clone)]
pub(super) enum Surroundings {
    /// It is in a list that takes text.
    AmongText,
    /// It is in a list of images alone. Text goes at `note_at`, the start of the message's own
    /// list, since Gemini refuses anything after a function's response.
    AmongImages { siblings: Arc<Vec<Range<usize>>>, note_at: usize },
    /// An image is required here. Text goes in a message of its own, at `note_at`.
    Alone { note_at: usize },
}

impl<'a> Outline<'a> {
    pub(super) fn read(body: &'a [u8], route: &Route) -> Self {
        let key = match route.api {
            Api::Anthropic | Api::OpenaiChat | Api::Ollama => "messages",
            Api::OpenaiResponses => "input",
            Api::Gemini => "contents",
        };
        let mut outline = Self::default();
        let mut root = Span::root(body).members();
        if let Some(wrapped) = root.get(&["generateContentRequest", "generate_content_request"]) {
            root = wrapped.members();
        }
        let Some(list) = root.get(&[key]) else { return outline };
        let mut round =
            Round { end: 0, images: 0, text_bytes: (body.len() - list.bytes().len()) as u64 };
        let mut is_waiting = false;
        // Gemini takes one message in place of a list.
        let single = (route.api == Api::Gemini && list.is_object()).then_some(list);
        for message in list.elements().chain(single) {
            let members = message.members();
            let is_answer = is_answer(&members);
            if is_answer && std::mem::take(&mut is_waiting) {
                outline.rounds.push(Round { ..round });
            }
            is_waiting |= !is_answer;
            if is_answer {
                outline.reasoning.extend(Reasoning::of(&members, route));
            }
            // A picture that Gemini drew is signed, and must go back as it came.
            if !is_answer || route.api != Api::Gemini {
                outline.search(&members, &Surroundings::Alone { note_at: message.end }, 0);
            }
            let data: usize =
                outline.images[round.images..].iter().map(|slot| slot.data.bytes().len()).sum();
            let text_bytes = round.text_bytes + (message.bytes().len() - data + 1) as u64;
            round = Round { end: message.end, images: outline.images.len(), text_bytes };
        }
        outline.rounds.push(round);
        outline.images.sort_by_key(|slot| slot.block.start);
        outline
    }

    /// Looks only where formats put content, so that a tool's arguments are never touched.
    fn search(&mut self, members: &Members<'a>, outer: &Surroundings, depth: usize) {
        for container in
            CONTAINERS.iter().filter(|_| depth < MAX_DEPTH).filter_map(|keys| members.get(keys))
        {
            if container.is_object() {
                self.visit(container, outer, outer, depth);
                continue;
            }
            let blocks: Vec<_> = container.elements().collect();
            let is_parts = members.get(&["parts"]).is_some();
            let (surroundings, inner) = match (outer, is_parts && depth > 0, blocks.first()) {
                (Surroundings::Alone { note_at }, true, _) => {
                    let siblings = Arc::new(blocks.iter().map(|block| block.range()).collect());
                    (Surroundings::AmongImages { siblings, note_at: *note_at }, outer.clone())
                }
                (_, _, Some(first)) if is_parts => {
                    (Surroundings::AmongText, Surroundings::Alone { note_at: first.start })
                }
                _ => (Surroundings::AmongText, outer.clone()),
            };
            blocks.into_iter().for_each(|block| self.visit(block, &surroundings, &inner, depth));
        }
    }

    fn visit(
        &mut self,
        block: Span<'a>,
        surroundings: &Surroundings,
        inner: &Surroundings,
        depth: usize,
    ) {
        let members = block.members();
        let Some((data, media_type)) = inline_image(&members) else {
            return self.search(&members, inner, depth + 1);
        };
        let mark = members.position(&["cache_control", "prompt_cache_breakpoint"]);
        let cache_mark = mark.map(|index| members.ranges().swap_remove(index));
        self.images.push(Slot {
            block,
            data,
            media_type,
            cache_mark,
            surroundings: surroundings.clone(),
        });
    }
}

fn is_answer(message: &Members<'_>) -> bool {
    let kind = message.text("type");
    matches!(&*message.text("role"), "assistant" | "model")
        || kind == "reasoning"
        || kind.ends_with("_call")
}

fn inline_image<'a>(block: &Members<'a>) -> Option<(Span<'a>, MediaType<'a>)> {
    if let Some(url) = block.get(&["image_url"]) {
        let url = url.members().get(&["url"]).unwrap_or(url);
        let start = String::from_utf8_lossy(url.bytes().get(1..6)?);
        return uri::is_data_url(&start).then_some((url, MediaType::InUrl));
    }
    let file = block.get(&["file"]).map(Span::members);
    if let Some(url) = file.as_ref().unwrap_or(block).get(&["file_data"]) {
        return url.bytes().starts_with(b"\"data:image").then_some((url, MediaType::InUrl));
    }
    let (holder, keys) = match block.get(INLINE_DATA) {
        Some(holder) => (holder, ["mimeType", "mime_type"]),
        None => {
            (block.get(&["source"]).filter(|_| block.text("type") == "image")?, ["media_type"; 2])
        }
    };
    let holder = holder.members();
    let (data, declared) = (holder.get(&["data"])?, holder.get(&keys));
    // Gemini carries sound, video and documents in the same shape.
    let essence = attache_model::essence(&declared.and_then(Span::text).unwrap_or_default());
    let is_image =
        keys[0] == "media_type" || essence.starts_with("image/") || starts_like_image(data);
    is_image.then(|| (data, declared.map_or(MediaType::Missing(keys[0]), MediaType::Member)))
}

fn starts_like_image(base64: Span<'_>) -> bool {
    let start =
        String::from_utf8_lossy(base64.bytes().get(1..25).unwrap_or_default()).replace('\\', "");
    let start = uri::decode_any_base64(start.get(..16).unwrap_or_default(), u64::MAX);
    start.is_ok_and(|start| Format::sniff(&start).is_some())
}

impl Reasoning {
    /// Only Claude binds its reasoning to all that comes before. Other models need theirs back.
    fn of(message: &Members<'_>, route: &Route) -> Option<Self> {
        let (siblings, signed): (Vec<_>, Vec<_>) = match route.api {
            Api::Anthropic => (message.get(&["content"])?.elements())
                .map(|block| (block.range(), block.members().text("type").ends_with("thinking")))
                .unzip(),
            Api::OpenaiChat if !route.model.contains("gemini") => {
                let index = message.position(&["reasoning_details", "thinking_blocks"])?;
                (message.ranges(), (0..message.0.len()).map(|member| member == index).collect())
            }
            _ => return None,
        };
        signed.contains(&true).then_some(Self { siblings, signed })
    }
}
