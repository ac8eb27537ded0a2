//! What model providers accept and what they answer.
//!
//! A [`Catalogue`] resolves a model name to a [`Route`]. A provider-neutral [`Request`] becomes the
//! exact bytes of that route's body, and an [`EventSplitter`] and a [`StreamDecoder`] turn the
//! answer into a [`Reply`]. A body that another program wrote is mapped by an [`Outline`] and changed
//! by an [`Editor`]. The crate does no I/O: bring any HTTP client.
//!
//! ```
//! use attache_wire::{Block, Catalogue, Message, Request};
//!
//! let route = Catalogue::builtin().route("anthropic/claude-sonnet-5-6")?;
//! let messages = vec![Message::User(vec![Block::Text("Hello".into())])];
//! let body = Request { messages, ..Request::default() }.to_body(&route);
//! assert!(body.starts_with(br#"{"model":"claude-sonnet-5-6""#));
//! assert_eq!(route.endpoint(), "https://api.anthropic.com/v1/messages");
//! # Ok::<(), attache_wire::RouteError>(())
//! ```

mod api;
mod catalogue;
mod editor;
mod events;
mod failure;
mod field;
mod formats;
mod json;
mod outline;
mod reply;
mod request;
mod route;
mod settings;
mod shape;
mod span;
mod stream;
mod tokens;
mod window;

pub use api::Api;
pub use attache_model::{Output, OutputKind, Stop, ToolCall, ToolSpec, Usage};
pub use catalogue::{Catalogue, RouteError};
pub use editor::{Edited, Editor};
pub use events::EventSplitter;
pub use failure::{Cause, Excess, Failure};
pub use outline::{InlineImage, Outline, Round, may_hold_images, range_at, requested_model};
pub use reply::{Delta, Reply};
pub use request::{Block, Image, Message, Request, ToolResult, base64_len};
pub use route::{Limits, Route};
pub use settings::{FewImages, LimitSettings, Modality, ModelSettings, ProviderSettings};
pub use stream::StreamDecoder;
pub use tokens::ImageTokens;
pub use window::Window;
