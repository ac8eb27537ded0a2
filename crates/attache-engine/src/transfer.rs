//! Sessions as portable JSON documents.
//!
//! ```text
//! {"format": "attache-session", "version": 2,
//!  "sessions": [Record, ...],                      each after its parent
//!  "objects": [{"id": "sha256:...", "url": "data:..."}, ...]}
//! ```
//!
//! An object with `"more": true` goes on in the next entry. A picture or a tile never does.

mod export;
mod import;
mod incoming;
mod texts;
mod zuno;

use std::collections::{BTreeMap, BTreeSet};
use std::fmt;

use attache_content::{DocumentPart, Entry, Layout, Part, Position, Reference, Role, displayable};
use serde::{Deserialize, Serialize};

use crate::error::EngineError;
use crate::input::Input;
use crate::session::Session;

pub use self::export::ExportContents;
pub(crate) use self::export::export;
pub(crate) use self::import::import;

const FORMAT: &str = "attache-session";
const VERSION: u32 = 2;
/// An export with neither documents nor masters says no more than it needs, so that earlier releases
/// can import it.
const FIRST_VERSION: u32 = 1;

/// All that is stored of one session.
#[derive(Serialize, Deserialize)]
struct Record {
    #[serde(flatten)]
    session: Session,
    messages: Vec<Entry>,
    #[serde(default)]
    pending: Vec<Input>,
    #[serde(default)]
    detached: BTreeSet<Position>,
    #[serde(default)]
    layouts: BTreeMap<String, Layout>,
}

impl Record {
    /// Each part, recorded or pending, with whether it is detached.
    fn parts(&self) -> impl Iterator<Item = (&Part, bool)> {
        let recorded = self
            .messages
            .iter()
            .flat_map(Entry::parts)
            .map(|(at, part)| (part, self.detached.contains(&at)));
        let pending = self.pending.iter().flat_map(|input| &input.parts).map(|part| (part, false));
        recorded.chain(pending)
    }

    fn documents(&self) -> impl Iterator<Item = &DocumentPart> {
        self.parts().filter_map(|(part, _)| part.as_document())
    }

    fn needs_second_version(&self) -> bool {
        let has_master = self.references().any(|(reference, _)| reference.role == Role::Master);
        has_master || self.documents().next().is_some()
    }

    /// Each reference, with whether its attachment is detached.
    fn references(&self) -> impl Iterator<Item = (Reference<'_>, bool)> {
        self.parts().flat_map(|(part, detached)| {
            part.references().map(move |reference| (reference, detached))
        })
    }
}

fn bad(reason: impl fmt::Display) -> EngineError {
    EngineError::BadDocument(displayable(&reason.to_string(), 300))
}
