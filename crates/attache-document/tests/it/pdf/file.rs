use attache_model::document::{Heading, ParseError};

use super::{Pdf, text};
use crate::support::open;

fn numbered(pages: usize) -> Pdf {
    (1..=pages).fold(Pdf::default(), |pdf, it| pdf.page(&text(20, 200, &format!("Page {it}")), ""))
}

#[test]
fn a_long_file_is_read_in_steps_and_a_page_is_the_same_alone() {
    let mut document = numbered(70).open();
    assert_eq!(document.overview().sections, 70);
    let first = document.read(1..=70, usize::MAX).unwrap();
    assert_eq!(first.len(), 64);
    for (section, number) in first.iter().zip(1..) {
        assert_eq!(section.text, format!("Page {number}"));
    }
    assert_eq!(document.read(40..=40, 0).unwrap(), first[39..40]);
}

#[test]
fn bookmarks_give_an_outline_even_if_they_loop() {
    let mut pdf = numbered(3)
        .object("<</Title(Start)/Dest[100 0 R/Fit]/First 4 0 R/Next 5 0 R>>")
        .object("<</Title(Detail)/A<</S/GoTo/D(detail)>>>>")
        .object("<</Title(End)/Dest[102 0 R/Fit]/Next 3 0 R>>");
    pdf.catalog =
        "/Outlines<</First 3 0 R>>/Names<</Dests<</Names[(detail)[101 0 R/Fit]]>>>>".to_owned();
    let expected = [(1, "Start", 1), (2, "Detail", 2), (1, "End", 3)]
        .map(|(level, title, at)| Heading { level, title: title.to_owned(), at });
    assert_eq!(pdf.open().overview().outline, expected);
}

#[test]
fn a_password_is_named_as_the_reason() {
    let key = "5a".repeat(32);
    let mut pdf =
        numbered(1).object(&format!("<</Filter/Standard/V 1/R 2/P -4/O<{key}>/U<{key}>>>"));
    pdf.trailer = "/Encrypt 3 0 R/ID[<00><00>]".to_owned();
    assert_eq!(open("locked.pdf", &pdf.bytes()).err(), Some(ParseError::Encrypted));
}

#[test]
fn a_cut_file_is_refused_or_says_that_it_is_cut() {
    let file = numbered(3).bytes();
    let mut recovered = 0;
    for length in (10..file.len() - 2).step_by(23) {
        match open("cut.pdf", &file[..length]) {
            Ok(mut document) => {
                let page = document.read(1..=1, usize::MAX).unwrap().remove(0);
                assert!(page.gaps.iter().any(|gap| gap.contains("cut short")), "{page:?}");
                recovered += usize::from(page.text == "Page 1");
            }
            Err(error) => assert!(matches!(error, ParseError::Damaged { .. }), "{error}"),
        }
    }
    assert!(recovered > 0);
}

#[test]
fn absurd_geometry_does_not_panic() {
    const NUMBERS: [&str; 10] =
        ["0", "0", "1", "-1", "12", "0.0001", "50", "200", "-300", "99999999"];
    const STEPS: [&str; 9] = [
        "# # # # # # cm",
        "# # # # re f",
        "# # # # re S",
        "# # # # re W n",
        "# w # # m # # l S",
        "BT /F # Tf # # Td (a b-) Tj # # Td (1.) Tj ET",
        "BT /Mono 12 Tf # Tz # Tc 50 # Td (it is) Tj # -12 Td (me) Tj ET",
        "BT /F 12 Tf # # # # 50 50 Tm [(a) # (b)] TJ ET",
        "Q q",
    ];
    let mut random = fastrand::Rng::with_seed(18);
    let mut pdf = Pdf::default();
    for _ in 0..60 {
        let steps: Vec<_> = (0..40).map(|_| random.choice(STEPS).unwrap()).collect();
        let steps = steps.join(" ");
        let filled =
            steps.split(' ').map(|it| if it == "#" { random.choice(NUMBERS).unwrap() } else { it });
        pdf = pdf.page(&format!("q {}", filled.collect::<Vec<_>>().join(" ")), "");
    }
    assert_eq!(pdf.open().read(1..=60, usize::MAX).unwrap().len(), 60);
}
