//! What some bytes are, whatever they are called.

use attache_image::Format;
use encoding_rs::Encoding;

use crate::convertible::ConvertibleFormat;
use crate::error::AdmitErrorKind;

/// How much of a file's start tells text from binary data.
pub(crate) const TEXT_SNIFF_BYTES: usize = 8 << 10;

pub(super) enum Kind {
    Image(Format),
    /// With its start.
    Text(String),
    Convertible(ConvertibleFormat),
    Binary(AdmitErrorKind),
}

impl Kind {
    /// The start of a source is enough. Text is in `encoding`, unless it has a byte-order mark.
    pub(super) fn of(bytes: &[u8], encoding: &'static Encoding) -> Self {
        if let Some(format) = Format::sniff(bytes) {
            return Self::Image(format);
        }
        if let Some(format) = ConvertibleFormat::sniff(bytes) {
            return Self::Convertible(format);
        }
        let (start, _, _) = encoding.decode(&bytes[..bytes.len().min(TEXT_SNIFF_BYTES)]);
        // The cut may have split the last character.
        let uncut = start.strip_suffix(char::REPLACEMENT_CHARACTER).unwrap_or(&start);
        let is_sound = !uncut.contains(['\0', char::REPLACEMENT_CHARACTER]);
        // A UTF-16 byte-order mark also passes for the start of an MP3 frame.
        let known = (!is_sound && Encoding::for_bom(bytes).is_none()).then(|| infer::get(bytes));
        match known.flatten().filter(|known| known.matcher_type() != infer::MatcherType::Text) {
            Some(known) => Self::Binary(AdmitErrorKind::KnownBinary {
                extension: known.extension(),
                media_type: known.mime_type(),
            }),
            None if start.contains('\0') => Self::Binary(AdmitErrorKind::UnknownBinary),
            None => Self::Text(start.into_owned()),
        }
    }

    pub(super) fn media_type(&self) -> &'static str {
        match self {
            Self::Image(format) => format.media_type(),
            Self::Text(_) => "text/plain",
            Self::Convertible(format) => format.media_type(),
            Self::Binary(AdmitErrorKind::KnownBinary { media_type, .. }) => media_type,
            Self::Binary(_) => "application/octet-stream",
        }
    }
}

/// What text that should have been an image usually is: a failed download or a placeholder.
pub(super) fn not_an_image(start: &str) -> AdmitErrorKind {
    let actual = match start.trim_start() {
        "" => "empty",
        text if text.contains(char::REPLACEMENT_CHARACTER) => {
            return attache_image::ImageError::UnknownFormat.into();
        }
        text if text.starts_with("version https://git-lfs") => "a Git LFS pointer",
        text if text.contains("<svg") => "SVG text",
        text if text.starts_with('<') => "HTML text",
        _ => "plain text",
    };
    AdmitErrorKind::NotAnImage { actual }
}
