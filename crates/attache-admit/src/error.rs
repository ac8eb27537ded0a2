//! Why an attachment was refused.

mod convert;

use std::io;

use attache_image::ImageError;
use attache_model::document::{DocumentKind, ParseError};
use attache_model::{Code, Explain, Moment, Remedy, Size, Span, Unit, displayable};
use attache_store::StoreError;

use crate::convertible::ConvertibleFormat;

pub use self::convert::ConvertError;

/// A refusal, and the attachment that it concerns. Its message and its remedies cover `others` too.
#[derive(Debug, Clone, PartialEq, Eq, thiserror::Error)]
#[error("{attachment}: {reason}{}", lines_of(.others))]
#[allow(missing_docs, reason = "a field has a comment where its name is not enough")]
pub struct AdmitError {
    /// The attachment as the user named it.
    pub attachment: String,
    /// Its place in the list that it was admitted with.
    pub index: usize,
    pub reason: AdmitErrorKind,
    /// The refusals of later attachments in that list.
    pub others: Box<[AdmitError]>,
}

/// What is wrong with an attachment.
#[derive(Debug, Clone, PartialEq, Eq, thiserror::Error)]
#[allow(missing_docs, reason = "the messages document the variants")]
pub enum AdmitErrorKind {
    #[error(transparent)]
    Image(#[from] ImageError),
    #[error(transparent)]
    Store(StoreError),
    #[error(transparent)]
    Convert(#[from] ConvertError),
    #[error(transparent)]
    Parse(#[from] ParseError),
    #[error("this {kind} has lines, not pages")]
    NoPages { kind: DocumentKind },
    #[error("only {unit} {reach} of it were attached")]
    OutOfReach { reach: Span, unit: Unit },
    #[error("only the text of it was kept, and not its file")]
    OriginalNotKept,
    #[error("it lies inside more than the limit of {limit} containers")]
    TooDeep { limit: usize },
    #[error("it is a picture or a recording, with no text to search")]
    NoText,
    #[error("it has no picture there to zoom into")]
    NoPicture,
    #[error("it has {count} pictures there, and a zoom is of one")]
    SeveralPictures { count: usize },
    #[error("the box lies wholly outside the picture, which measures {size}")]
    BoxOutside { size: Size },
    #[error("a picture of page {page} would show a secret that is masked in its text")]
    PageHoldsSecret { page: usize },
    #[error("it is not a video or an animation, so it has no times")]
    NoTimes,
    #[error("it has no frames at {at} s")]
    NoFrames { at: Moment },
    #[error("it is a video, which has no lines or pages")]
    RangeOfVideo,
    #[error("it is audio with no picture, and sound is not sent")]
    SoundOnly,
    #[error("no such file")]
    NotFound { near: Vec<String> },
    #[error("it cannot be read: {0}")]
    Unreadable(io::ErrorKind),
    #[error("it is a directory")]
    Directory,
    #[error("it is a pipe, device or socket, not a regular file")]
    NotRegular,
    #[error("it is an absolute path, or leads outside the project")]
    OutsideProject,
    #[error("it is file number {count} that the prompt mentions, exceeding the limit of {limit}")]
    TooManyReferences { count: usize, limit: usize },
    #[error("it may hold secrets: it matches \"{pattern}\" in attachment.deny")]
    Denied { pattern: String },
    #[error("it holds a private key, which attachment.deny forbids")]
    PrivateKey,
    #[error("it is {bytes} bytes, exceeding the {limit}-byte limit")]
    SourceTooLarge { bytes: u64, limit: u64 },
    #[error("it goes on past the {limit}-byte limit")]
    Endless { limit: u64 },
    #[error("{scheme} URLs are never fetched")]
    RemoteUrl { scheme: String },
    #[error("it is not a valid URL: {reason}")]
    InvalidUrl { reason: String },
    #[error("its data is not valid base64")]
    InvalidBase64,
    #[error("it is declared as {declared}, but its bytes are {detected}")]
    MediaTypeMismatch { declared: String, detected: &'static str },
    #[error("it is {actual}, not an image")]
    NotAnImage { actual: &'static str },
    #[error("it is {0}, which models do not take")]
    NeedsConversion(ConvertibleFormat),
    #[error("it is a binary {extension} file ({media_type}), not text or a supported image")]
    KnownBinary { extension: &'static str, media_type: &'static str },
    #[error(
        "it holds NUL bytes, so it is binary data, or text in an encoding such as UTF-16 with no byte-order mark"
    )]
    UnknownBinary,
    #[error(
        "it is in another encoding than {encoding}: {invalid} of its {lines} lines cannot be decoded"
    )]
    BadEncoding { encoding: &'static str, invalid: usize, lines: usize },
    #[error("it is empty")]
    Empty,
    #[error("its text goes on past the {limit}-byte limit in attachment.document.max_bytes")]
    TextTooLongToKeep { limit: u64 },
    #[error("its text cannot be kept in the temporary folder: {0}")]
    TemporaryFile(io::ErrorKind),
    #[error(
        "the text is {lines} lines and {bytes} bytes, exceeding the limit of {max_lines} lines and {max_bytes} bytes"
    )]
    TextTooLarge {
        lines: usize,
        bytes: usize,
        max_lines: usize,
        max_bytes: usize,
        fits: Option<(usize, usize)>,
    },
    #[error("{range} is not a range within its {count} {unit}")]
    InvalidRange { range: String, count: usize, unit: &'static str },
}

impl AdmitError {
    /// The refusal of the attachment that the user knows by this name.
    pub fn new(attachment: String, reason: AdmitErrorKind) -> Self {
        Self {
            attachment: displayable(&attachment, 1024),
            index: 0,
            reason,
            others: Box::default(),
        }
    }

