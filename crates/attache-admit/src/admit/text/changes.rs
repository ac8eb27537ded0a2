//! Tells user and model what cleaning did to the lines that are attached.

use attache_model::{Code, DisplayName, Notice};
use encoding_rs::Encoding;

use super::chunk::{Change, Chunk, count_lines};
use crate::secrets::{MASK_NOTE, Masked};

const MAX_LINES_NAMED: usize = 5;

#[derive(Debug, Default)]
pub(super) struct Changes {
    /// The first few lines that had stray bytes.
    replaced: Vec<usize>,
    replaced_count: usize,
    last_replaced: Option<usize>,
    masked: Masked,
}

impl Changes {
    /// What was done to one chunk.
    pub(super) fn of(chunk: &Chunk) -> Self {
        let mut changes = Self::default();
        changes.add(chunk);
        changes
    }

    /// Adds what was done to the next chunk.
    pub(super) fn add(&mut self, chunk: &Chunk) {
        let lines = chunk.first_line..chunk.first_line + count_lines(&chunk.text);
        for &(line, change) in chunk.changes.iter().filter(|(line, _)| lines.contains(line)) {
            match change {
                Change::Masked(what) => self.masked.add(what, line),
                Change::BytesReplaced if self.last_replaced == Some(line) => {}
                Change::BytesReplaced => {
                    self.last_replaced = Some(line);
                    self.replaced_count += 1;
                    if self.replaced.len() < MAX_LINES_NAMED {
                        self.replaced.push(line);
                    }
                }
            }
        }
    }

    /// For the user.
    pub(super) fn notices(&self, name: &DisplayName, encoding: &'static Encoding) -> Vec<Notice> {
        let mut notices = Vec::new();
        if let Some(replaced) = self.describe_replaced(encoding) {
            notices.push(Notice::new(Code::BytesReplaced, format!("{name}: {replaced}")));
        }
        if !self.masked.is_empty() {
            notices
                .push(Notice::new(Code::SecretsMasked, format!("{name}: masked {}", self.masked)));
        }
        notices
    }

    /// For the model.
    pub(super) fn notes(&self, encoding: &'static Encoding) -> Vec<String> {
        let masked = (!self.masked.is_empty()).then(|| MASK_NOTE.to_owned());
        self.describe_replaced(encoding).into_iter().chain(masked).collect()
    }

    fn describe_replaced(&self, encoding: &'static Encoding) -> Option<String> {
        let named: Vec<_> = self.replaced.iter().map(usize::to_string).collect();
        let named = named.join(", ");
        let lines = match self.replaced_count {
            0 => return None,
            1 => format!("line {named}"),
            2..=MAX_LINES_NAMED => format!("lines {named}"),
            count => format!("lines {named} and {} more", count - MAX_LINES_NAMED),
        };
        let encoding = encoding.name();
        Some(format!("bytes that are not valid {encoding} were replaced with \u{FFFD} on {lines}"))
    }
}
