//! The keys of `attache.json`, and what each does.

use std::collections::BTreeMap;
use std::convert::identity;
use std::num::{NonZeroU32, NonZeroU64, NonZeroUsize};

use attache_content::image::{Policy, Reencode};
use attache_content::{Deny, Oversize, Rules};
use attache_engine::{Command, ProjectSettings};
use attache_wire::ProviderSettings;
use encoding_rs::Encoding;
use schemars::JsonSchema;
use serde::Deserialize;
use serde_json::Value;

use super::document::Document;
use super::encoding_named;
use super::guard::{Guard, MOVE_IT, Owner};
use crate::output::Result;

/// Anyone can write a repository, so these keys are for the user's own file.
const USER_ONLY: &[&[&str]] = &[&["model"], &["provider"], &["attachment", "heif_converter"]];

/// Attaché's configuration: attache.json or attache.jsonc.
#[derive(Default, Deserialize, JsonSchema)]
#[serde(default, deny_unknown_fields)]
pub(super) struct ConfigFile {
    /// Where an editor finds this schema.
    #[serde(rename = "$schema")]
    _schema: Option<String>,
    /// The default model, as provider/model. Not allowed in a project's file.
    pub model: Option<String>,
    /// Providers to add or change, by name. Not allowed in a project's file.
    pub provider: Option<BTreeMap<String, ProviderSettings>>,
    /// What may be attached.
    attachment: AttachmentKeys,
    /// OpenCode's spelling of the image limits.
    media: MediaKeys,
    /// Prompt templates, by name.
    command: BTreeMap<String, Command>,
}

#[derive(Default, Deserialize, JsonSchema)]
#[serde(default, deny_unknown_fields)]
struct AttachmentKeys {
    /// Limits on images.
    image: Option<ImageKeys>,
    /// Limits on text.
    text: TextKeys,
    /// Limits on documents.
    document: DocumentKeys,
    /// Replace keys and passwords inside text with placeholders. A project's file cannot turn it
    /// off. Default: true.
    mask_secrets: Option<bool>,
    /// Files never to attach, in .gitignore syntax, besides the built-in ones. In the user's file,
    /// "!pattern" allows some again and an empty list allows all.
    deny: Option<Vec<String>>,
    /// Convert documents, and HEIC, AVIF, BMP and TIFF images, rather than refuse them. A project's
    /// file cannot turn it back on. Default: true.
    convert: Option<bool>,
    /// A program and its arguments that turn the HEIC or AVIF file {input} into the PNG file
    /// {output}. Not allowed in a project's file.
    heif_converter: Option<Vec<String>>,
}

#[derive(Default, Deserialize, JsonSchema)]
#[serde(default, deny_unknown_fields)]
struct ImageKeys {
    /// Shrink an image that is over the limits, rather than refuse it. Default: true.
    auto_resize: Option<bool>,
    /// The largest source file. Default: 20971520.
    max_source_bytes: Option<NonZeroU64>,
    /// Default: 2000.
    max_width: Option<NonZeroU32>,
    /// Default: 2000.
    max_height: Option<NonZeroU32>,
    /// The largest area. Default: 4000000.
    max_pixels: Option<NonZeroU64>,
    /// The largest stored image, in raw bytes. Default: 5242880.
    max_encoded_bytes: Option<NonZeroU64>,
    /// Whether an image that already fits is compressed again. Default: when_needed.
    reencode: Option<ReencodeKey>,
    /// The most tiles for a tall or wide capture; 1 turns tiling off. Default: 10.
    max_tiles: Option<NonZeroU32>,
    /// The most frames of a video or animation in one view; 1 sends an animation's first frame
    /// alone. A project's file can only lower it. Default: 8.
    max_frames: Option<NonZeroUsize>,
}

#[derive(Clone, Copy, Deserialize, JsonSchema)]
#[serde(rename_all = "snake_case")]
enum ReencodeKey {
    WhenNeeded,
    Always,
}

