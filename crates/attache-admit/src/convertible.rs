//! The formats that have to be converted, and the limits on converting them.

use std::fmt;
use std::time::Duration;

/// How long a converter may run.
pub const CONVERSION_TIMEOUT: Duration = Duration::from_secs(30);
/// The most pages of one PDF that are converted.
pub const MAX_PAGES: usize = 10;

/// A picture or document format that no model is sent as it is.
#[derive(Debug, Clone, Copy, PartialEq, Eq)]
#[allow(missing_docs, reason = "the names say it all")]
pub enum ConvertibleFormat {
    Pdf,
    Heic,
    Avif,
    Bmp,
    Tiff,
}

impl ConvertibleFormat {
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

    /// The canonical media type, such as `image/heic`.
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

impl fmt::Display for ConvertibleFormat {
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
