//! What a PDF renderer is asked, and what it answers.
//!
//! It runs as a child process, since nothing else can bound the time and memory that a PDF takes.

use std::ffi::OsString;
use std::ops::RangeInclusive;
use std::path::{Path, PathBuf};

use attache_image::Converted;
use attache_model::{Code, Notice};
use serde::{Deserialize, Serialize};

use super::{ConvertError, ConverterFolder, failed};
use crate::admit::details::AttachmentDetails;
use crate::admit::{Admitted, Admitter};
use crate::convertible::ConvertibleFormat;
use crate::error::AdmitErrorKind;

pub use crate::convertible::MAX_PAGES;

/// The pages to render.
#[derive(Debug, Serialize, Deserialize)]
#[allow(missing_docs, reason = "a field has a comment where its name is not enough")]
pub struct Job {
    pub input: PathBuf,
    /// The first page, counted from 1.
    pub first: usize,
    /// The last page, or `None` for the end.
    pub last: Option<usize>,
}

/// What the renderer prints, as JSON.
#[derive(Debug, Serialize, Deserialize)]
pub enum Outcome {
    /// The document opened.
    Opened {
        /// How many pages it has.
        total: usize,
        /// Those that [`Job::select`] gave, if it gave any.
        pages: Vec<Page>,
    },
    /// It needs a password.
    Encrypted,
    /// It cannot be read.
    Damaged,
}

/// A page whose picture has been written to [`Job::picture`].
#[derive(Debug, Serialize, Deserialize)]
pub struct Page {
    /// Its text, in the order in which it is drawn.
    pub text: String,
    /// Whether every font and image on it could be read.
    pub is_complete: bool,
}

impl Job {
    /// The numbers of the pages to render, in a document of `total` pages.
    pub fn select(&self, total: usize) -> Result<RangeInclusive<usize>, AdmitErrorKind> {
        let Self { first, last, .. } = *self;
        let pages = first..=last.unwrap_or(total).min(total);
        match pages.clone().count() {
            count if count == 0 || first == 0 => {
                let range =
                    format!("{first}-{}", last.map(|last| last.to_string()).unwrap_or_default());
                Err(AdmitErrorKind::InvalidRange { range, count: total, unit: "pages" })
            }
            count if count > MAX_PAGES => Err(ConvertError::TooManyPages { first, count }.into()),
            _ => Ok(pages),
        }
    }

    /// Where a page's PNG file goes.
    pub fn picture(&self, number: usize) -> PathBuf {
        self.input.parent().unwrap_or(Path::new("")).join(format!("{number}.png"))
    }
}

impl Admitter {
    pub(super) fn admit_pdf(
        &self,
        bytes: &[u8],
        details: &AttachmentDetails,
    ) -> Result<Admitted, AdmitErrorKind> {
        let mut command = self.rules.conversion.pdf_command.clone();
        if command.is_empty() {
            return Err(ConvertError::NoConverter(ConvertibleFormat::Pdf).into());
        }
        let folder = ConverterFolder::new("in.pdf", bytes)?;
        let (first, last) = details.lines.map_or((1, None), |range| (range.start, range.end));
        let job = Job { input: folder.input.clone(), first, last };
        command.push(OsString::from(serde_json::to_string(&job).map_err(failed)?));
        let reply = folder.run(ConvertibleFormat::Pdf, &command)?.stdout;
        let (total, pages) = match serde_json::from_slice(&reply).map_err(failed)? {
            Outcome::Opened { total, pages } => (total, pages),
            Outcome::Encrypted => return Err(ConvertError::Encrypted.into()),
            Outcome::Damaged => return Err(ConvertError::Damaged.into()),
        };

        let mut document = Admitted::default();
        let name = details.display_name("document");
        for (number, page) in job.select(total)?.zip(pages) {
            let details = |what: &str| {
                let description = details
                    .description
                    .iter()
                    .cloned()
                    .chain([format!("{what} {number} of {total}")]);
                AttachmentDetails {
                    name: Some(name.clone()),
                    description: Some(description.collect::<Vec<_>>().join("; ")),
                    lines: None,
                    ..details.clone()
                }
            };
            let picture = std::fs::read(job.picture(number))?;
            let image = attache_image::normalize_converted(
                &picture,
                Converted::default(),
                &self.rules.image,
            )?;
            let has_text = !page.text.trim().is_empty() && !self.options.images_only;
            let text =
                match has_text.then(|| self.admit_text(&page.text, details("the text of page"))) {
                    Some(Err(refusal @ AdmitErrorKind::TextTooLarge { .. })) => {
                        let message =
                            format!("page {number} of {name} goes without its text: {refusal}");
                        document.notices.push(Notice::new(Code::PageIncomplete, message));
                        None
                    }
                    text => text.transpose()?,
                };
            document
                .extend(Admitted::image(image, bytes.len() as u64, details("page")).into_page());
            document.extend(text.unwrap_or_default());
            if !page.is_complete {
                let message =
                    format!("page {number} of {name} has a font or image that could not be drawn");
                document.notices.push(Notice::new(Code::PageIncomplete, message));
            }
        }
        Ok(document)
    }
}
