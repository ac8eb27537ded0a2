//! A closer look at a part of a picture.

use attache_model::{Region, Size};

use crate::decode::{self, Source};
use crate::encode::{Encoded, Ladder};
use crate::error::{ImageError, contain_panics};
use crate::limits;
use crate::policy::{ImageRequestPolicy, Policy};
use crate::render::{Job, ToSrgb};

/// Beyond this a cut only costs more tokens.
const MAX_ENLARGEMENT: u32 = 8;

/// The size of a PNG, JPEG, GIF or WebP file once upright, from its header.
pub fn upright_size(file: &[u8]) -> Result<Size, ImageError> {
    contain_panics(|| Ok(decode::open(file)?.header.upright_size()))
}

/// Cuts `region` out of a master or any other PNG, JPEG, GIF or WebP file, and scales it up or down
/// to fill what `route` accepts. The cut is upright and sRGB, and keeps any transparency.
///
/// The region is in the file's upright pixels. What lies outside the picture is left out.
pub fn zoom(
    file: &[u8],
    region: Region,
    admission: &Policy,
    route: &ImageRequestPolicy,
) -> Result<Encoded, ImageError> {
    contain_panics(|| {
        let Source { header, codec } = decode::open(file)?;
        limits::check_full_size(&header, admission)?;
        let size = header.upright_size();
        let (right, bottom) = (region.right.min(size.width), region.bottom.min(size.height));
        let region = Region { right, bottom, ..region };
        if region.size().pixels() == 0 {
            return Err(ImageError::EmptyRegion { size });
        }

        let target = route.bounds().fit(region.size().scaled(MAX_ENLARGEMENT, 1));
        let completed = codec.completed();
        let cut = decode::cut(header, completed.as_deref().unwrap_or(&*codec), region);
        limits::check_work(&cut.header, target)?;
        let to_srgb = ToSrgb::new(&cut.header);
        let job = Job { source: &cut, to_srgb: to_srgb.as_ref(), target };
        Ladder::for_zoom(&cut.header, route.max_encoded_bytes).encode_job(job)
    })
}
