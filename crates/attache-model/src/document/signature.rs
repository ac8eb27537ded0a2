//! What a file's first bytes say of it.

use serde::{Deserialize, Serialize};

/// A family of files that a parser opens. Which kind of document a container holds shows only once
/// it is open.
#[derive(Debug, Clone, Copy, PartialEq, Eq, Serialize, Deserialize)]
#[serde(rename_all = "snake_case")]
#[allow(missing_docs, reason = "a variant has a comment where its name is not enough")]
pub enum Signature {
    Pdf,
    /// An archive, or an Office, OpenDocument or EPUB file.
    Zip,
    /// Microsoft's compound file: an Office 97 file, or a later one that has a password.
    Compound,
    Rtf,
    Notebook,
    Mail,
    Tiff,
    Heic,
}

impl Signature {
    /// How much of a file's start [`Self::sniff`] looks at.
    pub const SNIFF_BYTES: usize = 1024;

    /// Recognises a file by its start. Only for mail and notebooks, which are text, does its name
    /// count too.
    pub fn sniff(start: &[u8], name: &str) -> Option<Self> {
        let start = &start[..start.len().min(Self::SNIFF_BYTES)];
        let text = start.strip_prefix(b"\xef\xbb\xbf").unwrap_or(start).trim_ascii_start();
        let extension = name.rsplit_once('.').map(|(_, extension)| extension.to_ascii_lowercase());
        match (start, extension.as_deref()) {
            ([b'P', b'K', 3, 4, ..] | [b'P', b'K', 5, 6, ..], _) => Some(Self::Zip),
            ([0xd0, 0xcf, 0x11, 0xe0, 0xa1, 0xb1, 0x1a, 0xe1, ..], _) => Some(Self::Compound),
            ([b'I', b'I', 42 | 43, 0, ..] | [b'M', b'M', 0, 42 | 43, ..], _) => Some(Self::Tiff),
            _ if Self::is_avif(start) => None,
            _ if has_brand(start, &[b"heic", b"heix", b"hevc", b"mif1", b"msf1"]) => {
                Some(Self::Heic)
            }
            // A server's script often prints a blank line before the document.
            _ if text.starts_with(b"%PDF-") => Some(Self::Pdf),
            _ if text.starts_with(br"{\rtf") => Some(Self::Rtf),
            (_, Some("ipynb")) if text.starts_with(b"{") => Some(Self::Notebook),
            (_, None) if starts_like_notebook(text) => Some(Self::Notebook),
            (_, Some("eml")) if !text.is_empty() => Some(Self::Mail),
            (_, None) if starts_like_mail(text) => Some(Self::Mail),
            _ => None,
        }
    }

    /// Whether a file is AVIF, which shares HEIC's container and which no parser opens.
    pub fn is_avif(start: &[u8]) -> bool {
        has_brand(start, &[b"avif", b"avis"])
    }

    /// Whether such a file is also plain text, and can be attached as that.
    pub fn is_text(self) -> bool {
        matches!(self, Self::Rtf | Self::Notebook | Self::Mail)
    }
}

/// Whether an ISO media file claims one of these brands.
fn has_brand(start: &[u8], wanted: &[&[u8; 4]]) -> bool {
    let [0, 0, 0, length, b'f', b't', b'y', b'p', rest @ ..] = start else { return false };
    let count = usize::from(length / 4).saturating_sub(2);
    rest.as_chunks::<4>().0.iter().take(count).any(|brand| wanted.contains(&brand))
}

/// Jupyter writes its keys in order, so `cells` is the first.
fn starts_like_notebook(text: &[u8]) -> bool {
    let first_key = text.strip_prefix(b"{").map(<[u8]>::trim_ascii_start);
    first_key.is_some_and(|key| key.starts_with(br#""cells""#)) && holds(text, br#""cell_type""#)
}

/// A patch from `git format-patch` starts with "From " and no colon, and stays text.
fn starts_like_mail(text: &[u8]) -> bool {
    const FIRST_HEADERS: [&[u8]; 4] =
        [b"Return-Path:", b"Received:", b"Delivered-To:", b"MIME-Version:"];
    FIRST_HEADERS.iter().any(|header| text.starts_with(header))
        || text.starts_with(b"From:") && holds(text, b"\nMIME-Version:")
}

fn holds(text: &[u8], wanted: &[u8]) -> bool {
    text.windows(wanted.len()).any(|window| window == wanted)
}
