//! Why no acceptable request can be made.

use attache_image::ImageError;
use attache_model::{AttachmentId, Code, DisplayName, Explain, Remedy};
use attache_store::StoreError;

/// A permanent failure, found before anything is sent.
#[derive(Debug, Clone, PartialEq, Eq, thiserror::Error)]
#[allow(missing_docs, reason = "the messages document the variants")]
pub enum RequestError {
    #[error("{model} does not take images, and {name} is one{}", if *in_history { " from earlier in this session" } else { "" })]
    UnsupportedCapability { model: String, name: DisplayName, in_history: bool },
    #[error("{name}: its pages have no text, and {model} does not take images")]
    Scan { model: String, name: DisplayName },
    #[error("{name}: a recording is sent as frames, and {model} does not take images")]
    Recording { model: String, name: DisplayName },
    #[error("the prompt has {count} images, exceeding the model's limit of {limit} in a request")]
    TooManyImages { count: usize, limit: usize },
    #[error("the request would be {bytes} bytes, exceeding the model's {limit}-byte limit")]
    BodyTooLarge { bytes: u64, limit: u64 },
    #[error("{name} ({id}) cannot be prepared for this model: {source}")]
    Derive { id: AttachmentId, name: DisplayName, source: ImageError },
    #[error(transparent)]
    Store(#[from] StoreError),
}

impl RequestError {
    /// The stored image that is at fault, if it is one image.
    pub fn object(&self) -> Option<AttachmentId> {
        match self {
            Self::Derive { id, .. } => Some(*id),
            Self::Store(error) => error.object(),
            _ => None,
        }
    }
}

impl Explain for RequestError {
    fn code(&self) -> Code {
        match self {
            Self::UnsupportedCapability { .. } | Self::Scan { .. } | Self::Recording { .. } => {
                Code::UnsupportedCapability
            }
            Self::TooManyImages { .. } => Code::TooManyImages,
            Self::BodyTooLarge { .. } => Code::RequestTooLarge,
            Self::Derive { source, .. } => source.code(),
            Self::Store(error) => error.code(),
        }
    }

    fn remedies(&self) -> Vec<Remedy> {
        let advice = match self {
            Self::UnsupportedCapability { .. } => {
                let declare = "set \"input\": [\"text\", \"image\"] on this one if it has it";
                return vec![Remedy::ChooseModel { needs_vision: true }, Remedy::advice(declare)];
            }
            Self::Scan { .. } | Self::Recording { .. } => {
                return vec![Remedy::ChooseModel { needs_vision: true }];
            }
            Self::Store(error) => return error.remedies(),
            Self::TooManyImages { .. } => "spread the images over several prompts",
            Self::BodyTooLarge { .. } => "attach less at once",
            Self::Derive { source: ImageError::EncodedTooLarge { .. }, .. } => {
                "raise the model's max_image_base64_bytes"
            }
            Self::Derive { .. } => {
                "raise attachment.image.max_pixels, max_width and max_height to what admitted it"
            }
        };
        vec![Remedy::advice(advice)]
    }
}
