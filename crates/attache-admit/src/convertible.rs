//! The formats that have to be converted, and the limits on converting them.

use std::fmt;
use std::time::Duration;

use attache_model::document::Signature;

/// How long a converter may run.
pub const CONVERSION_TIMEOUT: Duration = Duration::from_secs(30);

/// A picture, video or document format that no model is sent as it is.
#[derive(Debug, Clone, Copy, PartialEq, Eq)]
#[allow(missing_docs, reason = "the names say it all")]
pub enum ConvertibleFormat {
    Pdf,
    /// An archive, or a document in one of the containers that office programs use.
    Package,
    Heic,
    Avif,
    Bmp,
    Tiff,
    /// Or QuickTime's MOV, which it grew out of.
    Mp4,
    /// Or WebM, which is a kind of it.
    Matroska,
}

impl ConvertibleFormat {
    /// Detects the format from the first bytes of a file.
    pub fn sniff(bytes: &[u8]) -> Option<Self> {
        match (Signature::sniff(bytes, ""), bytes) {
            (Some(Signature::Pdf), _) => Some(Self::Pdf),
            (Some(Signature::Zip | Signature::Compound), _) => Some(Self::Package),
            (Some(Signature::Tiff), _) => Some(Self::Tiff),
            (Some(Signature::Heic), _) => Some(Self::Heic),
            // The length of the second header sets it apart from text that starts with "BM".
            (_, [b'B', b'M', _, _, _, _, _, _, _, _, _, _, _, _, 12..=124, 0, 0, 0, ..]) => {
                Some(Self::Bmp)
            }
            _ if Signature::is_avif(bytes) => Some(Self::Avif),
            (_, [0x1a, 0x45, 0xdf, 0xa3, ..]) => Some(Self::Matroska),
            _ => is_movie(bytes).then_some(Self::Mp4),
        }
    }

    pub(crate) fn is_video(self) -> bool {
        matches!(self, Self::Mp4 | Self::Matroska)
    }

    /// The canonical media type, such as `image/heic`.
    pub fn media_type(self) -> &'static str {
        match self {
            Self::Pdf => "application/pdf",
            Self::Package => "application/octet-stream",
            Self::Heic => "image/heic",
            Self::Avif => "image/avif",
            Self::Bmp => "image/bmp",
            Self::Tiff => "image/tiff",
            Self::Mp4 => "video/mp4",
            Self::Matroska => "video/x-matroska",
        }
    }
}

/// Whether a file starts with a box of a movie. Sound and a camera's raw photos come in the same
/// container, under their own brands.
fn is_movie(bytes: &[u8]) -> bool {
    const OTHER_BRANDS: [&[u8; 4]; 6] = [b"M4A ", b"M4B ", b"M4P ", b"F4A ", b"F4B ", b"crx "];
    match bytes.as_chunks::<4>().0 {
        [[0, ..], [b'f', b't', b'y', b'p'], brand, ..] => !OTHER_BRANDS.contains(&brand),
        [[0, ..], kind, ..] => [b"moov", b"mdat", b"wide"].contains(&kind),
        _ => false,
    }
}

impl fmt::Display for ConvertibleFormat {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.write_str(match self {
            Self::Pdf => "a PDF document",
            Self::Package => "an office document or an archive",
            Self::Heic => "a HEIC image",
            Self::Avif => "an AVIF image",
            Self::Bmp => "a BMP image",
            Self::Tiff => "a TIFF image",
            Self::Mp4 => "an MP4 or MOV video",
            Self::Matroska => "a WebM or MKV video",
        })
    }
}
