use std::io::{Cursor, Write};
use std::path::PathBuf;

use attache_model::document::{DocumentKind, HiddenKind, ParseError};

use super::{outline, read};
use crate::support::open;

fn compound(stream: &str, contents: &[u8]) -> Vec<u8> {
    let mut file = cfb::CompoundFile::create(Cursor::new(Vec::new())).unwrap();
    file.create_stream(stream).unwrap().write_all(contents).unwrap();
    file.flush().unwrap();
    file.into_inner().into_inner()
}

/// A record of an Excel 97 workbook, from fields of two bytes.
fn record(kind: u16, fields: &[u16]) -> Vec<u8> {
    let header = [kind, 2 * fields.len() as u16];
    header.iter().chain(fields).flat_map(|field| field.to_le_bytes()).collect()
}

fn start(kind: u16) -> Vec<u8> {
    record(0x0809, &[0x0600, kind, 0, 0, 0, 0, 0, 0])
}

#[test]
fn an_old_workbook_hides_its_sheets_rows_and_columns() {
    let end = || record(0x000a, &[]);
    let cell = |row, column, value: u16| record(0x027e, &[row, column, 0, value << 2 | 2, 0]);
    let hidden_row = record(0x0208, &[1, 0, 1, 255, 0, 0, 0x20, 0]);
    let hidden_column = record(0x007d, &[1, 1, 2000, 0, 1, 0]);
    let secret = [start(0x10), cell(0, 0, 666), end()].concat();
    let shown = [
        start(0x10),
        hidden_column,
        hidden_row,
        cell(0, 0, 7),
        cell(0, 1, 666),
        cell(1, 0, 666),
        end(),
    ]
    .concat();
    let tab = |offset: usize, state, name: u8| {
        record(0x0085, &[offset as u16, 0, state, 0x0101, name.into()])
    };
    let globals =
        |at| [start(5), tab(at, 1, b'H'), tab(at + secret.len(), 0, b'S'), end()].concat();
    let stream = [&globals(globals(0).len())[..], &secret, &shown].concat();

    let (overview, sheets) = read(&compound("Workbook", &stream));
    assert_eq!(outline(&overview), [(1, "S (1 row, 1 column)")]);
    assert_eq!(overview.hidden.count(HiddenKind::Sheet), 1);
    assert_eq!(sheets[0].text, "|  | A |\n|---|---|\n| 1 | 7 |\n");
    assert_eq!(sheets[0].hidden.to_string(), "1 hidden row, 1 hidden column");
}

#[test]
fn an_old_workbook_fills_in_digit_patterns() {
    let end = || record(0x000a, &[]);
    let header = [0x1e, 0x04, 11, 0, 164, 0, 6, 0, 0];
    let format = [&header[..], b"000-00"].concat();
    let style = record(0x00e0, &[0, 164, 0, 0, 0, 0, 0, 0, 0, 0]);
    let tab = |at: usize| record(0x0085, &[at as u16, 0, 0, 0x0101, b'S'.into()]);
    let globals = |at| [start(5), format.clone(), style.clone(), tab(at), end()].concat();
    let cell = record(0x027e, &[0, 0, 0, 142 << 2 | 2, 0]);
    let stream = [globals(globals(0).len()), start(0x10), cell, end()].concat();
    let sheet = read(&compound("Workbook", &stream)).1.remove(0);
    assert_eq!(sheet.text.lines().last(), Some("| 1 | 001-42 |"));
}

#[test]
fn a_file_that_is_cut_before_its_directory_is_damaged() {
    let mut file = compound("Workbook", &[0; 5000]);
    // Office writes the directory last, so the header of a cut file points past its end.
    let last_sector = (file.len() / 4096 - 2) as u32;
    file[48..52].copy_from_slice(&last_sector.to_le_bytes());
    file.truncate(file.len() - 4096);
    let refusal = open("file", &file).err();
    assert_eq!(refusal, Some(ParseError::damaged("its directory is missing or incomplete")));
}

#[test]
fn a_password_is_named() {
    let old_workbook = [start(5), record(0x002f, &[1; 27])].concat();
    for file in [compound("EncryptedPackage", b"sealed"), compound("Workbook", &old_workbook)] {
        assert_eq!(open("file", &file).err(), Some(ParseError::Encrypted));
    }
}

#[test]
fn other_compound_files_are_refused_by_name() {
    for (stream, what) in [
        ("__properties_version1.0", "an Outlook message"),
        ("\u{4840}\u{3f7f}", "a Windows Installer package"),
    ] {
        let refusal = open("file", &compound(stream, b"contents")).err();
        assert_eq!(refusal, Some(ParseError::Unsupported { what: what.to_owned() }));
    }
}

#[test]
fn a_cut_or_hollow_file_is_damaged() {
    let hollow = compound("WordDocument", b"no header");
    for file in [&hollow[..300], &hollow] {
        let refusal = open("file", file).err();
        assert!(matches!(refusal, Some(ParseError::Damaged { .. })), "{refusal:?}");
    }
}

#[test]
fn real_old_documents_and_presentations_arrive() {
    let Some(corpus) = std::env::var_os("ATTACHE_CORPUS").map(PathBuf::from) else { return };
    let read = |name| read(&std::fs::read(corpus.join("documents").join(name)).unwrap());

    let (overview, sections) = read("legacy_sample.doc");
    assert_eq!((overview.kind, sections[0].figures.len()), (DocumentKind::Doc, 1));
    assert!(sections[0].text.contains("| Leaves | Ash, Elm, Maple | 50 |"));
    assert!(sections[0].text.contains("- Paddle about\n"));
    assert!(sections[0].text.contains("1. Wear sunglasses\n"));

    let (overview, slides) = read("legacy_sample.ppt");
    assert_eq!(outline(&overview), [(1, "Test Table Slide"), (2, "Second slide title")]);
    assert!(slides[1].text.contains("Notes: Some notes on the second slide."));
    assert!(slides[0].gaps[0].starts_with("a table's cells") && slides[1].gaps.is_empty());
}
