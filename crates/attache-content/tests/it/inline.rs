//! The rules for file parts that were imported with their bytes inline.

use attache_content::image::Policy;
use attache_content::wire::{Api, Route};
use attache_content::{Assembled, Assembler, Conversation, InlinePart, Layout, Part, Store};
use attache_testkit::containers::{SECRET, jpeg_with_exif};
use attache_testkit::contains;
use attache_testkit::images::{photo_jpeg, small_png};
use serde_json::{Value, json};

fn part(row: Value) -> Part {
    Part::Inline { row: serde_json::from_value::<InlinePart>(row).unwrap() }
}

fn request(row: Value) -> Assembled {
    let (folder, route) = (
        tempfile::tempdir().unwrap(),
        Route { vision: Some(true), ..Route::new("p", "m", Api::OpenaiChat, "") },
    );
    let conversation = Conversation::of(vec![part(row)]);
    Assembler::new(&Store::new(folder.path()), &Policy::default(), &route)
        .assemble(&conversation, &Layout::default())
        .unwrap()
}

fn base64(bytes: &[u8]) -> String {
    base64_simd::STANDARD.encode_to_string(bytes)
}

#[test]
fn an_inline_image_is_normalised_like_any_other() {
    let data = base64(&jpeg_with_exif(&photo_jpeg(3000, 300), 6));
    let rows = [
        json!({ "mime": "IMAGE/JPG; q=1", "data": data, "filename": "../a\u{202e}.jpg" }),
        json!({ "media_type": "image/png", "data": data, "filename": "a.jpg" }),
        json!({ "mime": "image/jpeg", "url": format!("data:image/jpeg;base64,{data}"), "filename": "a.jpg" }),
    ];
    for request in rows.map(request) {
        assert_eq!(request.images[0].size.to_string(), "200x2000");
        assert!(!contains(&request.images[0].bytes, SECRET));
        assert!(
            contains(&request.body, "[Image #1: a.jpg]")
                && contains(&request.body, "data:image/jpeg;")
        );
    }
}

#[test]
fn one_that_cannot_be_decoded_becomes_a_label_with_a_notice() {
    let request = request(
        json!({ "mime": "image/png", "data": base64(&small_png(1)[..99]), "filename": "a.png" }),
    );
    assert!(
        request.images.is_empty()
            && contains(&request.body, "a.png")
            && request.notices[0].code == "corrupt_image"
    );
}

#[test]
fn a_type_that_cannot_be_sent_is_a_link_only_to_somewhere_else() {
    let text = |row| part(row).to_text();
    assert_eq!(text(json!({ "mime": "image/bmp", "data": "Qk0=" })), "");
    assert_eq!(
        text(json!({ "mime": "image/bmp", "data": "Qk0=", "url": "data:image/bmp;base64,Qk0=" })),
        ""
    );
    assert_eq!(
        text(
            json!({ "mime": "image/svg+xml", "url": "\u{200b}DATA:image/svg+xml;base64,PHN2Zz4=" })
        ),
        ""
    );
    assert_eq!(
        text(
            json!({ "mime": "image/bmp", "data": "Qk0=", "url": "https://example.com/a\u{202e}.bmp" })
        ),
        "[Linked resource, not fetched]\nuri: https://example.com/a.bmp\ntype: image/bmp"
    );
}

#[test]
fn a_links_fields_are_cleaned_and_capped_but_its_url_is_not() {
    let url = format!("data:text/plain,{}", "u".repeat(5000));
    let row = json!({ "url": url, "filename": format!("dir/{}", "n".repeat(300)), "title": format!("dir/\x07{}", "é".repeat(300)), "mime": "m".repeat(300), "description": "d".repeat(2000) });
    let expected = format!(
        "[Linked resource, not fetched]\nuri: {url}\nname: {}\ntitle: dir/{}\ntype: {}\ndescription: {}",
        "n".repeat(255),
        "é".repeat(251),
        "m".repeat(255),
        "d".repeat(1024),
    );
    assert_eq!(part(row).to_text(), expected);
    assert_eq!(
        part(json!({ "url": "x:y", "title": "\u{feff}", "description": "" })).to_text(),
        "[Linked resource, not fetched]\nuri: x:y"
    );
}
