//! The one cleaning step that all text passes, a chunk at a time.

use std::borrow::Cow;
use std::io::Read;

use attache_model::document::ParseError;
use attache_model::{DisplayName, Unit};
use encoding_rs::{Encoding, UTF_8};

use super::chunk::{Change, Chunk};
use super::decode::Decoder;
use crate::admit::Admitter;
use crate::admit::details::AttachmentDetails;
use crate::error::AdmitErrorKind;
use crate::progress::Progress;
use crate::secrets::Masker;

/// A private key is known by its header and the start of its body, which lie within this many bytes.
const KEY_OVERLAP_BYTES: usize = 512;
const BYTES_PER_REPORT: u64 = 8 << 20;

/// Decodes text, drops a log's colour codes, refuses private keys and masks other secrets.
pub(super) struct Cleaner<'a, R> {
    admitter: &'a Admitter,
    name: DisplayName,
    decoder: Decoder<R>,
    drops_colours: bool,
    /// The end of what came before, if private keys are looked for.
    overlap: Option<String>,
    masker: Option<Masker>,
    /// Where the next chunk starts.
    line: usize,
    column: usize,
}

impl<'a, R: Read> Cleaner<'a, R> {
    pub(super) fn new(
        admitter: &'a Admitter,
        source: R,
        encoding: &'static Encoding,
        details: &AttachmentDetails,
    ) -> Self {
        let is_guarded = !admitter.options.allow_denied;
        Self {
            admitter,
            name: details.display_name("text"),
            decoder: Decoder::new(source, encoding, 1),
            drops_colours: details.is_log(),
            overlap: is_guarded.then(String::new),
            masker: (is_guarded && admitter.rules.mask_secrets).then(Masker::default),
            line: 1,
            column: 0,
        }
    }

    /// Text that was cleaned before, and starts at `first_line` of its source.
    pub(super) fn of_clean(
        admitter: &'a Admitter,
        source: R,
        name: DisplayName,
        first_line: usize,
    ) -> Self {
        Self {
            admitter,
            name,
            decoder: Decoder::new(source, UTF_8, first_line),
            drops_colours: false,
            overlap: None,
            masker: None,
            line: first_line,
            column: 0,
        }
    }

    /// The number of the last line so far.
    pub(super) fn last_line(&self) -> usize {
        self.line - usize::from(self.column == 0)
    }

    pub(super) fn name(&self) -> &DisplayName {
        &self.name
    }

    pub(super) fn bytes_read(&self) -> u64 {
        self.decoder.bytes_read()
    }

    pub(super) fn encoding(&self) -> &'static Encoding {
        self.decoder.encoding()
    }

    pub(super) fn next_chunk(&mut self) -> Result<Option<Chunk>, AdmitErrorKind> {
        if (self.admitter.interrupt)() {
            return Err(ParseError::Interrupted.into());
        }
        let reports = self.bytes_read() / BYTES_PER_REPORT;
        let Some(mut chunk) = self.decoder.next_chunk()? else { return Ok(None) };
        if self.bytes_read() / BYTES_PER_REPORT > reports {
            let done = self.last_line() as u64;
            (self.admitter.on_reading)(Progress {
                name: &self.name,
                done,
                total: None,
                unit: Unit::Lines,
            });
        }
        if self.drops_colours && has_terminal_codes(&chunk.text) {
            chunk.text = without_terminal_codes(&chunk.text);
        }
        self.refuse_private_key(&chunk.text)?;
        if let Some(masker) = &mut self.masker {
            let note = |what, line| chunk.changes.push((line, Change::Masked(what)));
            if let Cow::Owned(masked) = masker.mask_noting(&chunk.text, chunk.first_line, note) {
                chunk.text = masked;
            }
        }
        chunk.column = self.column;
        (self.line, self.column) = chunk.position(chunk.text.len());
        Ok(Some(chunk))
    }

    fn refuse_private_key(&mut self, text: &str) -> Result<(), AdmitErrorKind> {
        let Some(window) = &mut self.overlap else { return Ok(()) };
        *window += text;
        let names_key = memchr::memmem::find(window.as_bytes(), b"PRIVATE KEY").is_some();
        if names_key && self.admitter.rules.deny.is_private_key(window) {
            return Err(AdmitErrorKind::PrivateKey);
        }
        let passed = window.floor_char_boundary(window.len().saturating_sub(KEY_OVERLAP_BYTES));
        if passed > 0 {
            // The ellipsis keeps what follows from being taken for the text's first line.
            window.replace_range(..passed, "…");
        }
        Ok(())
    }
}

/// Escapes, bells and backspaces.
fn has_terminal_codes(text: &str) -> bool {
    memchr::memchr3(0x1B, 0x07, 0x08, text.as_bytes()).is_some()
}

/// A line at a time, so that a code that never ends cannot swallow the lines after it.
fn without_terminal_codes(text: &str) -> String {
    let mut plain = String::with_capacity(text.len());
    for (index, line) in text.split('\n').enumerate() {
        if index > 0 {
            plain.push('\n');
        }
        if has_terminal_codes(line) {
            plain.extend(anstream::adapter::strip_str(line));
        } else {
            plain += line;
        }
    }
    plain
}