    /// The first of the refusals, with the rest as its `others`.
    pub(crate) fn of_all(refusals: Vec<Self>) -> Option<Self> {
        let mut refusals = refusals.into_iter();
        let first = refusals.next()?;
        Some(Self { others: refusals.collect(), ..first })
    }
}

impl AdmitErrorKind {
    pub(crate) fn invalid_range(Span { start, end }: Span, count: usize, unit: Unit) -> Self {
        let range = format!("{start}-{}", end.map(|end| end.to_string()).unwrap_or_default());
        Self::InvalidRange { range, count, unit: unit.into() }
    }

    pub(crate) fn is_interruption(&self) -> bool {
        matches!(self, Self::Parse(ParseError::Interrupted))
    }
}

fn lines_of(refusals: &[AdmitError]) -> String {
    refusals.iter().map(|refusal| format!("\n{refusal}")).collect()
}

/// A stream from the store, or of cleaned text, carries its own error inside.
impl From<io::Error> for AdmitErrorKind {
    fn from(error: io::Error) -> Self {
        if let Some(error) = StoreError::behind(&error) {
            return Self::Store(error);
        }
        let error = match error.downcast() {
            Ok(reason) => return reason,
            Err(error) => error,
        };
        match error.kind() {
            io::ErrorKind::NotFound => Self::NotFound { near: Vec::new() },
            kind => Self::Unreadable(kind),
        }
    }
}

impl Explain for AdmitError {
    fn code(&self) -> Code {
        use AdmitErrorKind::*;
        match &self.reason {
            Image(error) => error.code(),
            Store(error) => error.code(),
            Convert(error) => error.code(),
            Parse(error) => error.code(),
            NoPages { .. } | OutOfReach { .. } => Code::InvalidRange,
            NoText | NoPicture | SeveralPictures { .. } => Code::InvalidArguments,
            BoxOutside { .. } => Code::InvalidRange,
            PageHoldsSecret { .. } => Code::DeniedFile,
            NoTimes | NoFrames { .. } | RangeOfVideo => Code::InvalidRange,
            SoundOnly => Code::UnsupportedFormat,
            OriginalNotKept => Code::MissingObject,
            TooDeep { .. } => Code::DecodedTooLarge,
            NotFound { .. } => Code::NotFound,
            Unreadable(_) => Code::UnreadableFile,
            Directory => Code::IsDirectory,
            NotRegular => Code::NotRegularFile,
            OutsideProject => Code::OutsideProject,
            TooManyReferences { .. } => Code::TooManyReferences,
            Denied { .. } | PrivateKey => Code::DeniedFile,
            SourceTooLarge { .. } | Endless { .. } | TextTooLongToKeep { .. } => {
                Code::SourceTooLarge
            }
            Empty => Code::EmptyFile,
            TemporaryFile(_) => Code::StoreUnavailable,
            RemoteUrl { .. } => Code::UnsupportedUrl,
            InvalidUrl { .. } => Code::InvalidUrl,
            InvalidBase64 => Code::InvalidBase64,
            MediaTypeMismatch { .. } => Code::MediaTypeMismatch,
            NotAnImage { .. } | NeedsConversion(_) | KnownBinary { .. } => Code::UnsupportedFormat,
            UnknownBinary | BadEncoding { .. } => Code::NotText,
            TextTooLarge { .. } => Code::TextTooLarge,
            InvalidRange { .. } => Code::InvalidRange,
        }
    }

