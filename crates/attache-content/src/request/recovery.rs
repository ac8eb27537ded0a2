//! What to try after a provider has refused a request.

use attache_wire::{Cause, Route, base64_len};

use super::label::name_list;
use super::{Assembled, Layout, SentImage};
use crate::conversation::{Conversation, Entry, Message};
use crate::report::Notice;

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
        let mut plan = Replan { refused: self, conversation, layout: self.layout.clone() };
        let action = match cause {
            Cause::BodyTooLarge if self.images.is_empty() => plan.omit_unanswered(),
            Cause::BodyTooLarge => Some(plan.layout.learned.halve_body(self.body.len() as u64)),
            Cause::Media { excess: Some(excess), .. } => {
                let measure =
                    |image: &SentImage| (image.size, base64_len(image.bytes.len() as u64));
                plan.layout.learned.shrink_images(*excess, self.images.iter().map(measure))
            }
            Cause::Media { paths, .. } => plan.drop_named(route, paths),
            Cause::ContextLength => plan.omit_unanswered(),
            Cause::StaleReasoning => plan.drop_reasoning(),
            // A prompt that was rejected before is the likeliest cause, and costs no image to try.
            Cause::Unexplained if plan.unanswered().any(|entry| entry.failed) => {
                plan.omit_unanswered()
            }
            Cause::Unexplained => (plan.drop_images(&[]))
                .or_else(|| plan.omit_unanswered())
                .or_else(|| plan.drop_reasoning()),
            _ => None,
        }?;
        Some((plan.layout, replanned(&action)))
    }
}

pub(crate) fn replanned(action: &str) -> Notice {
    Notice::new("replanned", format!("the provider refused the request; {action}"))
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
        (!is_hopeless).then(|| self.drop_images(&named))?
    }

    /// Turns the `named` images into labels, or all if none is named. The user's current ones stay.
    fn drop_images(&mut self, named: &[usize]) -> Option<String> {
        let chosen = self
            .refused
            .images
            .iter()
            .enumerate()
            .filter(|(index, _)| named.is_empty() || named.contains(index));
        let mut dropped: Vec<_> =
            chosen.map(|(_, image)| image).filter(|image| !image.is_current).collect();
        dropped.dedup_by_key(|image| image.position);
        let positions = dropped.iter().map(|image| image.position);
        self.layout.sent.retain(|(sent, _)| !positions.clone().any(|position| position == *sent));
        self.layout.rejected.extend(
            positions.filter(|position| {
                !named.is_empty() || position.seq >= self.conversation.turn_start
            }),
        );
        (!dropped.is_empty()).then(|| {
            format!(
                "sending labels in place of {}",
                name_list(dropped.iter().map(|image| &image.name))
            )
        })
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
