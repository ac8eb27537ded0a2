//! Why the engine could not do what was asked. No message reveals the data folder or a key.

use std::io;

use attache_content::wire::Failure;
use attache_content::{
    AdmitError, AttachmentId, Code, Explain, Remedy, Report, RequestError, StoreError,
};
use attache_provider::ProviderError;

use crate::id::{InputId, SessionId};

pub(crate) type Result<T, E = EngineError> = std::result::Result<T, E>;

/// A failure of the engine.
#[derive(Debug, Clone, PartialEq, thiserror::Error)]
#[allow(missing_docs, reason = "the messages document the variants")]
pub enum EngineError {
    #[error(transparent)]
    Admit(#[from] AdmitError),
    #[error(transparent)]
    Store(#[from] StoreError),
    #[error("{source}")]
    Request { source: RequestError, history_of: Option<SessionId> },
    #[error("{}", .0.message)]
    Project(Box<Report>),
    #[error("{source}")]
    Provider { source: ProviderError, way_out: Option<Remedy> },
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
    #[error("a document's text cannot be exported: {source}")]
    NoTextToExport { source: Box<AdmitError>, session: SessionId, document: AttachmentId },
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
    #[error("the turn crashed")]
    Crashed,
    #[error("cannot {action}: {kind}")]
    Io { action: &'static str, kind: io::ErrorKind },
}

impl EngineError {
    /// Whether the same prompt may succeed later.
    pub fn is_retryable(&self) -> bool {
        self.code() == Code::ProviderUnavailable
    }

    /// Keeps only the kind of an I/O error, since its text may hold a path.
    pub(crate) fn io(action: &'static str) -> impl Fn(io::Error) -> Self {
        move |error| Self::Io { action, kind: error.kind() }
    }
}

impl From<ProviderError> for EngineError {
    fn from(source: ProviderError) -> Self {
        Self::Provider { source, way_out: None }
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
    fn code(&self) -> Code {
        match self {
            Self::Admit(error) => error.code(),
            Self::Store(error) => error.code(),
            Self::Request { source, .. } => source.code(),
            Self::Project(_) => Code::InvalidConfig,
            Self::Provider { source, .. } => source.code(),
            Self::Crashed => Code::Internal,
            Self::Rejected { .. } => Code::ProviderRejected,
            Self::EmptyPrompt => Code::EmptyPrompt,
            Self::NoSession(_)
            | Self::NoInput(_)
            | Self::NoAttachment(_)
            | Self::NoCommand { .. } => Code::NotFound,
            Self::Busy(_) => Code::SessionBusy,
            Self::InboxFull { .. } => Code::InboxFull,
            Self::SessionExists(_) => Code::SessionExists,
            Self::BadDocument(_) => Code::InvalidDocument,
            Self::AlteredObject(_) => Code::DigestMismatch,
            Self::NoTextToExport { source, .. } => source.code(),
            Self::NewerDatabase { .. } => Code::DatabaseTooNew,
            Self::ProjectMoved { .. } => Code::ProjectMoved,
            Self::Database(_) | Self::DiskFull | Self::ReadOnly => Code::DatabaseUnavailable,
            Self::DatabaseDamaged => Code::DatabaseDamaged,
            Self::Io { .. } => Code::IoError,
        }
    }

    fn remedies(&self) -> Vec<Remedy> {
        let advice = |text: &str| vec![Remedy::advice(text)];
        match self {
            Self::Admit(error) => error.remedies(),
            Self::Store(error) => error.remedies(),
            Self::Project(report) => report.remedies.clone(),
            Self::Request { source, history_of } => request_remedies(source, history_of.as_ref()),
            Self::Provider { source, way_out } => {
                source.remedies().into_iter().chain(way_out.clone()).collect()
            }
            Self::Crashed => advice("report this as a bug"),
            Self::Rejected { attachments, session, .. } if attachments.is_empty() => vec![
                Remedy::advice("check the model's settings"),
                Remedy::Compact { session: session.to_string() },
            ],
            Self::Rejected { .. } => {
                advice("send the next prompt as usual: these attachments will not be sent again")
            }
            Self::EmptyPrompt => advice("write a prompt or attach a file"),
            Self::NoSession(_) => vec![Remedy::ChooseSession],
            Self::NoInput(_) => advice("it may have started already; interrupt the turn instead"),
            Self::NoAttachment(_) => {
                advice("name it by the id or file name that the session lists")
            }
            Self::NoCommand { known, .. } if known.is_empty() => {
                advice("define it under \"command\" in attache.json")
            }
            Self::NoCommand { known, .. } => advice(&format!("use one of {}", known.join(", "))),
            Self::Busy(_) | Self::InboxFull { .. } => {
                advice("wait for the turn to end, or interrupt it")
            }
            Self::SessionExists(id) => vec![Remedy::DeleteSession { session: id.to_string() }],
            Self::BadDocument(_) | Self::AlteredObject(_) => advice("export the session again"),
            Self::NoTextToExport { source, session, document } => {
                let (session, attachments) = (session.to_string(), vec![document.to_string()]);
                [source.remedies(), vec![Remedy::Detach { session, attachments }]].concat()
            }
            Self::NewerDatabase { .. } => {
                advice("upgrade attache, or name another database with ATTACHE_DB")
            }
            Self::ProjectMoved { session, .. } => {
                vec![Remedy::MoveSession { session: session.to_string() }]
            }
            Self::DatabaseDamaged => advice(
                "if a backup was restored over old -wal and -shm files, they are the cause: stop attache, move \
                 the data folder aside and copy the backup again; otherwise restore a backup, or export the \
                 sessions that still open and import them into a new database",
            ),
            Self::DiskFull => advice(
                "free some space; `attache gc` and `attache session delete` work on a full disk",
            ),
            Self::ReadOnly => advice(
                "make it writable, or work in a copy; its sessions can still be listed, shown and exported",
            ),
            Self::Database(_) | Self::Io { .. } => {
                advice("check that the data folder is writable and its disk has room")
            }
        }
    }
}

/// What is wrong with a session's history can always be got round from within the session.
fn request_remedies(error: &RequestError, history_of: Option<&SessionId>) -> Vec<Remedy> {
    let mut remedies = error.remedies();
    let Some(session) = history_of.map(SessionId::to_string) else { return remedies };
    match (error, error.object()) {
        (RequestError::UnsupportedCapability { in_history: true, .. }, _) => {
            return vec![
                Remedy::ChooseModel { needs_vision: true },
                Remedy::WithoutImages { session },
            ];
        }
        (RequestError::BodyTooLarge { .. }, _) => remedies.push(Remedy::Compact { session }),
        (_, Some(id)) => {
            remedies.push(Remedy::Detach { session, attachments: vec![id.to_string()] })
        }
        (_, None) => {}
    }
    remedies
}