#[derive(Default, Deserialize, JsonSchema)]
#[serde(default, deny_unknown_fields)]
struct TextKeys {
    /// Default: 51200.
    max_bytes: Option<NonZeroUsize>,
    /// Default: 2000.
    max_lines: Option<NonZeroUsize>,
    /// What becomes of longer text. A project's file cannot undo "refuse". Default: outline.
    oversize: Option<OversizeKey>,
    /// What text is in when it is not UTF-8 and has no byte-order mark, such as windows-1252.
    encoding: Option<String>,
}

#[derive(Clone, Copy, Deserialize, JsonSchema)]
#[serde(rename_all = "snake_case")]
enum OversizeKey {
    Outline,
    Refuse,
}

#[derive(Default, Deserialize, JsonSchema)]
#[serde(default, deny_unknown_fields)]
struct DocumentKeys {
    /// The largest file. A project's file cannot raise it. Default: 268435456.
    max_bytes: Option<NonZeroU64>,
    /// The most pictures in one view of it. A project's file cannot raise it. Default: 10.
    max_pictures: Option<usize>,
}

#[derive(Default, Deserialize, JsonSchema)]
#[serde(default, deny_unknown_fields)]
struct MediaKeys {
    /// Limits on images, with no budget on the area beyond width times height.
    image: Option<MediaImageKeys>,
}

#[derive(Default, Deserialize, JsonSchema)]
#[serde(default, deny_unknown_fields)]
struct MediaImageKeys {
    /// Shrink an image that is over the limits, rather than refuse it. Default: true.
    auto_resize: Option<bool>,
    /// Default: 2000.
    max_width: Option<NonZeroU32>,
    /// Default: 2000.
    max_height: Option<NonZeroU32>,
    /// The largest stored image, as base64. Default: 5242880.
    max_base64_bytes: Option<NonZeroU64>,
}

impl ConfigFile {
    /// Reads a file and applies what it says of a project. The rest is left in the result.
    pub(super) fn load(
        document: &Document,
        owner: Owner,
        settings: &mut ProjectSettings,
    ) -> Result<Self> {
        let json = document.json()?;
        check_keys(document, &json, owner)?;
        let mut file: Self = document.deserialize(json)?;
        file.attachment.apply_guarded(Guard { document, owner, rules: &mut settings.rules })?;
        let Rules { image, text, encoding, deny, conversion, .. } = &mut settings.rules;
        if let Some(label) = &file.attachment.text.encoding {
            *encoding = Some(parse_encoding(label, owner).map_err(|(problem, hint)| {
                document.error(&["attachment", "text", "encoding"], problem, hint)
            })?);
        }
        set(&mut conversion.heif_command, file.attachment.heif_converter.take());
        file.attachment.image.iter().for_each(|keys| keys.apply(image));
        file.media.image.iter().for_each(|keys| keys.apply(image));
        set(&mut text.max_bytes, file.attachment.text.max_bytes);
        set(&mut text.max_lines, file.attachment.text.max_lines);
        if let Some(patterns) = &file.attachment.deny {
            apply_deny(patterns, owner, deny).map_err(|(problem, hint)| {
                document.error(&["attachment", "deny"], problem, hint)
            })?;
        }
        settings.commands.append(&mut file.command);
        Ok(file)
    }
}

/// Refuses the keys that deserve a better message than "unknown".
fn check_keys(document: &Document, json: &Value, owner: Owner) -> Result<()> {
    let has = |keys: &[&str]| !keys.iter().fold(json, |value, key| &value[key]).is_null();
    let base64 = ["attachment", "image", "max_base64_bytes"];
    if has(&base64) {
        let problem = "this block counts raw bytes, with max_encoded_bytes";
        return Err(document.error(
            &base64,
            problem,
            "use attachment.image.max_encoded_bytes, or media.image.max_base64_bytes",
        ));
    }
    if has(&["attachment", "image"]) && has(&["media", "image"]) {
        return Err(document.error(
            &["media", "image"],
            "attachment.image is set too, and both are the same limits",
            "keep only attachment.image",
        ));
    }
    match USER_ONLY.iter().find(|keys| owner == Owner::Project && has(keys)) {
        Some(keys) => Err(document.error(keys, "a project's file cannot set this", MOVE_IT)),
        None => Ok(()),
    }
}

