use attache_model::document::HiddenKind;

use super::{Pdf, colour_at, stream, text};

fn annotated(content: &str, annotations: &[&str]) -> Pdf {
    let list: String = annotations.iter().map(|entries| format!("<<{entries}>>")).collect();
    Pdf::default().page(content, &format!("/Annots[{list}]"))
}

#[test]
fn form_values_arrive_without_passwords() {
    let pdf = annotated(
        "",
        &[
            "/Subtype/Widget/Rect[0 0 50 20]/Parent 3 0 R",
            "/Subtype/Widget/Rect[0 30 50 50]/FT/Btn/T(f2)/TU(Express)/V/Yes/AS/Yes",
            "/Subtype/Widget/Rect[0 60 50 80]/FT/Btn/T(gift)/V/Off/AS/Off",
            "/Subtype/Widget/Rect[0 90 50 110]/FT/Ch/T(size)/V(2)/Opt[[(1)(Small)][(2)(Large)]]",
            "/Subtype/Widget/Rect[0 120 50 140]/FT/Tx/T(pin)/Ff 8192/V(SECRET)",
        ],
    );
    let page = pdf.object("<</FT/Tx/T(item)/V<feff00430061006600e9>>>").first_page();
    assert_eq!(page.text, "Form fields:\n- item: Café\n- Express: [x]\n- gift: [ ]\n- size: Large");
}

#[test]
fn comments_arrive_with_what_they_mark_and_without_their_authors() {
    let pdf = annotated(
        &text(50, 200, "Due in 30 days"),
        &[
            "/Subtype/Text/Rect[0 0 20 20]/T(Reviewer)/Contents(Make it\\r60 days)",
            "/Subtype/Highlight/Rect[86 195 140 212]/Contents(too short)",
            "/Subtype/FreeText/Rect[0 40 90 60]/Contents(NOT APPROVED)",
        ],
    );
    assert_eq!(
        pdf.first_page().text,
        "Due in 30 days\n\nComments:\n- Make it 60 days\n- On \"30 days\": too short\n- NOT APPROVED"
    );
}

#[test]
fn hidden_fields_and_comments_are_left_out() {
    let pdf = annotated(
        "",
        &[
            "/Subtype/Text/Rect[0 0 20 20]/F 2/Contents(SECRET)",
            "/Subtype/Widget/Rect[0 30 50 50]/F 32/FT/Tx/T(a)/V(SECRET)",
            "/Subtype/Widget/Rect[0 0 0 0]/FT/Tx/T(b)/V(SECRET)",
            "/Subtype/Widget/Rect[0 100 100 130]/FT/Tx/T(c)/V(SECRET)/AP<</N 3 0 R>>",
        ],
    );
    let white = stream("/BBox[0 0 100 30]", &format!("1 g {}", text(5, 10, "SECRET")));
    let page = pdf.object(&white).first_page();
    assert_eq!(page.text, "");
    assert_eq!(page.hidden.count(HiddenKind::Shape), 3);
    assert_eq!(page.hidden.count(HiddenKind::OffPage), 1);
}

#[test]
fn an_annotation_that_is_off_uncovers_the_page_but_not_what_another_covers() {
    let content = format!("0 0 1 rg 45 180 10 10 re f 0 g {}", text(60, 200, "under"));
    let with = |annotations: &[&str]| {
        let mut pdf = annotated(&content, annotations)
            .object("<</Type/OCG/Name(Draft)>>")
            .object(&stream("/BBox[0 0 100 50]", "0 0 100 50 re f"));
        pdf.catalog = "/OCProperties<</OCGs[3 0 R]/D<</OFF[3 0 R]>>>>".to_owned();
        pdf
    };
    let shown = "/Subtype/Stamp/Rect[40 170 140 220]/AP<</N 4 0 R>>";
    let off = format!("{shown}/OC 3 0 R");

    let alone = with(&[&off]);
    let page = alone.first_page();
    assert_eq!((page.text.as_str(), page.gaps.len()), ("under", 0));
    assert_eq!(colour_at(&alone.picture(), 50, 185), [0, 0, 255]);

    let both = with(&[shown, &off]);
    let page = both.first_page();
    assert_eq!(page.text, "[redacted]");
    assert!(page.gaps[0].contains("picture is blank"), "{page:?}");
    assert_eq!(colour_at(&both.picture(), 50, 185), [255; 3]);
}
