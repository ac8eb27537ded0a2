//! One model at one provider, with everything needed to reach it.

use std::collections::BTreeMap;

use crate::api::Api;
use crate::settings::{FewImages, LimitSettings, Modality, ModelSettings};
use crate::tokens::ImageTokens;

const ANTHROPIC_VERSION: &str = "2026-10-21";

/// One model at one provider. The settings of the same names document the fields.
#[derive(Debug, Clone, PartialEq)]
#[allow(missing_docs, reason = "documented once, on the settings")]
pub struct Route {
    pub provider: String,
    pub model: String,
    pub api: Api,
    pub base_url: String,
    pub api_key_env: Option<String>,
    pub headers: BTreeMap<String, String>,
    /// Whether the model takes images, or `None` if nothing says.
    pub vision: Option<bool>,
    /// In tokens, or `None` if nothing says.
    pub context: Option<u64>,
    pub max_output: u32,
    pub alpha: bool,
    pub tools: bool,
    pub thousandths: bool,
    pub cache_marks: bool,
    pub detail: Option<String>,
    pub image_tokens: ImageTokens,
    pub limits: Limits,
}

/// What a request may hold. [`LimitSettings`] documents the fields.
#[derive(Debug, Clone, Copy, PartialEq, Eq)]
#[allow(missing_docs, reason = "documented once, on the settings")]
pub struct Limits {
    pub max_width: u32,
    pub max_height: u32,
    pub max_pixels: u64,
    pub max_image_base64_bytes: u64,
    pub max_images: u32,
    pub max_request_bytes: u64,
    pub few_images: Option<FewImages>,
}

/// Inside every limit that a hosted provider documents.
impl Default for Limits {
    fn default() -> Self {
        Self {
            max_width: 2000,
            max_height: 2000,
            max_pixels: 4_000_000,
            max_image_base64_bytes: 5_000_000,
            max_images: 20,
            max_request_bytes: 20_000_000,
            few_images: None,
        }
    }
}

impl Route {
    /// A route of which nothing is known but its address.
    pub fn new(provider: &str, model: &str, api: Api, base_url: &str) -> Self {
        Self {
            provider: provider.to_owned(),
            model: model.to_owned(),
            api,
            base_url: base_url.trim_end_matches('/').to_owned(),
            api_key_env: None,
            headers: BTreeMap::new(),
            vision: None,
            context: None,
            max_output: 8192,
            alpha: false,
            tools: true,
            thousandths: false,
            cache_marks: api == Api::Anthropic,
            detail: None,
            image_tokens: match api {
                Api::Anthropic => ImageTokens::Claude { max_side: 2576, max_tokens: 4784 },
                Api::Gemini => ImageTokens::Fixed { tokens: 1120 },
                Api::OpenaiChat | Api::OpenaiResponses | Api::Ollama => {
                    ImageTokens::Patches { max_side: 2048, budget: Some(2500), multiplier: 1.2 }
                }
            },
            limits: Limits::default(),
        }
    }

    /// The name that users write: `provider/model`.
    pub fn id(&self) -> String {
        format!("{}/{}", self.provider, self.model)
    }

    /// Where to post a request for a streamed answer.
    pub fn endpoint(&self) -> String {
        let Self { base_url, model, .. } = self;
        match self.api {
            Api::OpenaiChat => format!("{base_url}/chat/completions"),
            Api::OpenaiResponses => format!("{base_url}/responses"),
            Api::Anthropic => format!("{base_url}/messages"),
            Api::Gemini => format!("{base_url}/models/{model}:streamGenerateContent?alt=sse"),
            Api::Ollama => format!("{}/api/chat", self.server_root()),
        }
    }

    /// The base URL without `/v1` or `/api`, which is where local servers keep their own APIs.
    pub fn server_root(&self) -> &str {
        let url = &self.base_url;
        url.strip_suffix("/v1").or(url.strip_suffix("/api")).unwrap_or(url)
    }

    /// The headers of a request, by lower-case name.
    pub fn request_headers(&self, key: Option<&str>) -> BTreeMap<String, String> {
        let credential = key.map(|key| match self.api {
            Api::OpenaiChat | Api::OpenaiResponses | Api::Ollama => {
                ("authorization", format!("Bearer {key}"))
            }
            Api::Anthropic => ("x-api-key", key.to_owned()),
            Api::Gemini => ("x-goog-api-key", key.to_owned()),
        });
        let version = (self.api == Api::Anthropic)
            .then(|| ("anthropic-version", ANTHROPIC_VERSION.to_owned()));
        let own = [("content-type", "application/json".to_owned())]
            .into_iter()
            .chain(version)
            .chain(credential);
        let configured = self.headers.iter().map(|(name, value)| (name.as_str(), value.clone()));
        own.chain(configured).map(|(name, value)| (name.to_ascii_lowercase(), value)).collect()
    }

    pub(crate) fn apply(&mut self, settings: &ModelSettings) {
        set(
            &mut self.vision,
            settings.input.as_ref().map(|input| input.contains(&Modality::Image)),
        );
        set(&mut self.context, settings.context.map(u64::from));
        set(&mut self.max_output, settings.max_output);
        set(&mut self.alpha, settings.alpha);
        set(&mut self.tools, settings.tools);
        set(&mut self.thousandths, settings.thousandths);
        set(&mut self.cache_marks, settings.cache_marks);
        set(&mut self.detail, settings.detail.clone());
        set(&mut self.image_tokens, settings.image_tokens);
        self.limits.apply(settings.limits);
    }
}

impl Limits {
    /// The limits on a request with this many images.
    #[must_use]
    pub fn holding(self, images: usize) -> Self {
        let Some(few) = self.few_images.filter(|few| images <= few.count as usize) else {
            return self;
        };
        let side = few.max_side.get();
        Self { max_width: side, max_height: side, max_pixels: u64::from(side).pow(2), ..self }
    }

    fn apply(&mut self, settings: LimitSettings) {
        let sets_size =
            settings.max_width.or(settings.max_height).is_some() || settings.max_pixels.is_some();
        self.few_images = settings.few_images.or(self.few_images.filter(|_| !sets_size));
        set(&mut self.max_width, settings.max_width);
        set(&mut self.max_height, settings.max_height);
        set(&mut self.max_pixels, settings.max_pixels);
        set(&mut self.max_image_base64_bytes, settings.max_image_base64_bytes);
        set(&mut self.max_images, settings.max_images);
        set(&mut self.max_request_bytes, settings.max_request_bytes);
    }
}

fn set<T>(field: &mut T, value: Option<impl Into<T>>) {
    if let Some(value) = value {
        *field = value.into();
    }
}
