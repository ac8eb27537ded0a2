//! What Attaché's crates speak of: parts and the objects that they refer to, conversations, names,
//! error codes and remedies.
//!
//! These types are also what is stored and exported, so their serialised form only ever grows.
//! Nothing here reads a file, decodes an image or knows a provider.

mod answer;
mod code;
mod conversation;
pub mod document;
mod media_type;
mod moment;
mod name;
mod part;
mod picture;
mod reference;
mod remedy;
mod report;
mod span;

pub use answer::{Answer, Output, OutputKind, Stop, ToolCall, Usage};
pub use code::Code;
pub use conversation::{Conversation, Entry, Message, NamedId, Position, ToolSpec};
pub use media_type::{declared_format, essence};
pub use moment::Moment;
pub use name::{DisplayName, displayable, printable};
pub use part::{
    Block, DocumentPart, Extent, ImagePart, InlineContent, InlinePart, Link, MAX_DESCRIPTION_CHARS,
    MAX_TITLE_CHARS, Markers, Origin, Part, Selection, TextKind, TextPart, View,
};
pub use picture::{Changes, Format, Region, Size};
pub use reference::{AttachmentId, ImageRef, ObjectRef, Reference, Role};
pub use remedy::{Remedy, Unit};
pub use report::{Explain, Notice, Report, human_bytes};
pub use span::Span;
