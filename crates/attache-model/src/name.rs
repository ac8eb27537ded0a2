//! Names and other short texts, reduced to what can be shown safely.

use std::fmt;

use icu_properties::props::{DefaultIgnorableCodePoint, GeneralCategory, NoncharacterCodePoint};
use icu_properties::{CodePointMapData, CodePointSetData};
use serde::{Deserialize, Serialize};

const MAX_NAME_BYTES: usize = 255;
const BRAILLE_BLANK: char = '\u{2800}';

/// A file name for people and models to read. It is never a path, and reducing it again changes
/// nothing. Deserialising reduces it too, so a hand-edited record cannot bring back a bad name.
#[derive(Debug, Clone, PartialEq, Eq, Hash, Serialize, Deserialize)]
#[cfg_attr(feature = "schema", derive(schemars::JsonSchema))]
#[serde(from = "String")]
pub struct DisplayName(String);

impl DisplayName {
    /// Keeps the displayable characters of the last path segment, up to 255 bytes. If none are
    /// left, the name is `image`.
    pub fn new(raw: &str) -> Self {
        let segment = raw.rsplit(['/', '\\']).next().unwrap_or_default();
        let visible = displayable(segment, MAX_NAME_BYTES);
        match visible[..visible.floor_char_boundary(MAX_NAME_BYTES)].trim_end() {
            "" | "." | ".." => Self::default(),
            name => Self(name.to_owned()),
        }
    }

    /// The cleaned name, safe to show.
    pub fn as_str(&self) -> &str {
        &self.0
    }
}

impl Default for DisplayName {
    fn default() -> Self {
        Self("image".to_owned())
    }
}

impl From<String> for DisplayName {
    fn from(raw: String) -> Self {
        Self::new(&raw)
    }
}

impl fmt::Display for DisplayName {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.pad(&self.0)
    }
}

/// One line of free text without its invisible, control and direction-changing characters, trimmed
/// and cut to `max_chars`.
pub fn displayable(text: &str, max_chars: usize) -> String {
    let visible = text.chars().filter(|&c| is_displayable(c)).skip_while(|&c| c == ' ');
    let mut text: String = visible.take(max_chars).collect();
    text.truncate(text.trim_end().len());
    text
}

/// Text without the control characters that a terminal would obey. Line feeds and tabs stay.
pub fn printable(text: &str) -> String {
    text.replace(|c: char| c.is_control() && c != '\n' && c != '\t', "")
}

fn is_displayable(c: char) -> bool {
    if c.is_ascii() {
        return !c.is_ascii_control();
    }
    // Bidirectional controls and isolates are among the format characters.
    let hidden_category = matches!(
        CodePointMapData::<GeneralCategory>::new().get(c),
        GeneralCategory::Control | GeneralCategory::Format | GeneralCategory::PrivateUse
    );
    !(hidden_category
        || c.is_whitespace()
        || c == BRAILLE_BLANK
        || CodePointSetData::new::<DefaultIgnorableCodePoint>().contains(c)
        || CodePointSetData::new::<NoncharacterCodePoint>().contains(c))
}
