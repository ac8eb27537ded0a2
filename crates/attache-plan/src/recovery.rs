//! What to try after a provider has refused a request, whoever wrote it.
//!
//! The policy sees only a description of what was sent. Its caller applies the decision.

use attache_image::Size;
use attache_model::Notice;
use attache_wire::{Cause, Excess, Failure};

use crate::limits::LearnedLimits;
use crate::notice;
use crate::plan::Rank;

/// A request that was refused. `Place` is how its author tells one attachment from another.
pub(crate) struct Refused<Place> {
    pub body_bytes: u64,
    /// In order. The tiles of one picture share a place.
    pub images: Vec<RefusedImage<Place>>,
    /// Whether a prompt's own image may become a label when the provider blames it.
    pub may_withhold_prompt: bool,
    pub has_reasoning: bool,
    pub unanswered: Unanswered,
    /// How many of the turn's tool results could become labels.
    pub spare_results: usize,
}

pub(crate) struct RefusedImage<Place> {
    pub place: Place,
    pub name: String,
    pub size: Size,
    pub base64_bytes: u64,
    pub rank: Rank,
    /// Whether the refusal points at it.
    pub is_blamed: bool,
}

/// The prompts of earlier turns that never got an answer, and that could be left out.
#[derive(Clone, Copy, PartialEq, Eq)]
pub(crate) enum Unanswered {
    None,
    Some,
    /// The provider has rejected one of them before.
    SomeRejected,
}

/// How the next request differs, besides keeping to the limits that have been learned.
pub(crate) enum Action<Place> {
    KeepToLimits,
    /// These images become labels, and the model may ask for them again.
    Evict(Vec<Place>),
    /// These images become labels for good.
    Reject(Vec<Place>),
    OmitUnanswered,
    ElideResults,
    DropReasoning,
}

pub(crate) struct Decision<Place> {
    pub action: Action<Place>,
    pub notice: Notice,
}

/// The cause to plan around. There is none if the server is busy, or a gateway cannot reach it, which
/// nothing in the request has brought about.
pub(crate) fn cause_in_request(failure: &Failure) -> Option<&Cause> {
    let is_busy = matches!(failure.cause, Cause::Transient { .. })
        && matches!(failure.status, Some(408 | 409 | 429 | 502..));
    (!is_busy).then_some(&failure.cause)
}

/// The places in the body that a refusal points at.
pub(crate) fn blamed_paths(cause: &Cause) -> &[Vec<String>] {
    match cause {
        Cause::Media { paths, .. } => paths,
        _ => &[],
    }
}

impl<Place: Copy + PartialEq> Refused<Place> {
    /// Decides what to change, and adds to `limits` what the refusal shows of the route. `None` if
    /// no other request could do better.
    pub(crate) fn decide(
        &self,
        cause: &Cause,
        limits: &mut LearnedLimits,
    ) -> Option<Decision<Place>> {
        match cause {
            Cause::BodyTooLarge if self.images.is_empty() => self.shorten_text(),
            Cause::BodyTooLarge => {
                let budget = limits.halve_body(self.body_bytes);
                Some(Decision::limit(&format!("fitting it into {budget} bytes")))
            }
            Cause::Media { excess: Some(excess), .. } => self.shrink_images(*excess, limits),
            Cause::Media { excess: None, .. } => self.label_faulty_images(),
            Cause::TooManyImages { limit } => {
                limits.cap_images(*limit, self.images.len()).map(Decision::image_count)
            }
            Cause::ContextLength => self.shorten_text(),
            Cause::StaleReasoning => self.drop_reasoning(),
            // A prompt that was rejected before is the likeliest cause, and costs no image to try.
            Cause::Unexplained if self.unanswered == Unanswered::SomeRejected => {
                self.omit_unanswered()
            }
            Cause::Unexplained => limits
                .suspect_too_many(self.images.len())
                .map(Decision::image_count)
                .or_else(|| self.label_suspects())
                .or_else(|| self.omit_unanswered())
                .or_else(|| self.drop_reasoning()),
            // A server that crashes on something looks like any outage, until it fails twice running.
            Cause::Transient { retry_after: None } => self.omit_unanswered(),
            _ => None,
        }
    }

    fn shrink_images(&self, excess: Excess, limits: &mut LearnedLimits) -> Option<Decision<Place>> {
        let change = match excess {
            Excess::Side(stated) => {
                let sides = self.images.iter().map(|image| image.size.width.max(image.size.height));
                let side = limits.cap_side(stated, sides.max()?);
                format!("scaling its images to {side} pixels")
            }
            Excess::Bytes => {
                let largest = self.images.iter().map(|image| image.base64_bytes).max()?;
                format!("bringing each image within {} bytes", limits.halve_image(largest))
            }
        };
        Some(Decision::limit(&change))
    }

    fn label_faulty_images(&self) -> Option<Decision<Place>> {
        let blames_prompt =
            self.images.iter().any(|image| image.is_blamed && image.rank.is_prompt());
        if blames_prompt && !self.may_withhold_prompt {
            return None;
        }
        self.label(Action::Reject, |image| image.is_blamed).or_else(|| self.label_suspects())
    }

    /// With no image blamed, the older ones go first and then those from tools. The prompt's stay.
    fn label_suspects(&self) -> Option<Decision<Place>> {
        self.label(Action::Evict, |image| image.rank == Rank::Older)
            .or_else(|| self.label(Action::Reject, |image| image.rank == Rank::ToolOutput))
    }

    fn label(
        &self,
        action: fn(Vec<Place>) -> Action<Place>,
        is_chosen: impl Fn(&RefusedImage<Place>) -> bool,
    ) -> Option<Decision<Place>> {
        let mut chosen: Vec<_> = self.images.iter().filter(|image| is_chosen(image)).collect();
        if chosen.is_empty() {
            return None;
        }
        chosen.dedup_by_key(|image| image.place);
        let names = notice::name_list(chosen.iter().map(|image| image.name.as_str()));
        let places = chosen.iter().map(|image| image.place).collect();
        Some(Decision::new(action(places), &notice::labels_for(&names)))
    }

    fn shorten_text(&self) -> Option<Decision<Place>> {
        self.omit_unanswered().or_else(|| self.elide_results())
    }

    fn omit_unanswered(&self) -> Option<Decision<Place>> {
        let change =
            "leaving out what was sent earlier and never answered, which you may send again";
        (self.unanswered != Unanswered::None).then(|| Decision::new(Action::OmitUnanswered, change))
    }

    fn elide_results(&self) -> Option<Decision<Place>> {
        let change = notice::labels_for_results(self.spare_results);
        (self.spare_results > 0).then(|| Decision::new(Action::ElideResults, &change))
    }

    fn drop_reasoning(&self) -> Option<Decision<Place>> {
        let change = "leaving out earlier reasoning";
        self.has_reasoning.then(|| Decision::new(Action::DropReasoning, change))
    }
}

impl<Place> Decision<Place> {
    fn new(action: Action<Place>, change: &str) -> Self {
        Self { action, notice: notice::replanned(change) }
    }

    fn limit(change: &str) -> Self {
        Self::new(Action::KeepToLimits, change)
    }

    fn image_count(limit: usize) -> Self {
        Self::limit(&format!("sending at most {limit} of its images at a time"))
    }
}
