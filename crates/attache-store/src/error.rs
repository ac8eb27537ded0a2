//! Why the store could not do what was asked. No message reveals where the store is.

use std::io;

use attache_model::{AttachmentId, Code, DisplayName, Explain, Remedy};

/// A failure of the object store.
#[derive(Debug, Clone, PartialEq, Eq, thiserror::Error)]
#[allow(missing_docs, reason = "the messages document the variants")]
pub enum StoreError {
    #[error("the stored copy of {name} ({id}) is missing")]
    Missing { id: AttachmentId, name: DisplayName },
    #[error("the stored copy of {name} ({id}) no longer matches its digest")]
    DigestMismatch { id: AttachmentId, name: DisplayName },
    #[error("the reference to {name} ({id}) does not describe what is stored")]
    ReferenceMismatch { id: AttachmentId, name: DisplayName },
    #[error("cannot {action} {path} in the attachment store: {kind}")]
    Io { action: &'static str, path: String, kind: io::ErrorKind },
}

impl StoreError {
    /// The object that is at fault, if it is one object.
    pub fn object(&self) -> Option<AttachmentId> {
        match *self {
            Self::Missing { id, .. }
            | Self::DigestMismatch { id, .. }
            | Self::ReferenceMismatch { id, .. } => Some(id),
            Self::Io { .. } => None,
        }
    }

    /// The store's failure, if that is why reading a stream failed.
    pub fn behind(error: &io::Error) -> Option<Self> {
        error.get_ref()?.downcast_ref().cloned()
    }

    /// Keeps only the kind of `error`, since its text may hold an absolute path.
    pub(crate) fn io(action: &'static str, path: &str, error: &io::Error) -> Self {
        Self::behind(error).unwrap_or_else(|| Self::Io {
            action,
            path: path.to_owned(),
            kind: error.kind(),
        })
    }

    /// The error, with the name of the attachment that the object belongs to.
    #[must_use]
    pub fn naming(mut self, filename: &DisplayName) -> Self {
        if let Self::Missing { name, .. } | Self::DigestMismatch { name, .. } = &mut self {
            name.clone_from(filename);
        }
        self
    }
}

impl Explain for StoreError {
    fn code(&self) -> Code {
        match self {
            Self::Missing { .. } => Code::MissingObject,
            Self::DigestMismatch { .. } => Code::DigestMismatch,
            Self::ReferenceMismatch { .. } => Code::ReferenceMismatch,
            Self::Io { .. } => Code::StoreUnavailable,
        }
    }

    fn remedies(&self) -> Vec<Remedy> {
        vec![match self {
            Self::Missing { name, .. } | Self::DigestMismatch { name, .. } => {
                Remedy::AttachAgain { attachment: name.to_string() }
            }
            Self::ReferenceMismatch { .. } => {
                Remedy::advice("use the reference exactly as it was given")
            }
            Self::Io { .. } => {
                Remedy::advice("check that the data folder is writable and its disk has room")
            }
        }]
    }
}
