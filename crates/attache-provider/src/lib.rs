//! Reaches models: chooses a route, finds its key, asks its server what the model can do, and streams
//! an answer with retries. It knows nothing of sessions.

mod ask;
mod discovery;
mod error;
mod http;
mod providers;
mod settings;
pub mod upload;

pub use ask::Progress;
pub use error::ProviderError;
pub use http::http_client;
pub use providers::{ModelInfo, Providers};
pub use settings::{Secret, Timeouts};
