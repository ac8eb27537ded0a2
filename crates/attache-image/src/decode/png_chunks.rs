//! The chunks that a PNG file is made of.

use crate::error::ImageError;

pub(super) const SIGNATURE: &[u8] = b"\x89PNG\r\n\x1a\n";

#[derive(Clone, Copy)]
pub(super) struct Chunk<'a> {
    pub kind: &'a [u8; 4],
    pub data: &'a [u8],
    /// The chunk as it stands in the file, with its length and checksum.
    pub raw: &'a [u8],
}

impl Chunk<'_> {
    pub(super) fn is_intact(&self) -> bool {
        self.raw.ends_with(&checksum(self.kind, self.data))
    }
}

/// The chunks before `IEND`, or before the first that the file is too short to hold.
pub(super) fn chunks(file: &[u8]) -> Result<impl Iterator<Item = Chunk<'_>>, ImageError> {
    let damaged = || ImageError::corrupt("its PNG signature is damaged");
    let mut rest = file.strip_prefix(SIGNATURE).ok_or_else(damaged)?;
    Ok(std::iter::from_fn(move || {
        let (length, after_length) = rest.split_first_chunk()?;
        let (kind, after_kind) = after_length.split_first_chunk()?;
        let data = after_kind.get(..u32::from_be_bytes(*length) as usize)?;
        let raw;
        (raw, rest) = rest.split_at_checked(data.len() + 12)?;
        (kind != b"IEND").then_some(Chunk { kind, data, raw })
    }))
}

pub(super) fn write_chunk(out: &mut Vec<u8>, kind: &[u8; 4], data: &[u8]) {
    out.extend((data.len() as u32).to_be_bytes());
    out.extend_from_slice(kind);
    out.extend_from_slice(data);
    out.extend(checksum(kind, data));
}

fn checksum(kind: &[u8; 4], data: &[u8]) -> [u8; 4] {
    let mut hasher = crc32fast::Hasher::new();
    hasher.update(kind);
    hasher.update(data);
    hasher.finalize().to_be_bytes()
}
