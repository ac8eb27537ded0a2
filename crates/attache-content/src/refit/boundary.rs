//! Decides which images are shown, from the request alone.
//!
//! The planner is run for each request that the conversation has made so far, as if its decisions
//! had been remembered. A longer conversation therefore repeats the decisions of a shorter one.

use std::sync::Arc;

use attache_wire::Route;

use super::images::Clean;
use super::outline::{Outline, Slot};
use crate::admit::Refusal;
use crate::request::Learned;
use crate::request::plan::{self, Change, Load, Rank, Room, Step};

/// The most that a label or a note adds to the body.
const LABEL_BYTES: u64 = 320;
/// Text is measured in this many steps of the budget, so that the few bytes of a cache mark that
/// moves from turn to turn seldom change an earlier decision.
const TEXT_STEPS: u64 = 64;

pub(super) enum Fate {
    Shown(Arc<Clean>),
    Evicted,
    Withheld(String),
}

impl From<Result<Arc<Clean>, Refusal>> for Fate {
    fn from(outcome: Result<Arc<Clean>, Refusal>) -> Self {
        outcome.map_or_else(
            |refusal| Self::Withheld(format!("it cannot be decoded: {refusal}")),
            Self::Shown,
        )
    }
}

impl Fate {
    pub(super) fn shown(&self) -> Option<&Clean> {
        if let Self::Shown(clean) = self { Some(clean) } else { None }
    }
}

pub(super) struct Plan {
    /// One for each image.
    pub fates: Vec<Fate>,
    /// Reasoning before this offset was signed for a prefix that has changed since.
    pub reasoning_from: usize,
}

impl Plan {
    pub(super) fn replay(
        &mut self,
        outline: &Outline<'_>,
        route: &Route,
        learned: &Learned,
        shrink: impl Fn(&Slot<'_>, u64) -> Fate,
    ) {
        let (max_images, step) =
            (route.limits.max_images as usize, (learned.budget(route) / TEXT_STEPS).max(1));
        let (mut shown, mut older, mut last_room) = (Vec::new(), 0, None);
        for round in &outline.rounds {
            let text_bytes =
                (round.text_bytes + round.images as u64 * LABEL_BYTES).next_multiple_of(step);
            let room = Room { images: max_images, bytes: learned.room_beside(route, text_bytes) };
            if last_room.replace(room) == Some(room) && round.images == older {
                continue;
            }
            if self.passes_few(route, older, round.images) {
                self.reasoning_from = round.end;
            }
            let new: Vec<_> = (older..round.images)
                .filter(|&index| self.fates[index].shown().is_some())
                .collect();
            let (excess, new) = new.split_at(new.len().saturating_sub(max_images));
            excess.iter().for_each(|&index| self.fates[index] = Fate::Evicted);
            shown.extend(new);

            while let Step::Change(change) = plan::next_step(&self.loads(&shown, older), room) {
                match change {
                    Change::Label(positions) => {
                        if positions.iter().any(|&position| shown[position] < older) {
                            self.reasoning_from = round.end;
                        }
                        positions
                            .iter()
                            .for_each(|&position| self.fates[shown[position]] = Fate::Evicted);
                    }
                    Change::Shrink(positions, cap) => {
                        for index in positions.iter().map(|&position| shown[position]) {
                            self.fates[index] = shrink(&outline.images[index], cap);
                        }
                    }
                    Change::Untile(_) => unreachable!("no load has more than one piece"),
                }
                shown.retain(|&index| self.fates[index].shown().is_some());
            }
            older = round.images;
        }
    }

    /// Whether this round ends the allowance for a few large images, and so scales an earlier one.
    fn passes_few(&self, route: &Route, older: usize, images: usize) -> bool {
        route.limits.few_images.is_some_and(|few| (older..images).contains(&(few.count as usize)))
            && self.fates[..older]
                .iter()
                .filter_map(Fate::shown)
                .any(|clean| clean.size.pixels() < clean.original.pixels())
    }

    /// Nothing ranks as a prompt, which may never be dropped: the sender could not act on a refusal.
    fn loads(&self, shown: &[usize], older: usize) -> Vec<Load> {
        let load = |&index: &usize| Load {
            rank: if index < older { Rank::Older } else { Rank::ToolOutput },
            pieces: Vec::from_iter(
                self.fates[index].shown().map(|clean| clean.base64.len() as u64),
            ),
        };
        shown.iter().map(load).collect()
    }
}
