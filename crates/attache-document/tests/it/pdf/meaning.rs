//! What is drawn among the words, and changes what they say.

use super::{Pdf, colour_at, text};

fn read(content: &str) -> String {
    Pdf::of(content).first_page().text
}

#[test]
fn a_box_in_place_of_words_is_marked() {
    let line = text(50, 200, "Pay SECRET today");
    let bar = "73 196 51 14 re f ";
    let around = text(50, 200, "Pay") + &text(126, 200, "today");
    for content in [
        format!("{line}{bar}"),
        format!("{bar}{line}"),
        format!("{line}{bar}{bar}"),
        format!("{line}1 0 0 rg {bar}"),
        format!("{around}{bar}"),
        format!("{bar}{bar}{around}"),
    ] {
        assert_eq!(read(&content), "Pay [redacted] today", "{content}");
    }
}

#[test]
fn redactions_in_several_lines_make_no_table() {
    let line = |y| text(50, y, "Pay SECRET today") + &format!("73 {} 51 12 re f ", y - 2);
    let page = read(&[200, 186, 172].map(line).concat());
    assert_eq!(page.matches("Pay [redacted] today").count(), 3, "{page}");
}

#[test]
fn what_shows_no_box_in_place_of_words_gets_no_mark() {
    let line = text(50, 200, "Pay SECRET today");
    assert_eq!(read(&format!("{line}1 g 73 196 51 14 re f")), "Pay today");
    assert_eq!(read(&format!("1 g {line}")), "");
    let tint = "1 0.9 0.7 rg ";
    let tinted = format!("{tint}0 0 400 300 re f 0 g {line}{tint}73 196 51 14 re f");
    assert_eq!(read(&tinted), "Pay today");
    assert_eq!(read(&format!("30 199 16 9 re f {}", text(50, 200, "Sales"))), "Sales");
}

#[test]
fn struck_words_are_marked_and_underlined_ones_are_not() {
    let line = text(50, 200, "Do not ever go");
    assert_eq!(read(&format!("{line}68.5 203 43.5 0.7 re f")), "Do ~~not ever~~ go");
    assert_eq!(read(&format!("{line}68.5 203.5 m 85.5 203.5 l S")), "Do ~~not~~ ever go");
    assert_eq!(read(&format!("{line}68.5 198 43.5 0.7 re f")), "Do not ever go");
    assert_eq!(read(&format!("{line}0 203.5 m 400 203.5 l S")), "Do not ever go");
    assert_eq!(read(&format!("{line}0 0 400 190 re W n 50 100 80 103.5 re S")), "Do not ever go");
    let annotation = "/Annots[<</Subtype/StrikeOut/Rect[68.5 197 85.5 211]>>]";
    assert_eq!(Pdf::default().page(&line, annotation).first_page().text, "Do ~~not~~ ever go");
}

#[test]
fn a_drawn_tick_box_needs_the_picture_and_a_bullet_does_not() {
    let is_needed =
        |shape: &str| Pdf::of(&(text(50, 280, "Latex") + shape)).first_page().figures[0].is_needed;
    assert!(is_needed("36 279 10 10 re S"));
    assert!(is_needed("36 284 m 36 289 46 289 46 284 c 46 279 36 279 36 284 c f"));
    assert!(!is_needed("40 284 m 40 286 44 286 44 284 c 44 282 40 282 40 284 c f"));
    assert!(!is_needed("300 279 10 10 re S"));
}

#[test]
fn a_rule_parts_cells_however_tight_they_are() {
    let cells = [(51, 200, "11"), (66, 200, "22"), (51, 186, "33"), (66, 186, "44")];
    let cells = cells.map(|(x, y, words)| text(x, y, words)).concat();
    let grid = "50 183 30 28 re S 65 183 m 65 211 l S 50 197 m 80 197 l S";
    assert_eq!(read(&(cells + grid)), "| 11 | 22 |\n|---|---|\n| 33 | 44 |");
}

#[test]
fn text_too_faint_to_see_is_not_in_the_picture() {
    let stem = |grey| {
        let content = format!("{grey} g BT /F 100 Tf 50 100 Td (I) Tj ET 0 g 50 160 30 2 re f");
        let picture = Pdf::of(&content).picture();
        assert_eq!(colour_at(&picture, 64, 161), [0; 3]);
        colour_at(&picture, 64, 130)
    };
    assert_eq!(stem("0.98"), [255; 3]);
    assert_eq!(stem("0.8"), [204; 3]);
}

#[test]
fn a_font_that_is_lost_gives_a_gap_and_no_cipher() {
    let lost = "BT /Lost 12 Tf 50 200 Td <00570052004E00480051> Tj ET ";
    let page = Pdf::of(&(text(50, 250, "Keys") + lost)).first_page();
    assert_eq!(page.text, "Keys");
    assert_eq!(page.gaps, ["a font is lost, so its text cannot be read, even in the picture"]);
}
