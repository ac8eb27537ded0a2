//! What to try after a provider has refused a request.

use attache_model::{Code, Conversation, Entry, Message, Notice};
use attache_wire::{Cause, Route, base64_len};

use super::label::name_list;
use super::{Assembled, Layout, SentImage, overflow};

/// How often one request is planned again before its refusal stands.
pub const MAX_REPLANS: usize = 3;

impl Assembled {
    /// The layout to try after the provider refused this request for `conversation`, and what to tell
    /// the user. `None` if no other request could do better, or the cause is not in its content.
    pub fn replan(
        &self,
        conversation: &Conversation,
        route: &Route,
        cause: &Cause,
    ) -> Option<(Layout, Notice)> {
        let layout = Layout { learned: self.learned_before, ..self.layout.clone() };
        let mut plan = Replan { refused: self, conversation, layout };
        let action = match cause {
            Cause::BodyTooLarge if self.images.is_empty() => {
                plan.omit_unanswered().or_else(|| plan.elide_results())
            }
            Cause::BodyTooLarge => Some(plan.layout.learned.halve_body(self.body.len() as u64)),
            Cause::Media { excess: Some(excess), .. } => {
                let measure =
                    |image: &SentImage| (image.size, base64_len(image.bytes.len() as u64));
                plan.layout.learned.shrink_images(*excess, self.images.iter().map(measure))
            }
            Cause::Media { paths, .. } => plan.drop_named(route, paths),
            Cause::TooManyImages { limit } => {
                plan.layout.learned.cap_images(*limit, self.images.len())
            }
            Cause::ContextLength => plan.omit_unanswered().or_else(|| plan.elide_results()),
            Cause::StaleReasoning => plan.drop_reasoning(),
            // A prompt that was rejected before is the likeliest cause, and costs no image to try.
            Cause::Unexplained if plan.unanswered().any(|entry| entry.failed) => {
                plan.omit_unanswered()
            }
            Cause::Unexplained => (plan.layout.learned.suspect_too_many(self.images.len()))
                .or_else(|| plan.drop_images(|_, image| image.is_older))
                .or_else(|| plan.reject_images(|_, _| true))
                .or_else(|| plan.omit_unanswered())
                .or_else(|| plan.drop_reasoning()),
            // A server that crashes on something looks like any outage, until it fails twice running.
            Cause::Transient { retry_after: None } => plan.omit_unanswered(),
            _ => None,
        }?;
        Some((plan.layout, replanned(&action)))
    }
}

pub(crate) fn replanned(action: &str) -> Notice {
    Notice::new(Code::Replanned, format!("the provider refused the request; {action}"))
}

/// Each method changes the layout and says what it did, or gives `None` if it has nothing to change.
struct Replan<'a> {
    refused: &'a Assembled,
    conversation: &'a Conversation,
    layout: Layout,
}

impl Replan<'_> {
    fn drop_named(&mut self, route: &Route, paths: &[Vec<String>]) -> Option<String> {
        let named: Vec<_> =
            paths.iter().flat_map(|path| self.refused.request.images_at(route, path)).collect();
        let is_hopeless = named.iter().any(|&index| self.refused.images[index].is_current);
        match (is_hopeless, named.is_empty()) {
            (true, _) => None,
            (false, true) => (self.drop_images(|_, image| image.is_older))
                .or_else(|| self.reject_images(|_, _| true)),
            (false, false) => self.reject_images(|index, _| named.contains(&index)),
        }
    }

    /// As [`Self::drop_images`], and the model is not invited to reopen them.
    fn reject_images(&mut self, is_chosen: impl Fn(usize, &SentImage) -> bool) -> Option<String> {
        for (index, image) in self.refused.images.iter().enumerate() {
            if is_chosen(index, image) && !image.is_current {
                self.layout.rejected.insert(image.position);
            }
        }
        self.drop_images(is_chosen)
    }

    /// Turns the chosen images into labels. The user's current ones stay.
    fn drop_images(&mut self, is_chosen: impl Fn(usize, &SentImage) -> bool) -> Option<String> {
        let images = self.refused.images.iter().enumerate();
        let mut dropped: Vec<_> = images
            .filter(|(index, image)| is_chosen(*index, image) && !image.is_current)
            .map(|(_, image)| image)
            .collect();
        dropped.dedup_by_key(|image| image.position);
        self.layout.sent.retain(|(sent, _)| dropped.iter().all(|image| image.position != *sent));
        let names = name_list(dropped.iter().map(|image| &image.name));
        (!dropped.is_empty()).then(|| format!("sending labels in place of {names}"))
    }

    fn elide_results(&mut self) -> Option<String> {
        let results = overflow::results_to_halve(self.conversation, self.refused);
        self.layout.elided.extend(&results);
        (!results.is_empty()).then(|| overflow::action(results.len()))
    }

    fn omit_unanswered(&mut self) -> Option<String> {
        let unanswered: Vec<_> = self.unanswered().map(|entry| entry.seq).collect();
        self.layout.sent.retain(|(position, _)| !unanswered.contains(&position.seq));
        self.layout.omitted.extend(&unanswered);
        (!unanswered.is_empty())
            .then(|| "leaving out what was sent earlier and never answered".to_owned())
    }

    fn drop_reasoning(&mut self) -> Option<String> {
        self.layout.reasoning_after = self.conversation.entries.last()?.seq;
        Some("leaving out earlier reasoning".to_owned())
    }

    /// What earlier turns left after the last answer, and is still being sent.
    fn unanswered(&self) -> impl Iterator<Item = &Entry> {
        let since_answer = self.conversation.entries.iter().rev().take_while(|entry| {
            matches!(entry.message, Message::User { .. } | Message::Tool { .. })
        });
        since_answer.filter(|entry| {
            entry.seq < self.conversation.turn_start && !self.layout.omitted.contains(&entry.seq)
        })
    }
}
