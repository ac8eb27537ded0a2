//! Words arrive as a person would type them into a search.

use super::{Pdf, text};

/// The text of a page that draws `lines` from the left, in a font that has just their letters.
fn read(lines: &[&str]) -> String {
    let mut letters: Vec<char> = lines.concat().chars().collect();
    letters.sort_unstable();
    letters.dedup();
    let names: String = letters.iter().map(|&it| format!("/uni{:04X}", u32::from(it))).collect();
    let width = |&letter: &char| match letter {
        '\u{64b}' => "0 ",
        'i' | 'l' | 't' | 'I' => "300 ",
        _ => "500 ",
    };
    let widths: String = letters.iter().map(width).collect();
    let resources = format!(
        "/Resources<</Font<</F<</Type/Font/Subtype/Type1/BaseFont/Helvetica/FirstChar 1\
         /LastChar {}/Widths[{widths}]/Encoding<</Differences[1{names}]>>>>>>>>",
        letters.len()
    );
    let code = |letter| format!("\\{:03o}", letters.partition_point(|&it| it <= letter));
    let drawn = lines
        .iter()
        .zip(0..)
        .map(|(line, down)| text(20, 250 - down * 14, &line.chars().map(code).collect::<String>()));
    Pdf::default().page(&drawn.collect::<String>(), &resources).first_page().text
}

#[test]
fn a_compound_keeps_its_hyphen_at_the_end_of_a_line() {
    for (end, start, word) in [
        ("self-", "published", "self-published"),
        ("(High-", "speed)", "(High-speed)"),
        ("high-", "lighted", "highlighted"),
        ("low-", "er", "lower"),
        ("water-", "cooled", "water-cooled"),
        ("water-", "proof", "waterproof"),
    ] {
        let text = read(&[&format!("It is said to be {end}"), start, "", "", "Water-cooled."]);
        assert_eq!(text, format!("It is said to be {word}\n\nWater-cooled."));
    }
}

#[test]
fn korean_wraps_within_a_word_only_where_the_file_shows_it() {
    let lines =
        ["우리는 매주 월요일 아침에 펌프를 점", "검하고 그 결과를 기록부에 빠짐없이 ", "적는다."];
    assert_eq!(read(&lines), lines.concat());
    let without_end_spaces = ["우리는 매주 월요일 아침에 그 펌프를", "점검한다."];
    assert_eq!(read(&without_end_spaces), without_end_spaces.join(" "));
}

#[test]
fn a_return_arrow_within_a_word_is_a_ligature() {
    assert_eq!(
        read(&["di↵erent o↵-site, press ↵ or Enter↵"]),
        "different off-site, press ↵ or Enter↵"
    );
}

#[test]
fn an_arabic_mark_stays_with_its_word() {
    let words = "\u{628}\u{621}\u{64b} \u{639}\u{644}";
    assert_eq!(read(&[&words.chars().rev().collect::<String>()]), words);
}

#[test]
fn a_space_before_a_superscript_stays_outside_it() {
    let content = "BT /F 12 Tf 20 250 Td (of ) Tj /F 8 Tf 5 Ts (14) Tj /F 12 Tf 0 Ts (C) Tj ET";
    assert_eq!(Pdf::of(content).first_page().text, "of ^{14}C");
}
