//! Durable sessions over [`attache_content`]: the inbox, the turn loop, tools, compaction, export
//! and clean-up. Front ends give an [`Engine`] commands and show its [`Event`]s.
//!
//! ```no_run
//! use attache_engine::{Engine, Settings, Submission};
//! use attache_engine::content::Attachment;
//!
//! # async fn example() -> Result<(), Box<dyn std::error::Error>> {
//! let settings = Settings { model: Some("ollama/gemma3".into()), ..Settings::new("data", ".") };
//! let engine = Engine::open(settings)?;
//! let session = engine.begin_session(engine.project())?;
//! let admitter = engine.workspace(&session)?.admitter.clone();
//! let prompt = admitter.prompt("What is this?", vec![Attachment::path("photo.jpg")])?;
//! let input = engine.submit(&session.id, Submission::new(prompt)).await?;
//! println!("{}", engine.run(&session.id, &input).await?.answer);
//! # Ok(())
//! # }
//! ```
//!
//! Methods that are not `async` may block on the disk.

mod abandoned;
mod bus;
mod command;
mod compaction;
mod db;
mod engine;
mod error;
mod event;
mod follower;
mod id;
mod inbox;
mod input;
mod journal;
mod maintenance;
mod requests;
mod runner;
mod session;
mod sessions;
mod settings;
mod snapshot;
mod tasks;
mod tools;
mod transfer;
mod turn;
mod workspace;

pub use attache_content as content;
pub use attache_content::rank;
pub use attache_provider::{ModelInfo, ProviderError, Secret, Timeouts};
pub use attache_tools::{ToolOutput, ToolResult, Toolbox};
pub use command::Command;
pub use engine::Engine;
pub use error::EngineError;
pub use event::{Event, EventKind, Outcome, Status, summary_notice};
pub use follower::Follower;
pub use id::{InputId, SessionId};
pub use input::{Delivery, Input, Submission};
pub use maintenance::{Collected, DEFAULT_GRACE};
pub use session::{AttachmentInfo, Detach, Session, SessionQuery};
pub use settings::{ProjectSettings, Settings};
pub use snapshot::{EndedTurn, RunningTurn, Snapshot};
pub use tasks::lock;
pub use transfer::ExportContents;
pub use workspace::Workspace;
