use std::io::{self, BufRead, BufReader, Read, Write};
use std::net::{TcpListener, TcpStream};

use attache_testkit::containers::{SECRET, jpeg_with_exif};
use attache_testkit::contains;
use attache_testkit::images::{decode, photo_jpeg, png_of_size, small_png};
use attache_testkit::provider::{APIS, Answer, Gate, Limits};
use reqwest::Method;
use serde_json::{Value, json};

use crate::listening::{Listening, base64};
use crate::recordings::animation;
use crate::sandbox::Sandbox;

fn proxy(sandbox: &Sandbox, more: &[&str]) -> Listening {
    Listening::start(
        &mut sandbox.command(&[&["proxy", "--upstream", sandbox.provider.origin()], more].concat()),
    )
}

async fn send(proxy: &Listening, api: &str, body: impl ToString) -> reqwest::Response {
    let path = match api {
        "openai-chat" => "/v1/chat/completions",
        "openai-responses" => "/v1/responses",
        "anthropic" => "/v1/messages?beta=true",
        _ => "/v1/models/vision:streamGenerateContent?alt=sse",
    };
    let request = proxy.request(Method::POST, path).header("anthropic-version", "1");
    request.body(body.to_string()).send().await.unwrap()
}

/// Every image is declared as a GIF, whatever it is.
fn image(api: &str, bytes: &[u8]) -> Value {
    let (data, url) = (base64(bytes), format!("data:image/gif;base64,{}", base64(bytes)));
    match api {
        "openai-chat" => json!({ "type": "image_url", "image_url": { "url": url } }),
        "openai-responses" => json!({ "type": "input_image", "image_url": url }),
        "anthropic" => {
            json!({ "type": "image", "source": { "type": "base64", "media_type": "image/gif", "data": data } })
        }
        _ => json!({ "inlineData": { "mimeType": "image/gif", "data": data } }),
    }
}

fn user(api: &str, blocks: Value) -> Value {
    json!({ "role": "user", (if api == "gemini" { "parts" } else { "content" }): blocks })
}

/// A tool call, and a result that holds `images`.
fn tool_round(api: &str, images: Value) -> Vec<Value> {
    match api {
        "openai-chat" => vec![
            json!({ "role": "assistant", "tool_calls": [{ "id": "c", "function": { "name": "t", "arguments": "{}" } }] }),
            json!({ "role": "tool", "tool_call_id": "c", "content": "done" }),
            user(api, images),
        ],
        "openai-responses" => vec![
            json!({ "type": "function_call", "call_id": "c", "name": "t", "arguments": "{}" }),
            json!({ "type": "function_call_output", "call_id": "c", "output": images }),
        ],
        "anthropic" => vec![
            json!({ "role": "assistant", "content": [{ "type": "tool_use", "id": "c", "name": "t", "input": {} }] }),
            user(api, json!([{ "type": "tool_result", "tool_use_id": "c", "content": images }])),
        ],
        _ => vec![
            json!({ "role": "model", "parts": [{ "functionCall": { "name": "t", "args": {} }, "thoughtSignature": "s" }] }),
            user(
                api,
                json!([{ "functionResponse": { "name": "t", "response": {}, "parts": images } }]),
            ),
        ],
    }
}

fn body(api: &str, messages: &[Value]) -> Value {
    let key = match api {
        "openai-responses" => "input",
        "gemini" => "contents",
        _ => "messages",
    };
    json!({ "model": "vision", "max_tokens": 9, "stream": true, key: messages })
}

