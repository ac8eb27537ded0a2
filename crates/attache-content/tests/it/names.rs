use attache_content::{DisplayName, ImageRef};
use proptest::prelude::*;
use serde_json::json;

#[test]
fn a_name_is_reduced_to_its_displayable_last_segment() {
    let hidden = "\0\x1b\x7f\u{85}\u{9b}\t\n\u{a0}\u{2028}\u{3000}\u{ad}\u{feff}\u{200b}\u{202e}\u{2066}\u{3164}\u{fe0f}\u{e0100}\u{2800}\u{e000}\u{f0000}\u{fdd0}\u{ffff}";
    hidden.chars().for_each(|c| {
        assert_eq!(DisplayName::new(&format!("a{c} b.png")).as_str(), "a b.png", "{c:?}")
    });
    let cases = [
        ("/home/me/a.png", "a.png"),
        ("C:\\t\\a.png", "a.png"),
        ("x:y.png", "x:y.png"),
        (" 图 é.png ", "图 é.png"),
    ];
    cases.iter().for_each(|(raw, name)| assert_eq!(DisplayName::new(raw).as_str(), *name));
    ["", ".", " .\u{200b}. ", "\x07", "a/"]
        .iter()
        .for_each(|raw| assert_eq!(DisplayName::new(raw).as_str(), "image"));
    assert_eq!(DisplayName::new(&"x".repeat(300)).as_str().len(), 255);
    assert_eq!(DisplayName::new(&"é".repeat(300)).as_str(), "é".repeat(127));
}

#[test]
fn a_reference_is_cleaned_as_it_is_read() {
    let id = format!("sha256:{}", "ab".repeat(32));
    let written = |filename: &str| json!({ "id": id, "filename": filename, "mediaType": "image/png", "width": 1, "height": 2, "encodedBytes": 3 });
    let reference: ImageRef = serde_json::from_value(written("../../evil\u{202e}.png")).unwrap();
    assert_eq!(serde_json::to_value(reference).unwrap(), written("evil.png"));
    assert!("sha256:../../etc/passwd".parse::<attache_content::AttachmentId>().is_err());
}

proptest! {
    #![proptest_config(crate::seeded())]

    #[test]
    fn cleaning_a_clean_name_changes_nothing(raw in "(\\PC|[ ./\\\\\u{200b}\t]){0,6}|[é \u{ad}.]{100,300}") {
        let name = DisplayName::new(&raw);
        prop_assert!(name.as_str().len() <= 255);
        prop_assert_eq!(DisplayName::new(name.as_str()), name);
    }
}
