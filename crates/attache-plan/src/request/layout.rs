//! What one route has been sent of one conversation, and what it has taught us.

use std::collections::BTreeSet;
use std::sync::Arc;

use attache_admit::Sight;
use attache_model::{Position, Size};
use attache_wire::Route;
use serde::{Deserialize, Serialize};

use crate::limits::LearnedLimits;

/// The memory that keeps the start of a conversation's requests the same from turn to turn. Keep
/// one for each conversation and route, and start with the default.
#[derive(Debug, Clone, Default, PartialEq, Eq, Serialize, Deserialize)]
#[serde(default, rename_all = "camelCase")]
pub struct Layout {
    /// What the last accepted request covered.
    pub(super) prefix: Option<Prefix>,
    /// The images that it held, in order. Any other that it covered is a label for good.
    pub(super) sent: Vec<(Place, Sizing)>,
    /// Signed reasoning up to this sequence number is never sent again.
    pub(super) reasoning_after: u64,
    pub(super) learned: LearnedLimits,
    /// The images that the provider would not take, which the model is not invited to reopen.
    pub(super) rejected: BTreeSet<Place>,
    /// The messages that were never answered, and that kept later ones from being answered too.
    pub(super) omitted: BTreeSet<u64>,
    /// The tool results that the context had no room for, and that a label stands in for.
    #[serde(skip_serializing_if = "BTreeSet::is_empty")]
    pub(super) elided: BTreeSet<u64>,
}

/// Where an image stands in a conversation.
#[derive(Debug, Clone, Copy, PartialEq, Eq, PartialOrd, Ord, Serialize, Deserialize)]
pub(super) struct Place {
    #[serde(flatten)]
    pub position: Position,
    /// Its index among the pictures of that part.
    #[serde(default, skip_serializing_if = "is_first")]
    pub picture: usize,
}

fn is_first(picture: &usize) -> bool {
    *picture == 0
}

#[derive(Debug, Clone, PartialEq, Eq, Serialize, Deserialize)]
pub(super) struct Prefix {
    pub through: u64,
    pub digest: String,
}

/// How an image was first sent, where that is not simply as the route allows.
#[derive(Debug, Clone, Copy, Default, PartialEq, Eq, Serialize, Deserialize)]
#[serde(default, rename_all = "camelCase")]
pub(super) struct Sizing {
    #[serde(skip_serializing_if = "std::ops::Not::not")]
    pub untiled: bool,
    #[serde(skip_serializing_if = "Option::is_none")]
    pub max_base64_bytes: Option<u64>,
}

impl Layout {
    /// How the route's model sees the pictures of this conversation.
    pub fn sight(&self, route: &Route) -> Sight {
        let rule = route.image_tokens;
        let on_server = Arc::new(move |sent: Size| {
            let (width, height) = rule.size_on_server(sent.width, sent.height);
            Size::new(width, height)
        });
        Sight { policy: self.learned.policy(route), on_server, thousandths: route.thousandths }
    }

    /// The layout for another conversation on the same route: only the limits that were learned.
    #[must_use]
    pub fn limits_only(&self) -> Self {
        Self { learned: self.learned, ..Self::default() }
    }

    /// Whether message `seq` is left out, because this route would not answer while it was there.
    pub fn omits(&self, seq: u64) -> bool {
        self.omitted.contains(&seq)
    }

    pub(super) fn is_new(&self, position: Position) -> bool {
        self.prefix.as_ref().is_none_or(|prefix| position.seq > prefix.through)
    }

    /// How to send the image at `place`, or `None` if it has given way to a label.
    pub(super) fn sizing(&self, place: Place) -> Option<Sizing> {
        match self.sent.binary_search_by_key(&place, |(place, _)| *place) {
            Ok(index) => Some(self.sent[index].1),
            Err(_) => self.is_new(place.position).then(Sizing::default),
        }
    }
}
