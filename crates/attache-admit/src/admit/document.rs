//! Admits a document: its file is kept, and its first view goes into the prompt.

use std::sync::Arc;

use attache_model::document::{DocumentKind, FileBytes, Signature};
use attache_model::{
    AttachmentId, Code, DisplayName, DocumentPart, Notice, ObjectRef, Part, Selection, Span, View,
};
use attache_store::ObjectStore;

use super::details::AttachmentDetails;
use super::{Admitted, Admitter};
use crate::document::{self, Extraction, Original, Request, Watch};
use crate::error::{AdmitError, AdmitErrorKind, ConvertError};
use crate::rules::Pictures;

/// A document that is open, and the part that will stand for it once it has a view.
pub(crate) struct OpenDocument {
    pub extraction: Extraction,
    pub part: DocumentPart,
    /// How many containers lie around it.
    pub depth: usize,
}

impl Admitter {
    /// How a parser would open these bytes, if they are to be read as a document.
    pub(crate) fn document_signature(
        &self,
        bytes: &[u8],
        details: &AttachmentDetails,
    ) -> Option<Signature> {
        let name = details.name.as_ref().map_or("", DisplayName::as_str);
        Signature::sniff(bytes, name).filter(|_| self.converts()).filter(
            |signature| match signature {
                Signature::Heic => false,
                Signature::Tiff => {
                    !details.from_clipboard && attache_image::has_further_pages(bytes)
                }
                // An image under a mail's name must not be kept whole, with its metadata.
                Signature::Mail if attache_image::Format::sniff(bytes).is_some() => false,
                signature => !signature.is_text() || self.rules.conversion.parser.is_some(),
            },
        )
    }

    pub(crate) fn converts(&self) -> bool {
        self.options.convert.unwrap_or(self.rules.conversion.always)
    }

    pub(super) fn admit_document(
        &self,
        file: FileBytes,
        signature: Signature,
        details: AttachmentDetails,
    ) -> Result<Admitted, AdmitErrorKind> {
        let mut open = self.open_document(file.clone(), signature, details, None)?;
        if self.options.images_only {
            return self.pictures_of(open);
        }
        let id = open.part.id;
        open.part.original = Some(ObjectRef { id, bytes: file.len() as u64 });
        let mut admitted = self.view_document(open, Selection::default())?;
        admitted.objects.insert(id, file);
        let summary = admitted.parts.first().and_then(Part::as_document).map(document::summary);
        admitted.notices.splice(..0, summary);
        Ok(admitted)
    }

    /// Opens a file in hand. What is read of it is remembered in `cache`.
    pub(crate) fn open_document(
        &self,
        file: FileBytes,
        signature: Signature,
        details: AttachmentDetails,
        cache: Option<Arc<dyn ObjectStore>>,
    ) -> Result<OpenDocument, AdmitErrorKind> {
        let ObjectRef { id, bytes } = ObjectRef::of(&file);
        let name = details.display_name("document");
        let unmasked = self.options.allow_denied;
        let original = self.original(signature, move || Ok(file.clone()))?;
        let cache = cache.map(|store| (store, id));
        let extraction = Extraction::open(original, self.watch(&name, unmasked), cache)?;
        let part = DocumentPart {
            id,
            kind: extraction.kind(),
            name,
            path: details.path,
            description: details.description,
            source_bytes: bytes,
            original: None,
            text: None,
            reach: details.lines.filter(|span| *span != Span::ALL),
            unmasked,
            view: View::default(),
        };
        Ok(OpenDocument { extraction, part, depth: details.depth })
    }

    /// Opens a document that was attached earlier, from its file or else from its exported text.
    pub(crate) fn reopen_document(
        &self,
        store: &Arc<dyn ObjectStore>,
        part: DocumentPart,
    ) -> Result<OpenDocument, AdmitErrorKind> {
        let watch = self.watch(&part.name, part.unmasked);
        let reader = |id: AttachmentId| {
            let (store, name) = (store.clone(), part.name.clone());
            move || store.read_by_id(id).map_err(|error| AdmitErrorKind::Store(error.naming(&name)))
        };
        let extraction = match (part.original, part.text, signature_of(part.kind)) {
            (Some(file), _, Some(signature)) => {
                let read = reader(file.id);
                let original = self.original(signature, move || read().map(Arc::new))?;
                Extraction::open(original, watch, Some((store.clone(), file.id)))?
            }
            (_, Some(text), _) => Extraction::from_json(&reader(text.id)()?, watch)?,
            _ => return Err(AdmitErrorKind::OriginalNotKept),
        };
        Ok(OpenDocument { extraction, part, depth: 0 })
    }

