use attache_model::document::{FigureId, HiddenKind, ParseError, Section};

use super::package::{CHART, CHART_TEXT, Package, png};
use super::read;
use crate::support::open;

const MAIN: &str = "word/document.xml";
const WHITE: &str = r#"<w:color w:val="FFFFFF"/>"#;

fn document(body: &str) -> Package {
    let body = format!("<w:body>{body}</w:body>");
    Package::new(MAIN, "wordprocessingml.document").xml(MAIN, "w:document", &body)
}

fn with_part(package: Package, kind: &str, root: &str, content: &str) -> Package {
    let path = format!("word/{kind}.xml");
    package.xml(&path, root, content).link(MAIN, kind, kind, &path)
}

fn section(package: Package) -> Section {
    read(&package.finish()).1.remove(0)
}

fn run(properties: &str, text: &str) -> String {
    format!(r#"<w:r><w:rPr>{properties}</w:rPr><w:t xml:space="preserve">{text}</w:t></w:r>"#)
}

fn paragraph(properties: &str, runs: &str) -> String {
    format!("<w:p><w:pPr>{properties}</w:pPr>{runs}</w:p>")
}

fn plain(text: &str) -> String {
    paragraph("", &run("", text))
}

fn drawing(attributes: &str, graphic: &str) -> String {
    format!(
        r#"<w:r><w:drawing><wp:inline><wp:extent cx="900000" cy="900000"/><wp:docPr id="1" {attributes}/>
        <a:graphic><a:graphicData>{graphic}</a:graphicData></a:graphic></wp:inline></w:drawing></w:r>"#
    )
}

fn picture(attributes: &str, reference: &str) -> String {
    drawing(
        attributes,
        &format!("<pic:pic><pic:blipFill><a:blip {reference}/></pic:blipFill></pic:pic>"),
    )
}

#[test]
fn tables_that_are_nested_too_deeply_leave_a_gap() {
    let (start, end) = ("<w:tbl><w:tr><w:tc>".repeat(300), "</w:tc></w:tr></w:tbl>".repeat(300));
    let section = section(document(&(start + &plain("Core") + &end)));
    assert_eq!(section.gaps, ["tables or text boxes that are nested too deeply are left out"]);
}

#[test]
fn headings_and_items_carry_the_numbers_that_word_shows() {
    let item = |level, more: &str, text| {
        let list =
            format!(r#"<w:numPr><w:ilvl w:val="{level}"/><w:numId w:val="1"/></w:numPr>{more}"#);
        paragraph(&list, &run("", text))
    };
    let heading = r#"<w:outlineLvl w:val="0"/>"#;
    let body = [
        item(0, heading, "Scope"),
        item(1, "", "One"),
        plain("Aside"),
        item(1, "", "Two"),
        item(0, heading, "Terms"),
        item(1, "", "Three"),
    ];
    let numbering = r#"<w:abstractNum w:abstractNumId="0">
        <w:lvl w:ilvl="0"><w:start w:val="4"/><w:numFmt w:val="decimal"/><w:lvlText w:val="%1."/></w:lvl>
        <w:lvl w:ilvl="1"><w:start w:val="1"/><w:numFmt w:val="lowerLetter"/><w:lvlText w:val="%1(%2)"/></w:lvl>
        </w:abstractNum><w:num w:numId="1"><w:abstractNumId w:val="0"/></w:num>"#;
    let text =
        section(with_part(document(&body.concat()), "numbering", "w:numbering", numbering)).text;
    assert_eq!(
        text,
        "# 4. Scope\n\n  4(a) One\n\nAside\n\n  4(b) Two\n\n# 5. Terms\n\n  5(a) Three\n"
    );
}

#[test]
fn deleted_and_hidden_text_is_counted_and_left_out() {
    let runs = [
        run("", "Kept "),
        format!("<w:ins>{}</w:ins>", run("", "inserted")),
        "<w:del><w:r><w:delText>deleted</w:delText></w:r></w:del>".to_owned(),
        format!("<w:moveFrom>{}</w:moveFrom>", run("", "moved")),
        run("<w:vanish/>", "vanished"),
    ];
    let body = [
        paragraph("", &runs.concat()),
        paragraph(r#"<w:pStyle w:val="Child"/><w:outlineLvl w:val="0"/>"#, &run("", "styled")),
        paragraph("", &run(r#"<w:sz w:val="2"/>"#, "tiny")),
        format!(
            "<w:tbl><w:tr><w:trPr><w:del/></w:trPr><w:tc>{}</w:tc></w:tr></w:tbl>",
            plain("row")
        ),
    ];
    let styles = r#"<w:style w:type="paragraph" w:styleId="Base"><w:rPr><w:vanish/></w:rPr></w:style>
        <w:style w:type="paragraph" w:styleId="Child"><w:basedOn w:val="Base"/></w:style>"#;
    let section = section(with_part(document(&body.concat()), "styles", "w:styles", styles));
    assert_eq!(section.text, "Kept inserted\n");
    assert_eq!(section.hidden.to_string(), "3 runs of invisible text, 2 tracked deletions");
}

#[test]
fn white_text_stays_only_where_something_dark_may_lie_behind_it() {
    let white = |text| paragraph("", &run(WHITE, text));
    let dark_cell = format!(
        r#"<w:tbl><w:tr><w:tc><w:tcPr><w:shd w:val="clear" w:fill="003366"/></w:tcPr>{}</w:tc></w:tr></w:tbl>"#,
        white("banner")
    );
    let on_paper = section(document(&(white("ghost") + &dark_cell)));
    assert_eq!(on_paper.text, "banner\n");
    assert_eq!(on_paper.hidden.count(HiddenKind::InvisibleText), 1);

    let cover =
        r#"<w:p><w:r><w:drawing><wp:anchor behindDoc="1"></wp:anchor></w:drawing></w:r></w:p>"#;
    assert_eq!(section(document(&(white("title") + cover))).text, "title\n");
}

#[test]
fn cells_keep_their_columns() {
    let cell = |properties: &str, text| {
        format!("<w:tc><w:tcPr>{properties}</w:tcPr>{}</w:tc>", plain(text))
    };
    let body = format!(
        r#"<w:tbl><w:tr>{}{}</w:tr><w:tr><w:trPr><w:gridBefore w:val="2"/></w:trPr>{}</w:tr></w:tbl>"#,
        cell(r#"<w:gridSpan w:val="2"/>"#, "Wide"),
        cell("", "a|b"),
        cell("", "late"),
    );
    assert_eq!(
        section(document(&body)).text,
        "| Wide |  | a\\|b |\n|---|---|---|\n|  |  | late |\n"
    );
}

#[test]
fn notes_and_comments_arrive_if_visible_text_cites_them_and_name_no_author() {
    let citations = r#"<w:r><w:footnoteReference w:id="2"/><w:commentReference w:id="0"/></w:r>
        <w:del><w:r><w:footnoteReference w:id="3"/></w:r></w:del>"#;
    let ending = r#"<w:sectPr><w:headerReference w:type="default" r:id="header"/></w:sectPr>"#;
    let package = document(&(paragraph("", &(run("", "Claim") + citations)) + ending));
    let footnotes = format!(
        r#"<w:footnote w:type="separator" w:id="0"><w:p></w:p></w:footnote>
        <w:footnote w:id="2">{}</w:footnote><w:footnote w:id="3">{}</w:footnote>"#,
        plain("Source"),
        plain("Withdrawn")
    );
    let comments =
        format!(r#"<w:comment w:id="0" w:author="Reviewer">{}</w:comment>"#, plain("Sure?"));
    let package = with_part(package, "footnotes", "w:footnotes", &footnotes);
    let package = with_part(package, "comments", "w:comments", &comments);
    let package = with_part(package, "header", "w:hdr", &plain("Draft"));
    assert_eq!(
        section(package).text,
        "Claim[^1][^comment1]\n\nHeader: Draft\n\n[^1]: Source\n\n[^comment1]: Sure?\n"
    );
}

#[test]
fn emphasis_links_and_equations_keep_their_meaning() {
    let link = |id| format!(r#"<w:hyperlink r:id="{id}">{}</w:hyperlink>"#, run("", id));
    let half = "<m:oMath><m:f><m:num><m:r><m:t>1</m:t></m:r></m:num><m:den><m:r><m:t>2</m:t></m:r></m:den></m:f></m:oMath>";
    let runs = [
        run("<w:strike/>", "o"),
        run("<w:strike/>", "ld "),
        link("web"),
        run("", " "),
        link("disk"),
        run("", " "),
        half.to_owned(),
    ];
    let package = document(&paragraph("", &runs.concat()))
        .link(MAIN, "web", "hyperlink", "https://example.com/")
        .link(MAIN, "disk", "hyperlink", "file:///C:/Users/private/a.docx");
    assert_eq!(section(package).text, "~~old~~ [web](https://example.com/) disk $\\frac{1}{2}$\n");
}

#[test]
fn pictures_stand_in_place_and_those_that_cannot_be_sent_are_gaps() {
    let body = [
        paragraph("", &(run("", "Before") + &picture(r#"descr="A map""#, r#"r:embed="map""#))),
        paragraph("", &picture(r#"descr="C:\private\icon.png""#, r#"r:embed="icon""#)),
        paragraph("", &picture(r#"hidden="1""#, r#"r:embed="map""#)),
        paragraph("", &picture("", r#"r:embed="vector""#)),
        paragraph("", &picture("", r#"r:link="linked""#)),
        paragraph("", &drawing("", r#"<c:chart r:id="chart"/>"#)),
    ];
    let mut package =
        document(&body.concat()).link(MAIN, "linked", "image", "file:///private/a.png");
    for (id, file) in [("map", png(200)), ("icon", png(16)), ("vector", b"<svg/>".to_vec())] {
        let path = format!("word/media/{id}.bin");
        package = package.file(&path, file).link(MAIN, id, "image", &path);
    }
    let file = with_part(package, "chart", "c:chartSpace", CHART).finish();

    let section = read(&file).1.remove(0);
    assert_eq!(section.text, format!("Before\n\n\n{CHART_TEXT}"));
    let figures: Vec<_> = section
        .figures
        .iter()
        .map(|it| (it.after_lines, it.caption.as_deref(), it.is_needed))
        .collect();
    assert_eq!(figures, [(1, Some("A map"), true), (2, None, false)]);
    assert_eq!(section.hidden.count(HiddenKind::Shape), 1);
    assert_eq!(section.gaps.len(), 2, "{:?}", section.gaps);
    assert!(!format!("{section:?}").contains("private"));
    let drawn = open("file", &file).unwrap().draw(&[FigureId { section: 1, index: 0 }]);
    assert_eq!(drawn, [Ok(png(200))]);
}

#[test]
fn a_text_box_in_two_forms_arrives_once() {
    let text_box = format!("<w:pict><w:txbxContent>{}</w:txbxContent></w:pict>", plain("Boxed"));
    let body = format!(
        "<w:p><w:r><mc:AlternateContent><mc:Choice>{text_box}</mc:Choice>
        <mc:Fallback>{text_box}</mc:Fallback></mc:AlternateContent></w:r></w:p>"
    );
    assert_eq!(section(document(&body)).text, "Boxed\n");
}

#[test]
fn absurd_nesting_is_refused() {
    let body =
        "<w:tbl><w:tr><w:tc>".repeat(5000) + "<w:del/>" + &"</w:tc></w:tr></w:tbl>".repeat(5000);
    let refusal = open("file", &document(&body).finish()).err();
    assert!(matches!(refusal, Some(ParseError::TooLarge { .. })), "{refusal:?}");
}

#[test]
fn nesting_past_what_the_library_reads_is_told() {
    let body = "<w:tbl><w:tr><w:tc>".repeat(5000)
        + &plain("deep")
        + &"</w:tc></w:tr></w:tbl>".repeat(5000);
    let section = section(document(&(plain("Start") + &body)));
    assert!(section.text.starts_with("Start\n"));
    assert!(section.text.contains("not shown"), "{section:?}");
}

#[test]
fn blacked_out_text_is_left_out() {
    let black = r#"<w:color w:val="000000"/>"#;
    let highlight = r#"<w:highlight w:val="black"/>"#;
    let shading = r#"<w:shd w:val="clear" w:fill="000000"/>"#;
    let body = [
        paragraph("", &run(highlight, "SECRET")),
        paragraph("", &run(&format!("{black}{shading}"), "SECRET")),
        paragraph(shading, &run(black, "SECRET")),
        paragraph(shading, &run("", "Word turns this white")),
        paragraph("", &run(&format!("{WHITE}{highlight}"), "inverted")),
    ];
    let section = section(document(&body.concat()));
    assert_eq!(section.text, "Word turns this white\n\ninverted\n");
    assert_eq!(section.hidden.count(HiddenKind::InvisibleText), 3);
}
