//! Gets an attachment's bytes, within the size limit and from where it is allowed to be.

use std::fs::File;
use std::io::{self, Read};
use std::path::{Path, PathBuf};

use attache_image::Format;
use attache_model::DisplayName;
use attache_model::document::Signature;
use attache_store::SharedFile;
use encoding_rs::Encoding;

use super::details::AttachmentDetails;
use super::kind::Kind;
use super::{Admitted, Admitter};
use crate::convertible::ConvertibleFormat;
use crate::error::{AdmitError, AdmitErrorKind};
use crate::source::{Attachment, Source, Streamed, spelling, uri};

/// The largest file inside a JSON body, unless an image may be larger.
const MAX_SOURCE_BYTES: u64 = 20 << 20;
/// Longer text is streamed, and never held whole.
const MAX_HELD_TEXT_BYTES: u64 = 20 << 20;
/// How much of a long file is read to learn what it is.
const START_BYTES: u64 = 1 << 20;
const SNIFF_BYTES: u64 = 64;

/// An attachment whose bytes have been taken, so that its file may now change or vanish. A text
/// file of more than 20 MiB is only held open, and is read up to the length that it has now.
#[derive(Debug, Clone)]
pub struct Loaded {
    pub(crate) label: String,
    pub(crate) details: AttachmentDetails,
    pub(crate) content: Content,
}

#[derive(Debug, Clone)]
pub(crate) enum Content {
    Bytes { bytes: Vec<u8>, declared: Option<String> },
    LongText(LongText),
    Streamed(Box<Streamed>),
    Folder(PathBuf),
}

/// A text file that is too long to hold.
#[derive(Debug, Clone)]
pub(crate) struct LongText {
    pub(super) file: SharedFile,
    pub(super) length: u64,
    pub(super) encoding: &'static Encoding,
}

impl Admitter {
    /// Reads a pipe to its end, or refuses it once it passes the size limit. Text of more than 20 MiB
    /// is admitted as it comes, by this admitter's rules and options.
    pub fn read_piped(&self, mut pipe: impl Read) -> Result<Attachment, AdmitError> {
        let source = self.read_pipe(&mut pipe);
        source
            .map(Attachment::from)
            .map_err(|reason| AdmitError::new("standard input".into(), reason))
    }

    /// Whether a file starts like one picture. A TIFF does not, since it may have pages.
    pub fn looks_like_picture(path: &Path) -> bool {
        use ConvertibleFormat::{Avif, Bmp, Heic};
        let start = first_bytes(path, SNIFF_BYTES);
        Format::sniff(&start).is_some()
            || matches!(ConvertibleFormat::sniff(&start), Some(Heic | Avif | Bmp))
    }

    /// How a parser would open a file, judging by its start.
    pub fn signature_of_file(path: &Path) -> Option<Signature> {
        let name = path.file_name().unwrap_or_default().to_string_lossy();
        Signature::sniff(&first_bytes(path, Signature::SNIFF_BYTES as u64), &name)
    }

    /// Refuses a file whose path, absolute or from the project's root, marks it as a secret.
    pub fn check_denied(&self, path: &Path) -> Result<(), AdmitErrorKind> {
        let pattern = self.rules.deny.pattern_for(self.project.root(), path);
        match pattern.filter(|_| !self.options.allow_denied) {
            Some(pattern) => Err(AdmitErrorKind::Denied { pattern: pattern.to_owned() }),
            None => Ok(()),
        }
    }

    /// The first half of [`Self::admit`]: takes an attachment's bytes, and does nothing slow.
    pub fn load(&self, attachment: Attachment) -> Result<Loaded, AdmitError> {
        let label = attachment.label();
        match self.load_source(attachment) {
            Ok((details, content)) => Ok(Loaded { label, details, content }),
            Err(reason) => Err(AdmitError::new(label, reason)),
        }
    }

