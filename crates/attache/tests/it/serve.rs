use attache_testkit::containers::{SECRET, black_png, jpeg_with_exif};
use attache_testkit::images::{photo_jpeg, small_png};
use attache_testkit::provider::{Answer, Gate};
use attache_testkit::{contains, eventually};
use reqwest::Method;
use serde_json::{Value, json};

use crate::listening::{Listening, TOKEN, base64, json};
use crate::sandbox::Sandbox;

pub(crate) fn serve(sandbox: &Sandbox, arguments: &[&str]) -> Listening {
    Listening::start(sandbox.command(&[&["serve"], arguments].concat()).env("ATTACHE_TOKEN", TOKEN))
}

/// The path of a new session.
pub(crate) async fn session(server: &Listening) -> String {
    format!(
        "/api/session/{}",
        server.post("/api/session", json!({})).await.1["data"]["id"].as_str().unwrap()
    )
}

pub(crate) fn file_url(path: &std::path::Path) -> String {
    url::Url::from_file_path(path).unwrap().into()
}

/// Reads events, each with its id, up to the first of this type.
async fn events_until(response: &mut reqwest::Response, kind: &str) -> Vec<(String, Value)> {
    let is_wanted =
        |data: &str| serde_json::from_str::<Value>(data).is_ok_and(|event| event["type"] == kind);
    let mut text = String::new();
    while !(text.ends_with("\n\n")
        && text.lines().any(|line| is_wanted(line.trim_start_matches("data: "))))
    {
        text += std::str::from_utf8(&response.chunk().await.unwrap().unwrap()).unwrap();
    }
    let field = |event: &str, name| {
        event.lines().find_map(|line| line.strip_prefix(name)).unwrap().to_owned()
    };
    text.split_terminator("\n\n")
        .map(|event| (field(event, "id: "), serde_json::from_str(&field(event, "data: ")).unwrap()))
        .collect()
}

#[tokio::test]
async fn all_three_kinds_of_file_reach_the_model_and_an_id_is_taken_once() {
    let sandbox = Sandbox::new();
    let (notes, allowed) = (
        sandbox.write("notes.txt", "one\ntwo\nthree\n"),
        sandbox.write("../allowed/a.png", small_png(3)),
    );
    let server = serve(&sandbox, &["--allow-dir", "../allowed"]);
    let (path, uploaded) = (
        session(&server).await,
        json(
            server
                .request(Method::POST, "/api/attachment?name=tall.png")
                .body(black_png(100, 5000)),
        )
        .await
        .1,
    );
    let files = json!([
        { "mimeType": "IMAGE/JPG; charset=binary", "data": base64(&jpeg_with_exif(&photo_jpeg(90, 60), 6)), "filename": "../a.jpg" },
        { "mime": "image/png", "data": base64(&small_png(2)) },
        uploaded["data"],
        { "uri": file_url(&allowed) },
        { "uri": format!("{}?start=2&end=2", file_url(&notes)), "description": "the middle" },
    ]);
    sandbox.provider.script([Answer::text("All here.")]);
    let prompt = json!({ "id": "mine", "prompt": { "text": "Look", "files": files } });
    assert_eq!(server.post(&format!("{path}/prompt"), prompt.clone()).await.0, 200);
    std::fs::remove_file(notes).unwrap();
    assert_eq!(server.post(&format!("{path}/prompt"), prompt).await.0, 200);
    assert_eq!(
        server.post(&format!("{path}/wait"), json!({})).await.1["data"]["answer"],
        "All here."
    );

    let request = sandbox.provider.take_one();
    assert!(
        request.images.len() == 6
            && !contains(&request.images[0], SECRET)
            && request.images[5] == small_png(3)
    );
    ["[Image #1: a.jpg]", "tall.png; originally 100x5000", "(the middle) -----\ntwo\n---"]
        .iter()
        .for_each(|text| assert!(request.text.contains(text), "{text}"));
}

