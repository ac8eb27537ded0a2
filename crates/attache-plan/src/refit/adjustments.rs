//! Describes a fitted body to the recovery policy, and keeps its decisions for the next fitting.

use std::collections::BTreeSet;
use std::ops::Range;

use attache_image::Size;
use attache_model::Notice;
use attache_wire::Cause;

use crate::label;
use crate::limits::LearnedLimits;
use crate::plan::Rank;
use crate::recovery::{self, Action, Refused, RefusedImage, Unanswered};

/// What earlier refusals of one request have taught. Start with the default.
#[derive(Debug, Clone, Default)]
pub struct Adjustments {
    pub(super) limits: LearnedLimits,
    /// The images that become labels, by their index in the original body.
    pub(super) rejected: BTreeSet<usize>,
    pub(super) drops_reasoning: bool,
}

/// What a fitted body holds.
#[derive(Debug, Default)]
pub struct Receipt {
    pub(super) images: Vec<FittedImage>,
    pub(super) has_reasoning: bool,
}

#[derive(Debug)]
pub(super) struct FittedImage {
    /// Its index among the images of the original body.
    pub index: usize,
    /// Where its data starts in the fitted body.
    pub offset: usize,
    pub size: Size,
    pub base64_bytes: u64,
    /// Whether it came after the model's last answer.
    pub is_current: bool,
}

impl Adjustments {
    /// What to change after the provider refused `sent` for `cause`, and what to tell the user.
    /// `None` if no other request could do better.
    ///
    /// [`crate::Attempts`] adds the rules for doing so more than once.
    pub fn after(&self, sent: &[u8], receipt: &Receipt, cause: &Cause) -> Option<(Self, Notice)> {
        let blamed: Vec<_> = recovery::blamed_paths(cause)
            .iter()
            .filter_map(|path| attache_wire::range_at(sent, path))
            .collect();
        let refused = Refused {
            // A round figure gives the same plan for many turns as the conversation grows.
            body_bytes: 1 << sent.len().checked_ilog2()?,
            images: receipt.images.iter().map(|image| image.describe(&blamed)).collect(),
            // The sender would put the image in every later request, and its session would be stuck.
            may_withhold_prompt: true,
            has_reasoning: receipt.has_reasoning,
            // The words of another program's conversation are its own to shorten.
            unanswered: Unanswered::None,
            spare_results: 0,
        };

        let mut next = self.clone();
        let decision = refused.decide(cause, &mut next.limits)?;
        match decision.action {
            Action::KeepToLimits => {}
            Action::Evict(indices) | Action::Reject(indices) => {
                next.rejected.extend(indices);
                // It was signed for a conversation that held those images.
                next.drops_reasoning = true;
            }
            Action::DropReasoning => next.drops_reasoning = true,
            Action::OmitUnanswered | Action::ElideResults => return None,
        }
        Some((next, decision.notice))
    }
}

impl FittedImage {
    fn describe(&self, blamed: &[Range<usize>]) -> RefusedImage<usize> {
        RefusedImage {
            place: self.index,
            name: label::numbered(self.index + 1),
            size: self.size,
            base64_bytes: self.base64_bytes,
            rank: if self.is_current { Rank::Prompt } else { Rank::Older },
            is_blamed: blamed.iter().any(|place| place.contains(&self.offset)),
        }
    }
}
