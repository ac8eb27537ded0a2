//! Why the engine could not do what was asked. No message reveals the data folder or a key.

use std::io;

use attache_content::wire::{Cause, Failure, RouteError};
use attache_content::{AdmitError, AttachmentId, Explain, Report, RequestError, StoreError};

use crate::id::{InputId, SessionId};

/// A failure of the engine.
#[derive(Debug, Clone, PartialEq, thiserror::Error)]
#[allow(missing_docs, reason = "the messages document the variants")]
pub enum EngineError {
    #[error(transparent)]
    Admit(#[from] AdmitError),
    #[error(transparent)]
    Store(#[from] StoreError),
    #[error(transparent)]
    Route(#[from] RouteError),
    #[error("{source}")]
    Request { source: RequestError, history_of: Option<SessionId> },
    #[error("{}", .0.message)]
    Project(Box<Report>),
    #[error("no model is set")]
    NoModel,
    #[error("{model} needs a key, and {variable} is not set")]
    NoKey { model: String, variable: String },
    #[error("{model} failed: {failure}")]
    Provider { model: String, failure: Box<Failure>, way_out: Option<String> },
    #[error("{model} rejected the prompt{}: {failure}", if attachments.is_empty() { String::new() } else { format!(" with {}", attachments.join(", ")) })]
    Rejected { model: String, failure: Box<Failure>, attachments: Vec<String>, session: SessionId },
    #[error("the prompt has no text and no attachment")]
    EmptyPrompt,
    #[error("there is no session {0}")]
    NoSession(String),
    #[error("the session's project has moved or been deleted: there is no folder {project}")]
    ProjectMoved { session: SessionId, project: String },
    #[error("no input {0} is pending")]
    NoInput(InputId),
    #[error("the session has no attachment \"{0}\"")]
    NoAttachment(String),
    #[error("there is no command \"{name}\"")]
    NoCommand { name: String, known: Vec<String> },
    #[error("session {0} is running")]
    Busy(SessionId),
    #[error("the session has {limit} pending inputs, which is the limit")]
    InboxFull { limit: usize },
    #[error("session {0} exists already")]
    SessionExists(SessionId),
    #[error("the document cannot be imported: {0}")]
    BadDocument(String),
    #[error("object {0} in the document does not match its digest")]
    AlteredObject(AttachmentId),
    #[error("the database is of format {found}, and this version reads up to {known}")]
    NewerDatabase { found: u32, known: u32 },
    #[error("the database cannot be used: {0}")]
    Database(String),
    #[error("the database is damaged, or has the write-ahead log of another beside it")]
    DatabaseDamaged,
    #[error("the data folder's disk is full")]
    DiskFull,
    #[error("the data folder is read-only")]
    ReadOnly,
    #[error("cannot {action}: {kind}")]
    Io { action: &'static str, kind: io::ErrorKind },
}

impl EngineError {
    /// Whether the same prompt may succeed later.
    pub fn is_retryable(&self) -> bool {
        matches!(self, Self::Provider { failure, .. } if matches!(failure.cause, Cause::Transient { .. }))
    }

    /// Keeps only the kind of an I/O error, since its text may hold a path.
    pub(crate) fn io(action: &'static str) -> impl Fn(io::Error) -> Self {
        move |error| Self::Io { action, kind: error.kind() }
    }
}

impl From<rusqlite::Error> for EngineError {
    fn from(error: rusqlite::Error) -> Self {
        use rusqlite::ErrorCode::{DatabaseCorrupt, DiskFull, ReadOnly};
        match error.sqlite_error().map(|failure| (failure.code, failure.extended_code.get())) {
            Some((DiskFull, _) | (_, rusqlite::ffi::SQLITE_IOERR_SHMSIZE)) => {
                return Self::DiskFull;
            }
            Some((ReadOnly, _)) => return Self::ReadOnly,
            // A short read is of a page that lies past the end of the file.
            Some((DatabaseCorrupt, _) | (_, rusqlite::ffi::SQLITE_IOERR_SHORT_READ)) => {
                return Self::DatabaseDamaged;
            }
            _ => {}
        }
        // SQLite's longer message may hold the file's path.
        Self::Database(match error.sqlite_error() {
            Some(failure) => rusqlite::ffi::code_to_str(failure.extended_code.get()).to_owned(),
            None if matches!(error, rusqlite::Error::InvalidPath(_)) => {
                "its path is not valid".to_owned()
            }
            None => error.to_string(),
        })
    }
}

impl Explain for EngineError {
    fn code(&self) -> &'static str {
        match self {
            Self::Admit(error) => error.code(),
            Self::Store(error) => error.code(),
            Self::Request { source, .. } => source.code(),
            Self::Route(_) => "unknown_model",
            Self::Project(_) => "invalid_config",
            Self::NoModel => "no_model",
            Self::NoKey { .. } => "no_key",
            Self::Provider { failure, .. } => match failure.cause {
                Cause::Transient { .. } => "provider_unavailable",
                Cause::Credentials => "provider_unauthorized",
                Cause::NotFound => "unknown_model",
                Cause::Quota => "provider_quota",
                Cause::ContextLength => "context_length",
                Cause::NoVision => "unsupported_capability",
                _ => "provider_error",
            },
            Self::Rejected { .. } => "provider_rejected",
            Self::EmptyPrompt => "empty_prompt",
            Self::NoSession(_)
            | Self::NoInput(_)
            | Self::NoAttachment(_)
            | Self::NoCommand { .. } => "not_found",
            Self::Busy(_) => "session_busy",
            Self::InboxFull { .. } => "inbox_full",
            Self::SessionExists(_) => "session_exists",
            Self::BadDocument(_) => "invalid_document",
            Self::AlteredObject(_) => "digest_mismatch",
            Self::NewerDatabase { .. } => "database_too_new",
            Self::ProjectMoved { .. } => "project_moved",
            Self::Database(_) | Self::DiskFull | Self::ReadOnly => "database_unavailable",
            Self::DatabaseDamaged => "database_damaged",
            Self::Io { .. } => "io_error",
        }
    }

    fn hint(&self) -> String {
        match self {
            Self::Admit(error) => return error.hint(),
            Self::Store(error) => return error.hint(),
            Self::Project(report) => &report.hint,
            Self::Request { source, history_of } => return request_hint(source, history_of.as_ref()),
            Self::Route(_) => "see `attache models`, or add the provider to your attache.json",
            Self::NoModel => {
                "set ANTHROPIC_API_KEY, OPENAI_API_KEY or GEMINI_API_KEY, or name a model with -m or \
                 ATTACHE_MODEL, such as ollama/gemma3; `attache pack` shows the request and needs neither"
            }
            Self::NoKey { variable, .. } => {
                return format!("set {variable}; `attache pack` shows the request and needs no key");
            }
            Self::Provider { failure, way_out, .. } => return provider_hint(&failure.cause, way_out.as_deref()),
            Self::Rejected { attachments, session, .. } if attachments.is_empty() => {
                return format!("check the model's settings, or run `attache session compact {session}`");
            }
            Self::Rejected { .. } => "send the next prompt as usual: these attachments will not be sent again",
            Self::EmptyPrompt => "write a prompt or attach a file",
            Self::NoSession(_) => "see `attache session list`",
            Self::NoInput(_) => "it may have started already; interrupt the turn instead",
            Self::NoAttachment(_) => "name it by id or file name, as `attache session show` lists it",
            Self::NoCommand { known, .. } if known.is_empty() => "define it under \"command\" in attache.json",
            Self::NoCommand { known, .. } => return format!("use one of {}", known.join(", ")),
            Self::Busy(_) | Self::InboxFull { .. } => "wait for the turn to end, or interrupt it",
            Self::SessionExists(id) => return format!("run `attache session delete {id}` first to replace it"),
            Self::BadDocument(_) | Self::AlteredObject(_) => "export the session again",
            Self::NewerDatabase { .. } => "upgrade attache, or name another database with ATTACHE_DB",
            Self::ProjectMoved { session, .. } => {
                return format!("run `attache session move {session} DIR` with the project's new folder");
            }
            Self::DatabaseDamaged => {
                "if a backup was restored over old -wal and -shm files, they are the cause: stop attache, move \
                 the data folder aside and copy the backup again; otherwise restore a backup, or export the \
                 sessions that still open and import them into a new database"
            }
            Self::DiskFull => "free some space; `attache gc` and `attache session delete` work on a full disk",
            Self::ReadOnly => "make it writable, or work in a copy; its sessions can still be listed, shown and exported",
            Self::Database(_) | Self::Io { .. } => "check that the data folder is writable and its disk has room",
        }
        .to_owned()
    }
}

/// What is wrong with a session's history can always be got round from within the session.
fn request_hint(error: &RequestError, history_of: Option<&SessionId>) -> String {
    let way_out = history_of.and_then(|session| match (error, error.object()) {
        (RequestError::UnsupportedCapability { in_history: true, .. }, _) => {
            Some(format!("detach {session} --all"))
        }
        (RequestError::BodyTooLarge { .. }, _) => Some(format!("compact {session}")),
        (_, id) => Some(format!("detach {session} {}", id?)),
    });
    match (error, way_out) {
        (RequestError::UnsupportedCapability { .. }, Some(command)) => {
            format!("choose a model with image input, or run `attache session {command}`")
        }
        (_, Some(command)) => format!("{}, or run `attache session {command}`", error.hint()),
        (_, None) => error.hint(),
    }
}

/// `way_out` is the sub-command of `attache session` that changes what the provider is sent.
fn provider_hint(cause: &Cause, way_out: Option<&str>) -> String {
    let first = match cause {
        Cause::Transient { .. } => "check that the provider can be reached, and try again",
        Cause::Credentials => return "check the provider's key".to_owned(),
        Cause::NotFound => return "check the model's name and the provider's base_url".to_owned(),
        Cause::Quota => {
            return "check the account's credit and limits, or choose another model".to_owned();
        }
        Cause::ContextLength => "send a shorter prompt",
        Cause::NoVision => "choose a model with image input, or start llama.cpp with --mmproj",
        _ => "check the provider's settings, or choose another model",
    };
    way_out.map_or(first.to_owned(), |command| {
        format!("{first}; if it keeps failing, run `attache session {command}`")
    })
}
