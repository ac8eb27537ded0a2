//! RTF documents, as one section.

mod filter;
mod look;
mod tokens;

use anydoc::Format;
use attache_model::document::{DocumentKind, ParseError};

use crate::blocks::Content;
use crate::markdown::Markdown;
use crate::parsed::Parsed;

pub(crate) fn open(file: &[u8]) -> Result<Parsed, ParseError> {
    let file = file.strip_prefix(b"\xef\xbb\xbf").unwrap_or(file).trim_ascii_start();
    let mut markdown = Markdown::default();
    let content = Content::parse(&filter::visible(file, &mut markdown)?, Format::Rtf)?;
    content.write(&content.blocks, &mut markdown);
    Ok(Parsed::new(DocumentKind::Rtf, vec![markdown.finish()]))
}
