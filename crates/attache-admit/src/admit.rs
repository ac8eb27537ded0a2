//! Admission: the one way in, for every attachment from every interface.

mod admitted;
mod convert;
mod details;
mod document;
mod enclosures;
mod kind;
mod listing;
mod load;
mod member;
mod recording;
mod text;

use std::io;
use std::ops::ControlFlow;
use std::path::Path;
use std::sync::Arc;

use attache_model::document::Interrupt;
use attache_model::{MAX_TITLE_CHARS, TextKind, declared_format, displayable, essence};

use self::kind::Kind;
use crate::convertible::ConvertibleFormat;
use crate::error::{AdmitError, AdmitErrorKind};
use crate::parallel::map_in_order;
use crate::progress::{OnProgress, Progress};
use crate::rules::{Options, Oversize, Pictures, Rules, TextLimits};
use crate::source::{self, Attachment, Project};

pub use self::admitted::Admitted;
pub(crate) use self::details::AttachmentDetails;
pub(crate) use self::document::OpenDocument;
pub(crate) use self::kind::TEXT_SNIFF_BYTES;
pub(crate) use self::load::Content;
pub use self::load::Loaded;
pub use self::text::TextStream;

/// Reads attachments and turns them into typed parts within the rules.
#[derive(Clone)]
pub struct Admitter {
    project: Project,
    rules: Rules,
    options: Options,
    on_progress: Arc<dyn Fn() + Send + Sync>,
    on_reading: OnProgress,
    interrupt: Interrupt,
}

impl Admitter {
    /// An admitter for the project whose root is `root`.
    pub fn new(root: &Path, rules: Rules) -> io::Result<Self> {
        Ok(Self {
            project: Project::new(root)?,
            rules,
            options: Options::default(),
            on_progress: Arc::new(|| {}),
            on_reading: Arc::new(|_| {}),
            interrupt: Arc::new(|| false),
        })
    }

    /// Applies the user's choices.
    #[must_use]
    pub fn with(self, options: Options) -> Self {
        Self { options, ..self }
    }

    /// Has `report` called each time an attachment has been admitted or refused.
    #[must_use]
    pub fn on_progress(self, report: impl Fn() + Send + Sync + 'static) -> Self {
        Self { on_progress: Arc::new(report), ..self }
    }

