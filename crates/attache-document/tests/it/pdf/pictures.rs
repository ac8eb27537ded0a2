use super::{Pdf, colour_at, image, scan, text};

fn is_needed(content: &str) -> bool {
    Pdf::of(&(text(20, 60, "Some plain words") + content)).first_page().figures[0].is_needed
}

#[test]
fn plain_text_a_rule_or_a_logo_needs_no_picture() {
    assert!(!is_needed(""));
    assert!(!is_needed("20 50 m 380 50 l S"));
    assert!(!is_needed(&image([350, 270, 40, 20], [2, 2], |_, _| 90)));
}

#[test]
fn a_scan_a_figure_a_chart_or_a_formula_needs_one() {
    assert!(is_needed(&scan()));
    assert!(is_needed(&image([100, 100, 120, 80], [2, 2], |_, _| 90)));
    assert!(is_needed("0 0 1 rg 100 100 20 40 re f 130 100 20 90 re f 160 100 20 60 re f"));
    assert!(is_needed("100 100 m 150 180 l 200 120 l 250 200 l S"));
    assert!(is_needed("BT /F 12 Tf 20 150 Td (E = mc) Tj /F 8 Tf 5 Ts (2) Tj ET"));
}

#[test]
fn a_page_is_drawn_at_a_legible_size_and_a_scroll_keeps_its_width() {
    let picture = Pdf::of("1 0 0 rg 0 0 20 20 re f").picture();
    let size = imagesize::blob_size(&picture).unwrap();
    assert_eq!((size.width, size.height), (1568, 1176));
    assert_eq!([colour_at(&picture, 10, 10), colour_at(&picture, 30, 30)], [[255, 0, 0], [255; 3]]);

    let scroll = Pdf::default().page("", "/MediaBox[0 0 400 1600]").picture();
    let size = imagesize::blob_size(&scroll).unwrap();
    assert_eq!((size.width, size.height), (1200, 4800));
}

#[test]
fn a_font_that_is_not_in_the_file_gives_its_text_and_a_gap() {
    let page = Pdf::of("BT /Japanese 12 Tf 20 200 Td <8acb6c4266f8> Tj ET").first_page();
    assert_eq!(page.text, "請求書");
    assert!(page.gaps[0].contains("a font is not in the file"), "{:?}", page.gaps);
    assert!(Pdf::of(&text(20, 200, "Latin")).first_page().gaps.is_empty());
}
