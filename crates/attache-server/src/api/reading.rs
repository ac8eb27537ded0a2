//! A caller's choices of how files are read. None of them lifts the deny list or masking.

use attache_engine::content::{Options, Pictures, displayable};
use attache_http::HttpError;
use encoding_rs::Encoding;

use crate::endpoint::invalid;

pub(super) fn options(
    convert: Option<bool>,
    pictures: Option<Pictures>,
    encoding: Option<&str>,
) -> Result<Options, HttpError> {
    Ok(Options {
        convert,
        pictures: pictures.unwrap_or_default(),
        encoding: encoding.map(named_encoding).transpose()?,
        ..Options::default()
    })
}

fn named_encoding(label: &str) -> Result<&'static Encoding, HttpError> {
    Encoding::for_label_no_replacement(label.as_bytes()).ok_or_else(|| {
        let label = displayable(label, 64);
        invalid(format!("encoding: {label} is not a label such as windows-1252 or shift_jis"))
    })
}
