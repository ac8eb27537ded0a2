//! Describes an assembled request to the recovery policy, and writes its decision into a layout.

use attache_model::{Conversation, Entry, Message, Notice};
use attache_wire::{self as wire, Cause, Route, base64_len};

use super::layout::Place;
use super::{Assembled, Layout, overflow};
use crate::recovery::{self, Action, Refused, RefusedImage, Unanswered};

impl Assembled {
    /// The layout to try after the provider refused this request for `conversation`, and what to tell
    /// the user. `None` if no other request could do better, or the cause is not in its content.
    ///
    /// [`crate::Attempts`] adds the rules for doing so more than once.
    pub fn replan(
        &self,
        conversation: &Conversation,
        route: &Route,
        cause: &Cause,
    ) -> Option<(Layout, Notice)> {
        let unanswered = self.unanswered(conversation);
        let spare_results = overflow::results_to_halve(conversation, self);
        let refused = Refused {
            body_bytes: self.body.len() as u64,
            images: self.describe_images(route, cause),
            may_withhold_prompt: false,
            has_reasoning: self.has_reasoning(),
            unanswered: if unanswered.is_empty() {
                Unanswered::None
            } else if unanswered.iter().any(|entry| entry.failed) {
                Unanswered::SomeRejected
            } else {
                Unanswered::Some
            },
            spare_results: spare_results.len(),
        };

        let mut layout = Layout { learned: self.learned_before, ..self.layout.clone() };
        let decision = refused.decide(cause, &mut layout.learned)?;
        match decision.action {
            Action::KeepToLimits => {}
            Action::Evict(places) => layout.sent.retain(|(sent, _)| !places.contains(sent)),
            Action::Reject(places) => {
                layout.sent.retain(|(sent, _)| !places.contains(sent));
                layout.rejected.extend(places);
            }
            Action::OmitUnanswered => {
                layout.omitted.extend(unanswered.iter().map(|entry| entry.seq));
                layout.sent.retain(|(sent, _)| !layout.omitted.contains(&sent.position.seq));
            }
            Action::ElideResults => layout.elided.extend(spare_results),
            Action::DropReasoning => layout.reasoning_after = conversation.entries.last()?.seq,
        }
        Some((layout, decision.notice))
    }

    fn describe_images(&self, route: &Route, cause: &Cause) -> Vec<RefusedImage<Place>> {
        let paths = recovery::blamed_paths(cause).iter();
        let blamed: Vec<_> = paths.flat_map(|path| self.request.images_at(route, path)).collect();
        let described = self.images.iter().enumerate().map(|(index, image)| RefusedImage {
            place: Place { position: image.position, picture: image.picture },
            name: image.name.to_string(),
            size: image.size,
            base64_bytes: base64_len(image.bytes.len() as u64),
            rank: image.rank,
            is_blamed: blamed.contains(&index),
        });
        described.collect()
    }

    fn has_reasoning(&self) -> bool {
        self.request.messages.iter().any(|message| match message {
            wire::Message::Assistant(outputs) => {
                outputs.iter().any(|output| output.replay.is_some())
            }
            _ => false,
        })
    }

    /// What earlier turns left after the last answer, and is still being sent.
    fn unanswered<'a>(&self, conversation: &'a Conversation) -> Vec<&'a Entry> {
        let since_answer = conversation.entries.iter().rev().take_while(|entry| {
            matches!(entry.message, Message::User { .. } | Message::Tool { .. })
        });
        since_answer
            .filter(|entry| entry.seq < conversation.turn_start && !self.layout.omits(entry.seq))
            .collect()
    }
}
