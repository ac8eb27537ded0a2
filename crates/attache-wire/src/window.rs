//! The context window that a request asks Ollama for.

use serde_json::Value;

use crate::api::Api;
use crate::json::{Json, object};
use crate::route::Route;

/// The largest window for a model whose context nothing states.
const USUAL_CONTEXT: u64 = 128 << 10;
/// English takes about four. Code and other languages take fewer.
const BYTES_PER_TOKEN: u64 = 3;
/// Models spend from 256 to several thousand tokens on an image.
const IMAGE_TOKENS: u64 = 1500;
/// What stands before the size, which is the last thing in a body.
const SIZE_KEY: &str = r#""num_ctx":"#;

/// The size of the context in which Ollama runs a model.
///
/// All of it takes memory, and each change reloads the model. So a request asks for the smallest
/// power of two that holds it and an answer, within the model's context.
#[derive(Debug, Clone, Copy, PartialEq, Eq)]
pub struct Window {
    tokens: u64,
    most: u64,
}

impl Window {
    /// The window that a body from [`Request::to_body`](crate::Request::to_body) asks for, if the
    /// route's format has one.
    pub fn of(body: &[u8], route: &Route) -> Option<Self> {
        if route.api != Api::Ollama {
            return None;
        }
        let digits = body[size_offset(body)?..].strip_suffix(b"}}")?;
        Some(Self::new(serde_json::from_slice(digits).ok()?, route))
    }

    /// The window that the model is `loaded` with, if that will do, since it costs no reload.
    #[must_use]
    pub fn or_loaded(self, loaded: u64) -> Self {
        if (self.tokens..=self.most).contains(&loaded) {
            Self { tokens: loaded, ..self }
        } else {
            self
        }
    }

    /// The next size to try after a request did not fit, unless this is all that the model has.
    pub fn larger(self) -> Option<Self> {
        let tokens = self.tokens.saturating_mul(2).min(self.most);
        (tokens > self.tokens).then_some(Self { tokens, ..self })
    }

    /// A copy of `body` that asks for this window.
    pub fn applied_to(self, body: &[u8]) -> Vec<u8> {
        match size_offset(body) {
            Some(offset) => [&body[..offset], self.tokens.to_string().as_bytes(), b"}}"].concat(),
            None => body.to_vec(),
        }
    }

    /// Ends a body with the window that it is estimated to need.
    pub(crate) fn append_to(body: &mut Json<'_>, route: &Route) {
        let text = body.len_without_images() / BYTES_PER_TOKEN;
        let images = body.images().len() as u64 * IMAGE_TOKENS;
        let needed = text + images + u64::from(route.max_output);
        let window = Self::new(needed.next_power_of_two(), route);
        body.insert("options", object! { "num_ctx": Value::from(window.tokens) });
    }

    fn new(tokens: u64, route: &Route) -> Self {
        let most = route.context.unwrap_or(USUAL_CONTEXT);
        Self { tokens: tokens.min(most), most }
    }
}

fn size_offset(body: &[u8]) -> Option<usize> {
    let key = body.windows(SIZE_KEY.len()).rposition(|bytes| bytes == SIZE_KEY.as_bytes())?;
    Some(key + SIZE_KEY.len())
}
