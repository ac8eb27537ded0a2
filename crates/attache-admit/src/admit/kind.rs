//! What some bytes are, whatever they are called.

use std::borrow::Cow;

use attache_image::Format;

use crate::convertible::ConvertibleFormat;
use crate::error::AdmitErrorKind;

pub(super) enum Kind<'a> {
    Image(Format),
    Text(Cow<'a, str>),
    Convertible(ConvertibleFormat),
    Binary(AdmitErrorKind),
}

impl<'a> Kind<'a> {
    pub(super) fn of(bytes: &'a [u8]) -> Self {
        if let Some(format) = Format::sniff(bytes) {
            return Self::Image(format);
        }
        if let Some(format) = ConvertibleFormat::sniff(bytes) {
            return Self::Convertible(format);
        }
        let (text, encoding, malformed) = encoding_rs::UTF_8.decode(bytes);
        let has_nul = text.contains('\0');
        if !malformed && !has_nul {
            return Self::Text(text);
        }
        let known =
            infer::get(bytes).filter(|known| known.matcher_type() != infer::MatcherType::Text);
        Self::Binary(match known {
            // A UTF-16 byte-order mark also passes for the start of an MP3 frame.
            Some(known) if encoding == encoding_rs::UTF_8 => AdmitErrorKind::KnownBinary {
                extension: known.extension(),
                media_type: known.mime_type(),
            },
            _ if has_nul => AdmitErrorKind::UnknownBinary,
            _ => AdmitErrorKind::BadEncoding { encoding: encoding.name() },
        })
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

/// What text under an image's name usually is: a failed download or a placeholder.
pub(super) fn describe_text(text: &str) -> &'static str {
    match text.trim_start() {
        "" => "empty",
        text if text.starts_with("version https://git-lfs") => "a Git LFS pointer",
        text if text.contains("<svg") => "SVG text",
        text if text.starts_with('<') => "HTML text",
        _ => "plain text",
    }
}
