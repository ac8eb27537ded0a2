//! The reader: a part of a file or of an earlier attachment, or a search through it.

use attache_model::DocumentPart;
use attache_store::ObjectStore;
use std::sync::Arc;

use crate::admit::Admitter;
use crate::error::AdmitError;

impl Admitter {
    /// The part as an export holds it, with all its text in place of its file, and that text.
    pub fn without_original(
        &self,
        store: &Arc<dyn ObjectStore>,
        part: &DocumentPart,
    ) -> Result<(DocumentPart, Vec<u8>), AdmitError> {
        let open = self.reopen_document(store, part.clone());
        let json = open.and_then(|open| open.extraction.into_json(part.reach));
        let json = json.map_err(|reason| AdmitError::new(part.title(), reason))?;
        let text = Some(attache_model::ObjectRef::of(&json));
        Ok((DocumentPart { original: None, text, ..part.clone() }, json))
    }
}
