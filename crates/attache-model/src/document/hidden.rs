//! A count of what was left out because a viewer would not show it.

use std::collections::BTreeMap;
use std::fmt;

use serde::{Deserialize, Serialize};

/// A way in which a document hides content.
#[derive(Debug, Clone, Copy, PartialEq, Eq, PartialOrd, Ord, Serialize, Deserialize)]
#[serde(rename_all = "snake_case")]
pub enum HiddenKind {
    /// A run of text with something opaque drawn over it.
    CoveredText,
    /// A run of text that is not drawn, too small to see, or in the colour of its ground.
    InvisibleText,
    /// A run of text, or a shape, that lies off the page.
    OffPage,
    /// Text that was deleted while changes were tracked.
    TrackedDeletion,
    /// A shape or picture that is marked as hidden.
    Shape,
    /// A slide that the show skips.
    Slide,
    /// A sheet that has no tab.
    Sheet,
    /// A row of a sheet.
    Row,
    /// A column of a sheet.
    Column,
    /// A notebook cell's source or output that is folded away.
    Cell,
}

impl HiddenKind {
    fn noun(self, count: usize) -> &'static str {
        let (one, many) = match self {
            Self::CoveredText => ("run of covered text", "runs of covered text"),
            Self::InvisibleText => ("run of invisible text", "runs of invisible text"),
            Self::OffPage => ("item off the page", "items off the page"),
            Self::TrackedDeletion => ("tracked deletion", "tracked deletions"),
            Self::Shape => ("hidden shape", "hidden shapes"),
            Self::Slide => ("hidden slide", "hidden slides"),
            Self::Sheet => ("hidden sheet", "hidden sheets"),
            Self::Row => ("hidden row", "hidden rows"),
            Self::Column => ("hidden column", "hidden columns"),
            Self::Cell => ("hidden cell", "hidden cells"),
        };
        if count == 1 { one } else { many }
    }
}

/// How much of each kind was left out. It displays as `1 hidden sheet, 2 hidden rows`.
#[derive(Debug, Clone, Default, PartialEq, Eq, Serialize, Deserialize)]
pub struct Hidden(BTreeMap<HiddenKind, usize>);

impl Hidden {
    /// Counts `count` more of `kind`.
    pub fn add(&mut self, kind: HiddenKind, count: usize) {
        if count > 0 {
            let total = self.0.entry(kind).or_default();
            *total = total.saturating_add(count);
        }
    }

    /// Counts all that `other` does.
    pub fn extend(&mut self, other: &Self) {
        for (&kind, &count) in &other.0 {
            self.add(kind, count);
        }
    }

    /// How many of `kind` were left out.
    pub fn count(&self, kind: HiddenKind) -> usize {
        self.0.get(&kind).copied().unwrap_or(0)
    }

    /// Whether nothing was left out.
    pub fn is_empty(&self) -> bool {
        self.0.is_empty()
    }
}

impl fmt::Display for Hidden {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        let counts = self.0.iter().map(|(kind, &count)| format!("{count} {}", kind.noun(count)));
        f.write_str(&counts.collect::<Vec<_>>().join(", "))
    }
}
