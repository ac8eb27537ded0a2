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

pub use attache_admit::*;
pub use attache_image as image;
pub use attache_model::*;
pub use attache_plan::*;
pub use attache_store::*;
pub use attache_wire as wire;
