//! Fits a request body that another program wrote.

mod adjustments;
mod boundary;
mod images;
mod rewrite;

use std::borrow::Cow;
use std::sync::atomic::{AtomicUsize, Ordering};

use attache_image::Policy;
use attache_model::Notice;
use attache_wire::{Outline, Route};

use self::boundary::{Planner, Treatment};
use self::images::Images;
use crate::label;
use crate::limits::capped;

pub use self::adjustments::{Adjustments, Receipt};

/// Fits other programs' requests to a route. It remembers the images that it has seen, which saves
/// time and never changes a result.
///
/// ```
/// use attache_wire::Catalogue;
/// use attache_plan::{Adjustments, Refitter};
///
/// let body = br#"{"seed": 1.50, "messages": [{"role": "user", "content": [
///     {"type": "image_url", "image_url": {"url": "data:image/png;base64,AAAA"}}]}]}"#;
/// let route = Catalogue::builtin().route("ollama/llava")?;
/// let fitted = Refitter::default().fit(body, &route, &Adjustments::default());
/// assert!(fitted.body.starts_with(br#"{"seed": 1.50,"#));
/// assert_eq!(fitted.notices[0].code, "image_withheld");
/// # Ok::<(), attache_wire::RouteError>(())
/// ```
#[derive(Default)]
pub struct Refitter {
    images: Images,
}

/// A body that is ready to send.
#[derive(Debug)]
pub struct Refitted<'a> {
    /// The bytes to post, which are borrowed if nothing had to change.
    pub body: Cow<'a, [u8]>,
    /// What was changed.
    pub notices: Vec<Notice>,
    /// What [`Adjustments::after`] needs if the provider refuses the body.
    pub receipt: Receipt,
    /// How many times an image had to be cleaned or recalled, which is what a fitting costs.
    pub examined: usize,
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
        adjustments: &Adjustments,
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
        let policy = adjustments.limits.policy(route);
        let examined = AtomicUsize::new(0);
        let clean = |index, cap| {
            if route.vision == Some(false) {
                return Treatment::Withheld(label::NO_VISION.into());
            }
            if adjustments.rejected.contains(&index) {
                return Treatment::Withheld(label::REJECTED.into());
            }
            examined.fetch_add(1, Ordering::Relaxed);
            self.images.clean(&outline.images[index], capped(policy, cap)).into()
        };
        let mut plan = Planner::new(&outline, route, &adjustments.limits, &clean).plan();
        if adjustments.drops_reasoning {
            plan.reasoning_from = usize::MAX;
        }
        let (fitted, receipt) = rewrite::apply(&outline, &plan);
        let examined = examined.into_inner();
        if fitted == body {
            return Refitted { body: body.into(), notices: Vec::new(), receipt, examined };
        }
        Refitted {
            body: fitted.into(),
            notices: rewrite::notices(&outline, &plan),
            receipt,
            examined,
        }
    }
}
