use attache_model::document::HiddenKind;

use super::package::{CHART, CHART_TEXT, Package, png};
use super::{outline, read};

const MAIN: &str = "xl/workbook.xml";
const FIRST: &str = "xl/worksheets/sheet1.xml";
/// From 1: a percentage, a date, a time, a duration, blanked, white on nothing, white on blue.
const STYLES: &str = r#"<numFmts><numFmt numFmtId="164" formatCode="0.0%"/><numFmt numFmtId="165" formatCode=";;;"/></numFmts>
    <fonts><font><sz val="11"/></font><font><color rgb="FFFFFFFF"/></font></fonts>
    <fills><fill><patternFill patternType="none"/></fill>
    <fill><patternFill patternType="solid"><fgColor rgb="FF003366"/></patternFill></fill></fills>
    <cellXfs><xf numFmtId="0"/><xf numFmtId="164"/><xf numFmtId="14"/><xf numFmtId="20"/><xf numFmtId="46"/>
    <xf numFmtId="165"/><xf numFmtId="0" fontId="1" fillId="0"/><xf numFmtId="0" fontId="1" fillId="1"/></cellXfs>"#;

/// Each sheet from its name, its state and its content.
fn workbook(sheets: &[[&str; 3]]) -> Package {
    let mut package =
        Package::new(MAIN, "spreadsheetml.sheet").xml("xl/styles.xml", "styleSheet", STYLES);
    let mut tabs = String::new();
    for ([name, state, content], number) in sheets.iter().zip(1..) {
        let path = format!("xl/worksheets/sheet{number}.xml");
        tabs +=
            &format!(r#"<sheet name="{name}" sheetId="{number}" state="{state}" r:id="{name}"/>"#);
        package = package.xml(&path, "worksheet", content).link(MAIN, name, "worksheet", &path);
    }
    package.xml(MAIN, "workbook", &format!("<sheets>{tabs}</sheets>"))
}

fn one_row(cells: &str) -> Package {
    workbook(&[["Data", "visible", &format!(r#"<sheetData><row r="1">{cells}</row></sheetData>"#)]])
}

fn last_line(package: Package) -> String {
    read(&package.finish()).1[0].text.lines().last().unwrap().to_owned()
}

#[test]
fn cells_arrive_as_they_are_displayed() {
    let cells = r#"<c s="1"><v>0.155</v></c><c s="2"><v>46085</v></c><c s="3"><v>0.5625</v></c>
        <c s="4"><v>1.5</v></c><c><f>1+41</f><v></v></c><c><f>2*2</f></c><c><f>3*3</f><v>9</v></c>"#;
    assert_eq!(
        last_line(one_row(cells)),
        "| 1 | 15.5% | 2026-03-04 | 13:30 | 36:00:00 | =1+41 | =2*2 | 9 |"
    );
}

/// `number` in a cell with the format `code` and a font with the properties `font`.
fn styled(number: &str, code: &str, font: &str) -> String {
    let styles = format!(
        r#"<numFmts><numFmt numFmtId="164" formatCode="{code}"/></numFmts>
        <fonts><font/><font>{font}</font></fonts>
        <cellXfs><xf numFmtId="0"/><xf numFmtId="164" fontId="1"/></cellXfs>"#
    );
    let sheet = format!(r#"<sheetData><row r="1"><c s="1"><v>{number}</v></c></row></sheetData>"#);
    let package = Package::new(MAIN, "spreadsheetml.sheet")
        .xml("xl/styles.xml", "styleSheet", &styles)
        .xml(FIRST, "worksheet", &sheet)
        .link(MAIN, "a", "worksheet", FIRST)
        .xml(MAIN, "workbook", r#"<sheets><sheet name="A" sheetId="1" r:id="a"/></sheets>"#);
    last_line(package)
}

#[test]
fn digit_patterns_and_fractions_are_filled_in() {
    const PHONE: &str = r"[&lt;=9999999]###\-####;\(###\)\ ###\-####";
    for (number, code, shown) in [
        ("5551234567", "(000) 000-0000", "(555) 123-4567"),
        ("5551234567", PHONE, "(555) 123-4567"),
        ("1234567", PHONE, "123-4567"),
        ("-5", PHONE, "-5"),
        ("42", "00000", "00042"),
        ("-42", "00000", "-00042"),
        ("0.75", "# ?/?", "3/4"),
        ("-1.75", "# ??/??", "-1 3/4"),
        ("1234.5", "#,##0.00", "1,234.50"),
        ("46085", "dd/mm/yyyy", "2026-03-04"),
    ] {
        assert_eq!(styled(number, code, ""), format!("| 1 | {shown} |"), "{code}");
    }
    assert_eq!(styled("1e25", "00000", ""), styled("1e25", "General", ""));
}

#[test]
fn a_struck_cell_is_marked() {
    assert_eq!(styled("7", "0", "<strike/>"), "| 1 | ~~7~~ |");
    assert_eq!(styled("7", "0", r#"<strike val="0"/>"#), "| 1 | 7 |");
}

#[test]
fn a_formula_whose_result_is_empty_stays_blank() {
    let cells = r#"<c><v>1</v></c><c t="str"><f>IF(A1,"","late")</f><v></v></c>"#;
    assert_eq!(last_line(one_row(cells)), "| 1 | 1 |");
}

#[test]
fn cells_that_their_style_blanks_are_left_out() {
    let cells = r#"<c s="5"><v>5</v></c><c s="6"><v>6</v></c><c s="7"><v>7</v></c>"#;
    let sheet = read(&one_row(cells).finish()).1.remove(0);
    assert_eq!(sheet.text, "|  | C |\n|---|---|\n| 1 | 7 |\n");
    assert_eq!(sheet.hidden.count(HiddenKind::InvisibleText), 2);
}

#[test]
fn hidden_sheets_rows_and_columns_go_with_their_notes() {
    let content = r#"<cols><col min="2" max="2" hidden="true"/></cols><sheetData>
        <row r="1" hidden="false"><c r="A1"><v>1</v></c><c r="B1"><v>666</v></c><c r="C1"><v>3</v></c></row>
        <row r="2" hidden="1"><c r="A2"><v>666</v></c></row><row r="3" ht="0"><c r="A3"><v>666</v></c></row>
        <row r="4"><c r="C4"><v>4</v></c></row></sheetData>"#;
    let notes = r#"<authors><author>Reviewer</author></authors><commentList>
        <comment ref="A1" authorId="0"><text><t>Reviewer: Check</t></text></comment>
        <comment ref="A2" authorId="0"><text><t>666</t></text></comment></commentList>"#;
    let file = workbook(&[
        ["Sales", "visible", content],
        ["Old", "hidden", content],
        ["Keys", "veryHidden", content],
    ])
    .xml("xl/comments1.xml", "comments", notes)
    .link(FIRST, "notes", "comments", "xl/comments1.xml");
    let (overview, sheets) = read(&file.finish());
    assert_eq!(outline(&overview), [(1, "Sales (2 rows, 2 columns)")]);
    assert_eq!(overview.hidden.count(HiddenKind::Sheet), 2);
    assert_eq!(
        sheets[0].text,
        "|  | A | C |\n|---|---|---|\n| 1 | 1 | 3 |\n| 4 |  | 4 |\n\n- Note on A1: Check\n"
    );
    assert_eq!(sheets[0].hidden.to_string(), "2 hidden rows, 1 hidden column");
    assert_eq!((sheets[0].title.as_deref(), sheets[0].header_lines), (Some("Sales"), 2));
}

#[test]
fn a_cell_in_the_far_corner_takes_one_line() {
    let content = r#"<sheetData><row r="1"><c r="A1"><v>1</v></c></row>
        <row r="1048576"><c r="XFD1048576"><v>2</v></c></row></sheetData>"#;
    let sheet = read(&workbook(&[["Far", "visible", content]]).finish()).1.remove(0);
    assert!(sheet.text.starts_with("|  | A | XFD |\n"));
    assert_eq!(sheet.text.lines().skip(3).collect::<Vec<_>>(), ["| 1048576 |  | 2 |"]);
}

#[test]
fn pictures_and_charts_arrive_unless_hidden() {
    const DRAWING: &str = "xl/drawings/drawing1.xml";
    let picture = |attributes| {
        format!(
            r#"<xdr:oneCellAnchor><xdr:pic><xdr:nvPicPr><xdr:cNvPr {attributes}/></xdr:nvPicPr>
            <xdr:blipFill><a:blip r:embed="photo"/></xdr:blipFill></xdr:pic></xdr:oneCellAnchor>"#
        )
    };
    let chart = r#"<xdr:oneCellAnchor><xdr:graphicFrame><c:chart r:id="chart"/></xdr:graphicFrame></xdr:oneCellAnchor>"#;
    let file = one_row("")
        .xml(DRAWING, "xdr:wsDr", &(picture(r#"descr="Site""#) + &picture(r#"hidden="1""#) + chart))
        .xml("xl/charts/chart1.xml", "c:chartSpace", CHART)
        .file("xl/media/photo.png", png(100))
        .link(FIRST, "drawing", "drawing", DRAWING)
        .link(DRAWING, "photo", "image", "xl/media/photo.png")
        .link(DRAWING, "chart", "chart", "xl/charts/chart1.xml");
    let sheet = read(&file.finish()).1.remove(0);
    assert_eq!(sheet.text, CHART_TEXT);
    assert_eq!(
        sheet.figures.iter().map(|it| it.caption.as_deref()).collect::<Vec<_>>(),
        [Some("Site")]
    );
    assert_eq!(sheet.hidden.count(HiddenKind::Shape), 1);
}

#[test]
fn a_binary_workbook_hides_its_rows_and_columns_too() {
    let record = |kind: &[u8], body: &[u8]| [kind, &[body.len() as u8], body].concat();
    let words =
        |words: &[u32]| words.iter().flat_map(|word| word.to_le_bytes()).collect::<Vec<_>>();
    let row = |index, is_hidden| record(&[0], &words(&[index, 0, u32::from(is_hidden) << 28, 0]));
    let cell = |column, value: u32| record(&[2], &words(&[column, 0, value << 2 | 2]));
    let hidden_column = record(&[60], &words(&[1, 1, 2000, 0, 1]));
    let sheet =
        [hidden_column, row(0, false), cell(0, 7), cell(1, 666), row(1, true), cell(0, 666)];
    let name = [1, 0, 0, 0, b'S', 0];
    let tab = record(&[0x9c, 1], &[&words(&[0, 1])[..], &name, &name].concat());
    let file = Package::new("xl/workbook.bin", "spreadsheetml.sheet")
        .file("xl/workbook.bin", tab)
        .file("xl/worksheets/sheet1.bin", sheet.concat())
        .link("xl/workbook.bin", "S", "worksheet", "xl/worksheets/sheet1.bin");
    let sheet = read(&file.finish()).1.remove(0);
    assert_eq!(sheet.text, "|  | A |\n|---|---|\n| 1 | 7 |\n");
    assert_eq!(sheet.hidden.to_string(), "1 hidden row, 1 hidden column");
}

#[test]
fn a_garbled_theme_costs_no_cells() {
    let colours = r#"<a:themeElements><a:clrScheme name="">
        <a:dk1><a:srgbClr val="aé€"/></a:dk1></a:clrScheme></a:themeElements>"#;
    let package = one_row("<c><v>1</v></c>").xml("xl/theme/theme1.xml", "a:theme", colours);
    assert_eq!(last_line(package.link(MAIN, "theme", "theme", "xl/theme/theme1.xml")), "| 1 | 1 |");
}

#[test]
fn blacked_out_cells_are_left_out() {
    let styles = r#"<fonts><font><sz val="11"/></font><font><color indexed="9"/></font>
        <font><color rgb="FF000000"/></font></fonts>
        <fills><fill><patternFill patternType="none"/></fill>
        <fill><patternFill patternType="solid"><fgColor rgb="FF000000"/></patternFill></fill></fills>
        <cellXfs><xf numFmtId="0"/><xf numFmtId="0" fontId="0" fillId="1"/>
        <xf numFmtId="0" fontId="1" fillId="1"/><xf numFmtId="0" fontId="2" fillId="1"/></cellXfs>"#;
    let cells = r#"<c s="1"><v>666</v></c><c s="2"><v>7</v></c><c s="3"><v>666</v></c>"#;
    let file = one_row(cells).xml("xl/styles.xml", "styleSheet", styles);
    assert_eq!(last_line(file.link(MAIN, "styles", "styles", "xl/styles.xml")), "| 1 | 7 |");
}

#[test]
fn a_solid_fill_with_no_colour_is_black() {
    let styles = r#"<fonts><font><sz val="11"/></font></fonts>
        <fills><fill><patternFill/></fill><fill><patternFill patternType="solid"/></fill></fills>
        <cellXfs><xf numFmtId="0"/><xf numFmtId="0" fontId="0" fillId="1"/></cellXfs>"#;
    let cells = r#"<c><v>7</v></c><c s="1"><v>666</v></c>"#;
    let file = one_row(cells).xml("xl/styles.xml", "styleSheet", styles);
    assert_eq!(last_line(file.link(MAIN, "styles", "styles", "xl/styles.xml")), "| 1 | 7 |");
}
