//! The names of the wire formats.

use serde::{Deserialize, Serialize};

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
}
