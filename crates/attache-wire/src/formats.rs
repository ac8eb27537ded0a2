//! The wire formats. Each module writes its request bodies, reads its stream events, and knows
//! where a body of its format keeps images and reasoning.

mod anthropic;
mod chat;
mod gemini;
mod ollama;
mod responses;

use serde_json::Value;

use crate::api::Api;
use crate::failure::Failure;
use crate::json::Json;
use crate::reply::Draft;
use crate::request::Request;
use crate::route::Route;
use crate::shape::{Payload, Shape};
use crate::span::Members;

impl Request {
    /// The body to post to [`Route::endpoint`]. Equal requests give equal bytes.
    pub fn to_body(&self, route: &Route) -> Vec<u8> {
        route.api.body(self, route).to_bytes()
    }

    /// The exact length of [`Self::to_body`], without the cost of encoding the images.
    pub fn body_len(&self, route: &Route) -> u64 {
        route.api.body(self, route).len()
    }

    /// The tags of the images at or under a place in the body, as [`crate::Cause::Media`] names it.
    pub fn images_at(&self, route: &Route, path: &[String]) -> Vec<usize> {
        let body = route.api.body(self, route);
        let node = body.descend(path.iter().map(String::as_str));
        node.into_iter().flat_map(|node| node.images()).map(|image| image.tag).collect()
    }
}

impl Api {
    fn body<'a>(self, request: &'a Request, route: &'a Route) -> Json<'a> {
        match self {
            Self::OpenaiChat => chat::body(request, route),
            Self::OpenaiResponses => responses::body(request, route),
            Self::Anthropic => anthropic::body(request, route),
            Self::Gemini => gemini::body(request, route),
            Self::Ollama => ollama::body(request, route),
        }
    }

    pub(crate) fn shape(self) -> &'static Shape {
        match self {
            Self::OpenaiChat => &chat::SHAPE,
            Self::OpenaiResponses => &responses::SHAPE,
            Self::Anthropic => &anthropic::SHAPE,
            Self::Gemini => &gemini::SHAPE,
            Self::Ollama => &ollama::SHAPE,
        }
    }

    pub(crate) fn apply_event(self, event: &Value, draft: &mut Draft) -> Result<(), Failure> {
        match self {
            Self::OpenaiChat => return chat::apply_event(event, draft),
            Self::OpenaiResponses => return responses::apply_event(event, draft),
            Self::Anthropic => anthropic::apply_event(event, draft),
            Self::Gemini => gemini::apply_event(event, draft),
            Self::Ollama => ollama::apply_event(event, draft),
        }
        Ok(())
    }
}

/// The image that a block holds, in any format's spelling: gateways take one inside another.
pub(crate) fn image_in<'a>(block: &Members<'a>) -> Option<Payload<'a>> {
    chat::image_in(block).or_else(|| gemini::image_in(block)).or_else(|| anthropic::image_in(block))
}

fn non_empty(text: &str) -> Option<&str> {
    (!text.is_empty()).then_some(text)
}

/// Joins neighbours of one role and leaves out empty turns, for APIs whose roles must alternate.
fn alternating<'a>(
    turns: impl Iterator<Item = (&'static str, Vec<Json<'a>>)>,
) -> Vec<(&'static str, Vec<Json<'a>>)> {
    let mut joined: Vec<(&str, Vec<Json<'a>>)> = Vec::new();
    for (role, blocks) in turns.filter(|(_, blocks)| !blocks.is_empty()) {
        match joined.last_mut() {
            Some((last, earlier)) if *last == role => earlier.extend(blocks),
            _ => joined.push((role, blocks)),
        }
    }
    joined
}
