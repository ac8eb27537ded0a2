//! Media types as clients declare them.

use crate::picture::Format;

/// The image format that a declared media type names, whatever its case, parameters or alias.
pub fn declared_format(declared: &str) -> Option<Format> {
    match essence(declared).as_str() {
        "image/png" | "image/apng" | "image/x-png" | "image/vnd.mozilla.apng" => Some(Format::Png),
        "image/jpeg" | "image/jpg" | "image/pjpeg" => Some(Format::Jpeg),
        "image/gif" => Some(Format::Gif),
        "image/webp" => Some(Format::WebP),
        _ => None,
    }
}

/// The type and subtype alone, in lower case.
pub fn essence(declared: &str) -> String {
    declared.split(';').next().unwrap_or_default().trim().to_ascii_lowercase()
}
