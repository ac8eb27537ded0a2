//! Writes what a browser would show of HTML, for mail, books and notebooks.
//!
//! The page is parsed as a browser parses it, and rewritten without what is hidden. anydoc makes
//! blocks of the rest. It reads HTML only as a book's chapter, so the page is wrapped in a book.

mod element;
mod rewrite;
mod style;

use anydoc::Format;
use attache_model::document::{HiddenKind, ParseError};
use html5ever::tendril::TendrilSink;
use markup5ever_rcdom::RcDom;

use self::rewrite::Rewritten;
use crate::blocks::Content;
use crate::markdown::Markdown;
use crate::package;

const CONTAINER: &str = r#"<container><rootfile full-path="book"/></container>"#;
const BOOK: &str = r#"<package><item id="page" href="page"/><itemref idref="page"/></package>"#;

/// Gives the file that an address in a page names, if the document holds it.
pub(crate) type Resources<'a> = &'a mut dyn FnMut(&str) -> Option<Vec<u8>>;

/// A parsed page.
pub(crate) struct Page(RcDom);

impl Page {
    pub(crate) fn from_html(html: &str) -> Self {
        // A mail reader runs no scripts, and so shows what is in `noscript`.
        let mut options = html5ever::ParseOpts::default();
        options.tree_builder.scripting_enabled = false;
        Self(html5ever::parse_document(RcDom::default(), options).one(html))
    }

    /// In XHTML `<title/>` is empty, where in HTML it would swallow the page.
    pub(crate) fn from_xhtml(xhtml: &str) -> Self {
        Self(xml5ever::driver::parse_document(RcDom::default(), Default::default()).one(xhtml))
    }

    pub(crate) fn write(
        &self,
        resources: Resources,
        markdown: &mut Markdown,
    ) -> Result<(), ParseError> {
        let page = Rewritten::new(&self.0.document, resources)?;
        markdown.hide(HiddenKind::InvisibleText, page.hidden_runs);
        markdown.hide(HiddenKind::Shape, page.hidden_pictures);
        if page.has_drawing {
            markdown.gap("an SVG drawing cannot be sent");
        }
        let parts =
            [("META-INF/container.xml", CONTAINER), ("book", BOOK), ("page", page.xhtml.as_str())];
        let parts = parts.map(|(path, text)| (path, text.as_bytes()));
        let pictures = page.pictures.iter().map(|(path, file)| (path.as_str(), file.as_slice()));
        let book = package::pack(parts.into_iter().chain(pictures))?;
        let content = Content::parse(&book, Format::Epub)?;
        content.write(&content.blocks, markdown);
        Ok(())
    }
}

/// The file that a `data:` URL spells out.
pub(crate) fn data_url(address: &str) -> Option<Vec<u8>> {
    let (file, _fragment) = data_url::DataUrl::process(address).ok()?.decode_to_vec().ok()?;
    Some(file)
}
