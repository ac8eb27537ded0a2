use std::io::{Cursor, Write};

use attache_model::document::{DocumentKind, MAX_MEMBERS, ParseError};
use zip::write::SimpleFileOptions;
use zip::{CompressionMethod, ZipWriter};

use crate::samples::{opened, refusal, zipped};

/// Where a field lies in a file's own header, and in its entry in the directory.
type Field = (usize, usize);
const FLAGS: Field = (6, 8);
const METHOD: Field = (8, 10);
const SIZE: Field = (22, 24);

fn one_file_with((local, central): Field, value: &[u8]) -> Vec<u8> {
    let mut file = zipped(&[("zeros.bin", &[0; 5000])]);
    let directory = file.windows(4).position(|bytes| bytes == b"PK\x01\x02").expect("it has one");
    for at in [local, directory + central] {
        file[at..at + value.len()].copy_from_slice(value);
    }
    file
}

#[test]
fn an_archive_lists_its_files_and_gives_each() {
    let file = zipped(&[
        ("src/", b""),
        ("__MACOSX/src/._main.rs", b"litter"),
        ("src/main.rs", b"fn main() {}"),
        ("[Content_Types].xml", b"<Types/>"),
    ]);
    let (mut archive, sections) = opened("a.zip", &file);
    assert_eq!(archive.overview().kind, DocumentKind::Zip);
    assert_eq!(sections[0].text, "- src/main.rs (12 bytes)\n- [Content_Types].xml (8 bytes)\n");
    assert_eq!(archive.member(0).unwrap(), b"fn main() {}");
    assert!(archive.member(2).is_err());
}

#[test]
fn paths_are_relative_and_different_and_keep_their_names() {
    let file = zipped(&[("a/.env", b"1"), (r"a\.env", b"2"), ("/../b\n.txt", b"3")]);
    let (mut archive, _) = opened("a.zip", &file);
    let paths: Vec<_> = archive.overview().members.into_iter().map(|it| it.path).collect();
    assert_eq!(paths, ["a/.env", "2/a/.env", "b.txt"]);
    assert_eq!(archive.member(1).unwrap(), b"2");
}

#[test]
fn a_member_that_cannot_be_unpacked_says_why() {
    let member = |file: Vec<u8>| opened("a.zip", &file).0.member(0).unwrap_err();
    assert_eq!(member(one_file_with(FLAGS, &[1])), ParseError::Encrypted);
    assert!(
        member(one_file_with(METHOD, &[14])).to_string().contains("another method than Deflate")
    );
    let understated = member(one_file_with(SIZE, &10_u32.to_le_bytes()));
    assert!(matches!(understated, ParseError::Damaged { .. }), "{understated}");
}

#[test]
fn an_archive_past_a_limit_is_refused_by_its_directory() {
    let huge = refusal("a.zip", &one_file_with(SIZE, &0x7000_0000_u32.to_le_bytes()));
    assert!(matches!(huge, ParseError::TooLarge { actual: 0x7000_0000, .. }), "{huge}");

    let mut crowded = zip::ZipWriter::new(std::io::Cursor::new(Vec::new()));
    for number in 0..=MAX_MEMBERS {
        crowded
            .add_directory(number.to_string(), zip::write::SimpleFileOptions::default())
            .unwrap();
    }
    let crowded = refusal("a.zip", &crowded.finish().unwrap().into_inner());
    assert_eq!(crowded.to_string(), "it holds 10001 members, exceeding the limit of 10000");
}

#[test]
fn a_cut_archive_is_damaged() {
    let file = zipped(&[("a.txt", b"words")]);
    assert!(matches!(refusal("a.zip", &file[..file.len() - 30]), ParseError::Damaged { .. }));
}

#[test]
fn a_cut_archive_is_not_taken_for_one_that_it_stores() {
    let inner = zipped(&[("inner.txt", b"inner")]);
    let mut outer = ZipWriter::new(Cursor::new(Vec::new()));
    let stored = SimpleFileOptions::default().compression_method(CompressionMethod::Stored);
    for (path, contents) in [("inner.zip", &inner[..]), ("rest.bin", &[0; 5000])] {
        outer.start_file(path, stored).unwrap();
        outer.write_all(contents).unwrap();
    }
    let file = outer.finish().unwrap().into_inner();
    assert_eq!(opened("a.zip", &file).0.overview().members.len(), 2);
    assert_eq!(refusal("a.zip", &file[..2000]), ParseError::damaged("its directory is missing"));
}
