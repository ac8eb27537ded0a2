//! All of a text, cleaned as it is read.

use std::io::{self, Cursor, Read};

use attache_model::Notice;

use super::changes::Changes;
use super::clean::Cleaner;
use crate::error::{AdmitError, AdmitErrorKind};

/// Text of any length, as a model may get it. A refusal may come at any point up to its end.
pub struct TextStream<'a> {
    cleaner: Cleaner<'a, Box<dyn Read>>,
    changes: Changes,
}

impl<'a> TextStream<'a> {
    pub(super) fn new(cleaner: Cleaner<'a, Box<dyn Read>>) -> Self {
        Self { cleaner, changes: Changes::default() }
    }

    /// Some more of the text, or `None` at its end.
    pub fn next_piece(&mut self) -> Result<Option<String>, AdmitError> {
        self.advance().map_err(|reason| AdmitError::new(self.cleaner.name().to_string(), reason))
    }

    /// What has been masked or replaced so far.
    pub fn notices(&self) -> Vec<Notice> {
        self.changes.notices(self.cleaner.name(), self.cleaner.encoding())
    }

    /// As UTF-8, with errors that convert back into the [`AdmitErrorKind`].
    pub(crate) fn into_bytes(self) -> impl Read + use<'a> {
        Bytes { text: self, unread: Cursor::default() }
    }

    fn advance(&mut self) -> Result<Option<String>, AdmitErrorKind> {
        let Some(chunk) = self.cleaner.next_chunk()? else { return Ok(None) };
        self.changes.add(&chunk);
        Ok(Some(chunk.text))
    }
}

struct Bytes<'a> {
    text: TextStream<'a>,
    unread: Cursor<String>,
}

impl Read for Bytes<'_> {
    fn read(&mut self, buffer: &mut [u8]) -> io::Result<usize> {
        while self.unread.position() == self.unread.get_ref().len() as u64 {
            match self.text.advance().map_err(io::Error::other)? {
                Some(piece) => self.unread = Cursor::new(piece),
                None => return Ok(0),
            }
        }
        self.unread.read(buffer)
    }
}