#[tokio::test]
async fn images_are_cleaned_in_every_format_and_in_tool_results() {
    let sandbox = Sandbox::new();
    let proxy = proxy(&sandbox, &[]);
    let (tagged, wide) = (jpeg_with_exif(&photo_jpeg(90, 60), 6), photo_jpeg(2400, 120));
    for api in APIS {
        let results = json!([
            image(api, &tagged[..400]),
            image(api, &wide),
            image(api, b"?"),
            image(api, &tagged)
        ]);
        let messages =
            [vec![user(api, json!([image(api, &tagged)]))], tool_round(api, results)].concat();
        assert_eq!(
            send(&proxy, api, body(api, &messages)).await.status(),
            200,
            "{:?}",
            sandbox.provider.take()[0].fault
        );
        let received = sandbox.provider.take_one();
        let sizes: Vec<_> = received
            .images
            .iter()
            .map(|image| decode(image))
            .map(|image| (image.width(), image.height()))
            .collect();
        assert_eq!(sizes, [(60, 90), (2000, 100), (60, 90)], "{api}");
        assert!(!received.images.iter().any(|image| contains(image, SECRET)));
        for label in [
            "[Image #2 is not shown: it cannot be decoded",
            "[Image #3; originally 2400x120, scaled to 2000x100]",
            "[Image #4 is not",
        ] {
            assert!(received.text.contains(label), "{api}: {}", received.text);
        }
    }
    assert!(!sandbox.data.exists(), "nothing is written to disk");
}

#[tokio::test]
async fn an_animation_goes_as_its_first_frame_and_is_labelled_so() {
    let sandbox = Sandbox::new();
    let (proxy, api) = (proxy(&sandbox, &[]), "anthropic");
    let images = json!([image(api, &animation(&[0, 200])), image(api, &animation(&[100]))]);
    assert_eq!(send(&proxy, api, body(api, &[user(api, images)])).await.status(), 200);
    let received = sandbox.provider.take_one();
    let label = "[Image #1; an animation, of which only the first frame is shown]";
    assert_eq!(received.images.len(), 2);
    assert!(received.text.contains(label) && !received.text.contains("#2"), "{}", received.text);
}

