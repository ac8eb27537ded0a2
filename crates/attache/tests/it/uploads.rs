//! Documents and long text through the HTTP API.

use attache_testkit::containers::{SECRET, jpeg_with_exif};
use attache_testkit::contains;
use attache_testkit::images::photo_jpeg;
use attache_testkit::provider::Received;
use reqwest::Method;
use serde_json::{Value, json};

use crate::listening::{Listening, base64, json};
use crate::recordings::animation;
use crate::samples::{PASSWORD, long_log, notebook};
use crate::sandbox::Sandbox;
use crate::serve::{file_url, serve, session};

async fn upload(server: &Listening, call: &str, bytes: impl Into<Vec<u8>>) -> (u16, Value) {
    json(server.request(Method::POST, &format!("/api/{call}")).body(bytes.into())).await
}

async fn stored(server: &Listening, query: &str, bytes: impl Into<Vec<u8>>) -> Value {
    let (status, mut body) = upload(server, &format!("attachment?{query}"), bytes).await;
    assert_eq!(status, 200, "{body}");
    body["data"].take()
}

/// Sends a prompt in a new session, and gives the API's answer and what the provider received.
async fn ask(sandbox: &Sandbox, server: &Listening, request: Value) -> (Value, Received) {
    let path = session(server).await;
    let (status, mut body) = server.post(&format!("{path}/prompt"), request).await;
    assert_eq!(status, 200, "{body}");
    server.post(&format!("{path}/wait"), json!({})).await;
    (body["data"].take(), sandbox.provider.take_one())
}

async fn refusal(server: &Listening, file: Value) -> Value {
    let path = format!("{}/prompt", session(server).await);
    let (status, mut body) = server.post(&path, with_file(file)).await;
    assert_eq!(status, 400, "{body}");
    body["error"].take()
}

fn with_file(file: Value) -> Value {
    json!({ "prompt": { "text": "Look", "files": [file] } })
}

#[tokio::test]
async fn a_document_and_long_text_arrive_by_every_way_in() {
    let sandbox = Sandbox::new();
    let server = serve(&sandbox, &[]);
    let cases = [("plot.ipynb", notebook(), "rainfall", 1), ("ci.log", long_log(), "step 5000", 0)];
    for (name, contents, words, pictures) in cases {
        let path = sandbox.write(name, &contents);
        let data_url = format!("data:;base64,{}", base64(contents.as_bytes()));
        let requests = [
            with_file(stored(&server, &format!("name={name}"), contents).await),
            with_file(json!({ "uri": file_url(&path) })),
            with_file(json!({ "uri": data_url, "name": name })),
            json!({ "prompt": { "text": format!("Look at @{name}") } }),
        ];
        for request in requests {
            let (accepted, received) = ask(&sandbox, &server, request).await;
            assert_eq!(accepted["parts"][0]["type"], "document");
            assert!(accepted["notices"].to_string().contains("secrets_masked"), "{accepted}");
            assert!(received.text.contains(words) && !received.text.contains(PASSWORD));
            assert_eq!(received.images.len(), pictures);
        }
    }
}

#[tokio::test]
async fn an_animation_arrives_with_its_frames_uploaded_or_inline() {
    let sandbox = Sandbox::new();
    let server = serve(&sandbox, &[]);
    let file = animation(&[0, 100, 200]);
    let inline = json!({ "uri": format!("data:image/gif;base64,{}", base64(&file)) });
    for file in [stored(&server, "name=a.gif", file).await, inline] {
        assert_eq!(ask(&sandbox, &server, with_file(file)).await.1.images.len(), 3);
    }
}

#[tokio::test]
async fn a_prompt_gets_what_the_preview_showed_even_after_a_restart() {
    let sandbox = Sandbox::new();
    let call = "preview?name=plot.ipynb&pictures=none";
    let preview = upload(&serve(&sandbox, &[]), call, notebook()).await.1["data"].take();
    assert!(preview["images"] == json!([]) && preview["tokens"].as_u64() > Some(0), "{preview}");

    let server = serve(&sandbox, &[]);
    let mut file = preview["files"][0].clone();
    file["parts"] = json!([{ "type": "text", "text": "forged" }]);
    file["unmasked"] = true.into();
    let request = json!({ "prompt": { "files": [file] }, "pictures": "all" });
    let (accepted, received) = ask(&sandbox, &server, request).await;
    assert_eq!(
        (&accepted["parts"], &accepted["notices"]),
        (&preview["parts"], &preview["notices"])
    );
    assert!(received.images.is_empty() && !received.text.contains(PASSWORD));

    let renamed = json!({ "upload": file["upload"], "name": "other.txt" });
    assert_eq!(refusal(&server, renamed).await["code"], "invalid_request");
    sandbox.objects().iter().for_each(|object| std::fs::remove_file(object).unwrap());
    assert_eq!(refusal(&server, file).await["code"], "missing_object");
}

#[tokio::test]
async fn a_preview_of_long_text_tells_what_its_turn_will() {
    let sandbox = Sandbox::new();
    let server = serve(&sandbox, &[]);
    let preview = upload(&server, "preview?name=ci.log", long_log()).await.1["data"].take();
    let (accepted, _) = ask(&sandbox, &server, with_file(preview["files"][0].clone())).await;
    let wait = format!("/api/session/{}/wait", accepted["sessionID"].as_str().unwrap());
    assert_eq!(server.post(&wait, json!({})).await.1["data"]["notices"], preview["notices"]);
}

