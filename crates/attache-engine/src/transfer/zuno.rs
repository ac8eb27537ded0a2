//! Reads Zuno's export shape. Its file parts hold their bytes inline, and are kept as written.

use std::path::PathBuf;

use attache_content::wire::{OutputKind, ToolCall};
use attache_content::{Answer, Entry, InlinePart, Message, Part};
use serde::Deserialize;
use serde_json::Value;

use super::Record;
use crate::session::Session;

#[derive(Deserialize)]
pub(super) struct ZunoMessage {
    info: Value,
    parts: Vec<Value>,
}

pub(super) fn record(info: &Value, rows: Vec<ZunoMessage>) -> Result<Record, String> {
    let mut session = Session::new(PathBuf::new(), None);
    session.id = text(&info["id"]).parse().unwrap_or(session.id);
    session.title = text(&info["title"]);
    session.created = info["time"]["created"].as_i64().unwrap_or(session.created);
    session.updated = info["time"]["updated"].as_i64().unwrap_or(session.updated);

    let mut messages = Vec::new();
    for ZunoMessage { info, parts } in rows {
        match info["role"].as_str() {
            Some("user") => messages.push(Message::User { parts: content(parts)? }),
            Some("assistant") => push_answer(parts, &mut messages)?,
            _ => return Err(format!("a message has the role {}", info["role"])),
        }
    }
    let messages = (1..).zip(messages).map(|(seq, message)| Entry::new(seq, message)).collect();
    Ok(Record {
        session,
        messages,
        pending: Vec::new(),
        detached: Default::default(),
        layouts: Default::default(),
    })
}

/// The text and file parts. The other kinds are Zuno's own bookkeeping.
fn content(rows: Vec<Value>) -> Result<Vec<Part>, String> {
    let part = |row: Value| match (row["type"].as_str(), &row["attachment"]) {
        (Some("text"), _) => Some(Ok(Part::text(text(&row["text"])))),
        (Some("file") | None, Value::Object(_))
            if row["data"].is_null() && row["url"].is_null() =>
        {
            Some(Err(format!(
                "the image {} is a reference to another store, not inline",
                row["filename"]
            )))
        }
        (Some("file") | None, _) => match row {
            Value::Object(fields) => Some(Ok(Part::Inline { row: InlinePart(fields) })),
            _ => None,
        },
        _ => None,
    };
    rows.into_iter().filter_map(part).collect()
}

/// Zuno keeps a call and its result in one part of the answer. Here results follow the answer.
fn push_answer(rows: Vec<Value>, messages: &mut Vec<Message>) -> Result<(), String> {
    let (mut reply, mut after) = (Answer::default(), Vec::new());
    let mut files = Vec::new();
    for mut row in rows {
        let kind = match row["type"].as_str() {
            Some("text") => OutputKind::Text { text: text(&row["text"]) },
            Some("reasoning") => OutputKind::Reasoning { text: text(&row["text"]) },
            Some("tool") => {
                let id = format!("imported_{}_{}", messages.len(), after.len());
                let attachments = row
                    .pointer_mut("/state/attachments")
                    .and_then(Value::as_array_mut)
                    .map(std::mem::take);
                let state = &row["state"];
                let mut parts = vec![Part::text(text(&state["output"]) + &text(&state["error"]))];
                parts.extend(content(attachments.unwrap_or_default())?);
                after.push(Message::Tool {
                    call_id: id.clone(),
                    parts,
                    is_error: state["status"] != "completed",
                });
                let name = row["tool"]
                    .as_str()
                    .filter(|name| !name.is_empty())
                    .unwrap_or("tool")
                    .to_owned();
                OutputKind::ToolCall(ToolCall { id, name, arguments: state["input"].to_string() })
            }
            _ => {
                files.push(row);
                continue;
            }
        };
        reply.outputs.push(kind.into());
    }
    messages.push(Message::Assistant { model: "imported".to_owned(), reply });
    messages.append(&mut after);
    // Providers take images only from the user's side.
    let parts = content(files)?;
    messages.extend((!parts.is_empty()).then_some(Message::User { parts }));
    Ok(())
}

fn text(value: &Value) -> String {
    value.as_str().unwrap_or_default().to_owned()
}
