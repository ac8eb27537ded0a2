//! Chooses the module that reads a file.

use attache_model::document::{Document, FileBytes, Interrupt, ParseError, Parser, Signature};

/// Parses in the calling process, with no limit on time or memory. It suits files that you trust.
#[derive(Debug, Clone, Copy, Default)]
pub struct InProcess;

impl Parser for InProcess {
    fn open(
        &self,
        file: FileBytes,
        signature: Signature,
        _: Interrupt,
    ) -> Result<Box<dyn Document>, ParseError> {
        open(file, signature)
    }
}

pub(crate) fn open(file: FileBytes, signature: Signature) -> Result<Box<dyn Document>, ParseError> {
    match signature {
        Signature::Pdf => crate::pdf::open(file),

        Signature::Compound => crate::office::open_compound(&file),

        Signature::Zip => crate::archive::open(file),
        Signature::Rtf => Ok(Box::new(crate::rtf::open(&file)?)),
        Signature::Notebook => Ok(Box::new(crate::notebook::open(&file)?)),
        Signature::Mail => crate::mail::open(&file),

        Signature::Tiff => crate::tiff::open(file),
        #[cfg(feature = "heic")]
        Signature::Heic => crate::heic::open(file),
        #[cfg(not(feature = "heic"))]
        Signature::Heic => Err(ParseError::Unsupported { what: "a HEIC image".to_owned() }),
    }
}
