//! Providers and models as the built-in catalogue and configuration files describe them.

use std::collections::BTreeMap;
use std::num::{NonZeroU32, NonZeroU64};

use serde::{Deserialize, Serialize};

use crate::api::Api;
use crate::tokens::ImageTokens;

/// A provider. With both `api` and `base_url` it is defined afresh. Otherwise it changes the
/// built-in one of the same name.
#[derive(Debug, Clone, Default, PartialEq, Deserialize)]
#[cfg_attr(feature = "schema", derive(schemars::JsonSchema))]
#[serde(default, deny_unknown_fields)]
pub struct ProviderSettings {
    /// The wire format.
    pub api: Option<Api>,
    /// The URL up to and including the version segment.
    pub base_url: Option<String>,
    /// The environment variable that holds the key, if one is needed.
    pub api_key_env: Option<String>,
    /// Headers to add or replace, such as an older `anthropic-version`.
    pub headers: BTreeMap<String, String>,
    /// Models by name. A name that ends in `*` covers all that begin so; longer matches win.
    pub models: BTreeMap<String, ModelSettings>,
}

/// A model.
#[derive(Debug, Clone, Default, PartialEq, Deserialize)]
#[cfg_attr(feature = "schema", derive(schemars::JsonSchema))]
#[serde(default, deny_unknown_fields)]
pub struct ModelSettings {
    /// What it takes. Images are sent only if this holds `image`. If unset, the server is asked.
    pub input: Option<Vec<Modality>>,
    /// Accepted as other catalogues write it, but never taken to mean image input.
    pub attachment: Option<bool>,
    /// Its context window in tokens.
    pub context: Option<NonZeroU64>,
    /// The most tokens in an answer, for APIs that require a figure.
    pub max_output: Option<NonZeroU32>,
    /// Whether it treats transparency soundly, so that images need no flattening.
    pub alpha: Option<bool>,
    /// Whether it can call tools.
    pub tools: Option<bool>,
    /// Whether it writes boxes in thousandths of a picture, and not in pixels.
    pub thousandths: Option<bool>,
    /// Whether requests mark the end of the prefix for the provider's prompt cache.
    pub cache_marks: Option<bool>,
    /// OpenAI's `detail` for images.
    pub detail: Option<String>,
    /// What an image costs.
    pub image_tokens: Option<ImageTokens>,
    /// What a request may hold.
    pub limits: LimitSettings,
}

/// What a request may hold.
#[derive(Debug, Clone, Copy, Default, PartialEq, Eq, Deserialize)]
#[cfg_attr(feature = "schema", derive(schemars::JsonSchema))]
#[serde(default, deny_unknown_fields)]
pub struct LimitSettings {
    /// The widest image.
    pub max_width: Option<NonZeroU32>,
    /// The tallest image.
    pub max_height: Option<NonZeroU32>,
    /// The largest area of an image.
    pub max_pixels: Option<NonZeroU64>,
    /// The longest base64 of one image.
    pub max_image_base64_bytes: Option<NonZeroU64>,
    /// The most images in a request, history included.
    pub max_images: Option<NonZeroU32>,
    /// The largest body.
    pub max_request_bytes: Option<NonZeroU64>,
    /// Larger images that a request may hold while it has few. Setting a size above clears it.
    pub few_images: Option<FewImages>,
}

/// An allowance for requests with few images. Only the proxy uses it.
#[derive(Debug, Clone, Copy, PartialEq, Eq, Deserialize)]
#[cfg_attr(feature = "schema", derive(schemars::JsonSchema))]
#[serde(deny_unknown_fields)]
pub struct FewImages {
    /// The most images in such a request.
    pub count: u32,
    /// The longest side of each.
    pub max_side: NonZeroU32,
}

/// A kind of input.
#[derive(Debug, Clone, Copy, PartialEq, Eq, Serialize, Deserialize)]
#[cfg_attr(feature = "schema", derive(schemars::JsonSchema))]
#[serde(rename_all = "lowercase")]
#[allow(missing_docs, reason = "the names say it all")]
pub enum Modality {
    Text,
    Image,
    Pdf,
    Audio,
    Video,
}
