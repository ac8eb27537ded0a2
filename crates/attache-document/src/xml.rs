//! Reads the XML of a package's parts.

use attache_model::document::ParseError;
use quick_xml::events::Event;
use roxmltree::{Document, Node, ParsingOptions};

use crate::package::within_limit;

/// How deeply elements may nest, so that walking them cannot overflow the stack.
pub(crate) const MAX_DEPTH: usize = 256;

/// Parses a part whose elements nest no deeper than [`MAX_DEPTH`].
pub(crate) fn parse(xml: &str) -> Result<Document<'_>, ParseError> {
    // Older programs name a DTD. Only one that declares entities can make a part grow.
    let options = ParsingOptions { allow_dtd: !xml.contains("<!ENTITY"), ..Default::default() };
    check_nesting(xml)?;
    Document::parse_with_options(xml, options).map_err(ParseError::damaged)
}

/// Refuses a part before a tree is built of it.
fn check_nesting(xml: &str) -> Result<(), ParseError> {
    let mut reader = quick_xml::Reader::from_str(xml);
    let mut depth = 0_usize;
    loop {
        match reader.read_event().map_err(ParseError::damaged)? {
            Event::Start(_) => depth += 1,
            Event::End(_) => depth = depth.saturating_sub(1),
            Event::Eof => return Ok(()),
            _ => {}
        }
        check_depth(depth)?;
    }
}

pub(crate) fn check_depth(depth: usize) -> Result<(), ParseError> {
    within_limit(depth as u64, MAX_DEPTH as u64, "levels of nesting")
}

/// Finds elements and attributes by local name, whatever their namespace.
pub(crate) trait ByName<'a, 'input: 'a>: Copy {
    fn name(self) -> &'a str;
    fn get(self, attribute: &str) -> Option<&'a str>;
    fn child(self, name: &str) -> Option<Self>;
    /// The elements of this name, at any depth.
    fn all(self, name: &'static str) -> impl Iterator<Item = Self>;
}

impl<'a, 'input: 'a> ByName<'a, 'input> for Node<'a, 'input> {
    fn name(self) -> &'a str {
        self.tag_name().name()
    }

    fn get(self, attribute: &str) -> Option<&'a str> {
        self.attributes().find(|found| found.name() == attribute).map(|found| found.value())
    }

    fn child(self, name: &str) -> Option<Self> {
        self.children().find(|child| child.name() == name)
    }

    fn all(self, name: &'static str) -> impl Iterator<Item = Self> {
        self.descendants().filter(move |node| node.name() == name)
    }
}

/// `text` as it is written in an element or a quoted attribute.
pub(crate) fn escaped(text: &str) -> String {
    text.replace('&', "&amp;").replace('<', "&lt;").replace('"', "&quot;")
}
