//! Fits a request body that another program wrote.

mod boundary;
mod images;
mod outline;
mod rewrite;
mod span;

use std::borrow::Cow;
use std::collections::BTreeSet;
use std::sync::atomic::{AtomicUsize, Ordering};

use attache_image::{Policy, Size};
use attache_model::Notice;
use attache_wire::{Api, Cause, Route};

use self::boundary::{Fate, Planner};
use self::images::Images;
use self::outline::Outline;
use self::span::Span;
use crate::request::{Learned, capped, replanned};

pub use self::outline::{may_hold_images, requested_model};

/// Fits other programs' requests to a route. It remembers the images that it has seen, which saves
/// time and never changes a result.
///
/// ```
/// use attache_wire::Catalogue;
/// use attache_plan::{Concessions, Refitter};
///
/// let body = br#"{"seed": 1.50, "messages": [{"role": "user", "content": [
///     {"type": "image_url", "image_url": {"url": "data:image/png;base64,AAAA"}}]}]}"#;
/// let route = Catalogue::builtin().route("ollama/llava")?;
/// let fitted = Refitter::default().fit(body, &route, &Concessions::default());
/// assert!(fitted.body.starts_with(br#"{"seed": 1.50,"#));
/// assert_eq!(fitted.notices[0].code, "image_withheld");
/// # Ok::<(), attache_wire::RouteError>(())
/// ```
#[derive(Default)]
pub struct Refitter {
    images: Images,
}

/// What earlier refusals of one request have taught. Start with the default.
#[derive(Debug, Clone, Default)]
pub struct Concessions {
    learned: Learned,
    rejected: BTreeSet<usize>,
    no_reasoning: bool,
}

/// A body that is ready to send.
#[derive(Debug)]
pub struct Refitted<'a> {
    /// The bytes to post, which are borrowed if nothing had to change.
    pub body: Cow<'a, [u8]>,
    /// What was changed.
    pub notices: Vec<Notice>,
    /// What [`Concessions::after`] needs if the provider refuses the body.
    pub receipt: Receipt,
    /// How many times an image had to be cleaned or recalled, which is what a fitting costs.
    pub examined: usize,
}

/// What a fitted body holds.
#[derive(Debug, Default)]
pub struct Receipt {
    images: Vec<Sent>,
    has_reasoning: bool,
}

#[derive(Debug)]
struct Sent {
    index: usize,
    /// Where its data starts in the fitted body.
    offset: usize,
    size: Size,
    base64_bytes: u64,
    is_current: bool,
}

impl Refitter {
    /// A refitter that takes the source limit and the re-encoding rule from `admission`. The
    /// limits on size are each route's own, so that no image is shrunk needlessly.
    pub fn new(admission: Policy) -> Self {
        Self { images: Images::new(admission) }
    }

    /// Cleans every inline image of a body in the route's wire format, and brings the whole within
    /// the route's limits. Every other byte stays as it is, and so does a body that is not JSON.
    ///
    /// This may decode images, so keep it off an async reactor.
    pub fn fit<'a>(
        &self,
        body: &'a [u8],
        route: &Route,
        concessions: &Concessions,
    ) -> Refitted<'a> {
        let outline = Outline::read(body, route);
        if outline.images.is_empty() {
            return Refitted {
                body: body.into(),
                notices: Vec::new(),
                receipt: Receipt::default(),
                examined: 0,
            };
        }
        let route = &Route { limits: route.limits.holding(outline.images.len()), ..route.clone() };
        let policy = concessions.learned.policy(route);
        let examined = AtomicUsize::new(0);
        let clean = |index, cap| match (route.vision, concessions.rejected.contains(&index)) {
            (Some(false), _) => Fate::Withheld("this model does not take images".into()),
            (_, true) => Fate::Withheld("the provider refused it".into()),
            _ => {
                examined.fetch_add(1, Ordering::Relaxed);
                self.images.clean(&outline.images[index], capped(policy, cap)).into()
            }
        };
        let mut plan = Planner::new(&outline, route, &concessions.learned, &clean).plan();
        if concessions.no_reasoning {
            plan.reasoning_from = usize::MAX;
        }
        rewrite::apply(body, route.api, &outline, &plan, examined.into_inner())
    }
}

impl Concessions {
    /// What to concede after the provider refused `sent` for `cause`, and what to tell the user.
    /// `None` if no other request could do better.
    pub fn after(&self, sent: &[u8], receipt: &Receipt, cause: &Cause) -> Option<(Self, Notice)> {
        let (mut next, images) = (self.clone(), &receipt.images);
        let action = match cause {
            // A round figure gives the same plan for many turns as the conversation grows.
            Cause::BodyTooLarge if !images.is_empty() => {
                Some(next.learned.halve_body(1 << sent.len().ilog2()))
            }
            Cause::Media { excess: Some(excess), .. } => {
                let measures = images.iter().map(|image| (image.size, image.base64_bytes));
                next.learned.shrink_images(*excess, measures)
            }
            Cause::TooManyImages { limit } => next.learned.cap_images(*limit, images.len()),
            Cause::Media { paths, .. } => {
                let places: Vec<_> =
                    paths.iter().filter_map(|path| Span::root(sent).descend(path)).collect();
                let is_named = |image: &&Sent| {
                    places.iter().any(|place| place.range().contains(&image.offset))
                };
                next.reject(images.iter().filter(is_named))
                    .or_else(|| next.reject(images.iter().filter(|image| !image.is_current)))
            }
            Cause::Unexplained => next.reject(images.iter().filter(|image| !image.is_current)),
            Cause::StaleReasoning if receipt.has_reasoning => {
                next.no_reasoning = true;
                Some("leaving out earlier reasoning".to_owned())
            }
            _ => None,
        }?;
        Some((next, replanned(&action)))
    }

    fn reject<'a>(&mut self, images: impl Iterator<Item = &'a Sent>) -> Option<String> {
        let count = images.filter(|image| self.rejected.insert(image.index)).count();
        self.no_reasoning |= count > 0;
        (count > 0).then(|| format!("sending labels in place of {}", count_of(count)))
    }
}

fn count_of(images: usize) -> String {
    if images == 1 { "1 image".to_owned() } else { format!("{images} images") }
}

/// A block of plain text, with `extra` members after its own.
fn text_block(api: Api, text: &str, extra: &str) -> String {
    let text = serde_json::Value::from(text);
    match api {
        Api::Anthropic | Api::OpenaiChat | Api::Ollama => {
            format!(r#"{{"type":"text","text":{text}{extra}}}"#)
        }
        Api::OpenaiResponses => format!(r#"{{"type":"input_text","text":{text}{extra}}}"#),
        Api::Gemini => format!(r#"{{"text":{text}}}"#),
    }
}
