//! Decides which images are shown, from the request alone.
//!
//! Images are measured from the newest back, and only until the room is full, so the work follows
//! what is sent. Each decision depends only on the conversation up to the round that makes it. A
//! longer conversation therefore repeats the decisions of a shorter one.

use std::ops::ControlFlow;
use std::sync::Arc;

use attache_admit::{AdmitErrorKind, map_in_order};
use attache_wire::{Outline, Route};

use super::images::CleanImage;
use crate::limits::LearnedLimits;
use crate::plan::{self, Change, Load, Rank, Room, Step};

/// The most that a label or a note adds to the body.
const LABEL_BYTES: u64 = 320;
/// Text is measured in this many steps of the budget, so that the few bytes of a cache mark that
/// moves from turn to turn seldom change an earlier decision.
const TEXT_STEPS: u64 = 64;

pub(super) enum Treatment {
    Shown(Arc<CleanImage>),
    Evicted,
    Withheld(String),
}

impl From<Result<Arc<CleanImage>, AdmitErrorKind>> for Treatment {
    fn from(outcome: Result<Arc<CleanImage>, AdmitErrorKind>) -> Self {
        outcome.map_or_else(
            |refusal| Self::Withheld(format!("it cannot be decoded: {refusal}")),
            Self::Shown,
        )
    }
}

impl Treatment {
    pub(super) fn shown(&self) -> Option<&CleanImage> {
        if let Self::Shown(clean) = self { Some(clean) } else { None }
    }
}

pub(super) struct Plan {
    /// One for each image.
    pub treatments: Vec<Treatment>,
    /// Reasoning before this offset was signed for a prefix that has changed since.
    pub reasoning_from: usize,
}

/// The room that an image takes for as long as it is shown.
struct Claim {
    image: usize,
    bytes: u64,
    /// Whether the image has yet to be brought within `bytes`.
    is_cap: bool,
}

pub(super) struct Planner<'a> {
    outline: &'a Outline<'a>,
    route: &'a Route,
    learned: &'a LearnedLimits,
    /// Cleans an image, within so many bytes of base64 if they are given.
    clean: &'a (dyn Fn(usize, Option<u64>) -> Treatment + Sync),
    treatments: Vec<Treatment>,
    /// Those of the measured rounds, the newest first.
    claims: Vec<Claim>,
    /// How many of the first rounds have not been measured.
    unmeasured: usize,
}

impl<'a> Planner<'a> {
    pub(super) fn new(
        outline: &'a Outline<'a>,
        route: &'a Route,
        learned: &'a LearnedLimits,
        clean: &'a (dyn Fn(usize, Option<u64>) -> Treatment + Sync),
    ) -> Self {
        let treatments = outline.images.iter().map(|_| Treatment::Evicted).collect();
        let unmeasured = outline.rounds.len();
        Self { outline, route, learned, clean, treatments, claims: Vec::new(), unmeasured }
    }

    pub(super) fn plan(mut self) -> Plan {
        let last = self.outline.rounds.len() - 1;
        let boundary = self.boundary(last);
        let moved_at = self.moved_at(boundary);
        self.treatments[..boundary].fill_with(|| Treatment::Evicted);

        let oversized = self.claims.iter().filter(|claim| claim.is_cap && claim.image >= boundary);
        let _ = map_in_order(
            oversized.collect(),
            |_, claim| (claim.image, (self.clean)(claim.image, Some(claim.bytes))),
            |(image, treatment)| {
                self.treatments[image] = treatment;
                ControlFlow::<()>::Continue(())
            },
        );
        let reasoning_from = moved_at.max(self.rescaled_at()).unwrap_or(0);
        Plan { treatments: self.treatments, reasoning_from }
    }

    /// The first image that a round shows. It gives up nothing that fits in half the room, nor the
    /// latest images to arrive, if they fit at all.
    fn boundary(&mut self, round: usize) -> usize {
        let rounds = &self.outline.rounds;
        let room = self.room(round);
        let end = rounds[round].images;
        let earliest = self.first_that_fits(end, room);
        if earliest == 0 {
            return 0;
        }
        let half = Room { images: room.images / 2, bytes: room.bytes / 2 };
        let newest = self.first_image(rounds.partition_point(|round| round.images < end));
        let latest = self.first_that_fits(end, half).min(newest).max(earliest);
        roundest(earliest, latest)
    }

    /// Where the longest run of images starts that ends at `end` and fits in `room`.
    fn first_that_fits(&mut self, end: usize, room: Room) -> usize {
        let mut used = Room { images: 0, bytes: 0 };
        let mut position = self.claims.partition_point(|claim| claim.image >= end);
        while let Some(claim) = self.claim(position) {
            if claim.image < end {
                used = Room { images: used.images + 1, bytes: used.bytes + claim.bytes };
            }
            if used.images > room.images || used.bytes > room.bytes {
                return claim.image + 1;
            }
            position += 1;
        }
        0
    }

