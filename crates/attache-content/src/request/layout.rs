//! What one route has been sent of one conversation, and what it has taught us.

use attache_wire::{Cause, Route};
use serde::{Deserialize, Serialize};

use super::Assembled;
use crate::conversation::Position;
use crate::report::Notice;

/// The memory that keeps the start of a conversation's requests the same from turn to turn. Keep
/// one for each conversation and route, and start with the default.
#[derive(Debug, Clone, Default, PartialEq, Eq, Serialize, Deserialize)]
#[serde(default, rename_all = "camelCase")]
pub struct Layout {
    /// What the last accepted request covered.
    pub(super) prefix: Option<Prefix>,
    /// The images that it held, in order. Any other that it covered is a label for good.
    pub(super) sent: Vec<(Position, Sizing)>,
    /// Signed reasoning up to this sequence number is never sent again.
    pub(super) reasoning_after: u64,
    pub(super) body_budget: Option<u64>,
    pub(super) max_side: Option<u32>,
    /// Whether even the words of rejected turns are left out.
    pub(super) omit_failed: bool,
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
    /// Whether the image at `position` has given way to a label.
    pub fn is_label(&self, position: Position) -> bool {
        self.sizing(position).is_none()
    }

    pub(super) fn sizing(&self, position: Position) -> Option<Sizing> {
        match self.sent.binary_search_by_key(&position, |(position, _)| *position) {
            Ok(index) => Some(self.sent[index].1),
            Err(_) if self.prefix.as_ref().is_some_and(|prefix| position.seq <= prefix.through) => {
                None
            }
            Err(_) => Some(Sizing::default()),
        }
    }
}

impl Assembled {
    /// The layout to try after the provider refused this request, and what to tell the user.
    /// `None` if no other request could do better, or the cause is not in its content.
    pub fn replan(&self, route: &Route, cause: &Cause) -> Option<(Layout, Notice)> {
        let mut layout = self.layout.clone();
        let longest = self.images.iter().map(|image| image.size.width.max(image.size.height)).max();
        let action = match cause {
            Cause::BodyTooLarge => {
                let budget = self.body.len() as u64 / 2;
                layout.body_budget = Some(budget);
                format!("fitting it into {budget} bytes")
            }
            Cause::Media { oversized: true, max_side, .. } => {
                let longest = longest?;
                let side =
                    max_side.filter(|side| (1..longest).contains(side)).unwrap_or(longest * 2 / 3);
                layout.max_side = Some(side);
                format!("scaling its images to {side} pixels")
            }
            Cause::Media { paths, .. } if !paths.is_empty() => {
                let tags: Vec<_> =
                    paths.iter().flat_map(|path| self.request.images_at(route, path)).collect();
                if tags.iter().any(|&tag| self.images[tag].is_current) {
                    return None;
                }
                self.drop_images(&mut layout, |tag| tags.is_empty() || tags.contains(&tag))?
            }
            Cause::Media { .. } => self.drop_images(&mut layout, |_| true)?,
            Cause::Unexplained => self.drop_images(&mut layout, |_| true).unwrap_or_else(|| {
                (layout.omit_failed, layout.reasoning_after) = (true, self.last_seq());
                "leaving out earlier reasoning and rejected prompts".to_owned()
            }),
            Cause::StaleReasoning => {
                layout.reasoning_after = self.last_seq();
                "leaving out earlier reasoning".to_owned()
            }
            _ => return None,
        };
        Some((
            layout,
            Notice::new("replanned", format!("the provider refused the request; {action}")),
        ))
    }

    /// Turns the chosen images into labels, sparing the user's current ones.
    fn drop_images(&self, layout: &mut Layout, chosen: impl Fn(usize) -> bool) -> Option<String> {
        let images = self.images.iter().enumerate();
        let mut dropped: Vec<_> = images
            .filter(|(tag, image)| chosen(*tag) && !image.is_current)
            .map(|(_, image)| image)
            .collect();
        dropped.dedup_by_key(|image| image.position);
        layout.sent.retain(|(position, _)| dropped.iter().all(|image| image.position != *position));
        let names = super::label::name_list(dropped.iter().map(|image| &image.name));
        (!dropped.is_empty()).then(|| format!("sending labels in place of {names}"))
    }

    fn last_seq(&self) -> u64 {
        self.layout.prefix.as_ref().map_or(0, |prefix| prefix.through)
    }
}
