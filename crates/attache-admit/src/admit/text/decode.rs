//! Turns a stream of bytes into chunks of text with Unix line ends.

use std::io::Read;
use std::mem;

use encoding_rs::{DecoderResult, Encoding};

use super::chunk::{Change, Chunk, count_line_ends};
use crate::error::AdmitErrorKind;
use crate::source::unix_newlines;

const READ_BYTES: usize = 128 << 10;
/// A longer line comes in pieces.
const MAX_WHOLE_LINE_BYTES: usize = 1 << 20;
/// Text is in another encoding if more than one line in this many has stray bytes.
const LINES_PER_STRAY: usize = 50;

pub(super) struct Decoder<R> {
    source: R,
    decoder: encoding_rs::Decoder,
    /// What is decoded, and waits for its line to end.
    pending: Chunk,
    /// The line that the next character goes in.
    line: usize,
    is_at_line_start: bool,
    follows_carriage_return: bool,
    lines_with_strays: usize,
    last_line_with_strays: Option<usize>,
    bytes_read: u64,
    has_ended: bool,
}

impl<R: Read> Decoder<R> {
    /// A byte-order mark wins over `encoding`.
    pub(super) fn new(source: R, encoding: &'static Encoding, first_line: usize) -> Self {
        Self {
            source,
            decoder: encoding.new_decoder(),
            pending: Chunk { first_line, ..Chunk::default() },
            line: first_line,
            is_at_line_start: true,
            follows_carriage_return: false,
            lines_with_strays: 0,
            last_line_with_strays: None,
            bytes_read: 0,
            has_ended: false,
        }
    }

    pub(super) fn bytes_read(&self) -> u64 {
        self.bytes_read
    }

    pub(super) fn encoding(&self) -> &'static Encoding {
        self.decoder.encoding()
    }

    /// The next chunk. Its column is left at 0, since cleaning has yet to change the lengths.
    pub(super) fn next_chunk(&mut self) -> Result<Option<Chunk>, AdmitErrorKind> {
        while !self.has_ended {
            self.decode_more()?;
            if let Some(end) = chunk_end(&self.pending.text) {
                return Ok(Some(self.split_off(end)));
            }
        }
        let lines = self.line - usize::from(self.is_at_line_start);
        if self.lines_with_strays > lines / LINES_PER_STRAY {
            let encoding = self.encoding().name();
            return Err(AdmitErrorKind::BadEncoding {
                encoding,
                invalid: self.lines_with_strays,
                lines,
            });
        }
        Ok(Some(mem::take(&mut self.pending)).filter(|rest| !rest.text.is_empty()))
    }

    fn decode_more(&mut self) -> Result<(), AdmitErrorKind> {
        let mut bytes = Vec::with_capacity(READ_BYTES);
        self.source.by_ref().take(READ_BYTES as u64).read_to_end(&mut bytes)?;
        self.bytes_read += bytes.len() as u64;
        self.has_ended = bytes.len() < READ_BYTES;

        let mut rest = bytes.as_slice();
        let mut room = "\0".repeat(READ_BYTES / 8);
        loop {
            let (result, read, written) =
                self.decoder.decode_to_str_without_replacement(rest, &mut room, self.has_ended);
            rest = &rest[read..];
            self.push_decoded(&room[..written]);
            match result {
                DecoderResult::InputEmpty => return Ok(()),
                DecoderResult::OutputFull => {}
                DecoderResult::Malformed(..) => self.replace_stray(),
            }
        }
    }

    /// A crash leaves a run of NULs in a log. Binary data was refused by its start.
    fn push_decoded(&mut self, mut text: &str) {
        while let Some(at) = memchr::memchr(0, text.as_bytes()) {
            self.push(&text[..at]);
            if !self.pending.text.ends_with(char::REPLACEMENT_CHARACTER) {
                self.replace_stray();
            }
            text = text[at..].trim_start_matches('\0');
        }
        self.push(text);
    }

    fn push(&mut self, mut text: &str) {
        if text.is_empty() {
            return;
        }
        self.is_at_line_start = text.ends_with(['\r', '\n']);
        if mem::replace(&mut self.follows_carriage_return, text.ends_with('\r')) {
            text = text.strip_prefix('\n').unwrap_or(text);
        }
        let text = unix_newlines(text);
        self.line += count_line_ends(text.as_bytes());
        self.pending.text += &text;
    }

    fn replace_stray(&mut self) {
        if self.last_line_with_strays.replace(self.line) != Some(self.line) {
            self.lines_with_strays += 1;
        }
        let change = (self.line, Change::BytesReplaced);
        if self.pending.changes.last() != Some(&change) {
            self.pending.changes.push(change);
        }
        self.push("\u{FFFD}");
    }

    fn split_off(&mut self, end: usize) -> Chunk {
        let text = self.pending.text.split_off(end);
        let changes = self.pending.changes.iter().filter(|(line, _)| *line == self.line);
        let changes = changes.copied().collect();
        mem::replace(&mut self.pending, Chunk { text, first_line: self.line, column: 0, changes })
    }
}

/// After the last whole line. A very long line is split where no secret or colour code can be.
fn chunk_end(text: &str) -> Option<usize> {
    let bytes = text.as_bytes();
    match memchr::memrchr(b'\n', bytes) {
        Some(at) => Some(at + 1),
        None if bytes.len() < MAX_WHOLE_LINE_BYTES => None,
        None => Some(memchr::memrchr3(b' ', b'\t', b'"', bytes).map_or(bytes.len(), |at| at + 1)),
    }
}
