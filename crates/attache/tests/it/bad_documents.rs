//! A document that is cut, or built to exhaust its reader, gets a clear error, and nothing is sent.

use std::io::{Cursor, Write};

use zip::write::SimpleFileOptions;

use crate::sandbox::Sandbox;

const DEPTH: usize = 20_000;

fn archive(members: &[(&str, &str)]) -> Vec<u8> {
    let mut archive = zip::ZipWriter::new(Cursor::new(Vec::new()));
    for (path, text) in members {
        archive.start_file(*path, SimpleFileOptions::default()).unwrap();
        archive.write_all(text.as_bytes()).unwrap();
    }
    archive.finish().unwrap().into_inner()
}

fn open_document(prologue: &str, body: &str) -> Vec<u8> {
    let spaces = ["office", "text"]
        .map(|name| format!(r#"xmlns:{name}="urn:oasis:names:tc:opendocument:xmlns:{name}:1.0""#))
        .join(" ");
    let content = format!(
        "{prologue}<office:document-content {spaces}><office:body><office:text>{body}</office:text></office:body></office:document-content>"
    );
    archive(&[("mimetype", "application/vnd.oasis.opendocument.text"), ("content.xml", &content)])
}

#[track_caller]
fn assert_refused(name: &str, file: impl AsRef<[u8]>, saying: &[&str]) {
    let sandbox = Sandbox::new();
    sandbox.write(name, file);
    sandbox.run(&["run", "Read", "-f", name]).fails(1, saying).fails(1, &[name, "hint:"]);
    assert!(sandbox.objects().is_empty());
}

#[test]
fn a_cut_file_is_called_that() {
    let text = open_document("", "<text:p>Lantern</text:p>");
    let saying = &["corrupt_document", "damaged or cut short"];
    assert_refused("a.odt", &text[..text.len() / 2], saying);
    assert_refused("a.doc", b"\xd0\xcf\x11\xe0\xa1\xb1\x1a\xe1\0\0\0\0", saying);
    assert_refused("a.pdf", "%PDF-1.7\n1 0 obj <<", saying);
    assert_refused("a.ipynb", r#"{"cells": [{"cell_type": "co"#, saying);
}

#[test]
fn an_archive_that_would_unpack_too_far_is_refused_from_its_directory() {
    const UNPACKED_LENGTH_OFFSET: usize = 24;
    let mut bomb = archive(&[("a.txt", "a")]);
    let entry = bomb.windows(4).position(|bytes| bytes == b"PK\x01\x02").unwrap();
    bomb[entry + UNPACKED_LENGTH_OFFSET..][..4].copy_from_slice(&3_000_000_000u32.to_le_bytes());
    assert_refused("a.zip", bomb, &["decoded_too_large", "3000000000 bytes"]);
}

#[test]
fn entities_are_not_expanded() {
    let entities: String = (1..10)
        .map(|level| format!(r#"<!ENTITY e{level} "{}">"#, format!("&e{};", level - 1).repeat(10)))
        .collect();
    let prologue = format!(r#"<!DOCTYPE a [<!ENTITY e0 "ha">{entities}]>"#);
    let bomb = open_document(&prologue, "<text:p>&e9;</text:p>");
    assert_refused("a.odt", bomb, &["corrupt_document", "DTD"]);
}

#[test]
fn absurd_nesting_is_refused() {
    let nested = |open: &str, close: &str| [open.repeat(DEPTH), close.repeat(DEPTH)].concat();
    assert_refused("a.odt", open_document("", &nested("<text:span>", "</text:span>")), &["nest"]);
    assert_refused("a.rtf", format!(r"{{\rtf1 {}}}", nested("{", "}")), &["nest"]);
}