    fn load_source(
        &self,
        mut attachment: Attachment,
    ) -> Result<(AttachmentDetails, Content), AdmitErrorKind> {
        let mut details = AttachmentDetails::new(&attachment);
        details.member = self.split_member(&mut attachment.source);
        if let Some(name) = &attachment.name {
            self.check_denied(Path::new(name))?;
            details.path = self.project.relative(Path::new(name));
        }
        let largest = self.rules.image.max_source_bytes.max(MAX_SOURCE_BYTES);
        let (bytes, declared) = match attachment.source {
            Source::Path { path, lines } => {
                let real = self.locate(&path)?;
                return self.load_path(
                    &std::path::absolute(&path)?,
                    real,
                    ends_in_separator(&path),
                    AttachmentDetails { lines, ..details },
                );
            }
            Source::ProjectPath { path, lines } => {
                let real = self.project.resolve(&path)?;
                return self.load_path(
                    &path,
                    real,
                    ends_in_separator(&path),
                    AttachmentDetails { lines, ..details },
                );
            }
            Source::Url(url) if uri::is_data_url(&url) => (uri::decode_data(&url, largest)?, None),
            Source::Url(url) => {
                let (path, lines) = uri::parse_file(&url)?;
                return self.load_path(
                    &path,
                    self.locate(&path)?,
                    true,
                    AttachmentDetails { lines, ..details },
                );
            }
            Source::Bytes { bytes, declared } => (bytes, declared),
            Source::Base64 { data, declared } => (uri::decode_base64(&data, largest)?, declared),
            // A bitmap is not compressed, so its header limits it and not its length.
            Source::Clipboard { bytes, declared } => {
                details.name.get_or_insert_with(|| DisplayName::new("clipboard"));
                return Ok((
                    AttachmentDetails { from_clipboard: true, ..details },
                    Content::Bytes { bytes, declared: Some(declared) },
                ));
            }
            Source::Piped(bytes) => {
                details.piped = true;
                (bytes, None)
            }
            Source::Streamed(text) => {
                details.piped = true;
                return Ok((details, Content::Streamed(text)));
            }
        };
        self.check_length(&bytes, bytes.len() as u64)?;
        Ok((details, Content::Bytes { bytes, declared }))
    }

    /// The real location of a path that the user named.
    fn locate(&self, path: &Path) -> Result<PathBuf, AdmitErrorKind> {
        let real = spelling::locate(path).map(dunce::canonicalize);
        if self.options.confine_to.is_some() {
            // What is missing outside must look the same as what is there.
            let nearest = path.ancestors().find_map(|ancestor| dunce::canonicalize(ancestor).ok());
            let place = if let Some(Ok(real)) = &real { Some(real) } else { nearest.as_ref() };
            place.and_then(|place| self.enclosure(place)).ok_or(AdmitErrorKind::OutsideProject)?;
        }
        match real {
            Some(Ok(real)) => Ok(real),
            // The shell's `<(command)` is a link to a pipe that has no real path.
            Some(Err(_)) if path.exists() => Err(AdmitErrorKind::NotRegular),
            _ => Err(match path.metadata().map_err(AdmitErrorKind::from) {
                Err(unreadable @ AdmitErrorKind::Unreadable(_)) => unreadable,
                _ => AdmitErrorKind::NotFound { near: spelling::near_siblings(path) },
            }),
        }
    }

    /// The project root or allowed folder that holds a real path.
    fn enclosure(&self, real: &Path) -> Option<&Path> {
        let allowed = self.options.confine_to.iter().flatten().map(PathBuf::as_path);
        std::iter::once(self.project.root()).chain(allowed).find(|folder| real.starts_with(folder))
    }

    fn load_path(
        &self,
        given: &Path,
        real: PathBuf,
        may_list: bool,
        mut details: AttachmentDetails,
    ) -> Result<(AttachmentDetails, Content), AdmitErrorKind> {
        let file_name = given.file_name().or(real.file_name()).unwrap_or("root".as_ref());
        details.name.get_or_insert_with(|| DisplayName::new(&file_name.to_string_lossy()));
        details.path = self.project.relative(&real);
        let metadata = real.metadata()?;
        if metadata.is_dir() {
            details.path =
                details.path.map(|path| if path.is_empty() { "./".into() } else { path + "/" });
            return if may_list {
                Ok((details, Content::Folder(real)))
            } else {
                Err(AdmitErrorKind::Directory)
            };
        }
        self.check_denied(given)?;
        self.check_denied(&real)?;
        if !metadata.is_file() {
            return Err(AdmitErrorKind::NotRegular);
        }
        let file = open(&real, self.enclosure(&real))?;
        let content = self.read_file(file.into(), metadata.len(), &details)?;
        Ok((details, content))
    }

    fn read_file(
        &self,
        file: SharedFile,
        length: u64,
        details: &AttachmentDetails,
    ) -> Result<Content, AdmitErrorKind> {
        if length > self.max_held_text_bytes() {
            let mut start = Vec::new();
            file.clone().take(START_BYTES).read_to_end(&mut start)?;
            if let Some(encoding) = self.plain_text_encoding(&start, details)? {
                return Ok(Content::LongText(LongText { file, length, encoding }));
            }
        }
        Ok(Content::Bytes { bytes: self.read_bounded(file, Some(length))?, declared: None })
    }

