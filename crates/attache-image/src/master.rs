//! The full-size copy of a scaled picture, which zooms are cut from.
//!
//! Where it can be, a master is the source's own compressed pixels in a clean container, with only
//! the orientation and colour space that are needed to show them.

mod icc;
mod watch;

use attache_model::Format;

use crate::decode::{self, Header, Profile, Scan, Source, Tags};
use crate::encode::{self, MAX_LOSSLESS_MASTER_BYTES};
use crate::error::{ImageError, contain_panics};
use crate::limits;
use crate::policy::Policy;
use crate::render::{Job, ToSrgb};

pub(crate) use self::watch::AlphaWatch;

/// Checks that `file` is a master that admission could have written, by decoding all of it.
pub fn check_master(file: &[u8], policy: &Policy) -> Result<(), ImageError> {
    contain_panics(|| {
        let Source { header, codec } = decode::open_stored(file)?;
        limits::check_full_size(&header, policy)?;
        limits::check_work(&header, header.upright_size())?;
        let rebuilt = tags(&header, true).and_then(|tags| codec.master_file(&tags));
        if rebuilt.as_deref() != Some(file) {
            return Err(ImageError::corrupt("it holds more than a master may"));
        }
        let alpha = AlphaWatch::default();
        alpha.over(header, &*codec).decodes_opaque(Scan::Whole)?;
        if alpha.saw_hidden_colour() {
            return Err(ImageError::corrupt("it has colour under transparent pixels"));
        }
        Ok(())
    })
}

/// The master of a source that has been decoded in full under `alpha`.
pub(crate) fn make(source: &Source<'_>, alpha: &AlphaWatch) -> Result<Vec<u8>, ImageError> {
    let header = &source.header;
    let to_srgb = ToSrgb::new(header);
    if !alpha.saw_hidden_colour()
        && !is_bulky_conversion(source)
        && let Some(tags) = tags(header, to_srgb.is_some())
        && let Some(file) = source.codec.master_file(&tags)
    {
        return Ok(file);
    }
    let job = Job { source, to_srgb: to_srgb.as_ref(), target: header.upright_size() };
    Ok(encode::finely(job, alpha.saw_transparency())?.bytes)
}

/// A converter hands a photo over as a PNG that is many times as long as the user's file.
fn is_bulky_conversion(source: &Source<'_>) -> bool {
    let is_bulky = |(format, file): (Format, &decode::Patchwork<'_>)| {
        format == Format::Png && file.length() > MAX_LOSSLESS_MASTER_BYTES
    };
    source.header.is_converted && source.codec.clean_file().is_none_or(is_bulky)
}

/// What must go with the compressed pixels, or `None` if their profile cannot be cut down.
fn tags(header: &Header, needs_profile: bool) -> Option<Tags> {
    let profile = match header.profile.as_ref().filter(|_| needs_profile) {
        Some(Profile::Icc(profile)) => Some(Profile::Icc(icc::colours_only(profile)?)),
        other => other.cloned(),
    };
    Some(Tags { exif: header.orientation.to_exif(), profile })
}
