use attache_model::document::HiddenKind::{self, CoveredText, InvisibleText, OffPage, Shape};

use super::{Pdf, colour_at, image, scan, stream, text};

const BOX: &str = "45 195 100 16 re f ";

fn secret() -> String {
    text(50, 200, "SECRET")
}

#[track_caller]
fn assert_hides(content: &str, kind: HiddenKind) {
    let page = Pdf::of(&format!("q {content} Q {}", text(50, 100, "plain"))).first_page();
    assert_eq!(page.text.trim_start_matches("[redacted]").trim(), "plain");
    assert_eq!(page.hidden.count(kind), 1, "{}", page.hidden);
}

#[track_caller]
fn assert_shows(content: &str) {
    let page = Pdf::of(content).first_page();
    assert_eq!(page.text, "SECRET");
    assert!(page.hidden.is_empty(), "{}", page.hidden);
}

#[test]
fn text_under_something_opaque_is_left_out() {
    let covers = [
        BOX.to_owned(),
        format!("1 g {BOX}"),
        "45 195 m 150 190 l 150 215 l 45 212 l f".to_owned(),
        "16 w 45 204 m 150 204 l S".to_owned(),
        "45 195 100 8 re f 45 203 100 8 re f".to_owned(),
        image([45, 195, 100, 16], [40, 8], |x, y| ((x + y) % 2 * 255) as u8),
    ];
    for cover in covers {
        assert_hides(&(secret() + &cover), CoveredText);
    }
}

#[test]
fn only_the_covered_words_of_a_line_are_left_out() {
    let page = Pdf::of(&(text(50, 200, "Pay SECRET today") + "72 195 52 16 re f")).first_page();
    assert_eq!(page.text, "Pay [redacted] today");
}

#[test]
fn an_image_covers_text_only_where_its_mask_is_opaque() {
    let grey = "/Subtype/Image/Width 2/Height 1/ColorSpace/DeviceGray/BitsPerComponent 8\
        /Filter/ASCIIHexDecode";
    let content = secret() + &text(250, 200, "plain") + "400 0 0 20 0 195 cm /Patch Do";
    let mut pdf = Pdf::of(&content)
        .object(&stream(&format!("{grey}/SMask 4 0 R"), "4080>"))
        .object(&stream(grey, "ff00>"));
    pdf.resources = "/XObject<</Patch 3 0 R>>".to_owned();
    assert_eq!(pdf.first_page().text, "plain");
}

#[test]
fn text_that_leaves_no_trace_is_left_out() {
    let tricks = [
        "1 g ".to_owned(),
        "0.98 g ".to_owned(),
        BOX.to_owned(),
        format!("0.2 0.4 0.6 rg {BOX}"),
        image([45, 195, 100, 16], [2, 2], |_, _| 0),
        "3 Tr ".to_owned(),
        "/Clear gs ".to_owned(),
        "0 0 10 10 re W n ".to_owned(),
        "0.05 0 0 0.05 100 100 cm ".to_owned(),
        "1 Tz ".to_owned(),
    ];
    for trick in tricks {
        assert_hides(&(trick + &secret()), InvisibleText);
    }
    assert_hides(&format!("{} /Multiply gs {BOX}", secret()), InvisibleText);
}

#[test]
fn white_text_on_a_white_image_is_not_saved_by_what_is_drawn_across_it() {
    let ground = image([45, 195, 100, 16], [2, 2], |_, _| 255);
    assert_hides(&format!("{ground} 1 g {} 0.5 w 45 204 m 150 204 l S", secret()), InvisibleText);
}

#[test]
fn text_beyond_the_page_or_its_crop_is_left_out() {
    assert_hides(&text(50, 900, "SECRET"), OffPage);
    let cropped = Pdf::default().page(&secret(), "/CropBox[0 0 400 150]").first_page();
    assert_eq!((cropped.text.as_str(), cropped.hidden.count(OffPage)), ("", 1));
}

#[test]
fn text_that_can_be_read_is_kept() {
    let secret = secret();
    assert_shows(&format!("{BOX} 1 g {secret}"));
    assert_shows(&format!("{} 1 g {secret}", image([45, 195, 100, 16], [2, 2], |_, _| 0)));
    assert_shows(&format!("1 1 0 rg {BOX} 0 g {secret}"));
    assert_shows(&format!("{secret} /Multiply gs 1 1 0 rg {BOX}"));
    assert_shows(&format!("{secret} /Half gs {BOX}"));
    assert_shows(&format!("{secret} 45 203.5 100 1 re f"));
    assert_shows(&format!("{secret} 0 0 400 300 re 40 190 120 30 re f*"));
    assert_shows(&format!("1 g 2 Tr {secret}"));
}

#[test]
fn a_scan_keeps_its_ocr_whether_over_or_under_it() {
    assert_shows(&format!("{} 3 Tr {}", scan(), secret()));
    assert_shows(&(secret() + &scan()));
}

#[test]
fn ocr_is_left_out_where_the_scan_does_not_show_it() {
    let ocr = format!("q 3 Tr {} Q ", secret());
    assert_hides(&format!("{}{ocr}{BOX}", scan()), CoveredText);
    assert_hides(&format!("{}{BOX}{ocr}", scan()), CoveredText);
    assert_hides(&format!("{}{}{BOX}", secret(), scan()), CoveredText);
    let blacked_out =
        image([0, 0, 400, 300], [4, 30], |_, y| if (8..11).contains(&y) { 0 } else { 240 });
    assert_hides(&format!("{blacked_out}{ocr}"), InvisibleText);
    assert_hides(&format!("{}{blacked_out}", secret()), CoveredText);
    assert_hides(&format!("{} 3 Tr {}", scan(), text(50, 30, "SECRET")), InvisibleText);
}

#[test]
fn a_layer_that_is_off_is_left_out() {
    let content = format!("/OC/Draft BDC {} EMC {}", secret(), text(50, 100, "plain"));
    let note = "/Annots[<</Subtype/FreeText/Rect[40 20 140 50]/Contents(SECRET)/OC 3 0 R\
        /AP<</N 4 0 R>>>>]";
    let mut pdf = Pdf::default()
        .page(&content, note)
        .object("<</Type/OCG/Name(Draft)>>")
        .object(&stream("/BBox[0 0 100 30]", &format!("0 0 5 5 re f {}", text(10, 10, "SECRET"))));
    pdf.catalog = "/OCProperties<</OCGs[3 0 R]/D<</OFF[3 0 R]>>>>".to_owned();
    pdf.resources = "/Properties<</Draft 3 0 R>>".to_owned();
    let page = pdf.first_page();
    assert_eq!((page.text.as_str(), page.hidden.count(Shape)), ("plain", 2));
    assert_eq!(colour_at(&pdf.picture(), 42, 22), [255; 3]);
}

#[test]
fn what_is_marked_for_redaction_is_in_neither_text_nor_picture() {
    for cover in ["/Redact/Contents(SECRET)", "/Square/IC[0 0 0]"] {
        let annotations = format!(
            "/Annots[<</Subtype/Highlight/Rect[45 195 145 211]/Contents(SECRET)>>\
             <</Subtype{cover}/Rect[45 195 145 211]>>]"
        );
        let pdf = Pdf::default().page(&secret(), &annotations);
        let page = pdf.first_page();
        assert_eq!((page.text.as_str(), page.hidden.count(CoveredText)), ("[redacted]", 1));
        assert_eq!(colour_at(&pdf.picture(), 130, 203), [0; 3]);
    }
}
