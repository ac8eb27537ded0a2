//! A JSON file with comments, whose errors name the file, the line and the key.

use std::fmt::Display;
use std::path::{Path, PathBuf};

use attache_content::{Report, displayable, unix_newlines};
use jsonc_parser::common::Ranged;
use jsonc_parser::{CollectOptions, ParseOptions, ast, parse_to_ast};
use serde::de::DeserializeOwned;
use serde_json::Value;
use serde_path_to_error::Segment;

use super::invalid;
use crate::output::Result;

const MAX_FILE_BYTES: u64 = 1 << 20;

pub(super) struct Document {
    path: PathBuf,
    pub text: String,
}

impl Document {
    pub(super) fn read(path: &Path) -> Result<Self> {
        let refuse =
            |reason: &dyn Display, hint| invalid(format!("{}: {reason}", path.display()), hint);
        let unreadable = |error: std::io::Error| {
            refuse(&error.kind(), "check the path and the file's permissions")
        };
        let metadata = path.metadata().map_err(unreadable)?;
        if !metadata.is_file() || metadata.len() > MAX_FILE_BYTES {
            return Err(refuse(
                &format_args!("it is not a regular file of at most {MAX_FILE_BYTES} bytes"),
                "replace it with one",
            ));
        }
        let bytes = std::fs::read(path).map_err(unreadable)?;
        match encoding_rs::UTF_8.decode(&bytes) {
            (text, _, false) if !text.contains('\0') => {
                Ok(Self { path: path.to_owned(), text: unix_newlines(&text).into_owned() })
            }
            _ => Err(refuse(&"its encoding is not UTF-8", "save it as UTF-8")),
        }
    }

    /// The document's value. One with nothing in it is an empty object.
    pub(super) fn json(&self) -> Result<Value> {
        Ok(self.syntax_tree()?.map_or(Value::Object(Default::default()), Value::from))
    }

    pub(super) fn deserialize<T: DeserializeOwned>(&self, json: Value) -> Result<T> {
        serde_path_to_error::deserialize(json).map_err(|error| {
            let steps = error.path().iter().filter_map(|step| {
                if let Segment::Map { key } = step { Some(key.as_str()) } else { None }
            });
            let (problem, hint) = reword(&error.inner().to_string());
            self.error(&steps.collect::<Vec<_>>(), problem, hint)
        })
    }

    /// An error about the value at `keys`.
    pub(super) fn error(
        &self,
        keys: &[&str],
        problem: impl Display,
        hint: impl Into<String>,
    ) -> Report {
        let tree = self.syntax_tree().ok().flatten();
        let mut node = tree.as_ref();
        let mut offset = 0;
        for key in keys {
            let Some(property) = node.and_then(|node| node.as_object()?.get(key)) else { break };
            node = Some(&property.value);
            offset = property.name.range().start;
        }
        let line = self.text[..offset].matches('\n').count() + 1;
        let key = if keys.is_empty() {
            "the top level".to_owned()
        } else {
            displayable(&keys.join("."), 255)
        };
        invalid(format!("{}:{line}: {key}: {problem}", self.path.display()), hint)
    }

    fn syntax_tree(&self) -> Result<Option<ast::Value<'_>>> {
        let options = ParseOptions {
            allow_missing_commas: false,
            allow_non_finite_numbers: false,
            ..ParseOptions::default()
        };
        let parsed =
            parse_to_ast(&self.text, &CollectOptions::default(), &options).map_err(|error| {
                let place = format!(
                    "{}:{}:{}",
                    self.path.display(),
                    error.line_display(),
                    error.column_display()
                );
                invalid(
                    format!("{place}: {}", error.kind()),
                    "correct the JSON; comments and trailing commas are allowed",
                )
            });
        Ok(parsed?.value)
    }
}

/// Puts the deserialiser's message in a user's terms, and picks the nearest of the names it lists.
fn reword(message: &str) -> (String, String) {
    let mut quoted = message.split('`').skip(1).step_by(2);
    if message.starts_with("unknown")
        && let Some(given) = quoted.next()
    {
        let likeness = |known: &&str| (strsim::jaro_winkler(given, known) * 1000.0) as u32;
        let nearest = quoted.max_by_key(likeness).unwrap_or_default();
        let what = if message.starts_with("unknown field") { "key" } else { "value" };
        return (
            format!("unknown {what} \"{given}\"; the nearest known one is \"{nearest}\""),
            format!("did you mean \"{nearest}\"?"),
        );
    }
    let problem = match message.split_once("expected ") {
        Some((found, "a nonzero u32")) => {
            format!("{found}expected a positive integer up to {}", u32::MAX)
        }
        Some((found, expected)) if expected.starts_with("a nonzero") => {
            format!("{found}expected a positive integer")
        }
        Some((found, "usize")) => format!("{found}expected 0 or a positive integer"),
        Some((found, expected)) if expected.starts_with("struct") => {
            format!("{found}expected an object")
        }
        _ => message.to_owned(),
    };
    (problem, "`attache schema` describes every key".to_owned())
}
