//! The step in front of admission for formats that no model takes.

mod heif;

use std::ffi::OsString;
use std::io::{self, ErrorKind};
use std::path::{Path, PathBuf};
use std::process::Command;

use attache_model::{Code, Notice};

use super::details::AttachmentDetails;
use super::{Admitted, Admitter};
use crate::convertible::{CONVERSION_TIMEOUT, ConvertibleFormat};
use crate::error::{AdmitErrorKind, ConvertError};
use crate::helper::{HelperOutput, ScratchFolder, run_helper};

const MAX_REPLY_BYTES: u64 = 16 << 20;

impl Admitter {
    pub(super) fn convert(
        &self,
        format: ConvertibleFormat,
        bytes: Vec<u8>,
        details: AttachmentDetails,
    ) -> Result<Admitted, AdmitErrorKind> {
        let is_transport = details.from_clipboard
            && matches!(format, ConvertibleFormat::Bmp | ConvertibleFormat::Tiff);
        if !is_transport && !self.converts() {
            return Err(AdmitErrorKind::NeedsConversion(format));
        }
        let (image, has_more) = match format {
            ConvertibleFormat::Pdf | ConvertibleFormat::Package => {
                return Err(ConvertError::NoParser.into());
            }
            ConvertibleFormat::Mp4 | ConvertibleFormat::Matroska => {
                return self.admit_video(bytes, details);
            }
            ConvertibleFormat::Heic | ConvertibleFormat::Avif => {
                heif::convert(format, &bytes, &self.rules, &self.interrupt)?
            }
            ConvertibleFormat::Bmp | ConvertibleFormat::Tiff => (
                attache_image::normalize_bitmap(&bytes, &self.rules.image)?,
                !is_transport && attache_image::has_further_pages(&bytes),
            ),
        };
        let message = format!(
            "{} has more than one page or picture, and the model gets only the first",
            details.display_name("image")
        );
        let description = details
            .description
            .clone()
            .or(has_more.then(|| "only the first of its pages".to_owned()));
        let mut admitted = Admitted::image(
            image,
            bytes.len() as u64,
            AttachmentDetails { description, ..details },
        );
        admitted.notices.extend(has_more.then(|| Notice::new(Code::FirstPageOnly, message)));
        Ok(admitted)
    }
}

/// Where a converter runs, with a copy of the source.
pub(super) struct ConverterFolder {
    folder: ScratchFolder,
    input: PathBuf,
}

impl ConverterFolder {
    pub(super) fn new(name: &str, bytes: &[u8]) -> Result<Self, ConvertError> {
        let folder = ScratchFolder::new().map_err(cannot_run)?;
        let input = folder.path().join(name);
        std::fs::write(&input, bytes).map_err(cannot_run)?;
        Ok(Self { folder, input })
    }

    pub(super) fn path(&self) -> &Path {
        self.folder.path()
    }

    fn run(
        &self,
        format: ConvertibleFormat,
        command: &[OsString],
    ) -> Result<HelperOutput, ConvertError> {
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
pub(super) fn cannot_run(error: io::Error) -> ConvertError {
    match error.kind() {
        ErrorKind::Other => failed(error),
        kind => failed(kind),
    }
}

pub(super) fn failed(reason: impl ToString) -> ConvertError {
    ConvertError::Failed { reason: attache_model::displayable(&reason.to_string(), 255) }
}
