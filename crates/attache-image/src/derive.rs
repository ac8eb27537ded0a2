//! Work on objects that were admitted earlier.

use attache_model::{Format, Size};

use crate::decode::{self, Scan};
use crate::encode::{self, Encoded, Ladder, MAX_LOSSLESS_BYTES};
use crate::error::{ImageError, contain_panics};
use crate::geometry::Bounds;
use crate::limits;
use crate::policy::{ImageRequestPolicy, Policy};
use crate::raster::{Raster, View};
use crate::render::Job;

/// Makes the copy of a stored image that `route` accepts: scaled, flattened and padded as needed.
///
/// An object above the route's floor is decoded only if `admission` could have written it.
pub fn derive(
    stored: &[u8],
    admission: &Policy,
    route: &ImageRequestPolicy,
) -> Result<Encoded, ImageError> {
    contain_panics(|| {
        let source = decode::open_stored(stored)?;
        let original = source.header.upright_size();
        limits::check_stored(&source.header, admission, route)?;
        let target = route.bounds().fit(original);
        limits::check_work(&source.header, target)?;

        let mut raster = Job { source: &source, to_srgb: None, target }.render()?;
        let needs_padding = route.padded(target) != target;
        let flatten = raster.transparent && !route.alpha;
        let ground =
            if flatten || needs_padding { raster.view().contrasting_ground() } else { 255 };
        if flatten {
            raster.flatten(ground);
        }
        let pad = |view: View<'_>| -> Option<Raster> {
            let size = route.padded(view.size);
            let fill = if view.transparent { [0; 4] } else { [ground, ground, ground, 255] };
            (size != view.size).then(|| view.padded(size, fill))
        };

        let small_png =
            Format::sniff(stored) == Some(Format::Png) && stored.len() as u64 <= MAX_LOSSLESS_BYTES;
        if needs_padding || (flatten && small_png && target == original) {
            let padded = pad(raster.view());
            let view = padded.as_ref().unwrap_or(&raster).view();
            let limit = route.max_encoded_bytes.min(MAX_LOSSLESS_BYTES);
            if let Some(lossless) = encode::lossless_within(view, limit)? {
                return Ok(lossless);
            }
        }
        Ladder::new(&source.header, route.max_encoded_bytes, true).encode_framed(raster.view(), pad)
    })
}

/// The RGBA pixels of a stored image, scaled down to fit `within`, and their size.
pub fn thumbnail(stored: &[u8], within: Size) -> Result<(Size, Vec<u8>), ImageError> {
    contain_panics(|| {
        let source = decode::open_stored(stored)?;
        let size =
            Bounds::new(within.width, within.height, u64::MAX).fit(source.header.upright_size());
        limits::check_backstops(&source.header)
            .and_then(|()| limits::check_work(&source.header, size))?;
        let raster = Job { source: &source, to_srgb: None, target: size }.render()?;
        Ok((size, raster.pixels.into_flattened()))
    })
}

/// Reads the format and stored size of an image without decoding it.
pub fn measure(bytes: &[u8]) -> Result<(Format, Size), ImageError> {
    let format = Format::sniff(bytes).ok_or(ImageError::UnknownFormat)?;
    contain_panics(|| Ok((format, decode::open(bytes)?.header.size)))
}

/// Checks that `bytes` are something admission could have written, by decoding all of it under the
/// backstops, and describes it. The bytes are not changed.
pub fn inspect(bytes: Vec<u8>) -> Result<Encoded, ImageError> {
    let (format, size, transparent) = contain_panics(|| describe(&bytes))?;
    Ok(Encoded { bytes, format, size, transparent })
}

fn describe(bytes: &[u8]) -> Result<(Format, Size, bool), ImageError> {
    let source = decode::open_stored(bytes)?;
    let size = source.header.size;
    limits::check_backstops(&source.header)?;
    match source.codec.clean_file() {
        Some((format, clean)) if clean.to_vec() == bytes => {
            limits::check_work(&source.header, size)?;
            Ok((format, size, !source.decodes_opaque(Scan::Whole)?))
        }
        _ => Err(ImageError::corrupt("it is not a normalised PNG or JPEG")),
    }
}
