//! The limits that refusals have shown a route to have, below those that it declares.

use attache_image::ImageRequestPolicy;
use attache_wire::Route;
use serde::{Deserialize, Serialize};

/// A budget that was learned from a refusal is a guess, and never leaves images less than this.
const MIN_ROOM: u64 = 64 << 10;

#[derive(Debug, Clone, Copy, Default, PartialEq, Eq, Serialize, Deserialize)]
#[serde(default, rename_all = "camelCase")]
pub(crate) struct LearnedLimits {
    body_budget: Option<u64>,
    max_side: Option<u32>,
    max_image_base64_bytes: Option<u64>,
    #[serde(skip_serializing_if = "Option::is_none")]
    max_images: Option<usize>,
    /// How many images a request held when it was refused for no reason that could be read. It is
    /// forgotten once as many have been accepted.
    #[serde(skip_serializing_if = "Option::is_none")]
    suspect_count: Option<usize>,
    /// A limit that the provider has not stated. It never keeps a prompt's own images out.
    #[serde(skip_serializing_if = "Option::is_none")]
    guessed_max_images: Option<usize>,
}

impl LearnedLimits {
    pub(crate) fn budget(&self, route: &Route) -> u64 {
        self.body_budget.unwrap_or(u64::MAX).min(route.limits.max_request_bytes)
    }

    /// How many images a request may hold, if `in_prompt` of them are the user's current ones.
    pub(crate) fn max_images(&self, route: &Route, in_prompt: usize) -> usize {
        let guessed = self.guessed_max_images.map_or(usize::MAX, |limit| limit.max(in_prompt));
        self.max_images.unwrap_or(usize::MAX).min(guessed).min(route.limits.max_images as usize)
    }

    /// What is known once a request with this many images has been accepted.
    pub(crate) fn having_accepted(self, images: usize) -> Self {
        Self {
            suspect_count: self.suspect_count.filter(|&count| images < count),
            guessed_max_images: self.guessed_max_images.filter(|&limit| images <= limit),
            ..self
        }
    }

    /// Learns from a request with `sent` images, which the provider says are too many.
    pub(crate) fn cap_images(&mut self, stated: Option<u32>, sent: usize) -> Option<usize> {
        let stated = stated.map(|limit| limit as usize).filter(|limit| (1..sent).contains(limit));
        let limit = Some(stated.unwrap_or(sent / 2)).filter(|&limit| limit > 0)?;
        self.max_images = Some(limit);
        Some(limit)
    }

    /// Notes that `sent` images were refused for no reason that could be read. Once may be the fault
    /// of one of them. Twice, with never as many accepted between, shows a limit on their number.
    pub(crate) fn suspect_too_many(&mut self, sent: usize) -> Option<usize> {
        // A request that kept to the guess has been refused all the same, so the guess was wrong.
        if self.guessed_max_images.take_if(|limit| sent <= *limit).is_some() {
            self.suspect_count = None;
            return None;
        }
        if sent < 2 || self.guessed_max_images.is_some() {
            return None;
        }
        let earlier = self.suspect_count.replace(sent)?;
        Some(*self.guessed_max_images.insert(earlier.min(sent) - 1))
    }

    /// How much base64 fits in a body beside this many other bytes.
    pub(crate) fn room_beside(&self, route: &Route, text_bytes: u64) -> u64 {
        let declared = route.limits.max_request_bytes.saturating_sub(text_bytes);
        self.budget(route).saturating_sub(text_bytes).max(MIN_ROOM).min(declared)
    }

    /// What the route accepts of one image.
    pub(crate) fn policy(&self, route: &Route) -> ImageRequestPolicy {
        let limits = route.limits;
        let side = self.max_side.unwrap_or(u32::MAX);
        let policy = ImageRequestPolicy {
            max_width: limits.max_width.min(side),
            max_height: limits.max_height.min(side),
            max_pixels: limits.max_pixels,
            max_encoded_bytes: u64::MAX,
            alpha: route.alpha,
        };
        capped(capped(policy, Some(limits.max_image_base64_bytes)), self.max_image_base64_bytes)
    }

    /// Learns from a body of this length that was too large, and gives the new budget.
    pub(crate) fn halve_body(&mut self, refused_bytes: u64) -> u64 {
        *self.body_budget.insert(refused_bytes / 2)
    }

    /// Learns from an image with this much base64 that was too large, and gives the new limit.
    pub(crate) fn halve_image(&mut self, refused_bytes: u64) -> u64 {
        *self.max_image_base64_bytes.insert(refused_bytes / 2)
    }

    /// Learns from an image whose `longest` side was too long, and gives the new limit.
    pub(crate) fn cap_side(&mut self, stated: Option<u32>, longest: u32) -> u32 {
        let stated = stated.filter(|side| (1..longest).contains(side));
        *self.max_side.insert(stated.unwrap_or(longest * 2 / 3))
    }
}

/// Routes count base64, and policies raw bytes.
pub(crate) fn capped(policy: ImageRequestPolicy, base64_bytes: Option<u64>) -> ImageRequestPolicy {
    let cap = base64_bytes.map_or(u64::MAX, |cap| cap / 4 * 3);
    ImageRequestPolicy { max_encoded_bytes: policy.max_encoded_bytes.min(cap), ..policy }
}
