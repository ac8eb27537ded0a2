//! `file:` and `data:` URLs. No other kind is ever fetched.

use std::path::PathBuf;

use attache_model::Span;
use data_url::DataUrl;
use url::Url;

use crate::error::AdmitErrorKind;

/// Whether text starts as a `data:` URL does.
pub fn is_data_url(text: &str) -> bool {
    has_scheme(text, "data:")
}

/// Whether text is meant as a URL rather than a path.
pub(crate) fn is_url(text: &str) -> bool {
    // One letter before the colon is a Windows drive.
    let remote = text.split_once("://").is_some_and(|(scheme, _)| {
        scheme.len() > 1 && scheme.chars().all(|c| c.is_ascii_alphanumeric() || c == '+')
    });
    remote || is_data_url(text) || has_scheme(text, "file:")
}

fn has_scheme(text: &str, scheme: &str) -> bool {
    text.get(..scheme.len()).is_some_and(|start| start.eq_ignore_ascii_case(scheme))
}

/// Decodes a `data:` URL, unless its length shows that it holds more than `limit` bytes.
pub fn decode_data(url: &str, limit: u64) -> Result<Vec<u8>, AdmitErrorKind> {
    let (header, payload) = url.split_once(',').ok_or_else(|| invalid("it has no comma"))?;
    if header.to_ascii_lowercase().ends_with(";base64") && !payload.contains('%') {
        return decode_base64(payload, limit);
    }
    let escapes = memchr::memchr_iter(b'%', payload.as_bytes()).count();
    check_length(payload.len().saturating_sub(2 * escapes) as u64 * 3 / 4, limit)?;
    let url = DataUrl::process(url).map_err(|error| invalid(&error.to_string()))?;
    Ok(url.decode_to_vec().map_err(|_| AdmitErrorKind::InvalidBase64)?.0)
}

/// Decodes base64, unless its length shows that it holds more than `limit` bytes.
pub(crate) fn decode_base64(data: &str, limit: u64) -> Result<Vec<u8>, AdmitErrorKind> {
    // Command-line encoders wrap their output.
    let line_ends = memchr::memchr2_iter(b'\n', b'\r', data.as_bytes()).count();
    check_length(
        data.trim_end().trim_end_matches('=').len().saturating_sub(line_ends) as u64 * 3 / 4,
        limit,
    )?;
    base64_simd::forgiving_decode_to_vec(data.as_bytes()).map_err(|_| AdmitErrorKind::InvalidBase64)
}

/// Decodes base64 of at most `limit` bytes, in the URL-safe alphabet too, which Google's libraries write.
pub fn decode_any_base64(data: &str, limit: u64) -> Result<Vec<u8>, AdmitErrorKind> {
    decode_base64(data, limit)
        .or_else(|_| decode_base64(&data.replace('-', "+").replace('_', "/"), limit))
}

fn check_length(bytes: u64, limit: u64) -> Result<(), AdmitErrorKind> {
    if bytes > limit { Err(AdmitErrorKind::SourceTooLarge { bytes, limit }) } else { Ok(()) }
}

/// The path of a `file:` URL, and the lines that its `start` and `end` or its fragment select.
pub(crate) fn parse_file(text: &str) -> Result<(PathBuf, Option<Span>), AdmitErrorKind> {
    let url = Url::parse(text).map_err(|error| invalid(&error.to_string()))?;
    if url.scheme() != "file" {
        return Err(AdmitErrorKind::RemoteUrl { scheme: url.scheme().to_owned() });
    }
    let path = url.to_file_path().ok().filter(|_| has_scheme(text, "file:/"));
    let path = path.ok_or_else(|| invalid("it is not an absolute path on this machine"))?;
    let line = |key: &str| {
        let value = url.query_pairs().find(|(name, _)| name == key).map(|(_, value)| value.parse());
        value
            .transpose()
            .map_err(|_| invalid(&format!("its \"{key}\" is not a positive whole number")))
    };
    let lines = match (line("start")?, line("end")?) {
        (None, None) => url.fragment().and_then(Span::parse),
        (start, end) => Some(Span { start: start.unwrap_or(1), end }),
    };
    Ok((path, lines))
}

fn invalid(reason: &str) -> AdmitErrorKind {
    AdmitErrorKind::InvalidUrl { reason: reason.to_owned() }
}
