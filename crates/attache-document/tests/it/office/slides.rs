use attache_model::document::HiddenKind;

use super::package::{CHART, CHART_TEXT, Package, png};
use super::{outline, read};

const MAIN: &str = "ppt/presentation.xml";
const FIRST: &str = "ppt/slides/1.xml";

/// Slides of 1000 by 1000, each from the attributes of its root and its shapes.
fn deck(slides: &[(&str, String)]) -> Package {
    let mut package = Package::new(MAIN, "presentationml.presentation");
    let mut ids = String::new();
    for ((attributes, shapes), number) in slides.iter().zip(1..) {
        let path = format!("ppt/slides/{number}.xml");
        ids += &format!(r#"<p:sldId id="{}" r:id="slide{number}"/>"#, 255 + number);
        package = package
            .xml(&path, &format!("p:sld {attributes}"), &tree(shapes))
            .link(MAIN, &format!("slide{number}"), "slide", &path)
            .link(&path, "logo", "image", "ppt/media/logo.png");
    }
    let content = format!(r#"<p:sldIdLst>{ids}</p:sldIdLst><p:sldSz cx="1000" cy="1000"/>"#);
    package.file("ppt/media/logo.png", png(100)).xml(MAIN, "p:presentation", &content)
}

fn tree(shapes: &str) -> String {
    format!("<p:cSld><p:spTree>{shapes}</p:spTree></p:cSld>")
}

fn placeholder(kind: &str, text: &str) -> String {
    format!(
        r#"<p:sp><p:nvSpPr><p:cNvPr id="1" name=""/><p:nvPr><p:ph type="{kind}"/></p:nvPr></p:nvSpPr>
        <p:txBody><a:p><a:r><a:t>{text}</a:t></a:r></a:p></p:txBody></p:sp>"#
    )
}

fn fill(colour: &str) -> String {
    format!(r#"<a:solidFill><a:srgbClr val="{colour}"/></a:solidFill>"#)
}

/// A box that is 100 wide and starts at `x`.
fn text_box(attributes: &str, x: i32, [ground, ink]: [&str; 2], text: &str) -> String {
    format!(
        r#"<p:sp><p:nvSpPr><p:cNvPr id="2" name="" {attributes}/></p:nvSpPr>
        <p:spPr><a:xfrm><a:off x="{x}" y="0"/><a:ext cx="100" cy="100"/></a:xfrm>{ground}</p:spPr>
        <p:txBody><a:p><a:r><a:rPr>{ink}</a:rPr><a:t>{text}</a:t></a:r></a:p></p:txBody></p:sp>"#
    )
}

#[test]
fn a_hidden_slide_keeps_its_number_and_a_logo_is_needed_once() {
    let logo = r#"<p:pic><p:nvPicPr><p:cNvPr id="3" name=""/></p:nvPicPr>
        <p:blipFill><a:blip r:embed="logo"/></p:blipFill></p:pic>"#;
    let slide = |title| placeholder("title", title) + logo;
    let file =
        deck(&[("", slide("Plan")), (r#"show="0""#, slide("Secret")), ("", slide("End"))]).finish();
    let (overview, slides) = read(&file);
    assert_eq!(outline(&overview), [(1, "Plan"), (3, "End")]);
    assert_eq!((slides[1].title.as_deref(), slides[1].text.as_str()), (Some("hidden"), ""));
    assert_eq!(slides[1].hidden.count(HiddenKind::Slide), 1);
    let needed: Vec<_> =
        slides.iter().map(|slide| slide.figures.first().map(|it| it.is_needed)).collect();
    assert_eq!(needed, [Some(true), None, Some(false)]);
}

#[test]
fn hidden_shapes_and_those_off_the_slide_are_left_out() {
    let shape = |attributes, x, text| text_box(attributes, x, ["", ""], text);
    let group = format!(
        r#"<p:grpSp><p:nvGrpSpPr><p:cNvPr id="4" name=""/></p:nvGrpSpPr><p:grpSpPr><a:xfrm>
        <a:off x="0" y="0"/><a:ext cx="2000" cy="100"/><a:chOff x="5000" y="0"/><a:chExt cx="4000" cy="100"/>
        </a:xfrm></p:grpSpPr>{}{}</p:grpSp>"#,
        shape("", 6500, "grouped"),
        shape("", 7500, "grouped outside"),
    );
    let shapes = [
        shape("", -50, "at the edge"),
        shape("", 1200, "outside"),
        shape(r#"hidden="1""#, 0, "hidden"),
        group,
    ];
    let slide = read(&deck(&[("", shapes.concat())]).finish()).1.remove(0);
    assert_eq!(slide.text, "at the edge\n\ngrouped\n");
    assert_eq!(slide.hidden.to_string(), "2 items off the page, 1 hidden shape");
}

#[test]
fn white_text_goes_on_a_white_slide_and_stays_over_a_dark_shape() {
    let (white, dark) = (fill("FFFFFF"), fill("000033"));
    let shapes = [
        text_box("", 0, [&dark, &white], "in a banner"),
        text_box("", 50, ["", &white], "over a banner"),
        text_box("", 500, ["", &white], "ghost"),
        text_box("", 800, [&dark, &dark], "redacted"),
    ];
    let file = deck(&[("", shapes.concat())])
        .xml("ppt/layout.xml", "p:sldLayout", &tree(""))
        .xml("ppt/master.xml", "p:sldMaster", &tree(""))
        .link(FIRST, "layout", "slideLayout", "ppt/layout.xml")
        .link("ppt/layout.xml", "master", "slideMaster", "ppt/master.xml");
    let slide = read(&file.finish()).1.remove(0);
    assert_eq!(slide.text, "in a banner\n\nover a banner\n");
    assert_eq!(slide.hidden.count(HiddenKind::InvisibleText), 2);
}

#[test]
fn charts_and_notes_arrive() {
    let frame = r#"<p:graphicFrame><p:nvGraphicFramePr><p:cNvPr id="5" name="Chart"/></p:nvGraphicFramePr>
        <a:graphic><a:graphicData uri="http://schemas.openxmlformats.org/drawingml/2006/chart">
        <c:chart r:id="chart"/></a:graphicData></a:graphic></p:graphicFrame>"#;
    let file = deck(&[("", frame.to_owned())])
        .xml("ppt/chart.xml", "c:chartSpace", CHART)
        .xml("ppt/notes.xml", "p:notes", &tree(&placeholder("body", "Pause here")))
        .link(FIRST, "chart", "chart", "ppt/chart.xml")
        .link(FIRST, "notes", "notesSlide", "ppt/notes.xml");
    assert_eq!(read(&file.finish()).1[0].text, format!("{CHART_TEXT}\nNotes: Pause here\n"));
}

#[test]
fn a_damaged_slide_is_a_gap_and_the_others_arrive() {
    let slides = [("", String::new()), ("", placeholder("body", "Whole"))];
    let slides = read(&deck(&slides).file(FIRST, "<p:sld><p:cSld>").finish()).1;
    assert_eq!((slides[0].gaps.len(), slides[1].text.as_str()), (1, "Whole\n"));
}

fn blank_box(x: i32, paint: &str) -> String {
    text_box("", x, [paint, ""], "")
}

#[test]
fn text_under_a_later_box_is_left_out() {
    let black = fill("000000");
    let glass =
        r#"<a:solidFill><a:srgbClr val="FFFF00"><a:alpha val="40000"/></a:srgbClr></a:solidFill>"#;
    let words = |x, text| text_box("", x, ["", ""], text);
    let group = format!(
        r#"<p:grpSp><p:nvGrpSpPr><p:cNvPr id="4" name=""/></p:nvGrpSpPr><p:grpSpPr><a:xfrm>
        <a:off x="800" y="0"/><a:ext cx="100" cy="100"/><a:chOff x="0" y="0"/><a:chExt cx="200" cy="100"/>
        </a:xfrm></p:grpSpPr>{}{}</p:grpSp>"#,
        blank_box(0, &black),
        blank_box(100, &black),
    );
    let shapes = [
        words(0, "SECRET") + &blank_box(10, &black),
        blank_box(200, &fill("EEEEEE")) + &words(200, "on a card"),
        words(400, "under glass") + &blank_box(400, glass),
        words(600, "SECRET") + &text_box(r#"hidden="0""#, 600, [&black, ""], "Withheld"),
        words(800, "SECRET") + &group,
    ];
    let slide = read(&deck(&[("", shapes.concat())]).finish()).1.remove(0);
    assert_eq!(slide.text, "on a card\n\nunder glass\n\nWithheld\n");
    assert_eq!(slide.hidden.to_string(), "3 runs of covered text");
    assert!(slide.gaps.is_empty());
}

#[test]
fn a_picture_covers_a_title_that_its_layout_places() {
    let place =
        r#"<p:spPr><a:xfrm><a:off x="0" y="0"/><a:ext cx="100" cy="100"/></a:xfrm></p:spPr>"#;
    let picture = format!(
        r#"<p:pic><p:nvPicPr><p:cNvPr id="3" name=""/></p:nvPicPr>
        <p:blipFill><a:blip r:embed="logo"/></p:blipFill>{place}</p:pic>"#
    );
    let placed = placeholder("title", "").replace("<p:txBody>", &format!("{place}<p:txBody>"));
    let file = deck(&[("", placeholder("title", "SECRET") + &picture)])
        .xml("ppt/layout.xml", "p:sldLayout", &tree(&placed))
        .link(FIRST, "layout", "slideLayout", "ppt/layout.xml");
    let slide = read(&file.finish()).1.remove(0);
    assert_eq!((slide.title, slide.hidden.count(HiddenKind::CoveredText)), (None, 1));
}

#[test]
fn text_that_a_box_covers_in_part_or_for_a_while_arrives_with_a_gap() {
    let shapes = |x| text_box("", 0, ["", ""], "Answer") + &blank_box(x, &fill("000000"));
    let animated = tree(&shapes(0)) + r#"<p:timing><p:spTgt spid="2"/></p:timing>"#;
    let file = deck(&[("", String::new()), ("", shapes(60))]).xml(FIRST, "p:sld", &animated);
    for slide in read(&file.finish()).1 {
        assert_eq!(slide.text, "Answer\n");
        assert!(slide.gaps.concat().contains("a shape lies over some text"));
    }
}

#[test]
fn text_under_a_black_highlight_is_left_out() {
    let highlight = r#"<a:highlight><a:srgbClr val="000000"/></a:highlight>"#;
    let shapes = [
        text_box("", 0, ["", highlight], "SECRET"),
        text_box("", 200, ["", &(fill("FFFFFF") + highlight)], "inverted"),
    ];
    assert_eq!(read(&deck(&[("", shapes.concat())]).finish()).1[0].text, "inverted\n");
}
