//! Names for the pictures that commands write.

use attache_content::DisplayName;

const MAX_STEM_BYTES: usize = 200;

/// A name without its extension, fit to be part of a file's name on any system.
pub(crate) fn stem(name: &DisplayName) -> String {
    let name = name.as_str();
    let stem = name.rsplit_once('.').map_or(name, |(stem, _)| stem);
    stem[..stem.floor_char_boundary(MAX_STEM_BYTES)]
        .replace(['<', '>', ':', '"', '|', '?', '*'], "_")
}
