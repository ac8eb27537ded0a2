//! Opens and reads documents as admission does.

use std::sync::Arc;

use attache_document::InProcess;
use attache_model::document::{Document, ParseError, Parser, Signature};

pub(crate) fn open(name: &str, file: &[u8]) -> Result<Box<dyn Document>, ParseError> {
    let signature = Signature::sniff(file, name).expect("the file starts like a document");
    InProcess.open(Arc::new(file.to_vec()), signature, Arc::new(|| false))
}
