//! Where attachments come from: paths, URLs, mentions, pastes and raw bytes.

mod deny;
mod mention;
mod paste;
mod project;
pub(crate) mod spelling;
pub mod uri;

use std::ffi::OsStr;
use std::io::{self, Cursor, Read};
use std::path::{Path, PathBuf};

use attache_model::{Notice, Part, Span, displayable};
use attache_store::Unpublished;
use percent_encoding::percent_decode_str;

pub use self::deny::Deny;
pub use self::mention::mention_of;
pub(crate) use self::mention::mentions;
pub use self::paste::{PasteContext, unix_newlines};
pub use self::project::Project;
pub(crate) use self::project::split_at_file;

/// Something to attach, not yet read.
#[derive(Debug, Clone, PartialEq, Eq)]
#[allow(missing_docs, reason = "a field has a comment where its name is not enough")]
pub struct Attachment {
    pub source: Source,
    /// What to call it, in place of its file name.
    pub name: Option<String>,
    /// What to tell the model of it.
    pub description: Option<String>,
}

/// Where an attachment's bytes are.
#[derive(Debug, Clone, PartialEq, Eq)]
#[allow(missing_docs, reason = "a field has a comment where its name is not enough")]
pub enum Source {
    /// A file that the user named, anywhere. With a trailing `/`, a folder to list.
    Path {
        /// Absolute, or relative to the working directory.
        path: PathBuf,
        lines: Option<Span>,
    },
    /// A file that must lie inside the project. With a trailing `/`, a folder to list.
    ProjectPath {
        /// Relative to the project root.
        path: PathBuf,
        lines: Option<Span>,
    },
    /// A `file:` or `data:` URL. No other is ever fetched.
    Url(String),
    /// Bytes in hand, such as the clipboard's.
    Bytes {
        bytes: Vec<u8>,
        /// The media type that came with them. An image type must agree with the bytes.
        declared: Option<String>,
    },
    /// A clipboard's picture. BMP and TIFF are taken too, since they are only its transport.
    Clipboard {
        bytes: Vec<u8>,
        /// The media type that it was offered as, which must agree with the bytes.
        declared: String,
    },
    /// Base64 text, whose length is checked before it is decoded.
    Base64 {
        data: String,
        /// As for [`Source::Bytes`].
        declared: Option<String>,
    },
    /// A program's output. Terminal colour codes are removed from it.
    Piped(Vec<u8>),
    /// A program's output that was too long to hold, as `Admitter::read_piped` gives it.
    Streamed(Box<Streamed>),
}

/// What is kept of text that could be read only once, and so was admitted as it came.
#[derive(Debug, Clone)]
pub struct Streamed {
    pub(crate) parts: Vec<Part>,
    pub(crate) notices: Vec<Notice>,
    pub(crate) objects: Unpublished,
}

impl Streamed {
    /// All the text that was kept.
    pub(crate) fn open(&self) -> Box<dyn Read> {
        let stored =
            self.parts.iter().find_map(|part| self.objects.spooled(part.as_document()?.id));
        match (stored, &self.parts[..]) {
            (Some(text), _) => text.open(),
            (None, [Part::File(file)]) => Box::new(Cursor::new(file.text.clone())),
            (None, _) => Box::new(io::empty()),
        }
    }
}

/// The parts name their objects by digest, so they settle it.
impl PartialEq for Streamed {
    fn eq(&self, other: &Self) -> bool {
        self.parts == other.parts
    }
}

impl Eq for Streamed {}

impl From<Source> for Attachment {
    fn from(source: Source) -> Self {
        Self { source, name: None, description: None }
    }
}

impl Attachment {
    /// A whole file.
    pub fn path(path: impl Into<PathBuf>) -> Self {
        Source::Path { path: path.into(), lines: None }.into()
    }

    /// Reads a command-line argument: a path, `PATH:20-60`, or a URL. A file that is really named
    /// like one of the others wins.
    pub fn from_argument(argument: &OsStr) -> Self {
        let Some(text) = argument.to_str().filter(|_| !Path::new(argument).exists()) else {
            return Self::path(argument);
        };
        if uri::is_url(text) {
            return Source::Url(text.to_owned()).into();
        }
        match Span::split_suffix(text) {
            Some((path, lines)) => Source::Path { path: path.into(), lines: Some(lines) }.into(),
            None => Self::path(text),
        }
    }

    /// Bytes that a client sent with the URI of where they came from. The URI gives the name, and its
    /// fragment says which selection this is. It is never fetched.
    pub fn embedded(source: Source, uri: &str) -> Self {
        if uri.starts_with("data:") {
            return source.into();
        }
        let (address, fragment) = match uri.split_once('#') {
            Some((address, fragment)) => (address, Some(fragment)),
            None => (uri, None),
        };
        let path = address.split('?').next().unwrap_or_default().trim_start_matches("file://");
        let name = percent_decode_str(path).decode_utf8_lossy().into_owned();
        Self {
            source,
            name: Some(name).filter(|name| !name.is_empty()),
            description: fragment.map(|lines| format!("selection {lines}")),
        }
    }

    /// Has the model and the user see `name` in place of its file name.
    #[must_use]
    pub fn named(self, name: impl Into<String>) -> Self {
        Self { name: Some(name.into()), ..self }
    }

    /// How the user would recognise it in a message.
    pub fn label(&self) -> String {
        let label = match (&self.name, &self.source) {
            (Some(name), _) => name.into(),
            (None, Source::Path { path, .. } | Source::ProjectPath { path, .. }) => {
                path.to_string_lossy()
            }
            (None, Source::Url(url)) if uri::is_data_url(url) => "the data: URL".into(),
            (None, Source::Url(url)) => url.into(),
            (None, Source::Bytes { .. } | Source::Base64 { .. }) => "the attached data".into(),
            (None, Source::Clipboard { .. }) => "the clipboard".into(),
            (None, Source::Piped(_) | Source::Streamed(_)) => "standard input".into(),
        };
        displayable(&label, 1024)
    }
}
