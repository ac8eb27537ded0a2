use attache_engine::content::{AttachmentId, Message, Part};
use attache_engine::{ExportContents, SessionQuery};
use attache_testkit::containers::{SECRET, black_png, jpeg_with_exif};
use attache_testkit::images::{photo_jpeg, png, small_png, solid};
use attache_testkit::provider::Answer;
use attache_testkit::{contains, files_below};
use serde_json::{Value, json};

use crate::rig::{Rig, assert_code};

fn export(rig: &Rig, contents: ExportContents) -> Vec<u8> {
    let mut document = Vec::new();
    rig.engine.export(&rig.session, contents, &mut document).unwrap();
    document
}

fn base64(bytes: &[u8]) -> String {
    base64_simd::STANDARD.encode_to_string(bytes)
}

#[tokio::test]
async fn an_imported_session_goes_on_with_the_same_request() {
    let mut rig = Rig::new("anthropic");
    rig.provider.script([Answer::call(
        "task",
        json!({ "prompt": "x", "attachments": ["shot.png"] }),
    )
    .reasoned()]);
    rig.ask(
        "Look",
        &[&photo_jpeg(2400, 100), &black_png(100, 5000), &png(&solid(40, 40, [0, 0, 0, 9]))],
    )
    .await;
    let document = export(&rig, ExportContents::Visible);
    assert!(!contains(&document, rig.engine.project().to_str().unwrap()));
    assert_code(rig.engine.import(&*document), "session_exists");
    rig.ask("Again", &[]).await;
    let at_home = rig.provider.take_last();

    let elsewhere = rig.folder.path().join("elsewhere");
    rig.reopen(|settings| settings.data_dir = elsewhere);
    // This is how PowerShell saves a command's output.
    let utf16: Vec<u8> = format!("\u{feff}{}", String::from_utf8_lossy(&document))
        .encode_utf16()
        .flat_map(u16::to_le_bytes)
        .collect();
    assert_eq!(rig.engine.import(&*utf16).unwrap(), rig.session);
    assert_eq!(export(&rig, ExportContents::Visible), document);
    rig.ask("Again", &[]).await;
    assert!(rig.provider.take_one().body == at_home.body && at_home.images.len() == 5);
}

#[tokio::test]
async fn a_bad_document_leaves_nothing_behind() {
    let mut rig = Rig::new("anthropic");
    rig.ask("Look", &[&small_png(1), &small_png(2)]).await;
    let (sound, references) =
        (export(&rig, ExportContents::Visible), export(&rig, ExportContents::References));
    let edited = |pointer: &str, value: Value| {
        let mut document: Value = serde_json::from_slice(&sound).unwrap();
        *document.pointer_mut(pointer).unwrap() = value;
        document.to_string().into_bytes()
    };
    let object = |bytes: &[u8]| json!({ "id": AttachmentId::of(bytes), "url": format!("data:image/png;base64,{}", base64(bytes)) });
    let cases = [
        (sound[..sound.len() - 20].to_vec(), "invalid_document"),
        (edited("/version", 3.into()), "invalid_document"),
        (edited("/sessions/0/id", "../../x".into()), "invalid_document"),
        (edited("/sessions/0/messages/1/seq", 1.into()), "invalid_document"),
        (edited("/objects/1/url", object(&small_png(3))["url"].clone()), "digest_mismatch"),
        (edited("/objects/1", object(&small_png(3)[..999])), "corrupt_image"),
        (edited("/objects/1", object(&jpeg_with_exif(&photo_jpeg(9, 9), 1))), "corrupt_image"),
        (edited("/sessions/0/messages/0/parts/0/attachment/width", 7.into()), "reference_mismatch"),
        (references, "missing_object"),
    ];
    let elsewhere = rig.folder.path().join("elsewhere");
    rig.reopen(|settings| settings.data_dir = elsewhere.clone());
    for (document, code) in cases {
        assert_code(rig.engine.import(&*document), code);
        assert!(
            rig.engine.sessions(&SessionQuery::default()).unwrap().is_empty()
                && files_below(&elsewhere.join("attachments")).is_empty()
        );
    }
}

#[tokio::test]
async fn zunos_inline_rows_are_stored_as_written_and_cleaned_on_the_way_out() {
    let mut rig = Rig::new("gemini");
    let row = json!({ "type": "file", "mime": "IMAGE/JPG", "filename": "/a/b\u{202e}.jpg", "data": base64(&jpeg_with_exif(&photo_jpeg(90, 60), 6)), "extra": [1] });
    let attachments = json!([{ "mime": "image/png", "url": format!("data:image/png;base64,{}", base64(&small_png(1))) }]);
    let tool = json!({ "type": "tool", "tool": "read", "state": { "status": "completed", "input": {}, "output": "Read.", "attachments": attachments } });
    let document = json!({
        "info": { "id": "ses_zuno", "title": "Old" },
        "messages": [
            { "info": { "role": "user" }, "parts": [row, { "type": "text", "text": "What is it?" }] },
            { "info": { "role": "assistant" }, "parts": [{ "type": "step-start" }, tool, { "type": "text", "text": "A photo." }] },
        ],
    });
    rig.session = rig.engine.import(document.to_string().as_bytes()).unwrap();
    rig.ask("Go on", &[]).await;
    let request = rig.provider.take_one();
    assert!(
        request.text.starts_with("[Image #1: b.jpg]\nWhat is it?")
            && !contains(&request.images[0], SECRET)
            && request.images[1] == small_png(1)
    );

    let Message::User { parts } =
        rig.engine.messages(&rig.session, 0, None).unwrap().remove(0).message
    else {
        panic!()
    };
    assert!(
        matches!(&parts[0], Part::Inline { row: stored } if Value::Object(stored.0.clone()) == row)
    );
}
