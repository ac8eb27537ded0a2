//! Cuts an ICC profile down to its numbers. The rest can name a screen, its serial number, its
//! owner and the day on which it was calibrated.

use std::ops::Range;

const HEADER_BYTES: usize = 128;
const ENTRY_BYTES: usize = 12;
/// The version, class and colour spaces; the signature; the rendering intent and illuminant.
const KEPT_HEADER_FIELDS: [Range<usize>; 3] = [8..24, 36..40, 64..80];
const KEPT_TAGS: [&[u8; 4]; 10] =
    [b"wtpt", b"chad", b"rXYZ", b"gXYZ", b"bXYZ", b"rTRC", b"gTRC", b"bTRC", b"kTRC", b"cicp"];
/// It fits one JPEG segment, and one stored deflate block.
const MAX_BYTES: usize = 60_000;

/// The profile's primaries and curves alone. It is `None` for one that works by look-up tables.
pub(super) fn colours_only(profile: &[u8]) -> Option<Vec<u8>> {
    let count = number_at(profile, HEADER_BYTES)?;
    let entries = profile[HEADER_BYTES + 4..].as_chunks::<ENTRY_BYTES>().0.get(..count)?;
    if entries.iter().any(|entry| entry.starts_with(b"A2B")) {
        return None;
    }
    let mut tags = Vec::new();
    for name in KEPT_TAGS {
        if let Some(entry) = entries.iter().rfind(|entry| entry.starts_with(name)) {
            let data = profile.get(number_at(entry, 4)?..)?;
            tags.push((name, data.get(..used_length(data)?)?));
        }
    }

    let mut bare = vec![0; HEADER_BYTES];
    for field in KEPT_HEADER_FIELDS {
        bare[field.clone()].copy_from_slice(&profile[field]);
    }
    bare.extend(field(tags.len()));
    let (data_start, mut all_data) = (bare.len() + tags.len() * ENTRY_BYTES, Vec::new());
    for (name, data) in tags {
        bare.extend([*name, field(data_start + all_data.len()), field(data.len())].as_flattened());
        all_data.extend_from_slice(data);
        all_data.resize(all_data.len().next_multiple_of(4), 0);
    }
    bare.extend(all_data);
    let length = bare.len();
    bare[..4].copy_from_slice(&field(length));
    (length <= MAX_BYTES).then_some(bare)
}

/// How many bytes a tag of this type needs. The length that it declares may cover more.
fn used_length(data: &[u8]) -> Option<usize> {
    const PARAMETER_COUNTS: [usize; 5] = [1, 3, 4, 5, 7];
    match data.first_chunk()? {
        b"XYZ " => Some(20),
        b"sf32" => Some(44),
        b"cicp" => Some(12),
        b"curv" => Some(12 + 2 * number_at(data, 8).filter(|&points| points <= MAX_BYTES)?),
        b"para" => Some(12 + 4 * PARAMETER_COUNTS.get(number_at(data, 8)? >> 16)?),
        _ => None,
    }
}

fn number_at(bytes: &[u8], at: usize) -> Option<usize> {
    Some(u32::from_be_bytes(*bytes.get(at..)?.first_chunk()?) as usize)
}

fn field(number: usize) -> [u8; 4] {
    (number as u32).to_be_bytes()
}
