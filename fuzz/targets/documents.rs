//! A document is refused, or gives the sections that it says it has. The first byte picks its family.

#![no_main]

use std::sync::Arc;

use attache_content::document::{FigureId, Parser, Signature};
use attache_document::InProcess;

const SIGNATURES: [Signature; 8] = [
    Signature::Pdf,
    Signature::Zip,
    Signature::Compound,
    Signature::Rtf,
    Signature::Notebook,
    Signature::Mail,
    Signature::Tiff,
    Signature::Heic,
];

libfuzzer_sys::fuzz_target!(|bytes: &[u8]| {
    let Some((&choice, file)) = bytes.split_first() else { return };
    let signature = SIGNATURES[usize::from(choice) % SIGNATURES.len()];
    let Ok(mut document) = InProcess.open(Arc::new(file.to_vec()), signature, Arc::new(|| false))
    else {
        return;
    };
    let overview = document.overview();
    if !overview.members.is_empty() {
        let _ = document.member(0);
    }
    let Ok(sections) = document.read(1..=overview.sections, 1 << 16) else { return };
    assert!((1..=overview.sections).contains(&sections.len()));
    if !sections[0].figures.is_empty() {
        assert_eq!(document.draw(&[FigureId { section: 1, index: 0 }]).len(), 1);
    }
});
