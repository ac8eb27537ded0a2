//! What must be known of a wire format to find its way around a body that another program wrote.

use std::ops::Range;

use crate::json::Json;
use crate::span::{Members, Span};

/// Each format's module gives its own, beside the code that writes its bodies.
pub(crate) struct Shape {
    /// The key of the list of messages.
    pub messages: &'static str,
    /// The keys under which some endpoints nest the whole request.
    pub wrappers: &'static [&'static str],
    /// Whether one object may be written in place of a list.
    pub takes_lone_objects: bool,
    /// Whether a picture that the model drew is signed, and so must go back as it came.
    pub signs_pictures: bool,
    /// Whether an answer needs a block in place of its reasoning, if it held nothing else.
    pub refuses_empty_answers: bool,
    pub text_block: fn(&str) -> Json<'_>,
    /// The reasoning in an answer of this model that is bound to all that came before it.
    pub bound_reasoning: fn(&Members<'_>, &str) -> Option<Reasoning>,
}

/// Where a block holds an image.
pub(crate) struct Payload<'a> {
    /// Base64, or a `data:` URL.
    pub data: Span<'a>,
    pub media_type: MediaType<'a>,
}

pub(crate) enum MediaType<'a> {
    InUrl,
    Member(Span<'a>),
    /// The member with this key has to be added.
    Missing(&'static str),
}

/// The blocks or members of one answer, and which of them are signed.
pub(crate) struct Reasoning {
    pub siblings: Vec<Range<usize>>,
    pub signed: Vec<bool>,
}

impl Reasoning {
    pub(crate) fn start(&self) -> usize {
        self.siblings[0].start
    }
}
