use attache_model::document::Section;

use crate::samples::{first_figure, only_section, opened, square_png};

fn rtf(body: &str) -> Vec<u8> {
    let colours = r"{\colortbl;\red255\green255\blue255;\red0\green0\blue128;\red0\green0\blue0;}";
    let styles = r"{\stylesheet{\*\cs9 \v Hidden;}}";
    format!(r"{{\rtf1\ansi{colours}{styles}{{\info{{\author SECRET}}}}{body}}}").into_bytes()
}

fn read(body: &str) -> Section {
    only_section("a.rtf", &rtf(body))
}

fn picture() -> String {
    let hex: String = square_png(100).iter().map(|byte| format!("{byte:02x}")).collect();
    format!(r"{{\pict\pngblip {hex}}}")
}

#[test]
fn hidden_deleted_and_white_text_is_left_out() {
    let section = read(&format!(
        r"One {{\v SECRET\'e9\u233?{{\footnote\plain SECRET}}{}}}two \v SECRET\v0 three {{\deleted SECRET\plain four}} {{\cf1 SECRET}}five\par",
        picture(),
    ));
    assert_eq!(section.text, "One two three four five\n");
    assert_eq!(section.hidden.to_string(), "3 runs of invisible text, 1 tracked deletion");
    assert!(section.figures.is_empty() && section.gaps.is_empty());
}

#[test]
fn white_text_on_shading_is_shown() {
    assert_eq!(read(r"\cbpat2\cf1 Banner\par").text, "Banner\n");
}

#[test]
fn headers_comments_notes_and_pictures_arrive() {
    let body = format!(
        r"{{\header\pard Draft\par}}{{\headerf SECRET\par}}Caf\'e9 10{{\super 2}}{{\super\chftn{{\footnote\pard\plain At rest}}}}{{\*\atnauthor SECRET}}\chatn{{\*\annotation\pard\plain Check}}\par{}\par",
        picture(),
    );
    let (mut document, sections) = opened("a.rtf", &rtf(&body));
    assert_eq!(
        sections[0].text,
        "Draft\n\nCafé 10<sup>2</sup>[^1][^2]\n\n[^1]: At rest\n\n[^2]: Comment: Check\n"
    );
    assert_eq!(first_figure(&mut *document, 1), square_png(100));
}

#[test]
fn a_cut_file_gives_its_start_and_says_so() {
    let section = only_section("a.rtf", br"{\rtf1 The start\par and");
    assert_eq!(section.text, "The start\n\nand\n");
    assert_eq!(section.gaps, ["the file is cut short, and its end is missing"]);
}

#[test]
fn text_is_judged_against_its_own_ground() {
    let section = read(concat!(
        r"\pard\cbpat2{\cf1 Banner}{\cf2 SECRET}\par\pard One {\cf1 SECRET}two {\fs2 SECRET}three ",
        r"{\highlight3 SECRET}four {\cf3\chcbpat3 SECRET}{\highlight3\cf1 five}\par",
        r"\trowd\clcbpat2\cellx900\cellx1800\pard\intbl{\cf1 Head}\cell b{\cf1 SECRET}\cell\row",
    ));
    assert_eq!(section.text, "Banner\n\nOne two three four five\n\n| Head | b |\n|---|---|\n");
    assert_eq!(section.hidden.to_string(), "6 runs of invisible text");
}

#[test]
fn white_text_stays_over_a_shape_that_lies_behind_it() {
    assert_eq!(read(r"{\shp{\*\shpinst\shpfblwtxt1}}\cf1 Cover\par").text, "Cover\n");
}
