//! From a file to a request that the provider accepts.
//!
//! ```
//! use attache_content::{Admitter, Assembler, Attachment, Conversation, Layout, Rules, Store};
//! use attache_content::wire::Catalogue;
//!
//! # let folder = tempfile::tempdir()?;
//! # let project = folder.path();
//! # std::fs::write(project.join("photo.jpg"), attache_testkit::images::photo_jpeg(2400, 1800))?;
//! let admitter = Admitter::new(project, Rules::default())?;
//! let prompt = admitter.prompt("What is this?", vec![Attachment::path(project.join("photo.jpg"))])?;
//! let store = Store::new(project.join("store"));
//! prompt.publish(&store)?;
//!
//! let route = Catalogue::builtin().route("anthropic/claude-sonnet-5-6")?;
//! let assembler = Assembler::new(&store, &admitter.rules().image, &route);
//! let request = assembler.assemble(&Conversation::of(prompt.parts), &Layout::default())?;
//! // Post `request.body` to `route.endpoint()` with `route.request_headers(Some(key))`.
//! assert!(request.body.len() as u64 <= route.limits.max_request_bytes);
//! # Ok::<(), Box<dyn std::error::Error>>(())
//! ```
//!
//! Data moves one way. An [`Admitter`] reads each [`Attachment`] and yields typed [`Part`]s; a
//! [`Store`] keeps their images; an [`Assembler`] plans a [`Conversation`] of such parts against a
//! route's limits and writes the body. Nothing here prints, reads the environment or needs a
//! network, a database or an async runtime.

mod admit;
mod conversation;
mod helper;
mod media_type;
mod name;
mod part;
mod reference;
mod refit;
mod report;
mod request;
mod source;
mod store;

pub use admit::{
    AdmitError, Admitted, Admitter, CONVERSION_TIMEOUT, Conversion, ConvertError, Foreign, Loaded,
    Options, Oversize, Refusal, Rules, TextLimits, pdf,
};
pub use attache_image as image;
pub use attache_wire as wire;
pub use conversation::{Conversation, Entry, Message, NamedId, Position};
pub use helper::{HelperOutput, run_helper};
pub use media_type::declared_format;
pub use name::{DisplayName, displayable, printable};
pub use part::{Extent, ImagePart, InlinePart, Link, Origin, Part, TextKind, TextPart};
pub use reference::{AttachmentId, ImageRef};
pub use refit::{Concessions, Receipt, Refitted, Refitter, may_hold_images, requested_model};
pub use report::{Explain, Notice, Report, human_bytes};
pub use request::{
    Assembled, Assembler, Layout, MAX_REPLANS, RequestError, SentImage, context_of, plan,
    text_tokens,
};
pub use source::{Attachment, Deny, Host, LineRange, Project, Source, mention_of, unix_newlines};
pub use store::{Staged, Store, StoreError, StoredFile, create_private_dir};
