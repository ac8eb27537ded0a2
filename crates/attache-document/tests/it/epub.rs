use attache_model::document::ParseError;

use crate::samples::{first_figure, opened, refusal, square_png, zipped};

const BOOK: &str = r#"<package><metadata><creator>SECRET</creator></metadata>
    <manifest><item id="b" href="text/b.xhtml"/><item id="a" href="text/first%20part.xhtml"/></manifest>
    <spine><itemref idref="a"/><itemref idref="b"/></spine></package>"#;
const FIRST: &str = r#"<?xml version="1.0"?><html xmlns="http://www.w3.org/1999/xhtml">
    <head><title/><link rel="stylesheet" href="../book.css"/></head>
    <body><h1>Caf&eacute;</h1><p hidden="">SECRET</p><div id="key"><p>SECRET</p></div>
    <ul><li>Shown</li><li class="gone">SECRET</li></ul><img src="../a.png" alt="A pump"/>
    <img src="../a.png" hidden=""/><p class="gone"><img src="../a.png"/></p><img src="../a.png" style="visibility:hidden"/></body></html>"#;

fn book(encrypted: &str) -> Vec<u8> {
    let encryption = format!(r#"<encryption><CipherReference URI="{encrypted}"/></encryption>"#);
    zipped(&[
        ("mimetype", b"application/epub+zip"),
        ("META-INF/container.xml", br#"<container><rootfile full-path="O/book.opf"/></container>"#),
        ("META-INF/encryption.xml", encryption.as_bytes()),
        ("O/book.opf", BOOK.as_bytes()),
        ("O/book.css", br#"@charset "utf-8"; #key p, .gone { width: calc(1px); display: none }"#),
        ("O/text/b.xhtml", b"<html><body><p>The end</p></body></html>"),
        ("O/text/first part.xhtml", FIRST.as_bytes()),
        ("O/a.png", &square_png(100)),
    ])
}

#[test]
fn chapters_come_in_reading_order_without_what_is_hidden() {
    let (mut document, sections) = opened("a.epub", &book("O/font.otf"));
    assert_eq!(sections[0].text, "# Café\n\n- Shown\n\nThe end\n");
    assert_eq!(sections[0].hidden.to_string(), "3 runs of invisible text, 3 hidden shapes");
    assert_eq!(sections[0].figures[0].after_lines, 3);
    assert_eq!(first_figure(&mut *document, 1), square_png(100));
}

#[test]
fn a_book_with_drm_is_refused() {
    let refusal = refusal("a.epub", &book("O/text/first%20part.xhtml"));
    assert_eq!(refusal, ParseError::Unsupported { what: "a book locked with DRM".to_owned() });
}
