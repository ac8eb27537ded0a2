//! What the HTTP server and the proxy share: a listener that is safe beside a browser, request
//! bodies within limits, and errors in one shape.

mod body;
mod error;
mod guard;
mod listener;

pub use body::{Budget, HeldBody, refuse_unread};
pub use error::HttpError;
pub use listener::Listener;
