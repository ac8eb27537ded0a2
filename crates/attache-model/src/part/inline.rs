//! File parts that other tools wrote with their bytes inline.
//!
//! The row is never rewritten. Each field is cleaned on its way into a request instead.

use serde::{Deserialize, Serialize};
use serde_json::{Map, Value};

use super::Link;
use crate::media_type::{declared_format, essence};
use crate::name::{DisplayName, displayable};
use crate::picture::Format;

/// An imported file part, exactly as it was written.
#[derive(Debug, Clone, PartialEq, Serialize, Deserialize)]
#[cfg_attr(feature = "schema", derive(schemars::JsonSchema))]
pub struct InlinePart(pub Map<String, Value>);

/// What an inline part contributes to a request.
#[allow(missing_docs, reason = "the names say it all")]
pub enum InlineContent<'a> {
    Image { format: Format, base64: &'a str },
    Link(Link),
    Nothing,
}

impl InlinePart {
    /// The image's bytes, if it is one whose base64 can be read.
    pub fn image_bytes(&self) -> Option<Vec<u8>> {
        let InlineContent::Image { base64, .. } = self.content() else { return None };
        base64_simd::forgiving_decode_to_vec(base64.as_bytes()).ok()
    }

    /// The name that the row gives, cleaned.
    pub fn name(&self) -> Option<DisplayName> {
        self.field("filename").map(DisplayName::new)
    }

    /// What the row turns out to hold.
    pub fn content(&self) -> InlineContent<'_> {
        let mime = self.field("mime").or_else(|| self.field("media_type"));
        let data = self.field("data");
        let url = self.field("url");
        // The scheme is judged as it would be sent, with hidden characters gone.
        let start = essence(&displayable(url.unwrap_or_default(), 32));
        let in_url =
            url.filter(|_| start.starts_with("data:")).and_then(|url| url.split_once(";base64,"));
        let base64 = data.or(in_url.map(|(_, payload)| payload));
        if let (Some(format), Some(base64)) = (mime.and_then(declared_format), base64) {
            return InlineContent::Image { format, base64 };
        }

        // A refused image must not reach the model as a page of base64 text.
        let is_image = data.is_some()
            || start.starts_with("data:image/")
            || mime.is_some_and(|mime| essence(mime).starts_with("image/"));
        let owned = |key| self.field(key).map(str::to_owned);
        match url {
            _ if is_image && start.starts_with("data:") => InlineContent::Nothing,
            Some(url) if !start.is_empty() => InlineContent::Link(Link {
                uri: url.to_owned(),
                name: owned("filename"),
                title: owned("title"),
                description: owned("description"),
                mime: mime.map(str::to_owned),
            }),
            _ => InlineContent::Nothing,
        }
    }

    fn field(&self, key: &str) -> Option<&str> {
        self.0.get(key)?.as_str().filter(|value| !value.is_empty())
    }
}
