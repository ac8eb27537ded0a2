//! Finds JSON values by their place in a document, without copying or converting any.
//!
//! A parser would round long numbers and refuse half a surrogate pair, and both must reach the
//! provider as they were written. Nothing is validated here: the provider does that.

use std::borrow::Cow;
use std::ops::Range;

/// Where one JSON value lies in its document.
#[derive(Clone, Copy)]
pub(crate) struct Span<'a> {
    document: &'a [u8],
    pub start: usize,
    pub end: usize,
}

/// The keys and values of an object, in order.
pub(crate) struct Members<'a>(pub Vec<(Span<'a>, Span<'a>)>);

impl<'a> Span<'a> {
    pub(crate) fn root(document: &'a [u8]) -> Self {
        let start = memchr::memchr(b'{', document).unwrap_or(document.len());
        Self { document, start, end: document.len() }
    }

    pub(crate) fn range(self) -> Range<usize> {
        self.start..self.end
    }

    pub(crate) fn bytes(self) -> &'a [u8] {
        &self.document[self.range()]
    }

    pub(crate) fn is_object(self) -> bool {
        self.bytes().starts_with(b"{")
    }

    /// The elements of an array. Any other value has none.
    pub(crate) fn elements(self) -> impl Iterator<Item = Self> {
        self.children(b"[")
    }

    /// The members of an object. Any other value has none.
    pub(crate) fn members(self) -> Members<'a> {
        let mut children = self.children(b"{");
        Members(std::iter::from_fn(|| children.next().zip(children.next())).collect())
    }

    /// What a string says.
    pub(crate) fn text(self) -> Option<Cow<'a, str>> {
        let inside = self.bytes().strip_prefix(b"\"")?.strip_suffix(b"\"")?;
        match memchr::memchr(b'\\', inside) {
            None => str::from_utf8(inside).ok().map(Cow::Borrowed),
            Some(_) => serde_json::from_slice(self.bytes()).ok().map(Cow::Owned),
        }
    }

    /// The value at a path of keys and indices, or the last one on the way that exists.
    pub(crate) fn descend(self, path: &[String]) -> Option<Self> {
        let steps = path.iter().scan(self, |node, step| {
            let element = step.parse().ok().and_then(|index| node.elements().nth(index));
            *node = element.or_else(|| node.members().get(&[step]))?;
            Some(*node)
        });
        // The list of messages as a whole points at nothing.
        steps.skip(1).last()
    }

    fn children(self, opening: &[u8]) -> impl Iterator<Item = Self> + use<'a> {
        let document = &self.document[..self.end];
        let mut at = if self.bytes().starts_with(opening) { self.start + 1 } else { self.end };
        std::iter::from_fn(move || {
            let is_filler = |byte: &u8| byte.is_ascii_whitespace() || b",:".contains(byte);
            let start = at + document[at..].iter().position(|byte| !is_filler(byte))?;
            at = start + value_length(&document[start..])?;
            Some(Self { start, end: at, ..self })
        })
    }
}

impl<'a> Members<'a> {
    /// The value under any of `keys`. As in most parsers, the last of several counts.
    pub(crate) fn get(&self, keys: &[&str]) -> Option<Span<'a>> {
        self.position(keys).map(|index| self.0[index].1)
    }

    pub(crate) fn position(&self, keys: &[&str]) -> Option<usize> {
        self.0.iter().rposition(|(key, _)| key.text().is_some_and(|key| keys.contains(&&*key)))
    }

    /// The string under `key`, or an empty one.
    pub(crate) fn text(&self, key: &str) -> Cow<'a, str> {
        self.get(&[key]).and_then(Span::text).unwrap_or_default()
    }

    /// Where each member is, from its key to the end of its value.
    pub(crate) fn ranges(&self) -> Vec<Range<usize>> {
        self.0.iter().map(|(key, value)| key.start..value.end).collect()
    }
}

/// The length of the value that `text` starts with, or `None` at the end of a list.
fn value_length(text: &[u8]) -> Option<usize> {
    let mut at = 0;
    let mut depth = 0usize;
    loop {
        match text.get(at)? {
            b'"' => at += string_length(&text[at..])? - 1,
            b'{' | b'[' => depth += 1,
            b'}' | b']' => depth = depth.checked_sub(1)?,
            _ if depth == 0 => return text.iter().position(|byte| b",}] \t\r\n".contains(byte)),
            _ => {}
        }
        at += 1;
        if depth == 0 {
            return Some(at);
        }
    }
}

fn string_length(text: &[u8]) -> Option<usize> {
    let is_escaped = |quote: usize| {
        text[..quote].iter().rev().take_while(|&&byte| byte == b'\\').count() % 2 == 1
    };
    memchr::memchr_iter(b'"', text).skip(1).find(|&quote| !is_escaped(quote)).map(|quote| quote + 1)
}
