//! How a model sees pictures, which decides what its boxes mean and how large a zoom is made.

use std::sync::Arc;

use attache_image::{ImageRequestPolicy, Policy};
use attache_model::Size;

/// A route pads a side that is no longer than this.
const PADDED_SIDE: u32 = 32;

/// How one model sees pictures. Labels and zooms both ask it, so they agree on what a box means.
#[derive(Clone)]
pub struct Sight {
    /// What its route accepts of one image.
    pub policy: ImageRequestPolicy,
    /// The size to which its server scales an image that was sent at a given size.
    pub on_server: Arc<dyn Fn(Size) -> Size + Send + Sync>,
    /// Whether it writes boxes in thousandths of a picture's width and height, and not in pixels.
    pub thousandths: bool,
}

impl Sight {
    /// The sight of one who gets pictures just as `admission` writes them.
    pub fn of_admitted(admission: &Policy) -> Self {
        let Policy { max_width, max_height, max_pixels, max_encoded_bytes, .. } = *admission;
        let alpha = false;
        let policy =
            ImageRequestPolicy { max_width, max_height, max_pixels, max_encoded_bytes, alpha };
        Self { policy, on_server: Arc::new(|size| size), thousandths: false }
    }

    /// The width and height, in the units of a box, of a picture that is stored at this size.
    pub fn grid(&self, stored: Size) -> Size {
        if self.thousandths { Size::new(1000, 1000) } else { self.seen(stored) }
    }

    /// The size at which the model sees a picture that is stored at this size, without any padding.
    pub(crate) fn seen(&self, stored: Size) -> Size {
        let sent = self.policy.sent_size(stored);
        if sent.width.min(sent.height) > PADDED_SIDE {
            return (self.on_server)(sent);
        }
        let long_side = |size: Size| size.width.max(size.height).max(1);
        (self.on_server)(stored.scaled(long_side(sent).min(long_side(stored)), long_side(stored)))
    }
}
