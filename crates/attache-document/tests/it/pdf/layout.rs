use super::{Pdf, text};

fn markdown(content: &str) -> String {
    Pdf::of(content).first_page().text
}

/// Draws cells a row at a time, in columns that are `width` apart.
fn cells<const N: usize>(rows: &[[&str; N]], width: u32) -> String {
    let mut content = String::new();
    for (down, row) in (0..).zip(rows) {
        for (across, cell) in (0..).zip(row) {
            content += &text(20 + across * width, 250 - down * 15, cell);
        }
    }
    content
}

#[test]
fn a_table_keeps_its_empty_cells_with_or_without_rules() {
    let words = cells(&[["Part", "Jan", "Feb"], ["Bolts", "", "30"], ["Nuts", "25", ""]], 60);
    let level = [262, 247, 232, 217].map(|y| format!("15 {y} m 195 {y} l S ")).concat();
    let upright = [15, 75, 135, 195].map(|x| format!("{x} 217 m {x} 262 l S ")).concat();
    for content in [format!("{words}{level}{upright}"), words] {
        let page = Pdf::of(&content).first_page();
        assert_eq!(
            page.text,
            "| Part | Jan | Feb |\n|---|---|---|\n| Bolts |  | 30 |\n| Nuts | 25 |  |"
        );
        assert!(page.figures[0].is_needed);
    }
}

#[test]
fn a_ruled_cell_holds_all_its_lines() {
    let words = cells(&[["Name", "Use"], ["Pump", "Moves the"], ["", "water"]], 90);
    let grid = "15 217 180 45 re S 15 247 180 0.5 re f 105 217 0.5 45 re f";
    let page = Pdf::of(&(words + grid)).first_page();
    assert_eq!(page.text, "| Name | Use |\n|---|---|\n| Pump | Moves the water |");
    assert!(!page.figures[0].is_needed);
}

#[test]
fn columns_are_read_in_turn_however_they_are_drawn() {
    let rows = [
        ["The valve has to be", "The fan may be left"],
        ["shut tight before the", "running while the old"],
        ["cover is taken off.", "filter is taken out."],
    ];
    let by_columns = cells(&rows.map(|[left, _]| [left, ""]), 180)
        + &cells(&rows.map(|[_, right]| ["", right]), 180);
    for content in [cells(&rows, 180), by_columns] {
        assert_eq!(
            markdown(&content),
            "The valve has to be shut tight before the cover is taken off.\n\n\
             The fan may be left running while the old filter is taken out."
        );
    }
}

#[test]
fn wrapped_lines_are_joined_and_headings_and_lists_are_not() {
    let lines = [
        ["The pump is checked every week by a tech-"],
        ["nician, who then signs the log of its main-"],
        ["tenance:"],
        ["\\225 oil"],
        ["\\225 belts"],
    ];
    assert_eq!(
        markdown(&format!("BT /F 24 Tf 20 275 Td (Care) Tj ET {}", cells(&lines, 0))),
        "# Care\n\nThe pump is checked every week by a technician, who then signs the log of its \
         maintenance:\n- oil\n- belts"
    );
}

#[test]
fn code_keeps_its_lines_and_indentation() {
    let content = "BT /Mono 10 Tf 20 250 Td (if ready:) Tj 24 -12 Td (start) Tj ET";
    assert_eq!(markdown(content), "```\nif ready:\n    start\n```");
}

#[test]
fn a_power_does_not_run_into_its_number() {
    let content = "BT /F 12 Tf 20 250 Td (10) Tj /F 8 Tf 5 Ts (23) Tj /F 12 Tf 0 Ts ( atoms) Tj ET";
    assert_eq!(markdown(content), "10^{23} atoms");
}

#[test]
fn an_underscore_that_is_drawn_as_a_rule_is_a_letter() {
    assert_eq!(
        markdown(&(text(20, 250, "max") + "43 250 4 0.4 re f " + &text(48, 250, "size"))),
        "max_size"
    );
}

#[test]
fn kerning_and_shadows_add_nothing() {
    assert_eq!(markdown("BT /F 12 Tf 40 60 Td [(Pa) 20 (ge) -400 (one)] TJ ET"), "Page one");
    assert_eq!(markdown(&(text(21, 249, "Title") + &text(20, 250, "Title"))), "Title");
}

#[test]
fn a_turned_page_reads_as_an_upright_one() {
    let content = cells(&[["First"], ["Second"]], 0);
    for degrees in [90, 180, 270] {
        let page = Pdf::default().page(&content, &format!("/Rotate {degrees}")).first_page();
        assert_eq!(page.text, "First\nSecond");
    }
}

#[test]
fn right_to_left_text_is_in_reading_order() {
    let font = "/Font<</F<</Type/Font/Subtype/Type1/BaseFont/Helvetica/FirstChar 1/LastChar 5\
        /Widths[500 500 500 500 500]/Encoding<</Differences[1/uni05D0/uni05D1/uni05D2/four/two]>>>>>>";
    let pdf = Pdf::default().page(
        "BT /F 12 Tf 20 250 Td [(\\4\\5) -300 (\\3\\2\\1)] TJ ET",
        &format!("/Resources<<{font}>>"),
    );
    assert_eq!(pdf.first_page().text, "\u{5d0}\u{5d1}\u{5d2} 42");
}
