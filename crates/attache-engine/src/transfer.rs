//! Sessions as portable JSON documents.
//!
//! ```text
//! {"format": "attache-session", "version": 1,
//!  "sessions": [Record, ...],                      each after its parent
//!  "objects": [{"id": "sha256:...", "url": "data:..."}, ...]}
//! ```

mod export;
mod import;
mod zuno;

use std::collections::{BTreeMap, BTreeSet};

use attache_content::{Entry, Layout, Position, Reference};
use serde::{Deserialize, Serialize};

use crate::input::Input;
use crate::session::Session;

pub(crate) use self::export::export;
pub(crate) use self::import::import;

const FORMAT: &str = "attache-session";
const VERSION: u32 = 1;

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
    /// Each reference, with whether its attachment is detached.
    fn references(&self) -> impl Iterator<Item = (Reference<'_>, bool)> {
        let recorded = self
            .messages
            .iter()
            .flat_map(Entry::parts)
            .map(|(at, part)| (part, self.detached.contains(&at)));
        let pending = self.pending.iter().flat_map(|input| &input.parts).map(|part| (part, false));
        recorded.chain(pending).flat_map(|(part, detached)| {
            part.references().map(move |reference| (reference, detached))
        })
    }
}