    /// The part as an export holds it, with all its text in place of its file, and that text.
    /// A recording has none, and keeps only the frames of its view.
    pub fn without_original(
        &self,
        store: &Arc<dyn ObjectStore>,
        part: &DocumentPart,
    ) -> Result<(DocumentPart, Vec<u8>), AdmitError> {
        if part.kind == DocumentKind::Recording {
            return Ok((DocumentPart { original: None, ..part.clone() }, Vec::new()));
        }
        let open = self.reopen_document(store, part.clone());
        let json = open.and_then(|open| open.extraction.into_json(part.reach));
        let json = json.map_err(|reason| AdmitError::new(part.title(), reason))?;
        let text = Some(ObjectRef::of(&json));
        Ok((DocumentPart { original: None, text, ..part.clone() }, json))
    }

    /// A part that shows `selection`. A mail's first view is followed by its attachments.
    pub(crate) fn view_document(
        &self,
        mut open: OpenDocument,
        selection: Selection,
    ) -> Result<Admitted, AdmitErrorKind> {
        let request =
            Request { selection, reach: open.part.reach, pictures: self.options.pictures };
        let shown = document::show(&mut open.extraction, request, &self.rules)?;
        let mut part = DocumentPart { view: shown.view, ..open.part.clone() };
        let mut admitted =
            Admitted { parts: Vec::new(), notices: shown.notices, objects: shown.objects };
        let is_whole = selection == Selection::default() && part.reach.is_none();
        if part.kind == DocumentKind::Mail && is_whole {
            self.admit_enclosures(&mut open, &mut part, &mut admitted)?;
        }
        admitted.parts.insert(0, Part::Document(part));
        Ok(admitted)
    }

    /// For a caller that takes only images: a document's pages or figures, and none of its text.
    fn pictures_of(&self, mut open: OpenDocument) -> Result<Admitted, AdmitErrorKind> {
        let request =
            Request { reach: open.part.reach, pictures: Pictures::All, ..Request::default() };
        let shown = document::show(&mut open.extraction, request, &self.rules)?;
        let parts: Vec<_> = shown.view.pictures().cloned().map(Part::Image).collect();
        if parts.is_empty() {
            return Err(AdmitErrorKind::NotAnImage { actual: "a document with no pictures" });
        }
        let mut notices = shown.notices;
        if shown.view.next.is_some() {
            let message = format!("{}: took only {}", open.part.name, shown.view.extent);
            notices.push(Notice::new(Code::PartShown, message));
        }
        Ok(Admitted { parts, notices, objects: shown.objects })
    }

    fn original(
        &self,
        signature: Signature,
        load: impl Fn() -> Result<FileBytes, AdmitErrorKind> + 'static,
    ) -> Result<Original, AdmitErrorKind> {
        let parser = self.rules.conversion.parser.clone().ok_or(ConvertError::NoParser)?;
        Ok(Original { parser, signature, load: Box::new(load) })
    }

    fn watch(&self, name: &DisplayName, unmasked: bool) -> Watch {
        Watch {
            name: name.clone(),
            masks_secrets: self.rules.mask_secrets && !unmasked,
            interrupt: self.interrupt.clone(),
            on_progress: self.on_reading.clone(),
        }
    }
}

fn signature_of(kind: DocumentKind) -> Option<Signature> {
    use DocumentKind::*;
    Some(match kind {
        Pdf => Signature::Pdf,
        Docx | Pptx | Xlsx | Odt | Odp | Ods | Epub | Zip => Signature::Zip,
        Doc | Ppt | Xls => Signature::Compound,
        Rtf => Signature::Rtf,
        Notebook => Signature::Notebook,
        Mail => Signature::Mail,
        Tiff => Signature::Tiff,
        Heic | Recording | Text => return None,
    })
}
