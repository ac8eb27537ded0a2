//! From a stored conversation to the exact body of a request that the route accepts.

mod compose;
mod documents;
mod error;
mod layout;
mod overflow;
mod pictures;
mod rendition;
mod replan;

use std::sync::Arc;

use attache_image::{Format, Policy, Size};
use attache_model::{Conversation, DisplayName, Notice, Position};
use attache_store::ObjectStore;
use attache_wire::{Request, Route, base64_len};

use self::pictures::Pictures;
use self::rendition::Renderer;
use crate::limits::LearnedLimits;
use crate::notice;
use crate::plan::{self, Rank, Room, Step};

pub use self::error::RequestError;
pub use self::layout::Layout;
pub use self::overflow::context_of;
pub(crate) use self::rendition::admit_for_route;

/// Assembles requests for one route.
#[derive(Clone, Copy)]
pub struct Assembler<'a> {
    store: &'a dyn ObjectStore,
    admission: &'a Policy,
    route: &'a Route,
}

/// A request that is ready to send.
#[derive(Debug, Clone)]
pub struct Assembled {
    /// The exact bytes to post.
    pub body: Vec<u8>,
    /// Keep this if the provider accepts the body, and assemble the next request from it.
    pub layout: Layout,
    /// The images in the body, in order.
    pub images: Vec<SentImage>,
    /// What the user should be told.
    pub notices: Vec<Notice>,
    /// The estimated input tokens. Images count by their dimensions.
    pub tokens: u64,
    request: Request,
    /// What was known before this request, which [`Self::layout`] takes to be accepted.
    learned_before: LearnedLimits,
}

/// An image exactly as the model gets it.
#[derive(Debug, Clone)]
pub struct SentImage {
    /// The part that it shows, or is a tile of.
    pub position: Position,
    /// Which of the pictures in that part it is, from 0. Only a document has several.
    pub picture: usize,
    /// What notices call it.
    pub name: DisplayName,
    /// The encoded image, before base64.
    pub bytes: Arc<Vec<u8>>,
    /// PNG or JPEG.
    pub format: Format,
    /// In pixels, after any scaling for the route.
    pub size: Size,
    /// Its estimated cost.
    pub tokens: u64,
    /// Whether no accepted request to this route has held it yet.
    pub is_new: bool,
    /// Whether the user attached it in the running turn.
    pub is_current: bool,
    rank: Rank,
}

impl<'a> Assembler<'a> {
    /// An assembler that reads images from `store`. `admission` bounds which of them may be
    /// decoded again.
    pub fn new(store: &'a dyn ObjectStore, admission: &'a Policy, route: &'a Route) -> Self {
        Self { store, admission, route }
    }

    /// Checks only that the route takes images, if the conversation would send any. It reads no file.
    pub fn check_capability(
        &self,
        conversation: &Conversation,
        layout: &Layout,
    ) -> Result<(), RequestError> {
        documents::check_legible(conversation, self.route)?;
        Pictures::find(conversation, layout, self.route).check_vision(self.route)
    }

    /// Fits the conversation to the route. What `layout` says was sent before is sent again byte
    /// for byte, unless a limit forces a change, which a notice then reports.
    ///
    /// This reads files and may resize images, so keep it off an async reactor.
    pub fn assemble(
        &self,
        conversation: &Conversation,
        layout: &Layout,
    ) -> Result<Assembled, RequestError> {
        let assembled = self.fit(conversation, layout)?;
        let results = overflow::results_to_elide(conversation, &assembled, context_of(self.route));
        if results.is_empty() {
            return Ok(assembled);
        }
        let mut layout = layout.clone();
        layout.elided.extend(&results);
        let mut assembled = self.fit(conversation, &layout)?;
        assembled.notices.push(notice::results_elided(results.len()));
        Ok(assembled)
    }

    /// Brings the images within the route's limits.
    fn fit(&self, conversation: &Conversation, layout: &Layout) -> Result<Assembled, RequestError> {
        let route = self.route;
        let mut pictures = Pictures::find(conversation, layout, route);
        documents::check_legible(conversation, route)?;
        pictures.check_vision(route)?;
        let renderer = Renderer::new(self, layout);
        let budget = layout.learned.budget(route);
        let max_images = layout.learned.max_images(route, pictures.in_prompt());

        loop {
            pictures.render(&renderer, Room { images: max_images, bytes: budget })?;
            let composed = compose::compose(conversation, &pictures, layout, route);
            let images = pictures.sent(route, layout);
            let image_bytes: u64 =
                images.iter().map(|image| base64_len(image.bytes.len() as u64)).sum();
            let text_bytes = composed.request.body_len(route).saturating_sub(image_bytes);
            let limit = route.limits.max_request_bytes;
            let too_large = RequestError::BodyTooLarge { bytes: text_bytes + image_bytes, limit };
            let bytes = layout.learned.room_beside(route, text_bytes);

            if let Some(change) = pictures.thin_a_document()
                && (pictures.new_count() > max_images
                    || overflow::prompt_is_too_long(conversation, &images, route))
            {
                pictures.apply(change);
                continue;
            }
            match plan::next_step(&pictures.loads(), Room { images: max_images, bytes }) {
                Step::Send if text_bytes <= limit => {
                    let mut notices = documents::notices(conversation, layout, route);
                    notices.extend(pictures.notices(&renderer, layout));
                    return Ok(Assembled {
                        body: composed.request.to_body(route),
                        layout: Layout {
                            sent: pictures.sizings(),
                            prefix: Some(composed.prefix),
                            reasoning_after: composed.reasoning_after,
                            learned: layout.learned.having_accepted(images.len()),
                            ..layout.clone()
                        },
                        notices,
                        tokens: text_tokens(text_bytes)
                            + images.iter().map(|image| image.tokens).sum::<u64>(),
                        images,
                        request: composed.request,
                        learned_before: layout.learned,
                    });
                }
                Step::Send | Step::TooLarge => return Err(too_large),
                Step::TooMany(count) => {
                    return Err(RequestError::TooManyImages { count, limit: max_images });
                }
                Step::Change(change) => pictures.apply(change),
            }
        }
    }
}

/// A rough count of the tokens in this many bytes of English or code.
pub fn text_tokens(bytes: u64) -> u64 {
    bytes.div_ceil(4)
}
