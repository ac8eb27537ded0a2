//! The step in front of admission for formats that no model takes. It runs only on request.

mod heif;
pub mod pdf;

use std::ffi::OsString;
use std::io::{self, ErrorKind};
use std::path::{Path, PathBuf};
use std::process::Command;
use std::time::Duration;

use attache_model::{Code, Notice, Remedy, Unit};

use super::{About, Admitted, Admitter, Foreign};
use crate::error::Refusal;
use crate::helper::{HelperOutput, Scratch, run_helper};

/// How long a converter may run.
pub const CONVERSION_TIMEOUT: Duration = Duration::from_secs(30);
const MAX_REPLY_BYTES: u64 = 16 << 20;

/// Whether and how PDF, HEIC, AVIF, BMP and TIFF files are converted.
#[derive(Debug, Clone, Default)]
pub struct Conversion {
    /// Convert without being asked each time.
    pub always: bool,
    /// A program and its arguments that turn the HEIC or AVIF file `{input}` into the PNG file
    /// `{output}`. If empty, the platform's usual one is used.
    pub heif_command: Vec<String>,
    /// A program and its first arguments that carry out a [`pdf::Job`], given as one more argument
    /// in JSON. If empty, a PDF is refused.
    pub pdf_command: Vec<OsString>,
}

/// Why a conversion gave nothing.
#[derive(Debug, Clone, PartialEq, Eq, thiserror::Error)]
#[allow(missing_docs, reason = "the messages document the variants")]
pub enum ConvertError {
    #[error("it is {0}, and no program to convert it is installed")]
    NoConverter(Foreign),
    #[error("converting it took more than the limit of {} seconds", CONVERSION_TIMEOUT.as_secs())]
    TimedOut,
    #[error("it could not be converted: {reason}")]
    Failed { reason: String },
    #[error("it is a PDF that needs a password")]
    Encrypted,
    #[error("it is a damaged PDF")]
    Damaged,
    #[error("it has {count} pages to convert, exceeding the limit of {}", pdf::MAX_PAGES)]
    TooManyPages { first: usize, count: usize },
}

impl ConvertError {
    pub(crate) fn code(&self) -> Code {
        match self {
            Self::NoConverter(_) => Code::ConverterMissing,
            Self::TimedOut => Code::ConversionTimeout,
            Self::Failed { .. } => Code::ConversionFailed,
            Self::Encrypted => Code::EncryptedDocument,
            Self::Damaged => Code::CorruptDocument,
            Self::TooManyPages { .. } => Code::TooManyPages,
        }
    }

    pub(crate) fn remedy(&self, attachment: &str) -> Remedy {
        match self {
            Self::NoConverter(Foreign::Pdf) => Remedy::advice("export its pages as PNG files"),
            Self::NoConverter(_) => Remedy::advice(
                "install libheif's tools (on Debian, libheif-examples), or set attachment.heif_converter",
            ),
            Self::TimedOut | Self::Failed { .. } | Self::Damaged => {
                Remedy::advice("open it in a viewer, and export what you need as PNG")
            }
            Self::Encrypted => Remedy::advice("save a copy without the password"),
            &Self::TooManyPages { first, .. } => Remedy::ChooseRange {
                attachment: attachment.to_owned(),
                unit: Unit::Pages,
                first,
                last: first + pdf::MAX_PAGES - 1,
            },
        }
    }
}

impl Admitter {
    pub(super) fn convert(
        &self,
        format: Foreign,
        bytes: &[u8],
        about: About,
    ) -> Result<Admitted, Refusal> {
        let is_transport = about.from_clipboard && matches!(format, Foreign::Bmp | Foreign::Tiff);
        if !is_transport && !self.options.convert.unwrap_or(self.rules.conversion.always) {
            return Err(Refusal::Foreign(format));
        }
        let (image, has_more) = match format {
            Foreign::Pdf => return self.admit_pdf(bytes, &about),
            Foreign::Heic | Foreign::Avif => heif::convert(format, bytes, &self.rules)?,
            Foreign::Bmp | Foreign::Tiff => (
                attache_image::normalize_bitmap(bytes, &self.rules.image)?,
                !is_transport && attache_image::has_further_pages(bytes),
            ),
        };
        let message = format!(
            "{} has more than one page or picture, and the model gets only the first",
            about.display_name("image")
        );
        let description = about
            .description
            .clone()
            .or(has_more.then(|| "only the first of its pages".to_owned()));
        let mut admitted =
            Admitted::image(image, bytes.len() as u64, About { description, ..about });
        admitted.notices.extend(has_more.then(|| Notice::new(Code::FirstPageOnly, message)));
        Ok(admitted)
    }
}

/// Where a converter runs, with a copy of the source.
struct Workshop {
    folder: Scratch,
    input: PathBuf,
}

impl Workshop {
    fn new(name: &str, bytes: &[u8]) -> Result<Self, ConvertError> {
        let folder = Scratch::new().map_err(cannot_run)?;
        let input = folder.path().join(name);
        std::fs::write(&input, bytes).map_err(cannot_run)?;
        Ok(Self { folder, input })
    }

    fn path(&self) -> &Path {
        self.folder.path()
    }

    fn run(&self, format: Foreign, command: &[OsString]) -> Result<HelperOutput, ConvertError> {
        let (program, arguments) =
            command.split_first().ok_or(ConvertError::NoConverter(format))?;
        let mut command = Command::new(program);
        let output = run_helper(
            command.args(arguments).current_dir(self.path()),
            CONVERSION_TIMEOUT,
            MAX_REPLY_BYTES,
        );
        let output = output.map_err(|error| match error.kind() {
            ErrorKind::NotFound => ConvertError::NoConverter(format),
            ErrorKind::TimedOut => ConvertError::TimedOut,
            _ => cannot_run(error),
        })?;
        if output.status.success() {
            return Ok(output);
        }
        let stderr = output.stderr.replace(&*self.path().to_string_lossy(), "");
        let complaint = stderr.lines().find(|line| !line.trim().is_empty());
        Err(complaint.map_or_else(|| failed(output.status), failed))
    }
}

/// The system's own messages are left out, since they may name this machine's paths.
fn cannot_run(error: io::Error) -> ConvertError {
    match error.kind() {
        ErrorKind::Other => failed(error),
        kind => failed(kind),
    }
}

fn failed(reason: impl ToString) -> ConvertError {
    ConvertError::Failed { reason: attache_model::displayable(&reason.to_string(), 255) }
}