    /// A claim, counted from the newest, for which as few rounds as possible are measured.
    fn claim(&mut self, position: usize) -> Option<&Claim> {
        while self.claims.len() <= position && self.unmeasured > 0 {
            self.unmeasured -= 1;
            let mut claims = self.measure(self.unmeasured);
            for image in share_out(&mut claims, self.room(self.unmeasured)) {
                self.treatments[image] = Treatment::Evicted;
            }
            self.claims.extend(claims.into_iter().rev());
        }
        self.claims.get(position)
    }

    /// The claims of the images that a round brings, the oldest first. Those that are left when
    /// the room is full are not cleaned, and each is taken to need more than there is.
    fn measure(&mut self, round: usize) -> Vec<Claim> {
        let room = self.room(round);
        let first = self.first_image(round);
        let mut unread = first..self.outline.rounds[round].images;
        let mut claims = Vec::new();
        let mut used = 0;
        let _ = map_in_order(
            unread.clone().rev().collect(),
            |_, image| (image, (self.clean)(image, None)),
            |(image, treatment)| {
                if let Some(bytes) = treatment.shown().map(|clean| clean.base64.len() as u64) {
                    used += bytes;
                    claims.push(Claim { image, bytes, is_cap: false });
                }
                self.treatments[image] = treatment;
                unread.end = image;
                if claims.len() >= room.images || used > room.bytes {
                    return ControlFlow::Break(());
                }
                ControlFlow::Continue(())
            },
        );
        claims.extend(unread.rev().map(|image| Claim { image, bytes: used, is_cap: true }));
        claims.truncate(room.images);
        claims.reverse();
        claims
    }

    /// The end of the round that put the boundary where it is, if any reasoning depends on that.
    fn moved_at(&mut self, boundary: usize) -> Option<usize> {
        if boundary == 0 || self.outline.reasoning_offsets().next().is_none() {
            return None;
        }
        let rounds = &self.outline.rounds;
        let unmoved = (0..rounds.len()).rev().take_while(|&round| self.boundary(round) == boundary);
        unmoved.last().map(|round| rounds[round].end)
    }

    /// The end of the round that ended the allowance for a few large images, if that scaled an
    /// earlier one.
    fn rescaled_at(&self) -> Option<usize> {
        let rounds = &self.outline.rounds;
        let few = self.route.limits.few_images?;
        let round = rounds.iter().position(|round| round.images > few.count as usize)?;
        self.treatments[..self.first_image(round)]
            .iter()
            .filter_map(Treatment::shown)
            .any(|clean| clean.size.pixels() < clean.original.pixels())
            .then_some(rounds[round].end)
    }

    fn first_image(&self, round: usize) -> usize {
        self.outline.rounds[..round].last().map_or(0, |earlier| earlier.images)
    }

    fn room(&self, round: usize) -> Room {
        let round = &self.outline.rounds[round];
        let step = (self.learned.budget(self.route) / TEXT_STEPS).max(1);
        let text_bytes =
            (round.text_bytes + round.images as u64 * LABEL_BYTES).next_multiple_of(step);
        Room {
            images: self.learned.max_images(self.route, 0),
            bytes: self.learned.room_beside(self.route, text_bytes),
        }
    }
}

/// Brings the claims of one round within the room, by capping the largest or dropping the oldest.
/// Gives the images that it drops.
fn share_out(claims: &mut Vec<Claim>, room: Room) -> Vec<usize> {
    let mut dropped = Vec::new();
    // Nothing ranks as a prompt, which may never be dropped: the sender could not act on a refusal.
    let load = |claim: &Claim| Load { rank: Rank::ToolOutput, pieces: vec![claim.bytes] };
    while let Step::Change(change) = plan::next_step(&Vec::from_iter(claims.iter().map(load)), room)
    {
        match change {
            Change::Label(positions) => {
                dropped.extend(positions.iter().rev().map(|&at| claims.remove(at).image));
            }
            Change::Shrink(positions, bytes) => {
                for position in positions {
                    claims[position] = Claim { bytes, is_cap: true, ..claims[position] };
                }
            }
            Change::Untile(_) => unreachable!("no load has more than one piece"),
        }
    }
    dropped
}

/// The number in `low..=high` that is a multiple of the greatest power of two, where `low` is not
/// zero. It stays the same for long as the range slides up, and it never goes back.
fn roundest(low: usize, high: usize) -> usize {
    let zeros = ((low - 1) ^ high).ilog2();
    high >> zeros << zeros
}
