//! Two common kinds of TIFF that the decoder reads only after a small change to a copy of the file.

use std::borrow::Cow;
use std::io::Cursor;

use memchr::memmem;
use tiff::decoder::Decoder;
use tiff::tags::{PhotometricInterpretation, Tag, Type};

/// The value of `FillOrder` that fax software writes.
const LOW_BIT_FIRST: u32 = 2;

/// The file with the current page made readable. A palette's indices then decode as grey levels.
pub(super) fn mend<'a>(bytes: &'a [u8], page: &mut Decoder<Cursor<&[u8]>>) -> Cow<'a, [u8]> {
    let mut file = Cow::Borrowed(bytes);
    if has_palette(page) {
        declare_grey(file.to_mut(), page);
    }
    if page.get_tag_u32(Tag::FillOrder).is_ok_and(|order| order == LOW_BIT_FIRST) {
        reverse_bits(file.to_mut(), page);
    }
    file
}

pub(super) fn has_palette(page: &mut Decoder<Cursor<&[u8]>>) -> bool {
    page.get_tag_unsigned(Tag::PhotometricInterpretation)
        .is_ok_and(|kind: u16| kind == PhotometricInterpretation::RGBPalette.to_u16())
}

fn declare_grey(file: &mut [u8], page: &mut Decoder<Cursor<&[u8]>>) -> Option<()> {
    let short = if file.starts_with(b"II") { u16::to_le_bytes } else { u16::to_be_bytes };
    let is_big_tiff = file.get(2..4)? == short(43);
    let directory = file.get_mut(usize::try_from(page.ifd_pointer()?.0).ok()?..)?;
    // An entry is its tag, its type, a count and then the value.
    let start = [short(Tag::PhotometricInterpretation.to_u16()), short(Type::SHORT.to_u16())];
    let value = memmem::find(directory, start.as_flattened())? + if is_big_tiff { 12 } else { 8 };
    let grey = short(PhotometricInterpretation::BlackIsZero.to_u16());
    directory.get_mut(value..value + 2)?.copy_from_slice(&grey);
    Some(())
}

fn reverse_bits(file: &mut [u8], page: &mut Decoder<Cursor<&[u8]>>) -> Option<()> {
    let mut either = |strips, tiles| -> Option<Vec<usize>> {
        page.find_tag_unsigned_vec(strips)
            .ok()?
            .or_else(|| page.find_tag_unsigned_vec(tiles).ok()?)
    };
    let starts = either(Tag::StripOffsets, Tag::TileOffsets)?;
    let lengths = either(Tag::StripByteCounts, Tag::TileByteCounts)?;
    let mut chunks: Vec<_> = starts.into_iter().zip(lengths).collect();
    chunks.sort_unstable();
    // Chunks may share bytes, which are reversed once.
    let mut done = 0;
    for (start, length) in chunks {
        let end = start.saturating_add(length).min(file.len());
        for byte in file.get_mut(start.max(done)..end).unwrap_or_default() {
            *byte = byte.reverse_bits();
        }
        done = done.max(end);
    }
    Some(())
}
