use attache_model::document::Signature;

use crate::support::open;

#[test]
fn a_file_is_known_by_its_bytes_and_not_its_name() {
    assert_eq!(Signature::sniff(b"\n%PDF-1.7", "notes.txt"), Some(Signature::Pdf));
    assert_eq!(Signature::sniff(b"PK\x03\x04", "report.pdf"), Some(Signature::Zip));
    assert_eq!(Signature::sniff(b"just words", "report.docx"), None);
}

#[test]
fn source_code_that_resembles_a_document_stays_text() {
    let notebook = br#"{ "cells": [{"cell_type": "code"}] }"#;
    assert_eq!(Signature::sniff(notebook, "stdin"), Some(Signature::Notebook));
    assert_eq!(Signature::sniff(notebook, "fixture.json"), None);
    let patch = b"From 1a2b Mon Sep 17\nFrom: a@example.com\nMIME-Version: 1.0\n";
    assert_eq!(Signature::sniff(patch, "stdin"), None);
}

#[test]
fn a_file_with_nothing_after_its_signature_is_refused() {
    for start in [&b"%PDF-1.7\n"[..], b"PK\x03\x04", b"\xd0\xcf\x11\xe0\xa1\xb1\x1a\xe1"] {
        assert!(open("cut", start).is_err());
    }
}
