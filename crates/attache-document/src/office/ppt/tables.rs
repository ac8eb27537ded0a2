//! Finds a presentation's tables. The library gives one with merged cells as loose text, and does
//! not say that it was a table.

use crate::xml::MAX_DEPTH;

const GROUP: u16 = 0xf003;
const MORE_PROPERTIES: u16 = 0xf122;
const IS_TABLE: u16 = 0x039f;
const WIDE_TEXT: u16 = 0x0fa0;
const NARROW_TEXT: u16 = 0x0fa8;

/// The texts of each table's cells.
pub(super) fn cell_texts(stream: &[u8]) -> Vec<Vec<String>> {
    let mut tables = Vec::new();
    visit(stream, MAX_DEPTH, &mut |record| {
        let is_table = record.kind == GROUP && is_table(record);
        if is_table {
            tables.push(texts(record));
        }
        !is_table
    });
    tables
}

/// A group's first shape stands for the group.
fn is_table(group: &Record) -> bool {
    const PROPERTY_BYTES: usize = 6;
    let own = records(group.body).take(1).flat_map(|shape| records(shape.body));
    own.filter(|record| record.kind == MORE_PROPERTIES).any(|list| {
        let mut properties = list.body.chunks(PROPERTY_BYTES).take(list.instance.into());
        properties.any(|property| property.starts_with(&IS_TABLE.to_le_bytes()))
    })
}

fn texts(table: &Record) -> Vec<String> {
    let mut texts: Vec<String> = Vec::new();
    visit(table.body, MAX_DEPTH, &mut |record| {
        match record.kind {
            WIDE_TEXT => texts.push(encoding_rs::UTF_16LE.decode(record.body).0.into_owned()),
            NARROW_TEXT => texts.push(encoding_rs::mem::decode_latin1(record.body).into_owned()),
            _ => {}
        }
        true
    });
    texts.retain(|text| !text.trim().is_empty());
    texts
}

struct Record<'a> {
    kind: u16,
    instance: u16,
    holds_records: bool,
    body: &'a [u8],
}

/// `enters` sees each record, and says whether to go on to those inside it.
fn visit(bytes: &[u8], depth_left: usize, enters: &mut impl FnMut(&Record) -> bool) {
    for record in records(bytes) {
        if enters(&record) && record.holds_records && depth_left > 0 {
            visit(record.body, depth_left - 1, enters);
        }
    }
}

fn records(mut bytes: &[u8]) -> impl Iterator<Item = Record<'_>> {
    std::iter::from_fn(move || {
        let (version, rest) = bytes.split_first_chunk()?;
        let (kind, rest) = rest.split_first_chunk()?;
        let (length, rest) = rest.split_first_chunk()?;
        let (body, rest) = rest.split_at_checked(u32::from_le_bytes(*length) as usize)?;
        bytes = rest;
        let version = u16::from_le_bytes(*version);
        let kind = u16::from_le_bytes(*kind);
        Some(Record { kind, instance: version >> 4, holds_records: version & 0xf == 0xf, body })
    })
}

#[cfg(test)]
mod tests {
    use super::*;

    fn record(version: u16, kind: u16, body: &[u8]) -> Vec<u8> {
        let length = (body.len() as u32).to_le_bytes();
        [&version.to_le_bytes()[..], &kind.to_le_bytes(), &length, body].concat()
    }

    fn group(property: u16, text: &[u8]) -> Vec<u8> {
        let properties = [&property.to_le_bytes()[..], &[1, 0, 0, 0]].concat();
        let own = record(0xf, 0xf004, &record(0x13, MORE_PROPERTIES, &properties));
        record(0xf, GROUP, &[own, record(0, NARROW_TEXT, text)].concat())
    }

    #[test]
    fn a_plain_group_is_no_table() {
        let stream = [group(IS_TABLE, b"cell"), group(0x0380, b"label")].concat();
        assert_eq!(cell_texts(&stream), [["cell"]]);
    }
}
