//! What is configured for every attachment, and what the user chooses for one prompt.

use std::path::PathBuf;
use std::sync::Arc;

use attache_image::Policy;
use attache_model::document::Parser;
use encoding_rs::Encoding;
use serde::{Deserialize, Serialize};

use crate::source::Deny;

/// The configured limits on what is attached.
#[derive(Debug, Clone)]
pub struct Rules {
    /// How large an image may be, and how it is normalised.
    pub image: Policy,
    /// The most frames of a video or an animation in one view. Default: 8.
    pub max_frames: usize,
    /// How much text goes into a prompt.
    pub text: TextLimits,
    /// What becomes of text that is too long, unless [`Options::oversize`] chooses.
    pub oversize: Oversize,
    /// What text is in when it is not UTF-8 and has no byte-order mark.
    pub encoding: Option<&'static Encoding>,
    /// How large a document may be, and how many of its pictures go into a prompt.
    pub document: DocumentLimits,
    /// Files that hold secrets.
    pub deny: Deny,
    /// Whether keys inside text give way to placeholders.
    pub mask_secrets: bool,
    /// For formats that no model takes.
    pub conversion: Conversion,
}

impl Default for Rules {
    fn default() -> Self {
        Self {
            image: Policy::default(),
            max_frames: 8,
            text: TextLimits::default(),
            oversize: Oversize::default(),
            encoding: None,
            document: DocumentLimits::default(),
            deny: Deny::default(),
            mask_secrets: true,
            conversion: Conversion::default(),
        }
    }
}

/// The limits on one attached text, after its lines are selected.
#[derive(Debug, Clone, Copy, PartialEq, Eq)]
pub struct TextLimits {
    /// Default: 51,200.
    pub max_bytes: usize,
    /// Default: 2,000.
    pub max_lines: usize,
}

impl Default for TextLimits {
    fn default() -> Self {
        Self { max_bytes: 51_200, max_lines: 2000 }
    }
}

/// What becomes of text that is over the limits.
#[derive(Debug, Clone, Copy, Default, PartialEq, Eq)]
pub enum Oversize {
    /// Its start, its end and a log's failures are shown, and all of it is stored to be read.
    #[default]
    Outline,
    /// It is refused, with a range to try.
    Refuse,
    /// Its first lines are kept, as one page of it.
    KeepStart,
    /// Its last lines are kept, and the user is told.
    KeepEnd,
}

/// Whether and how documents, and HEIC, AVIF, BMP and TIFF files, are converted.
#[derive(Debug, Clone)]
pub struct Conversion {
    /// Convert without being asked each time. Default: true.
    pub always: bool,
    /// A program and its arguments that turn the HEIC or AVIF file `{input}` into the PNG file
    /// `{output}`. If empty, the parser decodes HEIC, and the platform's usual program the rest.
    pub heif_command: Vec<String>,
    /// What opens documents. Without one they are refused.
    pub parser: Option<Arc<dyn Parser>>,
}

impl Default for Conversion {
    fn default() -> Self {
        Self { always: true, heif_command: Vec::new(), parser: None }
    }
}

/// The limits on one document.
#[derive(Debug, Clone, Copy, PartialEq, Eq)]
pub struct DocumentLimits {
    /// The longest file. Default: 256 MiB.
    pub max_bytes: u64,
    /// The most pictures in one view of it. Default: 10.
    pub max_pictures: usize,
}

impl Default for DocumentLimits {
    fn default() -> Self {
        Self { max_bytes: 256 << 20, max_pictures: 10 }
    }
}

/// Which of a document's pictures go with its text.
#[derive(Debug, Clone, Copy, Default, PartialEq, Eq, Serialize, Deserialize)]
#[cfg_attr(feature = "schema", derive(schemars::JsonSchema))]
#[serde(rename_all = "snake_case")]
pub enum Pictures {
    /// Those that show what the text does not.
    #[default]
    Auto,
    /// Every page and figure.
    All,
    /// The text alone.
    None,
}

/// What the user chose for one prompt.
#[derive(Debug, Clone, Default)]
pub struct Options {
    /// What becomes of text that is too long. The default leaves it to [`Rules::oversize`].
    pub oversize: Oversize,
    /// What text is in, whatever [`Rules::encoding`] says. A byte-order mark still wins.
    pub encoding: Option<&'static Encoding>,
    /// Which of a document's pictures are sent.
    pub pictures: Pictures,
    /// Attach files even if [`Rules::deny`] matches them, and mask no secrets in them.
    pub allow_denied: bool,
    /// Treat every `@` in the prompt as text.
    pub no_mentions: bool,
    /// Whether to convert what is not text or a usual image, if not as [`Conversion::always`] says.
    pub convert: Option<bool>,
    /// Refuse whatever is not an image.
    pub images_only: bool,
    /// If set, paths and `file:` URLs must lie in the project or one of these real folders.
    pub confine_to: Option<Vec<PathBuf>>,
}
