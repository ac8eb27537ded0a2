//! Finds a sheet's hidden rows and columns, which the library does not report.

use memchr::memmem;
use office_oxide::core::opc::PartName;
use quick_xml::Reader;
use quick_xml::events::{BytesStart, Event};

use crate::office::sheet::Folds;
use crate::office::xml::{attribute, is_set};

pub(super) fn read(sheet: &PartName, source: &[u8]) -> Folds {
    if sheet.extension() == Some("bin") { from_records(source) } else { from_xml(source) }
}

fn from_xml(source: &[u8]) -> Folds {
    let mut folds = Folds::default();
    if !may_hide(source) {
        return folds;
    }
    let mut reader = Reader::from_reader(source);
    // As lenient as the library, so that this sees every row that it does.
    reader.config_mut().check_end_names = false;
    let mut row: usize = 0;
    loop {
        let tag = match reader.read_event() {
            Ok(Event::Start(tag) | Event::Empty(tag)) => tag,
            Ok(Event::Eof) | Err(_) => return folds,
            Ok(_) => continue,
        };
        let number = |name| attribute(&tag, name)?.parse::<usize>().ok();
        match tag.local_name().into_inner() {
            "row" => {
                row = number("r").unwrap_or(row.saturating_add(1));
                if is_hidden(&tag, "ht") {
                    folds.hide_row(row.saturating_sub(1));
                }
            }
            "col" if is_hidden(&tag, "width") => {
                if let (Some(first), Some(last)) = (number("min"), number("max")) {
                    folds.hide_columns(first.saturating_sub(1)..=last.saturating_sub(1));
                }
            }
            _ => {}
        }
    }
}

/// Spares most sheets a second parse. Some programs write `hidden="false"` on every row.
fn may_hide(source: &[u8]) -> bool {
    let value_starts = |name: &str, starts: &[u8]| {
        memmem::find_iter(source, name).any(|at| {
            let mut value =
                source[at + name.len()..].iter().skip_while(|byte| b"=\"' \t\r\n".contains(byte));
            value.next().is_some_and(|first| starts.contains(first))
        })
    };
    value_starts("hidden", b"1t&") || value_starts(" ht=", b"0") || value_starts(" width=", b"0")
}

fn is_hidden(tag: &BytesStart, size: &str) -> bool {
    is_set(tag, "hidden") || attribute(tag, size).is_some_and(|size| size.parse() == Ok(0.0))
}

/// Reads `BrtRowHdr` and `BrtColInfo` of [MS-XLSB].
fn from_records(mut source: &[u8]) -> Folds {
    const ROW: usize = 0;
    const COLUMNS: usize = 60;
    let mut folds = Folds::default();
    while let Some((kind, body)) = next_record(&mut source) {
        let field = |index: usize| {
            body.as_chunks().0.get(index).map_or(0, |&bytes| u32::from_le_bytes(bytes) as usize)
        };
        let has_flag =
            |offset: usize, flag: u8| body.get(offset).is_some_and(|flags| flags & flag != 0);
        match kind {
            ROW if has_flag(11, 0x10) => folds.hide_row(field(0)),
            COLUMNS if has_flag(16, 1) || field(2) == 0 => folds.hide_columns(field(0)..=field(1)),
            _ => {}
        }
    }
    folds
}

fn next_record<'a>(source: &mut &'a [u8]) -> Option<(usize, &'a [u8])> {
    let kind = next_number(source)?;
    let length = next_number(source)?;
    Some((kind, source.split_off(..length)?))
}

/// Up to four bytes of seven bits, the lowest first.
fn next_number(source: &mut &[u8]) -> Option<usize> {
    let mut number = 0;
    for shift in [0, 7, 14, 21] {
        let byte = source.split_off_first()?;
        number |= usize::from(byte & 0x7f) << shift;
        if byte & 0x80 == 0 {
            break;
        }
    }
    Some(number)
}