#[tokio::test]
async fn a_bad_file_is_named_by_its_place_and_nothing_is_recorded() {
    let sandbox = Sandbox::new();
    let (outside, secret) = (sandbox.write("../outside.txt", "x"), sandbox.write(".env", "x"));
    let server = serve(&sandbox, &[]);
    let (path, good) =
        (session(&server).await, json!({ "mime": "image/png", "data": base64(&small_png(1)) }));
    let refuse = async |files: Value| {
        server
            .post(&format!("{path}/prompt"), json!({ "prompt": { "text": "x", "files": files } }))
            .await
    };

    let (status, body) = refuse(
        json!([{ "mime": "image/png", "data": "!" }, { "mimeType": "image/svg+xml", "data": "!" }]),
    )
    .await;
    let expected = "prompt.files[1] uses unsupported MIME type image/svg+xml; only PNG, JPEG, GIF and WebP images are accepted";
    assert_eq!((status, body["error"]["message"].as_str().unwrap()), (400, expected));

    let mut reference = json(server.request(Method::POST, "/api/attachment").body(small_png(2)))
        .await
        .1["data"]["attachment"]
        .clone();
    reference["width"] = 7.into();
    let mut unknown = reference.clone();
    unknown["id"] = format!("sha256:{}", "0".repeat(64)).into();
    let cases = [
        (json!({ "mime": "image/jpeg", "data": base64(&small_png(1)) }), "media_type_mismatch"),
        (json!({ "mime": "image/png", "data": "!" }), "invalid_base64"),
        (json!({ "attachment": reference }), "reference_mismatch"),
        (json!({ "attachment": unknown }), "missing_object"),
        (json!({ "attachment": { "id": "../x" } }), "invalid_request"),
        (json!({ "uri": file_url(&outside) }), "outside_project"),
        (json!({ "uri": file_url(&secret) }), "denied_file"),
        (json!({ "uri": "https://example.com/a.png" }), "unsupported_url"),
        (json!({}), "invalid_request"),
    ];
    for (file, code) in cases {
        let (status, body) = refuse(json!([good, file])).await;
        assert!(
            status == 400
                && body["error"]["code"] == code
                && body["error"]["message"].as_str().unwrap().starts_with("prompt.files[1]"),
            "{body}"
        );
    }
    assert_eq!(refuse(vec![json!({}); 65].into()).await.0, 413);
    assert_eq!(
        (
            server.get(&format!("{path}/message")).await.1,
            sandbox.provider.count(),
            sandbox.objects().len()
        ),
        (json!({ "data": [] }), 0, 1)
    );
}

#[tokio::test]
async fn only_a_caller_with_the_token_from_no_other_origin_is_served() {
    let sandbox = Sandbox::new();
    let mut server = Listening::start(&mut sandbox.command(&["serve"]));
    let printed = server.url.clone();
    let (url, token) = printed.split_once("/#token=").unwrap();
    assert!(url.starts_with("http://127.0.0.1:"));
    server.url = url.to_owned();
    assert_eq!((server.get("/api/session").await.0, server.get("/health").await.0), (401, 200));

    let status = async |name, value: &str| {
        let mut request =
            server.request(Method::GET, "/api/session").header(name, value).build().unwrap();
        request.headers_mut().insert("authorization", format!("Bearer {token}").parse().unwrap());
        reqwest::Client::builder()
            .no_proxy()
            .build()
            .unwrap()
            .execute(request)
            .await
            .unwrap()
            .status()
            .as_u16()
    };
    assert_eq!([status("origin", url).await, status("host", "localhost:9").await], [200; 2]);
    assert_eq!(
        [
            status("origin", "http://localhost:1").await,
            status("origin", "null").await,
            status("host", "evil.example").await
        ],
        [403; 3]
    );
}

#[test]
fn an_oversized_body_is_refused_before_it_is_sent() {
    use std::io::{Read, Write};
    let sandbox = Sandbox::new();
    let server = serve(&sandbox, &[]);
    let (mut socket, mut status) =
        (std::net::TcpStream::connect(&server.url["http://".len()..]).unwrap(), [0; 12]);
    write!(socket, "POST /api/attachment HTTP/1.1\r\nhost: localhost\r\nauthorization: Bearer {TOKEN}\r\ncontent-length: 268435457\r\n\r\n").unwrap();
    socket.read_exact(&mut status).unwrap();
    assert_eq!(&status, b"HTTP/1.1 413");
}

#[tokio::test]
async fn an_uploaded_image_is_served_as_immutable() {
    let sandbox = Sandbox::new();
    let server = serve(&sandbox, &[]);
    let uploaded = json(server.request(Method::POST, "/api/attachment").body(small_png(1))).await.1
        ["data"]
        .clone();
    let kept: jiff::Timestamp = uploaded["keptUntil"].as_str().unwrap().parse().unwrap();
    assert!((167..=168).contains(
        &((kept.as_millisecond() - jiff::Timestamp::now().as_millisecond()) / 3_600_000)
    ));

    let path = format!("/api/attachment/{}", uploaded["attachment"]["id"].as_str().unwrap());
    let response = server.request(Method::GET, &path).send().await.unwrap();
    let headers = response.headers().clone();
    assert!(
        headers["content-type"] == "image/png"
            && contains(headers["cache-control"].as_bytes(), "immutable")
    );
    assert_eq!(response.bytes().await.unwrap(), small_png(1));
    assert_eq!(
        json(server.request(Method::GET, &path).header("if-none-match", &headers["etag"])).await.0,
        304
    );
    assert_eq!(server.get(&format!("/api/attachment/{}", "0".repeat(64))).await.0, 404);
}

