//! A request in no provider's dialect.

use std::sync::Arc;

use attache_model::{Output, ToolSpec};

/// Everything that a model is sent.
#[derive(Debug, Clone, Default, PartialEq)]
pub struct Request {
    /// The system prompt. Empty means none.
    pub system: String,
    /// What the model may call.
    pub tools: Vec<ToolSpec>,
    /// The conversation, oldest first. Every tool call must be followed by its result.
    pub messages: Vec<Message>,
}

/// One step of a conversation.
#[derive(Debug, Clone, PartialEq)]
pub enum Message {
    /// What the user sent.
    User(Vec<Block>),
    /// What the model answered.
    Assistant(Vec<Output>),
    /// The results of all the calls in the answer before.
    ToolResults(Vec<ToolResult>),
}

/// A piece of a user message or tool result.
#[derive(Debug, Clone, PartialEq)]
pub enum Block {
    /// Text, which must not be empty.
    Text(String),
    /// An inline image.
    Image(Image),
}

/// An inline image.
#[derive(Debug, Clone, PartialEq)]
pub struct Image {
    /// `image/png` or `image/jpeg`.
    pub media_type: &'static str,
    /// The encoded image, before base64.
    pub bytes: Arc<Vec<u8>>,
    /// The caller's own number for the image, given back by [`Request::images_at`].
    pub tag: usize,
}

/// What one tool call returned.
#[derive(Debug, Clone, PartialEq)]
pub struct ToolResult {
    /// The id of the call.
    pub call_id: String,
    /// The name of the tool.
    pub name: String,
    /// Text and images. Where a format takes only text here, the images follow the results.
    pub blocks: Vec<Block>,
    /// Whether the call failed.
    pub is_error: bool,
}

impl ToolResult {
    /// The text blocks as one string, for APIs whose tool results are plain text.
    pub(crate) fn text(&self) -> String {
        let texts = self.blocks.iter().filter_map(|block| match block {
            Block::Text(text) => Some(text.as_str()),
            Block::Image(_) => None,
        });
        texts.collect::<Vec<_>>().join("\n")
    }

    pub(crate) fn images(&self) -> impl Iterator<Item = &Image> {
        self.blocks.iter().filter_map(|block| match block {
            Block::Text(_) => None,
            Block::Image(image) => Some(image),
        })
    }

    /// What introduces this result's images where they must travel outside it.
    pub(crate) fn images_heading(&self) -> Option<String> {
        self.images().next().map(|_| format!("[Images returned by tool call {}]", self.call_id))
    }
}

/// The length of `bytes` bytes once in base64, which is what providers count.
pub fn base64_len(bytes: u64) -> u64 {
    bytes.div_ceil(3) * 4
}
