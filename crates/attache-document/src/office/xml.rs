//! A tree of one part's elements, and edits to its source.

use std::borrow::Cow;
use std::ops::Range;
use std::str::FromStr;

use attache_model::document::ParseError;
use office_oxide::core::xml::unescape_attr_value;
use quick_xml::Reader;
use quick_xml::events::{BytesStart, Event};

use crate::xml::check_depth;

/// An element. Names are matched without their prefixes, which differ between writers.
#[derive(Debug)]
pub(super) struct Element<'a> {
    tag: BytesStart<'a>,
    content: &'a str,
    pub(super) children: Vec<Element<'a>>,
    /// Where it lies in the source, with its tags.
    pub(super) span: Range<usize>,
}

impl<'a> Element<'a> {
    /// The root of `source`.
    pub(super) fn parse(source: &'a str) -> Result<Self, ParseError> {
        let mut reader = Reader::from_str(source);
        let mut open: Vec<Self> = Vec::new();
        loop {
            let start = reader.buffer_position() as usize;
            let event = reader.read_event().map_err(ParseError::damaged)?;
            let span = start..reader.buffer_position() as usize;
            let closed = match event {
                Event::Start(tag) => {
                    open.push(Self { tag, content: "", children: Vec::new(), span });
                    check_depth(open.len())?;
                    continue;
                }
                Event::Empty(tag) => Self { tag, content: "", children: Vec::new(), span },
                Event::End(_) => {
                    let Some(mut element) = open.pop() else { continue };
                    element.content = source.get(element.span.end..start).unwrap_or_default();
                    element.span.end = span.end;
                    element
                }
                Event::Eof => return Err(ParseError::damaged("a part ends before its last tag")),
                _ => continue,
            };
            match open.last_mut() {
                Some(parent) => parent.children.push(closed),
                None => return Ok(closed),
            }
        }
    }

    pub(super) fn name(&self) -> &str {
        self.tag.local_name().into_inner()
    }

    pub(super) fn attribute(&self, name: &str) -> Option<String> {
        attribute(&self.tag, name)
    }

    pub(super) fn number<T: FromStr>(&self, attribute: &str) -> Option<T> {
        self.attribute(attribute)?.parse().ok()
    }

    pub(super) fn is_set(&self, attribute: &str) -> bool {
        is_set(&self.tag, attribute)
    }

    /// The text of an element that has no children.
    pub(super) fn text(&self) -> Cow<'a, str> {
        quick_xml::escape::unescape(self.content).unwrap_or(Cow::Borrowed(self.content))
    }

    pub(super) fn child(&self, name: &str) -> Option<&Self> {
        self.children.iter().find(|child| child.name() == name)
    }

    /// The element at the end of a path of children.
    pub(super) fn at(&self, path: &[&str]) -> Option<&Self> {
        path.iter().try_fold(self, |element, name| element.child(name))
    }

    /// The first element of this name, at any depth below.
    pub(super) fn find(&self, name: &str) -> Option<&Self> {
        let mut children = self.children.iter();
        children.find_map(|child| if child.name() == name { Some(child) } else { child.find(name) })
    }

    /// The outermost elements of this name below, in order.
    pub(super) fn find_all(&self, name: &str) -> Vec<&Self> {
        let found = self.children.iter().flat_map(|child| {
            if child.name() == name { vec![child] } else { child.find_all(name) }
        });
        found.collect()
    }

    /// The words of the DrawingML paragraphs below, a line each.
    pub(super) fn paragraphs(&self) -> String {
        let line = |paragraph: &Self| paragraph.find_all("t").into_iter().map(Self::text).collect();
        self.find_all("p").into_iter().map(line).collect::<Vec<String>>().join("\n")
    }
}

pub(super) fn attribute(tag: &BytesStart, name: &str) -> Option<String> {
    let mut attributes = tag.attributes();
    let mut attributes = attributes.with_checks(false).map_while(Result::ok);
    let found = attributes.find(|attribute| attribute.key.local_name().into_inner() == name)?;
    unescape_attr_value(&found).ok()
}

pub(super) fn is_set(tag: &BytesStart, name: &str) -> bool {
    matches!(attribute(tag, name).as_deref().map(str::trim), Some("1" | "true"))
}

/// Changes to a part's source.
#[derive(Debug, Default)]
pub(super) struct Edits(Vec<(Range<usize>, String)>);

impl Edits {
    pub(super) fn remove(&mut self, element: &Element) {
        self.replace(element, String::new());
    }

    /// Removes `element` from the source of `outer` alone.
    pub(super) fn remove_within(&mut self, outer: &Element, element: &Element) {
        let offset = outer.span.start;
        self.0.push((element.span.start - offset..element.span.end - offset, String::new()));
    }

    pub(super) fn replace(&mut self, element: &Element, xml: String) {
        self.0.push((element.span.clone(), xml));
    }

    /// The edited source, unless nothing changed. An edit inside another has no effect.
    pub(super) fn apply(mut self, source: &str) -> Option<String> {
        if self.0.is_empty() {
            return None;
        }
        self.0.sort_by_key(|(span, _)| span.start);
        let mut edited = String::with_capacity(source.len());
        let mut copied = 0;
        for (span, replacement) in self.0 {
            if let Some(kept) = source.get(copied..span.start) {
                edited.push_str(kept);
                edited.push_str(&replacement);
                copied = span.end;
            }
        }
        edited.push_str(source.get(copied..)?);
        Some(edited)
    }
}
