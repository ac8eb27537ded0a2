//! What some bytes are, whatever they are called.

use std::borrow::Cow;
use std::fmt;

use attache_image::Format;

use crate::error::Refusal;

pub(super) enum Kind<'a> {
    Image(Format),
    Text(Cow<'a, str>),
    Foreign(Foreign),
    Binary(Refusal),
}

/// A picture or document format that no model is sent as it is.
#[derive(Debug, Clone, Copy, PartialEq, Eq)]
#[allow(missing_docs, reason = "the names say it all")]
pub enum Foreign {
    Pdf,
    Heic,
    Avif,
    Bmp,
    Tiff,
}

impl<'a> Kind<'a> {
    pub(super) fn of(bytes: &'a [u8]) -> Self {
        if let Some(format) = Format::sniff(bytes) {
            return Self::Image(format);
        }
        if let Some(format) = Foreign::sniff(bytes) {
            return Self::Foreign(format);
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
            Some(known) if encoding == encoding_rs::UTF_8 => {
                Refusal::KnownBinary { extension: known.extension(), media_type: known.mime_type() }
            }
            _ if has_nul => Refusal::UnknownBinary,
            _ => Refusal::BadEncoding { encoding: encoding.name() },
        })
    }

    pub(super) fn media_type(&self) -> &'static str {
        match self {
            Self::Image(format) => format.media_type(),
            Self::Text(_) => "text/plain",
            Self::Foreign(format) => format.media_type(),
            Self::Binary(Refusal::KnownBinary { media_type, .. }) => media_type,
            Self::Binary(_) => "application/octet-stream",
        }
    }
}

impl Foreign {
    /// Detects the format from the first bytes of a file.
    pub fn sniff(bytes: &[u8]) -> Option<Self> {
        match bytes {
            // A server's script often prints a blank line before the document.
            _ if bytes.trim_ascii_start().starts_with(b"%PDF-") => Some(Self::Pdf),
            [b'I', b'I', 42 | 43, 0, ..] | [b'M', b'M', 0, 42 | 43, ..] => Some(Self::Tiff),
            // The length of the second header sets it apart from text that starts with "BM".
            [b'B', b'M', _, _, _, _, _, _, _, _, _, _, _, _, 12..=124, 0, 0, 0, ..] => {
                Some(Self::Bmp)
            }
            [0, 0, 0, length, b'f', b't', b'y', b'p', rest @ ..] => {
                let brands =
                    rest.as_chunks::<4>().0.iter().take(usize::from(length / 4).saturating_sub(2));
                let has = |wanted: &[&[u8; 4]]| brands.clone().any(|brand| wanted.contains(&brand));
                let avif = has(&[b"avif", b"avis"]).then_some(Self::Avif);
                avif.or(has(&[b"heic", b"heix", b"hevc", b"mif1", b"msf1"]).then_some(Self::Heic))
            }
            _ => None,
        }
    }

    /// The media type.
    pub fn media_type(self) -> &'static str {
        match self {
            Self::Pdf => "application/pdf",
            Self::Heic => "image/heic",
            Self::Avif => "image/avif",
            Self::Bmp => "image/bmp",
            Self::Tiff => "image/tiff",
        }
    }
}

impl fmt::Display for Foreign {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.write_str(match self {
            Self::Pdf => "a PDF document",
            Self::Heic => "a HEIC image",
            Self::Avif => "an AVIF image",
            Self::Bmp => "a BMP image",
            Self::Tiff => "a TIFF image",
        })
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