    fn read_pipe(&self, pipe: &mut dyn Read) -> Result<Source, AdmitErrorKind> {
        let mut start = Vec::new();
        (&mut *pipe).take(MAX_HELD_TEXT_BYTES + 1).read_to_end(&mut start)?;
        let length = start.len() as u64;
        if length <= self.max_held_text_bytes() {
            self.check_length(&start, length)?;
            return Ok(Source::Piped(start));
        }
        let details = AttachmentDetails { piped: true, ..AttachmentDetails::default() };
        let encoding = self.plain_text_encoding(&start, &details)?;
        let whole = start.as_slice().chain(pipe);
        let Some(encoding) = encoding else {
            return self.read_bounded(whole, None).map(Source::Piped);
        };
        let Admitted { parts, notices, objects } = self.admit_text(whole, encoding, details)?;
        Ok(Source::Streamed(Box::new(Streamed { parts, notices, objects })))
    }

    fn max_held_text_bytes(&self) -> u64 {
        MAX_HELD_TEXT_BYTES.min(self.rules.document.max_bytes)
    }

    /// The encoding of a long source, if its `start` is plain text. One that is known to be of no use,
    /// such as a song, is refused by name before more of it is read.
    fn plain_text_encoding(
        &self,
        start: &[u8],
        details: &AttachmentDetails,
    ) -> Result<Option<&'static Encoding>, AdmitErrorKind> {
        let encoding = self.encoding_for(start);
        match Kind::of(start, encoding) {
            Kind::Text(_) if self.wants_image(details) => Ok(None),
            Kind::Text(_) if self.document_signature(start, details).is_none() => {
                Ok(Some(encoding))
            }
            Kind::Binary(refusal @ AdmitErrorKind::KnownBinary { .. })
                if Signature::sniff(start, details.display_name("text").as_str()).is_none() =>
            {
                Err(refusal)
            }
            _ => Ok(None),
        }
    }

    /// Reads no more than the limit for what the first bytes show the source to be.
    fn read_bounded(
        &self,
        mut source: impl Read,
        length: Option<u64>,
    ) -> Result<Vec<u8>, AdmitErrorKind> {
        let mut bytes = Vec::new();
        source.by_ref().take(SNIFF_BYTES).read_to_end(&mut bytes)?;
        let limit = self.check_length(&bytes, length.unwrap_or(0))?;
        bytes.reserve(length.unwrap_or(0) as usize);
        source.take(limit).read_to_end(&mut bytes)?;
        if bytes.len() as u64 > limit { Err(AdmitErrorKind::Endless { limit }) } else { Ok(bytes) }
    }

    /// Checks the length of a source that begins with `start`, and gives the limit.
    fn check_length(&self, start: &[u8], bytes: u64) -> Result<u64, AdmitErrorKind> {
        let is_image = Format::sniff(start).is_some();
        let limit = if is_image {
            self.rules.image.max_source_bytes
        } else {
            self.rules.document.max_bytes
        };
        match bytes > limit {
            false => Ok(limit),
            true if is_image => {
                Err(attache_image::ImageError::SourceTooLarge { bytes, limit }.into())
            }
            true => Err(AdmitErrorKind::SourceTooLarge { bytes, limit }),
        }
    }
}

/// The start of a file, or as much of it as can be read.
fn first_bytes(path: &Path, limit: u64) -> Vec<u8> {
    let mut start = Vec::new();
    let _ = open(path, None).and_then(|file| file.take(limit).read_to_end(&mut start));
    start
}

/// Opens a real path. The file may have been swapped since it was checked, so the open cannot
/// leave `enclosure` and does not wait for a pipe's writer.
fn open(real: &Path, enclosure: Option<&Path>) -> io::Result<File> {
    use cap_std::fs::{Dir, OpenOptions};
    let mut options = OpenOptions::new();
    options.read(true);
    #[cfg(unix)]
    cap_std::fs::OpenOptionsExt::custom_flags(&mut options, libc::O_NONBLOCK);
    let authority = cap_std::ambient_authority();
    let file = match enclosure.and_then(|folder| Some((folder, real.strip_prefix(folder).ok()?))) {
        Some((folder, relative)) => {
            Dir::open_ambient_dir(folder, authority)?.open_with(relative, &options)
        }
        None => cap_std::fs::File::open_ambient_with(real, &options, authority),
    };
    file.map(cap_std::fs::File::into_std)
}

fn ends_in_separator(path: &Path) -> bool {
    path.to_string_lossy().ends_with(std::path::is_separator)
}