#[tokio::test]
async fn what_is_not_an_image_keeps_its_bytes_and_the_answer_streams() {
    let sandbox = Sandbox::new();
    let (proxy, gate, api) = (proxy(&sandbox, &[]), Gate::default(), "anthropic");
    let start = r#"{ "model":"vision", "max_tokens":9, "x":[1.50,12345678901234567890123,"\u00e9\\"], "messages" : ["#;
    let plain = format!(r#"{start}{{"role":"user","content":"the \"image\""}}] }}"#);
    sandbox.provider.script([Answer::text("Early").held(&gate)]);
    let (mut response, mut seen) = (send(&proxy, api, &plain).await, Vec::new());
    while !contains(&seen, "text_delta") {
        seen.extend(response.chunk().await.unwrap().unwrap());
    }
    gate.open();
    let received = sandbox.provider.take_one();
    assert_eq!((&*received.body, &*received.path), (plain.as_bytes(), "/v1/messages?beta=true"));
    assert_eq!(received.headers["authorization"], "Bearer test-token");

    let picture = image(api, &small_png(1));
    let mut round = tool_round(api, json!([picture]));
    round[0]["content"][0]["input"] = json!({ "content": [picture] });
    send(
        &proxy,
        api,
        format!(r#"{start}{{"role":"user","content":"Go"}},{},{}]}}"#, round[0], round[1]),
    )
    .await;
    let received = sandbox.provider.take_one();
    assert!(
        received.body.starts_with(start.as_bytes())
            && contains(&received.body, round[0].to_string())
    );
}

#[tokio::test]
async fn replicas_agree_and_the_prefix_and_its_signatures_hold_over_120_turns() {
    let sandbox = Sandbox::new();
    let (replicas, api) = ([proxy(&sandbox, &[]), proxy(&sandbox, &[])], "anthropic");
    let (mut messages, mut before, mut changes) = (Vec::new(), Vec::new(), 0);
    for turn in 0..120 {
        messages.push(user(api, json!([image(api, &small_png(turn))])));
        sandbox.provider.script([Answer::text("Seen").reasoned()]);
        let answer = send(&replicas[0], api, body(api, &messages)).await.text().await.unwrap();
        let received = sandbox.provider.take_one();
        if turn % 13 == 0 {
            send(&replicas[1], api, body(api, &messages)).await;
            assert!(sandbox.provider.take_one().body == received.body);
        }
        let holds = received.messages.starts_with(&before);
        assert_eq!(contains(&received.body, "signed-"), holds && turn > 0);
        (changes, before) = (changes + u32::from(!holds), received.messages);
        let signature = answer.split('"').find(|word| word.starts_with("signed-")).unwrap();
        let thinking = json!({ "type": "thinking", "thinking": "", "signature": signature });
        messages.push(json!({ "role": "assistant", "content": [thinking, { "type": "text", "text": "Seen" }] }));
    }
    assert!((1..=15).contains(&changes), "{changes}");
}

#[tokio::test]
async fn a_refusal_is_planned_again_and_one_that_stands_is_passed_on() {
    let sandbox = Sandbox::new();
    let proxy = proxy(&sandbox, &[]);
    sandbox.provider.set_limits(Limits { body_bytes: 400_000, ..Limits::default() });
    for api in APIS {
        let mut messages = vec![user(api, json!([image(api, &small_png(0))]))];
        messages.extend(
            (1..8).flat_map(|seed| tool_round(api, json!([image(api, &png_of_size(60, seed))]))),
        );
        assert_eq!(send(&proxy, api, body(api, &messages)).await.status(), 200);
        let received = sandbox.provider.take();
        assert_eq!(
            (received[0].status, received[0].images.last()),
            (413, received[1].images.last())
        );
        assert!(received[1].text.contains("[Image #2; no longer shown]"));

        sandbox.provider.script([
            Answer::error(400, json!({ "message": "no" })),
            Answer::error(400, json!({ "message": "still no" })),
        ]);
        let response =
            send(&proxy, api, body(api, &messages[..1 + tool_round(api, json!([])).len()])).await;
        assert_eq!(
            (response.status().as_u16(), response.text().await.unwrap().contains("still no")),
            (400, true)
        );
        assert_eq!(
            sandbox.provider.take().iter().map(|request| request.images.len()).collect::<Vec<_>>(),
            [2, 1]
        );
    }
}

#[tokio::test]
async fn a_large_screenshot_keeps_its_size_for_as_long_as_the_route_accepts_it() {
    let sandbox = Sandbox::new();
    let (proxy, api) = (proxy(&sandbox, &["-m", "openrouter/none"]), "anthropic");
    let by_name = Listening::start(
        sandbox
            .command(&["proxy", "--upstream", sandbox.provider.origin()])
            .env_remove("OLLAMA_HOST")
            .env("ATTACHE_CONFIG", sandbox.write("empty.json", "")),
    );
    sandbox.provider.set_limits(Limits { side: 8000, images: 100, ..Limits::default() });
    for (proxy, others, width) in [(&by_name, 19, 2560), (&by_name, 20, 2000), (&proxy, 0, 2000)] {
        let images = std::iter::once(photo_jpeg(2560, 128)).chain((0..others).map(small_png));
        let mut request = body(api, &[user(api, images.map(|bytes| image(api, &bytes)).collect())]);
        request["model"] = "claude-opus-5-6".into();
        send(proxy, api, request).await;
        assert_eq!(decode(&sandbox.provider.take_one().images[0]).width(), width);
    }
}

#[tokio::test]
async fn web_pages_and_bodies_that_cannot_be_read_are_refused() {
    let sandbox = Sandbox::new();
    let proxy = proxy(&sandbox, &[]);
    let cases = [
        ("origin", "http://a.example", 403),
        ("host", "a.example", 403),
        ("content-encoding", "zstd", 415),
        ("upgrade", "websocket", 426),
    ];
    for (name, value, status) in cases {
        let request = proxy.request(Method::POST, "/v1/responses").header(name, value).body("{}");
        assert_eq!(request.send().await.unwrap().status(), status);
    }
    assert_eq!(sandbox.provider.count(), 0);
    sandbox.provider.set_page("/v1/models", json!([1]));
    assert_eq!(proxy.get("/v1/models").await, (200, json!([1])));
}

#[tokio::test]
async fn an_image_is_cleaned_under_another_type_or_in_a_rarer_shape() {
    let sandbox = Sandbox::new();
    let (proxy, tagged) = (proxy(&sandbox, &[]), base64(&jpeg_with_exif(&photo_jpeg(90, 60), 6)));
    let url_safe = tagged.replace('+', "-").replace('/', "_");
    let parts =
        json!([{ "inline_data": { "mime_type": "application/octet-stream", "data": url_safe } }]);
    let file =
        json!([{ "type": "input_file", "file_data": format!("data:image/jpeg;base64,{tagged}") }]);
    let cases = [
        ("gemini", json!({ "generateContentRequest": { "contents": user("gemini", parts) } })),
        ("openai-responses", json!({ "input": [user("openai-responses", file)] })),
    ];
    for (api, request) in cases {
        send(&proxy, api, request).await;
        let body = &sandbox.provider.take()[0].body;
        assert!(
            contains(body, "image/jpeg")
                && contains(body, "/9j/")
                && !contains(body, &tagged[..200]),
            "{api}"
        );
    }
}

/// How a server turns away a body that is over its limit, without reading all of it.
#[derive(Clone, Copy, Debug)]
enum EarlyRefusal {
    Status413,
    HangUp,
}

impl EarlyRefusal {
    const LIMIT: u64 = 6 << 20;

    /// Starts such a server, and gives its origin.
    fn listen(self) -> String {
        let listener = TcpListener::bind("127.0.0.1:0").unwrap();
        let origin = format!("http://{}", listener.local_addr().unwrap());
        std::thread::spawn(move || {
            for connection in listener.incoming().flatten() {
                // The client may go away first.
                drop(self.serve(&connection));
            }
        });
        origin
    }

    /// A body within the limit is sent back as the answer.
    fn serve(self, mut connection: &TcpStream) -> io::Result<()> {
        let mut reader = BufReader::new(connection);
        let head =
            reader.by_ref().lines().map_while(Result::ok).take_while(|line| !line.is_empty());
        let lengths = head.filter_map(|line| line.strip_prefix("content-length: ")?.parse().ok());
        let length: u64 = lengths.last().unwrap_or(0);
        let mut body = Vec::new();
        let status = match self {
            _ if length <= Self::LIMIT => {
                reader.take(length).read_to_end(&mut body)?;
                200
            }
            Self::Status413 => 413,
            Self::HangUp => return reader.take(1 << 20).read_to_end(&mut body).map(drop),
        };
        let head = format!(
            "HTTP/1.1 {status} -\r\nconnection: close\r\ncontent-length: {}\r\n\r\n",
            body.len()
        );
        connection.write_all(&[head.as_bytes(), &body].concat())
    }
}

#[tokio::test]
async fn a_body_that_is_refused_before_it_is_all_sent_is_planned_again() {
    let sandbox = Sandbox::new();
    let api = "anthropic";
    // Together they are more than a connection's buffers hold, so the proxy is still writing.
    let round = tool_round(api, json!([image(api, &png_of_size(700, 1))]));
    let messages: Vec<_> = std::iter::repeat_n(round, 14).flatten().collect();
    for refusal in [EarlyRefusal::Status413, EarlyRefusal::HangUp] {
        let proxy =
            Listening::start(&mut sandbox.command(&["proxy", "--upstream", &refusal.listen()]));
        let response = send(&proxy, api, body(api, &messages)).await;
        assert_eq!(response.status(), 200, "{refusal:?}");
        let accepted = response.text().await.unwrap();
        assert!(accepted.contains("[Image #1; no longer shown]"), "{refusal:?}");
        assert!(accepted.contains("image/png"), "{refusal:?}");
    }
}
