//! Marks bullets in the way that the library knows. It takes the usual mark for a kind of number.

use std::io::{Cursor, Read, Write};

const BULLET: u8 = 0x17;
const NO_NUMBER: u8 = 0xff;
/// Of the fixed part of a list's record, and of a level's.
const RECORD_BYTES: usize = 28;

/// A copy of `file` with its bullets marked, if it has any.
pub(super) fn marked(file: &[u8]) -> Option<Vec<u8>> {
    const FLAGS: usize = 0x0a;
    const USES_SECOND_TABLE: usize = 0x200;
    const LISTS_START: usize = 0x2e2;
    let mut compound = cfb::CompoundFile::open(Cursor::new(file.to_vec())).ok()?;
    let mut header = [0; LISTS_START + 4];
    compound.open_stream("WordDocument").ok()?.read_exact(&mut header).ok()?;
    let name = if short(&header, FLAGS)? & USES_SECOND_TABLE == 0 { "0Table" } else { "1Table" };
    let start = u32::from_le_bytes(*header.last_chunk()?) as usize;

    let mut table = Vec::new();
    compound.open_stream(name).ok()?.read_to_end(&mut table).ok()?;
    mark(table.get_mut(start..)?).filter(|&count| count > 0)?;
    let mut stream = compound.open_stream(name).ok()?;
    stream.write_all(&table).and_then(|()| stream.flush()).ok()?;
    drop(stream);
    Some(compound.into_inner().into_inner())
}

/// Counts the bullets that it marks in a `PlfLst`: a count, the lists, and then all their levels.
fn mark(lists: &mut [u8]) -> Option<usize> {
    let mut at = 2 + short(lists, 0)? * RECORD_BYTES;
    let has_one_level = |list: &[u8]| list[26] & 1 == 1;
    let records = lists.get(2..at)?.chunks(RECORD_BYTES);
    let levels: usize = records.map(|list| if has_one_level(list) { 1 } else { 9 }).sum();
    let mut count = 0;
    for _ in 0..levels {
        let level: &mut [u8; RECORD_BYTES] = lists.get_mut(at..)?.first_chunk_mut()?;
        let [_, _, _, _, format, .., letter_bytes, paragraph_bytes, _, _] = level;
        if *format == BULLET {
            *format = NO_NUMBER;
            count += 1;
        }
        at += RECORD_BYTES + usize::from(*letter_bytes) + usize::from(*paragraph_bytes);
        at += 2 + 2 * short(lists, at)?;
    }
    Some(count)
}

fn short(bytes: &[u8], at: usize) -> Option<usize> {
    Some(u16::from_le_bytes(*bytes.get(at..)?.first_chunk()?).into())
}

#[cfg(test)]
mod tests {
    use super::*;

    /// Lists of one level each, in these formats.
    fn lists(formats: [u8; 2]) -> Vec<u8> {
        let mut list = [0; RECORD_BYTES];
        list[26] = 1;
        let levels = formats.map(|format| {
            let mut level = [0; RECORD_BYTES];
            level[4] = format;
            level[24] = 1;
            [&level[..], &[BULLET], &[1, 0, b'.', 0]].concat()
        });
        [&[2, 0][..], &list, &list, &levels.concat()].concat()
    }

    #[test]
    fn only_bullets_are_marked() {
        let mut found = lists([0, BULLET]);
        assert_eq!(mark(&mut found), Some(1));
        assert_eq!(found, lists([0, NO_NUMBER]));
    }
}
