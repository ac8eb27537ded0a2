//! What admission yields: parts, and the images that they refer to.

use attache_image::{Format, Normalized};
use attache_model::{AttachmentId, Code, ImagePart, Notice, Part, Report, Role};
use attache_store::{ObjectStore, StoreError, Unpublished};

use super::details::{AttachmentDetails, joined};
use crate::error::{AdmitError, AdmitErrorKind};
use crate::picture::image_part;
use crate::source::Streamed;
use crate::stored::read_checked;

/// Admitted content whose images are still in memory. Nothing is stored until [`Self::publish`].
#[derive(Debug, Clone, Default)]
#[allow(missing_docs, reason = "a field has a comment where its name is not enough")]
pub struct Admitted {
    pub parts: Vec<Part>,
    /// What the user should be told.
    pub notices: Vec<Notice>,
    /// The bytes that the parts refer to.
    pub objects: Unpublished,
}

impl From<Part> for Admitted {
    fn from(part: Part) -> Self {
        Self { parts: vec![part], ..Self::default() }
    }
}

impl Admitted {
    /// Takes up an image part again, once its references check out. It can do without its master.
    pub fn reopen(store: &dyn ObjectStore, mut image: ImagePart) -> Result<Self, AdmitError> {
        let mut admitted = Self::default();
        for reference in image.clone().references() {
            let refuse = |reason| AdmitError::new(reference.name.to_string(), reason);
            let mut bytes = match read_checked(store, reference) {
                Err(_) if reference.role == Role::Master => {
                    image.master = None;
                    continue;
                }
                read => read.map_err(|error| refuse(AdmitErrorKind::Store(error)))?,
            };
            if matches!(reference.image, Some((Format::Png, _))) && !image.transparent {
                let inspected =
                    attache_image::inspect(bytes).map_err(|error| refuse(error.into()))?;
                bytes = inspected.bytes;
                image.transparent = inspected.transparent;
            }
            admitted.objects.insert(reference.id, bytes);
        }
        admitted.parts.push(Part::Image(image));
        Ok(admitted)
    }

    /// All of `results`, or else one report of every refusal among them, with the code of the first.
    /// Nothing is taken from them after an interruption.
    pub fn gather(results: impl IntoIterator<Item = Result<Self, Report>>) -> Result<Self, Report> {
        let mut all = Self::default();
        let mut refusals = Vec::new();
        for result in results {
            match result {
                Ok(admitted) if refusals.is_empty() => all.extend(admitted),
                Ok(_) => {}
                Err(report) if report.code == Code::Interrupted => return Err(report),
                Err(report) => refusals.push(report),
            }
        }
        let Some(first) = refusals.first() else { return Ok(all) };
        let messages: Vec<_> = refusals.iter().map(|report| report.message.as_str()).collect();
        let mut remedies = Vec::new();
        for remedy in refusals.iter().flat_map(|report| &report.remedies) {
            if !remedies.contains(remedy) {
                remedies.push(remedy.clone());
            }
        }
        Err(Report::with_remedies(first.code, messages.join("\n"), remedies))
    }

    /// Appends the user's words, unless they are blank.
    #[must_use]
    pub fn with_text(mut self, text: &str) -> Self {
        if !text.trim().is_empty() {
            self.parts.push(Part::text(text));
        }
        self
    }

    /// Appends other content.
    pub fn extend(&mut self, other: Self) {
        self.parts.extend(other.parts);
        self.notices.extend(other.notices);
        self.objects.extend(other.objects);
    }

    /// The bytes of one of its images.
    pub fn object(&self, id: AttachmentId) -> Option<&[u8]> {
        self.objects.get(id)
    }

    /// Makes its images durable. Only then may a record refer to them.
    pub fn publish(&self, store: &dyn ObjectStore) -> Result<(), StoreError> {
        self.objects.publish(store)
    }

    /// Publishes again any image that has been collected since [`Self::publish`].
    pub fn restore(&self, store: &dyn ObjectStore) -> Result<(), StoreError> {
        self.objects.restore(store)
    }

    /// A long pipe's text, under the name and description that it was given after it was read.
    pub(super) fn streamed(text: &Streamed, details: AttachmentDetails) -> Self {
        let Streamed { mut parts, notices, objects } = text.clone();
        for part in &mut parts {
            let (name, description) = match part {
                Part::File(file) => (&mut file.name, &mut file.description),
                Part::Document(document) => (&mut document.name, &mut document.description),
                _ => continue,
            };
            *name = details.display_name("stdin");
            *description =
                joined(description.take().into_iter().chain(details.description.clone()));
        }
        Self { parts, notices, objects }
    }

    pub(super) fn image(
        normalized: Normalized,
        source_bytes: u64,
        details: AttachmentDetails,
    ) -> Self {
        let name = details.display_name("image");
        let mut admitted = Self::default();
        let mut description = details.description;
        if normalized.cut_short {
            const LOSS: &str = "is cut short, so its last rows are missing and grey";
            admitted.notices.push(Notice::new(Code::CutShort, format!("{name} {LOSS}")));
            // It goes first, since a long description loses its end.
            description = Some(match description {
                Some(given) => format!("the file {LOSS}; {given}"),
                None => format!("the file {LOSS}"),
            });
        }
        let part = image_part(normalized, source_bytes, &name, &mut admitted.objects);
        admitted.parts.push(Part::Image(ImagePart { path: details.path, description, ..part }));
        admitted
    }
}