/// What is wrong with a value, and what to do.
type Fault = (String, &'static str);

fn parse_encoding(label: &str, owner: Owner) -> std::result::Result<&'static Encoding, Fault> {
    let encoding = encoding_named(label).map_err(|problem| (problem, "correct the label"))?;
    // Any other would disguise a key, so that it is not masked.
    if owner == Owner::Project && !encoding.is_ascii_compatible() {
        return Err((
            "a project's file can only name an encoding that extends ASCII".to_owned(),
            MOVE_IT,
        ));
    }
    Ok(encoding)
}

fn apply_deny(
    patterns: &[String],
    owner: Owner,
    deny: &mut Deny,
) -> std::result::Result<(), Fault> {
    if owner == Owner::Project
        && (patterns.is_empty() || patterns.iter().any(|pattern| pattern.starts_with('!')))
    {
        return Err((
            "a project's file can only add patterns, not allow files".to_owned(),
            MOVE_IT,
        ));
    }
    if patterns.is_empty() {
        *deny = Deny::nothing();
    }
    patterns
        .iter()
        .try_for_each(|pattern| deny.add(pattern))
        .map_err(|problem| (problem, "write it as in a .gitignore file"))
}

impl AttachmentKeys {
    fn apply_guarded(&self, mut guard: Guard<'_>) -> Result<()> {
        let oversize = self.text.oversize.map(|key| match key {
            OversizeKey::Outline => Oversize::Outline,
            OversizeKey::Refuse => Oversize::Refuse,
        });
        guard.set(
            &["attachment", "convert"],
            self.convert,
            |rules| &mut rules.conversion.always,
            identity,
        )?;
        guard.set(
            &["attachment", "mask_secrets"],
            self.mask_secrets,
            |rules| &mut rules.mask_secrets,
            |masks| !masks,
        )?;
        guard.set(
            &["attachment", "text", "oversize"],
            oversize,
            |rules| &mut rules.oversize,
            |oversize| oversize != Oversize::Refuse,
        )?;
        guard.set(
            &["attachment", "image", "max_frames"],
            self.image.as_ref().and_then(|image| image.max_frames).map(NonZeroUsize::get),
            |rules| &mut rules.max_frames,
            identity,
        )?;
        guard.set(
            &["attachment", "document", "max_bytes"],
            self.document.max_bytes.map(NonZeroU64::get),
            |rules| &mut rules.document.max_bytes,
            identity,
        )?;
        guard.set(
            &["attachment", "document", "max_pictures"],
            self.document.max_pictures,
            |rules| &mut rules.document.max_pictures,
            identity,
        )
    }
}

impl ImageKeys {
    fn apply(&self, policy: &mut Policy) {
        set(&mut policy.auto_resize, self.auto_resize);
        set(&mut policy.max_source_bytes, self.max_source_bytes);
        set(&mut policy.max_width, self.max_width);
        set(&mut policy.max_height, self.max_height);
        set(&mut policy.max_pixels, self.max_pixels);
        set(&mut policy.max_encoded_bytes, self.max_encoded_bytes);
        set(&mut policy.max_tiles, self.max_tiles);
        match self.reencode {
            Some(ReencodeKey::WhenNeeded) => policy.reencode = Reencode::WhenNeeded,
            Some(ReencodeKey::Always) => policy.reencode = Reencode::Always,
            None => {}
        }
    }
}

impl MediaImageKeys {
    fn apply(&self, policy: &mut Policy) {
        const DEFAULT_BASE64_BYTES: u64 = 5_242_880;
        set(&mut policy.auto_resize, self.auto_resize);
        set(&mut policy.max_width, self.max_width);
        set(&mut policy.max_height, self.max_height);
        policy.max_pixels = u64::from(policy.max_width) * u64::from(policy.max_height);
        policy.max_encoded_bytes = match self.max_base64_bytes {
            Some(bytes) => bytes.get() / 4 * 3,
            None => policy.max_encoded_bytes.min(DEFAULT_BASE64_BYTES / 4 * 3),
        };
    }
}

fn set<T>(field: &mut T, value: Option<impl Into<T>>) {
    if let Some(value) = value {
        *field = value.into();
    }
}
