//! Splits the bytes of a streamed answer into events.

use serde_json::{Value, json};

/// Finds the events in a response's body, for a [`StreamDecoder`](crate::StreamDecoder).
///
/// It reads server-sent events and lines of JSON alike, because servers mix them: one that fails
/// in mid-answer may write a bare object or an `error:` field. A standard reader of server-sent
/// events must skip both, and half an answer would pass for a whole one.
#[derive(Debug, Default)]
pub struct EventSplitter {
    line: Vec<u8>,
    data: Vec<String>,
    is_error: bool,
}

impl EventSplitter {
    /// Takes the next bytes, and gives the events that they complete.
    pub fn push(&mut self, bytes: &[u8]) -> Vec<String> {
        let mut events = Vec::new();
        for piece in bytes.split_inclusive(|&byte| byte == b'\n') {
            self.line.extend_from_slice(piece);
            if piece.ends_with(b"\n") {
                events.extend(self.end_line());
            }
        }
        events
    }

    /// The events that the body ended without closing.
    pub fn finish(&mut self) -> Vec<String> {
        self.push(b"\n\n")
    }

    fn end_line(&mut self) -> Option<String> {
        let bytes = std::mem::take(&mut self.line);
        let text = String::from_utf8_lossy(&bytes);
        let line = text.trim_start_matches('\u{feff}').trim();
        if line.is_empty() {
            return self.end_event();
        }
        if line.starts_with('{') {
            return Some(line.to_owned());
        }
        let (field, value) = line.split_once(':')?;
        match (field, value.trim_start()) {
            ("data", data) => self.data.push(data.to_owned()),
            ("event", name) => self.is_error = name == "error",
            ("error", error) => return Some(error_event(error)),
            _ => {}
        }
        None
    }

    fn end_event(&mut self) -> Option<String> {
        let data = std::mem::take(&mut self.data).join("\n");
        if std::mem::take(&mut self.is_error) {
            return Some(error_event(&data));
        }
        (!data.is_empty()).then_some(data)
    }
}

/// An event that is an error whatever `text` holds.
fn error_event(text: &str) -> String {
    match serde_json::from_str::<Value>(text) {
        Ok(event) if !event["error"].is_null() => event.to_string(),
        Ok(error) if error.is_object() => json!({ "error": error }).to_string(),
        _ => json!({ "error": text }).to_string(),
    }
}