    fn remedies(&self) -> Vec<Remedy> {
        if self.others.is_empty() {
            return self.own_remedies();
        }
        // Other remedies name their attachment already.
        let naming_its_file = |refusal: &Self| {
            let name = refusal.attachment.clone();
            refusal.own_remedies().into_iter().map(move |remedy| match remedy {
                Remedy::Advice { text } => Remedy::advice(format!("for {name}, {text}")),
                remedy => remedy,
            })
        };
        std::iter::once(self).chain(&self.others).flat_map(naming_its_file).collect()
    }
}

impl AdmitError {
    fn own_remedies(&self) -> Vec<Remedy> {
        use AdmitErrorKind::*;
        let name = &self.attachment;
        let attachment = name.clone();
        let advice = |text: &str| vec![Remedy::advice(text)];
        match &self.reason {
            Image(error) => error.remedies(),
            Store(error) => error.remedies(),
            Convert(error) => vec![error.remedy()],
            Parse(error) => error.remedies(),
            NoPages { .. } => advice("choose lines of it instead"),
            OutOfReach { reach, unit } => advice(&format!("keep to {unit} {reach}")),
            OriginalNotKept => vec![Remedy::AttachAgain { attachment }],
            NoTimes => advice("read it with no time"),
            NoFrames { .. } => advice("choose a time within its length"),
            RangeOfVideo => advice("leave the range out, or cut the video first"),
            SoundOnly => advice("attach a transcript of it"),
            NoText => advice("read it, and look"),
            NoPicture => advice("read it instead"),
            SeveralPictures { .. } => {
                advice("choose a page or a time, or name one of its pictures")
            }
            BoxOutside { size } => advice(&format!(
                "keep left and right from 0 to {}, and top and bottom from 0 to {}",
                size.width, size.height
            )),
            PageHoldsSecret { .. } => {
                vec![Remedy::advice("read the page's text"), Remedy::AllowDenied { attachment }]
            }
            TooDeep { .. } => advice("unpack the outer archive first"),
            NotFound { near } if !near.is_empty() => {
                advice(&format!("did you mean {}?", near.join(" or ")))
            }
            NotFound { .. } if name.starts_with('@') => advice(
                "mentions start at the project root; put the word in backticks if it is not a file",
            ),
            NotFound { .. } => advice("check the path"),
            Unreadable(_) => advice("check the path and the file's permissions"),
            Directory => advice(&format!("write {name}/ to attach a listing of it")),
            NotRegular => advice("save it to a file first"),
            OutsideProject => vec![
                Remedy::advice("write it from the project root"),
                Remedy::AttachDirectly { attachment },
            ],
            TooManyReferences { .. } => {
                advice("mention fewer files, or let the model read them with its tools")
            }
            Denied { .. } | PrivateKey => vec![
                Remedy::advice("attach a copy without the secrets"),
                Remedy::AllowDenied { attachment },
            ],
            SourceTooLarge { .. } | Endless { .. } => advice("attach a smaller part of it"),
            RemoteUrl { .. } => advice("download the file and attach that"),
            InvalidUrl { .. } => advice("use an absolute file: URL or a data: URL"),
            InvalidBase64 => advice("send standard base64 with no prefix"),
            MediaTypeMismatch { detected, .. } => advice(&format!("declare it as {detected}")),
            NotAnImage { .. } => {
                advice("get the real image; to attach text, give it a name that says so")
            }
            NeedsConversion(_) => vec![Remedy::Convert { attachment }],
            KnownBinary {
                extension: "gz" | "bz2" | "xz" | "zst" | "tar" | "7z" | "rar", ..
            } => advice("unpack it first; of archives, only ZIP is opened"),
            KnownBinary { .. } => advice("convert it to text, PNG or JPEG first"),
            UnknownBinary => vec![
                Remedy::advice("if it is text, save it as UTF-8"),
                Remedy::NameEncoding { attachment },
            ],
            BadEncoding { .. } => {
                vec![Remedy::NameEncoding { attachment }, Remedy::advice("save it as UTF-8")]
            }
            Empty => advice("check that it has been saved, or leave it out"),
            TextTooLongToKeep { .. } if name == "standard input" => {
                vec![Remedy::KeepEnd { attachment }]
            }
            TextTooLongToKeep { .. } => vec![
                Remedy::KeepEnd { attachment },
                Remedy::advice("attach a shorter range of its lines"),
            ],
            TemporaryFile(_) => vec![
                Remedy::advice("check that the temporary folder is writable and its disk has room"),
                Remedy::KeepEnd { attachment },
            ],
            &TextTooLarge { fits: Some((first, last)), .. } if name != "standard input" => vec![
                Remedy::ChooseRange { attachment: name.clone(), unit: Unit::Lines, first, last },
                Remedy::KeepEnd { attachment },
            ],
            TextTooLarge { .. } => vec![
                Remedy::KeepEnd { attachment },
                Remedy::advice("raise the limits in attachment.text"),
            ],
            InvalidRange { count, .. } => {
                advice(&format!("give a range from 1 to {count}, first to last"))
            }
        }
    }
}
