//! From a file to a request that the provider accepts.
//!
//! ```
//! use attache_content::wire::Catalogue;
//! use attache_content::{Attachment, Packer};
//!
//! # let folder = tempfile::tempdir()?;
//! # let photo = folder.path().join("photo.jpg");
//! # std::fs::write(&photo, attache_testkit::images::photo_jpeg(2400, 1800))?;
//! let route = Catalogue::builtin().route("anthropic/claude-sonnet-5-6")?;
//! let packer = Packer::new(".")?;
//! let request = packer.request(&route, "What is this?", vec![Attachment::path(photo)])?;
//! // Post `request.body` to `route.endpoint()` with `route.request_headers(Some(key))`.
//! # assert_eq!(request.images.len(), 1);
//! # Ok::<(), Box<dyn std::error::Error>>(())
//! ```
//!
//! A [`Packer`] joins three steps, which also work apart. An [`Admitter`] reads each [`Attachment`]
//! and yields typed [`Part`]s. An [`ObjectStore`] keeps their images: a [`MemoryStore`], a [`Store`]
//! on disk, or one of yours. An [`Assembler`] plans a [`Conversation`] of such parts against a
//! route's limits and writes the body. Nothing here prints, reads the environment or needs a
//! network, a database or an async runtime.

mod packer;

pub use attache_admit::{
    AdmitError, AdmitErrorKind, Admitted, Admitter, Attachment, CONVERSION_TIMEOUT, Conversion,
    ConvertError, ConvertibleFormat, Deny, DocumentLimits, Found, HelperOutput, InvalidPattern,
    Loaded, MASK_NOTE, Masked, MaskedPlace, Masker, Match, Options, Oversize, PasteContext,
    PathIndex, Pattern, Pictures, Progress, Project, Reader, Reading, Rules, Sight, Source,
    Streamed, Subject, TextLimits, TextStream, Whole, Zoom, map_in_order, mention_of, rank,
    read_checked, run_helper, unix_newlines, uri,
};
pub use attache_image as image;
pub use attache_model::{
    Answer, AttachmentId, Block, Changes, Code, Conversation, DisplayName, DocumentPart, Entry,
    Explain, Extent, Format, ImagePart, ImageRef, InlineContent, InlinePart, Link,
    MAX_DESCRIPTION_CHARS, MAX_TITLE_CHARS, Message, Moment, NamedId, Notice, ObjectRef, Origin,
    Output, OutputKind, Part, Position, Reference, Region, Remedy, Report, Role, Selection, Size,
    Span, Stop, TextKind, TextPart, ToolCall, ToolSpec, Unit, Usage, View, declared_format,
    displayable, document, essence, human_bytes, printable,
};
pub use attache_plan::{
    Adjustments, Assembled, Assembler, Attempts, Concessions, Layout, MAX_REPLANS, Receipt,
    Refitted, Refitter, RequestError, SentImage, context_of, plan, text_tokens,
};
pub use attache_store::{
    CheckedReader, MemoryStore, ObjectStore, Spool, Spooled, Staged, Store, StoreError, StoredFile,
    Unpublished, create_private_dir,
};
pub use attache_wire as wire;
pub use packer::Packer;
