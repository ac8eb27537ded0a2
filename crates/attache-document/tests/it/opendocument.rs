use attache_model::document::{HiddenKind, ParseError, Section};

use crate::samples::{first_figure, only_section, opened, refusal, square_png, zipped};

const STYLES: &str = r##"<office:styles>
    <style:style style:name="Secret" style:family="text"><style:text-properties text:display="none"/></style:style>
    <style:style style:name="Heir" style:family="text" style:parent-style-name="Secret"/>
    <style:style style:name="White" style:family="text"><style:text-properties fo:color="#ffffff"/></style:style>
    <style:style style:name="Raised" style:family="text"><style:text-properties style:text-position="super 58%"/></style:style>
    <style:style style:name="Banner" style:family="paragraph"><style:paragraph-properties fo:background-color="#000080"/></style:style>
    <style:style style:name="Skipped" style:family="drawing-page"><style:drawing-page-properties presentation:visibility="hidden"/></style:style>
    <style:style style:name="NoTab" style:family="table"><style:table-properties table:display="false"/></style:style>
    <style:style style:name="Tiny" style:family="text"><style:text-properties fo:font-size="1pt"/></style:style>
    <style:style style:name="Marker" style:family="text"><style:text-properties fo:background-color="#000000"/></style:style>
    <style:style style:name="Black" style:family="graphic"><style:graphic-properties draw:fill="solid" draw:fill-color="#000000"/></style:style>
    <style:style style:name="Glass" style:family="graphic" style:parent-style-name="Black"><style:graphic-properties draw:opacity="30%"/></style:style>
    <style:style style:name="Night" style:family="drawing-page"><style:drawing-page-properties draw:fill="solid" draw:fill-color="#000033"/></style:style>
    <style:style style:name="Ghost" style:family="table-cell"><style:text-properties fo:color="#ffffff"/></style:style>
    <style:style style:name="Head" style:family="table-cell" style:parent-style-name="Ghost"><style:table-cell-properties fo:background-color="#000080"/></style:style>
    <style:page-layout style:name="Wide"><style:page-layout-properties fo:page-width="28cm" fo:page-height="15cm"/></style:page-layout>
    <style:master-page style:name="Standard" style:page-layout-name="Wide"><style:header><text:p>Draft</text:p></style:header></style:master-page>
    <style:master-page style:name="Unused"><style:header><text:p>SECRET</text:p></style:header></style:master-page>
</office:styles>"##;
const COMMENT: &str =
    "<office:annotation><dc:creator>SECRET</dc:creator><text:p>Check</text:p></office:annotation>";
const PICTURE: &str = r#"<draw:frame><draw:image xlink:href="Pictures/a.png"/><svg:title>A pump</svg:title></draw:frame>"#;
const CHART: &str = "<office:chart><chart:chart><chart:title><text:p>Sales</text:p></chart:title>
    <table:table><table:table-row><table:table-cell><text:p>May</text:p></table:table-cell>
    <table:table-cell><text:p>7</text:p></table:table-cell></table:table-row></table:table>
    </chart:chart></office:chart>";

