//! Which of a TIFF file's directories are pages. Others hold thumbnails and masks.

use std::collections::HashSet;
use std::io::Cursor;

use tiff::decoder::Decoder;
use tiff::tags::Tag;

/// A pyramid of ever smaller copies has far fewer. Reading a directory takes time.
const MAX_DIRECTORIES_PER_PAGE: usize = 64;
/// The bits of `NewSubfileType` for a reduced copy and for a mask.
const REDUCED_OR_MASK: u32 = 0b101;
/// The value of the older `SubfileType` for a reduced copy.
const REDUCED: u32 = 2;

/// Whether a file is a TIFF with more than one page.
pub fn has_further_pages(bytes: &[u8]) -> bool {
    directory_of_page(bytes, 1).is_some()
}

/// How many pages a TIFF file has, which is 0 if it cannot be opened.
pub fn count_pages(bytes: &[u8]) -> usize {
    directories(bytes).filter(|&is_page| is_page).count()
}

/// Pages and directories are counted from 0.
pub(super) fn directory_of_page(bytes: &[u8], page: usize) -> Option<usize> {
    let limit = MAX_DIRECTORIES_PER_PAGE.saturating_mul(page.saturating_add(1));
    let pages = directories(bytes).take(limit).enumerate().filter(|&(_, is_page)| is_page);
    pages.map(|(directory, _)| directory).nth(page)
}

/// Whether each directory is a page. One that cannot be read counts as a last page, so that a file
/// that was cut short does not pass for a whole one.
fn directories(bytes: &[u8]) -> impl Iterator<Item = bool> {
    let mut decoder = Decoder::new(Cursor::new(bytes)).ok();
    let mut next = decoder.as_mut().and_then(Decoder::ifd_pointer);
    let mut seen = HashSet::new();
    std::iter::from_fn(move || {
        let pointer = next.take().filter(|pointer| seen.insert(pointer.0))?;
        let decoder = decoder.as_mut()?;
        let Ok(directory) = decoder.read_directory(pointer) else { return Some(true) };
        next = directory.next();
        let mut tags = decoder.read_directory_tags(&directory);
        let mut number = |tag| tags.get_tag_u32(tag).unwrap_or(0);
        Some(
            number(Tag::NewSubfileType) & REDUCED_OR_MASK == 0
                && number(Tag::SubfileType) != REDUCED,
        )
    })
}
