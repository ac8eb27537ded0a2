//! A JSON tree that borrows its text and images, so a body of many megabytes is written in one
//! pass with keys in a fixed order.

use std::borrow::Cow;

use serde_json::Value;

use crate::request::{Image, base64_len};

pub(crate) enum Json<'a> {
    /// An object member that is left out.
    Absent,
    Value(Cow<'a, Value>),
    Text(Cow<'a, str>),
    Array(Vec<Json<'a>>),
    Object(Vec<(&'static str, Json<'a>)>),
    Base64(&'a Image),
    DataUrl(&'a Image),
}

macro_rules! object {
    ($($key:literal: $value:expr),* $(,)?) => {
        $crate::json::Json::Object(vec![$(($key, $crate::json::Json::from($value))),*])
    };
}
pub(crate) use object;

impl<'a> Json<'a> {
    /// An array, or nothing if it would be empty.
    pub(crate) fn non_empty(items: impl IntoIterator<Item = Self>) -> Self {
        let items: Vec<_> = items.into_iter().collect();
        if items.is_empty() { Self::Absent } else { Self::Array(items) }
    }

    /// Adds a member, if this is an object of our own making.
    pub(crate) fn insert(&mut self, key: &'static str, value: Self) {
        if let Self::Object(members) = self {
            members.push((key, value));
        }
    }

    pub(crate) fn to_bytes(&self) -> Vec<u8> {
        let mut out = Vec::with_capacity(self.base64_len() as usize + (64 << 10));
        self.write(&mut out, |image, out| base64_simd::STANDARD.encode_append(&*image.bytes, out));
        out
    }

    /// The length of [`Self::to_bytes`], found without encoding any image.
    pub(crate) fn len(&self) -> u64 {
        self.len_without_images() + self.base64_len()
    }

    pub(crate) fn len_without_images(&self) -> u64 {
        let mut skeleton = Vec::new();
        self.write(&mut skeleton, |_, _| {});
        skeleton.len() as u64
    }

    fn base64_len(&self) -> u64 {
        self.images().iter().map(|image| base64_len(image.bytes.len() as u64)).sum()
    }

    /// The node that a provider's error names, or the nearest one above it.
    pub(crate) fn descend<'p>(&self, path: impl IntoIterator<Item = &'p str>) -> Option<&Self> {
        path.into_iter().try_fold(self, |node, step| match node {
            Self::Array(items) => items.get(step.parse::<usize>().ok()?),
            Self::Object(members) => {
                members.iter().find(|(key, _)| *key == step).map(|(_, node)| node)
            }
            leaf => Some(leaf),
        })
    }

    pub(crate) fn images(&self) -> Vec<&'a Image> {
        match self {
            Self::Base64(image) | Self::DataUrl(image) => vec![image],
            Self::Array(items) => items.iter().flat_map(Self::images).collect(),
            Self::Object(members) => members.iter().flat_map(|(_, node)| node.images()).collect(),
            Self::Absent | Self::Value(_) | Self::Text(_) => Vec::new(),
        }
    }

    fn write(&self, out: &mut Vec<u8>, payload: fn(&Image, &mut Vec<u8>)) {
        const INFALLIBLE: &str = "strings and JSON values always serialise into memory";
        match self {
            Self::Absent => out.extend(b"null"),
            Self::Value(value) => serde_json::to_writer(out, value).expect(INFALLIBLE),
            Self::Text(text) => serde_json::to_writer(out, text).expect(INFALLIBLE),
            Self::Array(items) => {
                write_list(out, *b"[]", items, |out, item| item.write(out, payload))
            }
            Self::Object(members) => {
                let present = members.iter().filter(|(_, node)| !matches!(node, Self::Absent));
                write_list(out, *b"{}", present, |out, (key, node)| {
                    out.extend([b"\"", key.as_bytes(), b"\":"].into_iter().flatten());
                    node.write(out, payload);
                });
            }
            Self::Base64(image) | Self::DataUrl(image) => {
                out.push(b'"');
                if matches!(self, Self::DataUrl(_)) {
                    out.extend(["data:", image.media_type, ";base64,"].concat().bytes());
                }
                payload(image, out);
                out.push(b'"');
            }
        }
    }
}

fn write_list<T>(
    out: &mut Vec<u8>,
    [open, close]: [u8; 2],
    items: impl IntoIterator<Item = T>,
    write: impl Fn(&mut Vec<u8>, T),
) {
    out.push(open);
    for (index, item) in items.into_iter().enumerate() {
        if index > 0 {
            out.push(b',');
        }
        write(out, item);
    }
    out.push(close);
}

macro_rules! from {
    ($($source:ty => |$value:ident| $json:expr;)*) => {$(
        impl<'a> From<$source> for Json<'a> {
            fn from($value: $source) -> Self {
                $json
            }
        }
    )*};
}

from! {
    &'a str => |text| Json::Text(text.into());
    &'a String => |text| Json::Text(text.into());
    String => |text| Json::Text(text.into());
    &'a Value => |value| Json::Value(Cow::Borrowed(value));
    Value => |value| Json::Value(Cow::Owned(value));
    bool => |flag| Value::from(flag).into();
    u32 => |number| Value::from(number).into();
    Vec<Json<'a>> => |items| Json::Array(items);
}

impl<'a, T: Into<Json<'a>>> From<Option<T>> for Json<'a> {
    fn from(value: Option<T>) -> Self {
        value.map_or(Self::Absent, Into::into)
    }
}