#[tokio::test]
async fn events_resume_and_a_turn_can_be_queued_behind_and_stopped() {
    let sandbox = Sandbox::new();
    sandbox.provider.script([Answer::text("Part").held(&Gate::default())]);
    let server = serve(&sandbox, &[]);
    let path = session(&server).await;
    let listen = |last: &str| {
        server.request(Method::GET, &format!("{path}/event")).header("last-event-id", last).send()
    };
    let prompt = async |id: &str| {
        server.post(&format!("{path}/prompt"), json!({ "id": id, "prompt": { "text": id } })).await
    };
    prompt("first").await;
    let before = events_until(&mut listen("0").await.unwrap(), "text").await;
    assert_eq!(
        before.iter().map(|(_, event)| &event["type"]).collect::<Vec<_>>(),
        ["queued", "started", "text"]
    );

    prompt("second").await;
    assert_eq!(server.get(&format!("{path}/inbox")).await.1["data"][0]["id"], "second");
    assert_eq!(json(server.request(Method::DELETE, &path)).await.0, 409);
    assert_eq!(json(server.request(Method::DELETE, &format!("{path}/inbox/second"))).await.0, 204);
    assert_eq!(
        server.post(&format!("{path}/interrupt"), json!({})).await.1["data"]["interrupted"],
        true
    );
    server.post(&format!("{path}/wait"), json!({})).await;
    let after = events_until(&mut listen(&before[2].0).await.unwrap(), "finished").await;
    assert_eq!(
        (&after[0].1["type"], &after[1].1["status"]),
        (&json!("queued"), &json!("cancelled"))
    );
    assert_eq!(
        events_until(&mut listen("5").await.unwrap(), "reset").await.len(),
        1,
        "what cannot be replayed is not skipped silently"
    );
}

#[tokio::test]
async fn a_reader_that_never_reads_holds_up_nothing() {
    let sandbox = Sandbox::new();
    sandbox.provider.script([Answer::text(&format!("{} ", "x".repeat(10_000)).repeat(1000))]);
    let server = serve(&sandbox, &[]);
    let path = session(&server).await;
    let _stalled = server.request(Method::GET, &format!("{path}/event")).send().await.unwrap();
    server.post(&format!("{path}/prompt"), json!({ "prompt": { "text": "Talk" } })).await;
    assert_eq!(
        server.post(&format!("{path}/wait"), json!({})).await.1["data"]["status"],
        "answered"
    );
}

#[tokio::test]
async fn sessions_are_paged_commanded_detached_compacted_exported_and_deleted() {
    let sandbox = Sandbox::new();
    sandbox.configure(json!({ "command": { "review": { "template": "Review $1" } } }));
    let server = serve(&sandbox, &[]);
    let (oldest, _, path) =
        (session(&server).await, session(&server).await, session(&server).await);
    let cursor = server.get("/api/session?limit=2").await.1["cursor"]["next"].clone();
    let last =
        server.get(&format!("/api/session?limit=2&cursor={}", cursor.as_str().unwrap())).await.1;
    assert!(
        oldest.ends_with(last["data"][0]["id"].as_str().unwrap())
            && last["cursor"]["next"].is_null()
    );

    let files =
        json!([{ "mime": "image/png", "data": base64(&small_png(1)), "filename": "a.png" }]);
    server.post(&format!("{path}/command"), json!({ "name": "review", "arguments": "this", "files": files, "model": "gemini/vision" })).await;
    server.post(&format!("{path}/wait"), json!({})).await;
    assert!(
        matches!(sandbox.provider.take_one(), request if request.text.ends_with("Review this\n") && request.images == [small_png(1)])
    );
    assert_eq!(
        server.post(&format!("{path}/detach"), json!({ "attachments": ["a.png"] })).await.1["data"]
            [0]["detached"],
        true
    );
    assert_eq!(
        server.post(&format!("{path}/compact"), json!({})).await.1["data"]["code"],
        "compacted"
    );
    assert_eq!(
        server.get(&format!("{path}/message?after=2")).await.1["data"][0]["role"],
        "summary"
    );
    assert!(
        server.get(&format!("{path}/export")).await.1["objects"][0]["url"]
            .as_str()
            .unwrap()
            .ends_with(&base64(&small_png(1)))
    );
    assert_eq!(server.get("/api/model").await.1["default"], "openai-chat/vision");
    assert_eq!(
        (json(server.request(Method::DELETE, &path)).await.0, server.get(&path).await.0),
        (204, 404)
    );
}

