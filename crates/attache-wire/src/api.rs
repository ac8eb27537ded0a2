//! The wire formats. Each module writes its request bodies, reads its stream events, and knows
//! where a body of its format keeps images and reasoning.

mod anthropic;
mod chat;
mod gemini;
mod ollama;
mod responses;

use serde::{Deserialize, Serialize};
use serde_json::Value;

use crate::failure::Failure;
use crate::json::Json;
use crate::reply::Draft;
use crate::request::Request;
use crate::route::Route;
use crate::shape::{Payload, Shape};
use crate::span::Members;

/// A wire format.
#[derive(Debug, Clone, Copy, PartialEq, Eq, Serialize, Deserialize)]
#[cfg_attr(feature = "schema", derive(schemars::JsonSchema))]
#[serde(rename_all = "kebab-case")]
pub enum Api {
    /// OpenAI's Chat Completions, which most local servers and gateways also speak.
    OpenaiChat,
    /// OpenAI's Responses.
    OpenaiResponses,
    /// Anthropic's Messages.
    Anthropic,
    /// Google's `generateContent`.
    Gemini,
    /// Ollama's own `/api/chat`.
    Ollama,
}

impl Api {
    /// The format of the conversations that are posted to a path, if it is one that hosted
    /// providers speak.
    pub fn of_path(path: &str) -> Option<Self> {
        const ENDINGS: [(Api, &[&str]); 4] = [
            (Api::OpenaiChat, &["/chat/completions"]),
            (
                Api::OpenaiResponses,
                &["/responses", "/responses/compact", "/responses/input_tokens"],
            ),
            (
                Api::Anthropic,
                &["/messages", "/messages/count_tokens", ":rawPredict", ":streamRawPredict"],
            ),
            (
                Api::Gemini,
                &[":generateContent", ":streamGenerateContent", ":countTokens", "/cachedContents"],
            ),
        ];
        let path = path.trim_end_matches('/');
        ENDINGS
            .iter()
            .find(|(_, endings)| endings.iter().any(|ending| path.ends_with(ending)))
            .map(|(api, _)| *api)
    }

    pub(crate) fn body<'a>(self, request: &'a Request, route: &'a Route) -> Json<'a> {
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

/// Lenient reading of events, in which a missing field is as good as an empty one.
pub(crate) trait Field {
    fn text(&self) -> &str;
    fn count(&self) -> u64;
    fn items(&self) -> &[Value];
}

impl Field for Value {
    fn text(&self) -> &str {
        self.as_str().unwrap_or_default()
    }

    fn count(&self) -> u64 {
        // No real count comes near this, and sums of a few cannot overflow.
        self.as_u64().unwrap_or_default().min(u32::MAX.into())
    }

    fn items(&self) -> &[Value] {
        self.as_array().map_or(&[], Vec::as_slice)
    }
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
