//! Bytes in, normalised bytes out.
//!
//! [`normalize`] turns a PNG, JPEG, GIF or WebP file into an upright, 8-bit, sRGB image with no
//! metadata that fits a [`Policy`]. [`derive()`] makes the copy of such an image that one
//! provider route needs, and [`zoom()`] enlarges a part of its full-size master. Limits are checked
//! from the header before pixels are allocated, and no input panics. The crate does no I/O.
//!
//! ```
//! use attache_image::{Format, Policy, normalize};
//!
//! # let file = attache_testkit::images::photo_jpeg(3000, 1500);
//! let admitted = normalize(&file, &Policy::default())?;
//! assert_eq!(admitted.image.format, Format::Jpeg);
//! assert_eq!(admitted.image.size.to_string(), "2000x1000");
//! # Ok::<(), attache_image::ImageError>(())
//! ```

mod decode;
mod derive;
mod encode;
mod error;
pub mod frames;
mod geometry;
mod limits;
mod master;
mod normalize;
mod orientation;
mod policy;
mod raster;
mod render;
mod tiles;
mod zoom;

pub use attache_model::{Changes, Explain, Format, Region, Size};
pub use decode::bitmap::{count_pages, has_further_pages};
pub use derive::{derive, inspect, measure, thumbnail};
pub use encode::Encoded;
pub use error::ImageError;
pub use master::check_master;
pub use normalize::{
    Converted, Normalized, check_size, normalize, normalize_bitmap, normalize_converted,
    page_as_png,
};
pub use policy::{ImageRequestPolicy, Policy, Reencode};
pub use zoom::{upright_size, zoom};
