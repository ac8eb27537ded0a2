//! Files to attach. The notebook and the long log hold a password that no model may get.

use std::io::{Cursor, Write};

use attache_testkit::images::{photo, png};
use serde_json::json;
use zip::write::SimpleFileOptions;

use crate::listening::base64;

pub(crate) const PASSWORD: &str = "q7Rv2mXw9Lk4";

fn address() -> String {
    format!("postgres://app:{PASSWORD}@db.internal/weather")
}

/// Two cells: the word `rainfall`, and a plot.
pub(crate) fn notebook() -> String {
    let plot = json!({
        "output_type": "display_data",
        "metadata": {},
        "data": { "image/png": base64(&png(&photo(120, 80))) },
    });
    let cells = json!([
        { "cell_type": "markdown", "metadata": {}, "source": format!("rainfall from {}", address()) },
        { "cell_type": "code", "metadata": {}, "execution_count": 1, "source": "plot()", "outputs": [plot] },
    ]);
    json!({ "cells": cells, "metadata": {}, "nbformat": 4, "nbformat_minor": 4 }).to_string()
}

/// 5,001 lines, of which the last is `step 5000`.
pub(crate) fn long_log() -> String {
    let steps: String = (1..=5000).map(|step| format!("step {step}\n")).collect();
    format!("connecting to {}\n{steps}", address())
}

pub(crate) const NEEDLE: &str = "the walnut gasket is cracked";
/// A page with shapes and no words, as a scan or a chart is.
pub(crate) const DRAWING: &str = "1 0 0 rg 50 50 m 550 50 l 300 700 l f";

/// A PDF with one page for each content stream.
pub(crate) fn pdf(pages: impl IntoIterator<Item = impl AsRef<str>>) -> String {
    let pages: Vec<_> = pages.into_iter().collect();
    let kids: String = (0..pages.len()).map(|page| format!("{} 0 R ", 4 + 2 * page)).collect();
    let mut objects = vec![
        "<</Type/Catalog/Pages 2 0 R>>".to_owned(),
        format!("<</Type/Pages/Count {}/Kids[{kids}]>>", pages.len()),
        "<</Type/Font/Subtype/Type1/BaseFont/Helvetica/Encoding/WinAnsiEncoding>>".to_owned(),
    ];
    for content in pages.iter().map(AsRef::as_ref) {
        let page = "/Type/Page/Parent 2 0 R/MediaBox[0 0 600 800]/Resources<</Font<</F 3 0 R>>>>";
        objects.push(format!("<<{page}/Contents {} 0 R>>", objects.len() + 2));
        objects.push(format!("<</Length {}>>stream\n{content}\nendstream", content.len()));
    }
    let size = objects.len() + 1;
    let mut file = "%PDF-1.4\n".to_owned();
    let mut table = format!("xref\n0 {size}\n0000000000 65535 f \n");
    for (number, object) in (1..).zip(objects) {
        table += &format!("{:010} 00000 n \n", file.len());
        file += &format!("{number} 0 obj\n{object}\nendobj\n");
    }
    format!("{file}{table}trailer\n<</Size {size}/Root 1 0 R>>\nstartxref\n{}\n%%EOF", file.len())
}

/// A page that holds one line.
pub(crate) fn page_saying(words: &str) -> String {
    format!("BT /F 12 Tf 60 500 Td ({words}) Tj ET")
}

/// A PDF whose pages each say which they are, but for one that holds [`NEEDLE`].
pub(crate) fn report(pages: usize, needle_page: usize) -> String {
    pdf((1..=pages).map(|number| match number {
        _ if number == needle_page => page_saying(&format!("Here {NEEDLE} and must be replaced.")),
        _ => page_saying(&format!("This is all that was written on leaf {number} of the report.")),
    }))
}

/// A log whose lines each say which they are, but for one that holds [`NEEDLE`].
pub(crate) fn log(lines: usize, needle_line: usize) -> String {
    let line = |number| match number {
        _ if number == needle_line => format!("here {NEEDLE}\n"),
        _ => format!("step {number} went as it was planned to go, and took no time\n"),
    };
    (1..=lines).map(line).collect()
}

pub(crate) fn archive(members: &[(&str, &[u8])]) -> Vec<u8> {
    let mut zip = zip::ZipWriter::new(Cursor::new(Vec::new()));
    for (path, bytes) in members {
        zip.start_file(*path, SimpleFileOptions::default()).unwrap();
        zip.write_all(bytes).unwrap();
    }
    zip.finish().unwrap().into_inner()
}