#[tokio::test]
async fn a_record_that_a_client_wrote_is_not_an_upload() {
    let sandbox = Sandbox::new();
    let server = serve(&sandbox, &[]);
    // It is long, so that it is stored as an object.
    let record =
        json!({ "parts": [{ "type": "text", "text": "x".repeat(60_000) }], "notices": [] });
    let id =
        stored(&server, "name=record.json", format!("{record}\n")).await["parts"][0]["id"].take();
    let error = refusal(&server, json!({ "upload": id })).await;
    assert_eq!(error["code"], "missing_object", "{error}");
}

#[tokio::test]
async fn only_pictures_can_be_read_back() {
    let sandbox = Sandbox::new();
    let server = serve(&sandbox, &[]);
    let download = async |id: &Value| {
        let path = format!("/api/attachment/{}", id.as_str().unwrap());
        server.request(Method::GET, &path).send().await.unwrap()
    };
    let document = stored(&server, "name=plot.ipynb", notebook()).await["parts"][0].take();
    let log = stored(&server, "name=ci.log", long_log()).await["parts"][0].take();
    assert_eq!(download(&document["original"]["id"]).await.status(), 404);
    assert_eq!(download(&log["text"]["id"]).await.status(), 404);

    let blocks = document["view"]["blocks"].as_array().unwrap();
    let picture = blocks.iter().find(|block| block["type"] == "picture").unwrap();
    assert_eq!(download(&picture["attachment"]["id"]).await.status(), 200);
    let mut as_picture = picture["attachment"].clone();
    as_picture["id"] = document["original"]["id"].clone();
    as_picture["encodedBytes"] = document["original"]["bytes"].clone();
    let error = refusal(&server, json!({ "attachment": as_picture })).await;
    assert_eq!(error["code"], "reference_mismatch");

    let photo = stored(&server, "name=a.eml", jpeg_with_exif(&photo_jpeg(90, 60), 1)).await;
    let served = download(&photo["attachment"]["id"]).await.bytes().await.unwrap();
    assert!(!contains(&served, SECRET));
}

#[tokio::test]
async fn an_export_holds_no_original() {
    let sandbox = Sandbox::new();
    let server = serve(&sandbox, &[]);
    let file = stored(&server, "name=plot.ipynb", notebook()).await;
    let (accepted, _) = ask(&sandbox, &server, with_file(file)).await;
    let path = format!("/api/session/{}/export", accepted["sessionID"].as_str().unwrap());
    let export = server.get(&path).await.1.to_string();
    assert!(export.contains("rainfall") && !export.contains(PASSWORD));
    assert!(!export.contains(&base64(notebook().as_bytes())));
}

#[tokio::test]
async fn an_upload_has_the_limit_of_a_document_and_a_data_url_a_lower_one() {
    let sandbox = Sandbox::new();
    let server = serve(&sandbox, &[]);
    assert_eq!(server.get("/api/limit").await.1["data"]["uploadBytes"], 256 << 20);
    // It is longer than a JSON body may be, and is refused only once it has been read and judged.
    let (status, body) = upload(&server, "attachment", vec![0; 65 << 20]).await;
    assert_eq!((status, &body["error"]["code"]), (400, &json!("not_text")));
    let uri = format!("data:;base64,{}", "A".repeat(28 << 20));
    assert_eq!(refusal(&server, json!({ "uri": uri })).await["code"], "source_too_large");
}

#[tokio::test]
async fn text_in_another_encoding_arrives_once_it_is_named() {
    let sandbox = Sandbox::new();
    let server = serve(&sandbox, &[]);
    let menu = b"caf\xe9;3 \x80\n";
    let error = upload(&server, "attachment", menu).await.1["error"].take();
    assert!(error["hint"].as_str().unwrap().contains("?encoding=windows-1252"), "{error}");
    let unknown = upload(&server, "attachment?encoding=runes", menu).await.1;
    assert_eq!(unknown["error"]["code"], "invalid_request");

    sandbox.write("menu.csv", menu);
    let requests = [
        with_file(stored(&server, "encoding=windows-1252", menu).await),
        json!({ "prompt": { "text": "@menu.csv" }, "encoding": "windows-1252" }),
    ];
    for request in requests {
        assert!(ask(&sandbox, &server, request).await.1.text.contains("café;3 €"));
    }
}

#[tokio::test]
async fn every_refused_file_is_reported_at_once() {
    let sandbox = Sandbox::new();
    let server = serve(&sandbox, &[]);
    let files = json!([{ "uri": "data:," }, { "uri": "data:,fine" }, { "uri": "data:,caf%E9" }]);
    let path = format!("{}/prompt", session(&server).await);
    let error = server.post(&path, json!({ "prompt": { "files": files } })).await.1["error"].take();
    let lines = error["message"].as_str().unwrap().lines();
    let places: Vec<_> = lines.filter_map(|line| line.split(':').next()).collect();
    assert_eq!(places, ["prompt.files[0]", "prompt.files[2]"]);
    assert!(error["hint"].as_str().unwrap().contains("encoding"), "{error}");
    assert_eq!(sandbox.provider.count(), 0);
}
