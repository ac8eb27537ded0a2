//! The body of a PEM private key. Its lines may be quoted, indented, joined or set apart.

use super::{Kind, Secret};

pub(super) const ANCHOR: &str = "-----BEGIN ";
pub(super) const END_ANCHOR: &str = "-----END ";

/// The least base64 in a row that is taken for a line of a key.
const MIN_LINE: usize = 40;
/// The most that may lie before a line of a key: its own headers, a log's prefix or a page break.
const MAX_GAP: usize = 256;

/// Where the header ends whose label starts at `label`, if it is a private key's.
pub(super) fn header_end(text: &[u8], label: usize) -> Option<usize> {
    let in_label = |byte: &&u8| matches!(byte, b'A'..=b'Z' | b'0'..=b'9' | b' ');
    let end = label + text[label..].iter().take_while(in_label).count();
    memchr::memmem::find(&text[label..end], b"PRIVATE KEY").map(|_| end)
}

/// The lines of a key before its footer at `footer`. Its header may be on a page that is not in hand.
pub(super) fn before_footer(text: &str, footer: usize) -> Vec<Secret> {
    let mut lines = Vec::new();
    let mut end = footer;
    for word in text[..footer].rsplit([' ', '\n', '\r']) {
        let is_base64 =
            base64_length(word.as_bytes()) == word.len() && looks_random(word.as_bytes());
        // The last line of a key may be short.
        if is_base64 && (word.len() >= MIN_LINE || lines.is_empty()) {
            lines.push(Secret { range: end - word.len()..end, kind: Kind::RestOfPrivateKey });
        } else if !word.is_empty() {
            break;
        }
        end = end.saturating_sub(word.len() + 1);
    }
    match lines.last_mut() {
        Some(first) if first.range.len() >= MIN_LINE => first.kind = Kind::PrivateKey,
        // One short word is as likely a name in source code.
        _ => lines.clear(),
    }
    lines
}

/// A key whose header has been passed, and whose end has not.
#[derive(Debug, Clone, Copy, Default)]
pub(super) struct OpenKey {
    has_body: bool,
    /// The bytes since its header or its latest line.
    gap: usize,
}

impl OpenKey {
    /// Adds the lines of the key from `at` on to `secrets`. Returns it if it outlasts the text.
    pub(super) fn follow(
        mut self,
        text: &[u8],
        mut at: usize,
        secrets: &mut Vec<Secret>,
    ) -> Option<Self> {
        while at < text.len() {
            let rest = &text[at..];
            if self.gap > MAX_GAP || is_armour(rest) {
                return None;
            }
            let (word, after) = rest.split_at(base64_length(rest));
            let is_last_line = self.has_body && ends_line(after);
            let step = word.len().max(separator_length(rest));
            if looks_random(word) && (word.len() >= MIN_LINE || is_last_line) {
                let kind = if self.has_body { Kind::RestOfPrivateKey } else { Kind::PrivateKey };
                secrets.push(Secret { range: at..at + word.len(), kind });
                self = Self { has_body: true, gap: 0 };
            } else {
                self.gap += step;
            }
            at += step;
        }
        Some(self)
    }
}

fn is_armour(text: &[u8]) -> bool {
    text.starts_with(b"-----END") || text.starts_with(ANCHOR.as_bytes())
}

/// JSON and Markdown may have escaped its punctuation.
fn base64_length(text: &[u8]) -> usize {
    let mut length = 0;
    loop {
        length += match text[length..] {
            [b'\\', b'+' | b'/' | b'=', ..] => 2,
            [byte, ..] if byte.is_ascii_alphanumeric() || b"+/=".contains(&byte) => 1,
            _ => return length,
        };
    }
}

/// A line break written as an escape is one separator, though it ends in a letter.
fn separator_length(text: &[u8]) -> usize {
    if matches!(text, [b'\\', b'n' | b'r', ..]) { 2 } else { 1 }
}

/// Whether nothing but punctuation comes before the next line or the key's end.
fn ends_line(text: &[u8]) -> bool {
    for at in 0..text.len() {
        match &text[at..] {
            [b'\n', ..] | [b'\\', b'n' | b'r', ..] => break,
            rest if is_armour(rest) => break,
            [byte, ..] if byte.is_ascii_alphanumeric() || b"+/=".contains(byte) => return false,
            _ => {}
        }
    }
    true
}

/// Tells base64 from a word, a number or a hash in hexadecimal.
fn looks_random(word: &[u8]) -> bool {
    let [first, rest @ ..] = word else { return false };
    let is_padded = *first != b'=' && rest.ends_with(b"=");
    let has_capital = rest.iter().any(u8::is_ascii_uppercase);
    is_padded || (has_capital && !word.iter().all(u8::is_ascii_hexdigit))
}