#[cfg(unix)]
#[tokio::test]
async fn a_shutdown_is_clean_and_the_next_start_runs_what_was_pending() {
    let sandbox = Sandbox::new();
    sandbox.provider.script([Answer::text("Part").held(&Gate::default())]);
    let mut server = serve(&sandbox, &[]);
    let path = session(&server).await;
    let mut events = server.request(Method::GET, &format!("{path}/event")).send().await.unwrap();
    for text in ["First", "Second"] {
        server.post(&format!("{path}/prompt"), json!({ "prompt": { "text": text } })).await;
    }
    events_until(&mut events, "text").await;
    sandbox.program("sh", &["-c", &format!("kill -TERM {}", server.child.id())]).status().unwrap();
    assert!(server.child.wait().unwrap().success() && sandbox.provider.count() == 1);

    let _restarted = serve(&sandbox, &[]);
    eventually("the pending prompt is sent", || sandbox.provider.count() == 2);
    assert_eq!(sandbox.provider.take_last().text, "First\nPart\nSecond\n");
}

#[tokio::test]
async fn remedies_are_worded_as_calls_and_those_calls_work() {
    let sandbox = Sandbox::new();
    sandbox.configure(json!({ "attachment": { "text": { "oversize": "refuse" } } }));
    let long = sandbox.write("long.txt", "line\n".repeat(3000));
    sandbox.write("a.png", small_png(1));
    let server = serve(&sandbox, &[]);
    let path = session(&server).await;
    let send = async |body: Value| server.post(&format!("{path}/prompt"), body).await;
    let with_file =
        |uri: String| json!({ "prompt": { "text": "@a.png", "files": [{ "uri": uri }] } });

    let error = send(with_file(file_url(&long))).await.1["error"].take();
    let [range] = error["remedies"].as_array().unwrap().as_slice() else { panic!("{error}") };
    assert_eq!(range["kind"], "choose_range");
    let query = format!("?start={}&end={}", range["first"], range["last"]);
    assert!(error["hint"].as_str().unwrap().ends_with(&query), "{error}");
    assert_eq!(send(with_file(file_url(&long) + &query)).await.0, 200);
    server.post(&format!("{path}/wait"), json!({})).await;

    let to_blind = json!({ "prompt": { "text": "More" }, "model": "openai-chat/blind" });
    let error = send(to_blind.clone()).await.1["error"].take();
    let detach = format!(r#"POST {{"all":true}} to {path}/detach"#);
    assert!(error["hint"].as_str().unwrap().ends_with(&detach), "{error}");
    server.post(&format!("{path}/detach"), json!({ "all": true })).await;
    assert_eq!(send(to_blind).await.0, 200);

    let document = server.get("/openapi.json").await.1;
    assert!(document["components"]["schemas"]["Remedy"].to_string().contains("choose_range"));
}

#[tokio::test]
async fn an_uploaded_image_keeps_its_master_and_nothing_else_passes_for_one() {
    let sandbox = Sandbox::new();
    let server = serve(&sandbox, &[]);
    let path = session(&server).await;
    let upload = async |file: Vec<u8>| {
        json(server.request(Method::POST, "/api/attachment").body(file)).await.1["data"].take()
    };
    let mut image = upload(photo_jpeg(2400, 1200)).await;
    let document = upload(crate::samples::report(1, 0).into()).await;
    let prompt = |file: &Value| json!({ "prompt": { "text": "Look", "files": [file] } });

    assert_eq!(server.post(&format!("{path}/prompt"), prompt(&image)).await.0, 200);
    eventually("the prompt is sent", || !sandbox.provider.take().is_empty());
    let history = json(server.request(Method::GET, &format!("{path}/message"))).await.1;
    assert!(history.to_string().contains(image["master"]["id"].as_str().unwrap()), "{history}");

    image["master"] = document["parts"][0]["original"].clone();
    assert_eq!(server.post(&format!("{path}/prompt"), prompt(&image)).await.0, 400);
}
