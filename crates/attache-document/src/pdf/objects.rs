//! Reads the values that bookmarks, annotations and layers have in common.

use std::collections::HashSet;

use hayro::hayro_syntax::Pdf;
use hayro::hayro_syntax::object::{Array, Dict, Name, Object, ObjectIdentifier};

pub(super) fn catalog(pdf: &Pdf) -> Dict<'_> {
    pdf.xref().get(pdf.xref().root_id()).unwrap_or_default()
}

/// A string, a name or a list of them, as one line. It is `None` if it has no words.
pub(super) fn words(object: Object<'_>) -> Option<String> {
    let text = match object {
        Object::Name(name) => String::from_utf8_lossy(&name).into_owned(),
        Object::String(string) => decode(string.as_bytes())?,
        Object::Stream(stream) => decode(&stream.decoded_data().ok()?)?,
        Object::Array(items) => {
            let strings = items.filter_iter::<Object<'_>>().filter_map(Object::into_string);
            strings.filter_map(|string| decode(string.as_bytes())).collect::<Vec<_>>().join(", ")
        }
        _ => return None,
    };
    let is_gap =
        |letter: char| letter.is_whitespace() || letter.is_control() || letter == '\u{feff}';
    let words: Vec<_> = text.split(is_gap).filter(|word| !word.is_empty()).collect();
    (!words.is_empty()).then(|| words.join(" "))
}

fn decode(bytes: &[u8]) -> Option<String> {
    let mut bytes = bytes.to_vec();
    if !bytes.starts_with(b"\xfe\xff") {
        // lopdf drops line ends from one-byte text, which would join two words.
        bytes.iter_mut().filter(|byte| byte.is_ascii_whitespace()).for_each(|byte| *byte = b' ');
    }
    lopdf::decode_text_string(&lopdf::Object::string_literal(bytes)).ok()
}

/// The optional-content layers that are off when the file is opened.
pub(super) struct Layers {
    off: HashSet<ObjectIdentifier>,
}

impl Layers {
    pub(super) fn of(pdf: &Pdf) -> Self {
        let properties: Dict<'_> = catalog(pdf).get("OCProperties").unwrap_or_default();
        let defaults: Dict<'_> = properties.get("D").unwrap_or_default();
        let mut off = references(&defaults, "OFF");
        if defaults.get::<Name<'_>>("BaseState").as_deref() == Some(b"OFF") {
            off.extend(references(&properties, "OCGs").difference(&references(&defaults, "ON")));
        }
        Self { off }
    }

    /// Whether `layer`, which may stand for several, keeps its content from view.
    pub(super) fn hides(&self, layer: &Dict<'_>) -> bool {
        let members = references(layer, "OCGs");
        if members.is_empty() {
            return layer.obj_id().is_some_and(|id| self.off.contains(&id));
        }
        let all_off = members.is_subset(&self.off);
        let all_on = members.is_disjoint(&self.off);
        match layer.get::<Name<'_>>("P").as_deref() {
            Some(b"AllOn") => !all_on,
            Some(b"AnyOff") => all_on,
            Some(b"AllOff") => !all_off,
            _ => all_off,
        }
    }
}

fn references(dict: &Dict<'_>, key: &str) -> HashSet<ObjectIdentifier> {
    match dict.get::<Array<'_>>(key) {
        Some(list) => {
            list.raw_iter().filter_map(|item| item.as_obj_ref()).map(Into::into).collect()
        }
        None => dict.get_ref(key).into_iter().map(Into::into).collect(),
    }
}