    /// Has `report` called now and then while a long file is being read.
    #[must_use]
    pub fn on_reading(self, report: impl Fn(Progress<'_>) + Send + Sync + 'static) -> Self {
        Self { on_reading: Arc::new(report), ..self }
    }

    /// Has long work end with an error soon after `is_interrupted` first says so.
    #[must_use]
    pub fn interrupted_by(self, is_interrupted: impl Fn() -> bool + Send + Sync + 'static) -> Self {
        Self { interrupt: Arc::new(is_interrupted), ..self }
    }

    pub(crate) fn within(self, text: TextLimits) -> Self {
        Self { rules: Rules { text, ..self.rules }, ..self }
    }

    pub(crate) fn keeping(self, oversize: Oversize) -> Self {
        Self { options: Options { oversize, ..self.options }, ..self }
    }

    pub(crate) fn with_every_picture(self) -> Self {
        Self { options: Options { pictures: Pictures::All, ..self.options }, ..self }
    }

    /// The rules in force.
    pub fn rules(&self) -> &Rules {
        &self.rules
    }

    /// The project that mentions resolve in.
    pub fn project(&self) -> &Project {
        &self.project
    }

    /// Admits a whole prompt or none of it: `attachments`, then what `text` mentions, then `text`.
    pub fn prompt(
        &self,
        text: &str,
        mut attachments: Vec<Attachment>,
    ) -> Result<Admitted, AdmitError> {
        attachments.extend(self.mentions(text)?);
        Ok(self.admit_all(attachments)?.with_text(text))
    }

    /// The project files that typed text mentions with `@`.
    pub fn mentions(&self, typed: &str) -> Result<Vec<Attachment>, AdmitError> {
        if self.options.no_mentions {
            Ok(Vec::new())
        } else {
            source::mentions(typed, &self.project)
        }
    }

    /// Admits all of the attachments, or reports every one that is refused.
    pub fn admit_all(&self, attachments: Vec<Attachment>) -> Result<Admitted, AdmitError> {
        let mut all = Admitted::default();
        let mut refusals = Vec::new();
        let interruption = self.admit_each(attachments, |result| {
            match result {
                Ok(admitted) if refusals.is_empty() => all.extend(admitted),
                Ok(_) => {}
                Err(error) if error.reason.is_interruption() => return ControlFlow::Break(error),
                Err(error) => refusals.push(error),
            }
            ControlFlow::Continue(())
        });
        interruption.break_value().or_else(|| AdmitError::of_all(refusals)).map_or(Ok(all), Err)
    }

    /// Admits a few attachments at a time, and hands the results to `take` in order.
    pub fn admit_each<B>(
        &self,
        attachments: Vec<Attachment>,
        take: impl FnMut(Result<Admitted, AdmitError>) -> ControlFlow<B>,
    ) -> ControlFlow<B> {
        let admit = |index, attachment| {
            self.admit(attachment).map_err(|error| AdmitError { index, ..error })
        };
        map_in_order(attachments, admit, take)
    }

    /// Admits one attachment.
    pub fn admit(&self, attachment: Attachment) -> Result<Admitted, AdmitError> {
        let admitted = self.load(attachment).and_then(|loaded| self.admit_loaded(loaded));
        (self.on_progress)();
        admitted
    }

    /// The second half of [`Self::admit`].
    pub fn admit_loaded(
        &self,
        Loaded { label, details, content }: Loaded,
    ) -> Result<Admitted, AdmitError> {
        self.interpret(details, content).map_err(|reason| AdmitError::new(label, reason))
    }

    pub(crate) fn interpret(
        &self,
        details: AttachmentDetails,
        content: Content,
    ) -> Result<Admitted, AdmitErrorKind> {
        let (details, content) = self.unpack(details, content)?;
        let (bytes, declared) = match content {
            Content::Folder(_) if self.options.images_only => {
                return Err(AdmitErrorKind::NotAnImage { actual: "a directory" });
            }
            Content::Folder(folder) => {
                let (text, extent) = listing::list(&folder, details.lines, self.rules.text)?;
                return Ok(details.text(TextKind::Directory, text, extent).into());
            }
            Content::LongText(text) => return self.admit_long_text(text, details),
            Content::Streamed(text) if details.lines.is_some() || details.column.is_some() => {
                return self.admit_text(text.open(), encoding_rs::UTF_8, details);
            }
            Content::Streamed(text) => return Ok(Admitted::streamed(&text, details)),
            Content::Bytes { bytes, declared } => (bytes, declared),
        };
        let encoding = self.encoding_for(&bytes);
        let kind = Kind::of(&bytes, encoding);
        check_declared(declared.as_deref(), &kind)?;
        if let Some(signature) = self.document_signature(&bytes, &details) {
            return self.admit_document(Arc::new(bytes), signature, details);
        }
        match kind {
            Kind::Image(_) => self.admit_image(bytes, details),
            Kind::Text(start) if self.wants_image(&details) => Err(kind::not_an_image(&start)),
            Kind::Text(_) => self.admit_text(bytes.as_slice(), encoding, details),
            Kind::Convertible(format) => self.convert(format, bytes, details),
            Kind::Binary(AdmitErrorKind::UnknownBinary) if self.wants_image(&details) => {
                Err(attache_image::ImageError::UnknownFormat.into())
            }
            Kind::Binary(refusal) => Err(refusal),
        }
    }

    fn wants_image(&self, details: &AttachmentDetails) -> bool {
        self.options.images_only || details.is_named_like_image()
    }
}

/// An image must be declared as what it is, and nothing else may be declared as such an image.
fn check_declared(declared: Option<&str>, kind: &Kind) -> Result<(), AdmitErrorKind> {
    let Some(declared) = declared else { return Ok(()) };
    let agrees = match (essence(declared).as_str(), kind) {
        ("" | "application/octet-stream", _) => true,
        (_, Kind::Image(format)) => declared_format(declared) == Some(*format),
        ("image/bmp", kind) => matches!(kind, Kind::Convertible(ConvertibleFormat::Bmp)),
        ("image/tiff", kind) => matches!(kind, Kind::Convertible(ConvertibleFormat::Tiff)),
        _ => declared_format(declared).is_none(),
    };
    if agrees {
        return Ok(());
    }
    Err(AdmitErrorKind::MediaTypeMismatch {
        declared: displayable(declared, MAX_TITLE_CHARS),
        detected: kind.media_type(),
    })
}
