//! Ollama's context window, and what it does with a conversation that is too long for it.

use serde_json::{Value, json};

use super::Received;
use super::shape::Api;

const DEFAULT_WINDOW: usize = 4096;
const IMAGE_TOKENS: usize = 768;

/// The provider's one model, when it plays Ollama.
#[derive(Debug, Default)]
pub(super) struct Model {
    context: usize,
    /// The name and the window of the last request.
    loaded: Option<(Value, usize)>,
}

impl Model {
    pub(super) fn new(context: usize) -> Self {
        Self { context, loaded: None }
    }

    pub(super) fn page(&self, path: &str) -> Option<Value> {
        match path {
            "/api/show" => Some(json!({
                "capabilities": ["completion", "vision", "tools"],
                "model_info": { "general.architecture": "gemma3", "gemma3.context_length": self.context },
            })),
            "/api/ps" => {
                let loaded = self.loaded.iter();
                let models: Vec<_> = loaded
                    .map(|(name, window)| json!({ "name": name, "context_length": window }))
                    .collect();
                Some(json!({ "models": models }))
            }
            _ => None,
        }
    }

    /// Leaves in `request` only the text and images that the model would see.
    pub(super) fn fit(&mut self, api: Api, request: &mut Received) -> Result<(), (u16, String)> {
        // Only Ollama's own format has these settings.
        let settings = if api == Api::Ollama { &request.json } else { &Value::Null };
        let asked = settings["options"]["num_ctx"].as_u64();
        let window = asked.map_or(DEFAULT_WINDOW, |tokens| tokens as usize).min(self.context);
        self.loaded = Some((request.json["model"].clone(), window));

        let fits = |&(text, images): &(usize, usize)| {
            tokens(&request.text[text..]) + (request.images.len() - images) * IMAGE_TOKENS <= window
        };
        if settings["truncate"] == false && !fits(&(0, 0)) {
            return Err((400, "the input length exceeds the context length".to_owned()));
        }
        let starts = &request.piece_starts;
        if let Some((text, images)) = starts.iter().copied().find(fits).or(starts.last().copied()) {
            request.text.drain(..text);
            request.images.drain(..images);
            request.image_paths.drain(..images);
        }
        Ok(())
    }
}

/// As in most tokenisers, each digit is a token, so figures cost far more than prose.
fn tokens(text: &str) -> usize {
    let digits = text.bytes().filter(u8::is_ascii_digit).count();
    digits + (text.len() - digits) / 4
}