fn part(root: &str, xml: &str) -> Vec<u8> {
    let same = ["office", "text", "style", "table", "presentation", "chart"].map(|it| (it, it));
    let other = [("draw", "drawing"), ("fo", "xsl-fo-compatible"), ("svg", "svg-compatible")];
    let namespaces = same.iter().chain(&other).map(|(prefix, name)| {
        format!(r#" xmlns:{prefix}="urn:oasis:names:tc:opendocument:xmlns:{name}:1.0""#)
    });
    let namespaces = namespaces.collect::<String>()
        + r#" xmlns:xlink="http://www.w3.org/1999/xlink" xmlns:dc="http://purl.org/dc/elements/1.1/""#;
    format!("<office:{root}{namespaces}>{xml}</office:{root}>").into_bytes()
}

fn package(kind: &str, body: &str) -> Vec<u8> {
    let body = format!("<office:body><office:{kind}>{body}</office:{kind}></office:body>");
    zipped(&[
        ("mimetype", format!("application/vnd.oasis.opendocument.{kind}").as_bytes()),
        ("content.xml", &part("document-content", &body)),
        ("styles.xml", &part("document-styles", STYLES)),
        ("Object 1/content.xml", &part("document-content", CHART)),
        ("Pictures/a.png", &square_png(100)),
    ])
}

fn cell(text: &str) -> String {
    format!("<table:table-cell><text:p>{text}</text:p></table:table-cell>")
}

#[test]
fn a_text_keeps_its_structure_notes_comments_and_pictures() {
    let body = format!(
        r#"<text:h text:outline-level="2">Pumps &amp; pipes</text:h>
        <text:p>10<text:span text:style-name="Raised">2</text:span> bar<text:note text:id="n"><text:note-body><text:p>At rest</text:p></text:note-body></text:note>{COMMENT}</text:p>
        {PICTURE}
        <table:table><table:table-row>{}<table:table-cell/>{}</table:table-row></table:table>"#,
        cell("a|b"),
        cell("c"),
    );
    let (mut document, sections) = opened("a.odt", &package("text", &body));
    assert_eq!(
        sections[0].text,
        "## Pumps & pipes\n\n10<sup>2</sup> bar[^1][^2]\n\n| a\\|b |  | c |\n|---|---|---|\n\n\
         Header: Draft\n\n[^1]: At rest\n\n[^2]: Comment: Check\n"
    );
    let figure = &sections[0].figures[0];
    assert_eq!((figure.after_lines, figure.caption.as_deref()), (3, Some("A pump")));
    assert_eq!(first_figure(&mut *document, 1), square_png(100));
}

#[test]
fn a_text_leaves_out_what_is_hidden() {
    let body = r#"<text:tracked-changes><text:changed-region><text:deletion><text:p>SECRET</text:p></text:deletion></text:changed-region></text:tracked-changes>
        <text:p>Shown<text:span text:style-name="Heir">SECRET</text:span><text:span text:style-name="White">SECRET</text:span></text:p>
        <text:p text:style-name="Banner"><text:span text:style-name="White">On blue</text:span></text:p>
        <text:section text:display="none"><text:p>SECRET</text:p></text:section>
        <text:p>SECRET<text:hidden-paragraph text:is-hidden="true"/></text:p>
        <text:p><text:a xlink:href="file:///home/SECRET">Link</text:a></text:p>"#;
    let section = only_section("a.odt", &package("text", body));
    assert_eq!(section.text, "Shown\n\nOn blue\n\nLink\n\nHeader: Draft\n");
    assert_eq!(section.hidden.to_string(), "4 runs of invisible text, 1 tracked deletion");
}

#[test]
fn slides_keep_their_numbers_and_leave_out_what_is_hidden() {
    let frame = |attributes: &str, text: &str| {
        format!(
            "<draw:frame {attributes}><draw:text-box><text:p>{text}</text:p></draw:text-box></draw:frame>"
        )
    };
    let body = [
        r#"<draw:page draw:master-page-name="Standard">"#,
        &frame("", "Untitled"),
        &frame(r#"svg:x="30cm" svg:width="5cm""#, "SECRET"),
        &frame(r#"draw:display="none""#, "SECRET"),
        PICTURE,
        r#"</draw:page><draw:page draw:style-name="Skipped">"#,
        &frame(r#"presentation:class="title""#, "SECRET"),
        "</draw:page><draw:page>",
        &frame(r#"presentation:class="title""#, "Results"),
        r#"<draw:frame><draw:object xlink:href="./Object 1"/></draw:frame>"#,
        PICTURE,
        COMMENT,
        &format!("<presentation:notes>{}</presentation:notes></draw:page>", frame("", "Pause")),
    ];
    let (document, slides) = opened("a.odp", &package("presentation", &body.concat()));
    assert_eq!(slides[0].text, "Untitled\n");
    assert_eq!(slides[0].hidden.to_string(), "1 item off the page, 1 hidden shape");
    assert_eq!((slides[1].title.as_deref(), slides[1].text.as_str()), (Some("hidden"), ""));
    assert_eq!(slides[1].hidden.count(HiddenKind::Slide), 1);
    assert_eq!(
        slides[2].text,
        "## Results\n\nChart: Sales\n\n| May | 7 |\n|---|---|\n\nComment: Check\n\nNotes:\n\nPause\n"
    );
    assert!(slides[0].figures[0].is_needed && !slides[2].figures[0].is_needed);
    let outline = document.overview().outline;
    assert_eq!((outline.len(), outline[0].title.as_str(), outline[0].at), (1, "Results", 3));
}

#[test]
fn a_sheet_has_real_places_and_nothing_hidden() {
    let secret = cell("SECRET");
    let body = format!(
        r#"<table:table table:name="SECRET" table:style-name="NoTab"><table:table-row>{secret}</table:table-row></table:table>
        <table:table table:name="Sales"><table:table-column/><table:table-column table:visibility="collapse"/>
        <table:table-row>{}{secret}<table:table-cell table:formula="of:=1+41">{COMMENT}</table:table-cell></table:table-row>
        <table:table-row-group><table:table-row table:visibility="filter">{secret}</table:table-row></table:table-row-group>
        <table:table-row table:number-rows-repeated="999997"><table:table-cell table:number-columns-repeated="16384"/></table:table-row>
        <table:table-row><table:table-cell table:number-columns-repeated="26"/>{}</table:table-row></table:table>"#,
        cell("15.5%"),
        cell("far"),
    );
    let (document, sheets) = opened("a.ods", &package("spreadsheet", &body));
    assert_eq!(
        sheets[0].text,
        "|  | A | C | AA |\n|---|---|---|---|\n| 1 | 15.5% | =1+41 |\n| 1000000 |  |  | far |\n\n\
         - Comment on C1: Check\n"
    );
    assert_eq!(sheets[0].header_lines, 2);
    assert_eq!(sheets[0].hidden.to_string(), "1 hidden row, 1 hidden column");
    let overview = document.overview();
    assert_eq!((overview.sections, overview.hidden.count(HiddenKind::Sheet)), (1, 1));
    assert_eq!(overview.outline[0].title, "Sales (2 rows, 3 columns)");
}

#[test]
fn endless_repeats_and_absurd_nesting_are_refused() {
    let repeats = r#"<table:table><table:table-row table:number-rows-repeated="1000000"><table:table-cell table:number-columns-repeated="16384" office:value="1"/></table:table-row></table:table>"#;
    let nested = "<text:section>".repeat(5000) + &"</text:section>".repeat(5000);
    for file in [package("spreadsheet", repeats), package("text", &nested)] {
        assert!(matches!(refusal("a", &file), ParseError::TooLarge { .. }));
    }
}

#[test]
fn a_password_is_named() {
    let file = zipped(&[
        ("mimetype", b"application/vnd.oasis.opendocument.text"),
        (
            "META-INF/manifest.xml",
            b"<manifest><file-entry><encryption-data/></file-entry></manifest>",
        ),
        ("content.xml", b"\x93\x01"),
    ]);
    assert_eq!(refusal("a.odt", &file), ParseError::Encrypted);
}

fn span(style: &str, text: &str) -> String {
    format!(r#"<text:span text:style-name="{style}">{text}</text:span>"#)
}

/// A square of 4 cm that starts at `x`.
fn place(x: u8) -> String {
    format!(r#"svg:x="{x}cm" svg:y="1cm" svg:width="4cm" svg:height="4cm""#)
}

fn words(x: u8, text: &str) -> String {
    let place = place(x);
    format!(
        "<draw:frame {place}><draw:text-box><text:p>{text}</text:p></draw:text-box></draw:frame>"
    )
}

fn rectangle(x: u8, style: &str) -> String {
    format!(r#"<draw:rect draw:style-name="{style}" {}/>"#, place(x))
}

fn slide(style: &str, shapes: &[String]) -> Section {
    let page = format!(
        r#"<draw:page draw:style-name="{style}" draw:master-page-name="Standard">{}</draw:page>"#,
        shapes.concat()
    );
    only_section("a.odp", &package("presentation", &page))
}

#[test]
fn text_under_a_later_box_or_picture_is_left_out() {
    let picture = PICTURE.replace("<draw:frame", &format!("<draw:frame {}", place(10)));
    let covered = slide(
        "",
        &[
            words(0, "SECRET") + "<draw:g>" + &rectangle(1, "Black") + "</draw:g>",
            words(5, "Under glass") + &rectangle(5, "Glass"),
            words(10, "SECRET") + &picture,
        ],
    );
    assert_eq!((covered.text.as_str(), covered.gaps.len()), ("Under glass\n", 0));
    assert_eq!(covered.hidden.to_string(), "2 runs of covered text");

    let in_part = slide("", &[words(0, "Partly"), rectangle(3, "Black")]);
    assert_eq!((in_part.text.as_str(), in_part.gaps.len()), ("Partly\n", 1));
}

#[test]
fn white_text_on_a_slide_stays_only_on_something_dark() {
    let white = |x, text| words(x, &span("White", text));
    let shapes = [rectangle(0, "Black"), white(0, "Banner"), white(10, "Alone")];
    assert_eq!(slide("", &shapes).text, "Banner\n");
    assert_eq!(slide("Night", &shapes).text, "Banner\n\nAlone\n");
}

#[test]
fn white_cells_stay_only_on_something_dark() {
    let body = format!(
        r#"<table:table><table:table-column table:number-columns-repeated="2" table:default-cell-style-name="Ghost"/>
        <table:table-row>{}<table:table-cell table:style-name="Head"><text:p>Head</text:p></table:table-cell>
        <table:table-cell table:style-name="Ghost" office:value="666"/>{}</table:table-row></table:table>"#,
        cell("SECRET"),
        cell(&format!("Shown{}", span("Tiny", "SECRET"))),
    );
    let sheet = only_section("a.ods", &package("spreadsheet", &body));
    assert_eq!(sheet.text, "|  | B | D |\n|---|---|---|\n| 1 | Head | Shown |\n");
    assert_eq!(sheet.hidden.to_string(), "3 runs of invisible text");
}

#[test]
fn tiny_and_blacked_out_text_is_left_out() {
    let [tiny, marked] = ["Tiny", "Marker"].map(|style| span(style, "SECRET"));
    let body = format!("<text:p>Shown{tiny}{marked}</text:p>");
    assert_eq!(only_section("a.odt", &package("text", &body)).text, "Shown\n\nHeader: Draft\n");
}

#[test]
fn nesting_beyond_what_the_parser_counts_is_refused_by_the_limit() {
    let nested = "<a>".repeat(500_000) + &"</a>".repeat(500_000);
    assert!(matches!(refusal("a", &package("text", &nested)), ParseError::TooLarge { .. }));
}
