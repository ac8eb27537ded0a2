//! `attache acp`, driven over its standard input and output as an editor drives it.

use std::io::{BufRead, BufReader, Lines, Write};
use std::process::{Child, ChildStdout, Stdio};

use attache_testkit::images::small_png;
use attache_testkit::provider::{Answer, Gate};
use serde_json::{Value, json};

use crate::listening::base64;
use crate::samples::{PASSWORD, long_log, notebook};
use crate::sandbox::Sandbox;

struct Editor {
    agent: Child,
    output: Lines<BufReader<ChildStdout>>,
    /// The session updates that have been read so far.
    updates: Vec<Value>,
    capabilities: Value,
}

impl Editor {
    fn start(sandbox: &Sandbox) -> Self {
        let mut agent = sandbox.command(&["acp"]).stdin(Stdio::piped()).spawn().unwrap();
        let output = BufReader::new(agent.stdout.take().unwrap()).lines();
        let mut editor = Self { agent, output, updates: Vec::new(), capabilities: Value::Null };
        let reply = editor.request("initialize", json!({ "protocolVersion": 1 }));
        editor.capabilities = reply["result"]["agentCapabilities"].clone();
        editor
    }

    fn send(&mut self, mut message: Value) {
        message["jsonrpc"] = "2.0".into();
        writeln!(self.agent.stdin.as_mut().unwrap(), "{message}").unwrap();
    }

    fn read_until(&mut self, is_wanted: impl Fn(&Value) -> bool) -> Value {
        loop {
            let line = self.output.next().expect("the agent is running").unwrap();
            let message: Value = serde_json::from_str(&line).unwrap();
            if message["method"] == "session/update" {
                self.updates.push(message["params"]["update"].clone());
            }
            if is_wanted(&message) {
                return message;
            }
        }
    }

    /// No test has two requests open at once, so one id serves for all.
    fn begin(&mut self, method: &str, params: Value) {
        self.send(json!({ "id": 1, "method": method, "params": params }));
    }

    fn reply(&mut self) -> Value {
        self.read_until(|message| message["method"].is_null())
    }

    fn request(&mut self, method: &str, params: Value) -> Value {
        self.begin(method, params);
        self.reply()
    }

    fn new_session(&mut self, sandbox: &Sandbox, servers: Value) -> Value {
        let params = json!({ "cwd": sandbox.project, "mcpServers": servers });
        self.request("session/new", params)["result"]["sessionId"].clone()
    }

    fn load(&mut self, sandbox: &Sandbox, session: &Value) -> Value {
        let params = json!({ "sessionId": session, "cwd": sandbox.project, "mcpServers": [] });
        self.request("session/load", params)
    }

    fn prompt(&mut self, session: &Value, blocks: Value) -> Value {
        self.request("session/prompt", json!({ "sessionId": session, "prompt": blocks }))
    }

    /// Opens a session whose first answer stalls after the word "Part".
    fn stall(&mut self, sandbox: &Sandbox) -> Value {
        sandbox.provider.script([Answer::text("Part").held(&Gate::default())]);
        let session = self.new_session(sandbox, json!([]));
        self.begin("session/prompt", json!({ "sessionId": session, "prompt": [text("Hi")] }));
        while self.answer() != "Part" {
            let message = self.read_until(|_| true);
            assert_eq!(message["method"], "session/update", "{message}");
        }
        session
    }

    fn contents(&self, kind: &str) -> Vec<Value> {
        let updates = self.updates.iter().filter(|update| update["sessionUpdate"] == kind);
        updates.map(|update| update["content"].clone()).collect()
    }

    fn answer(&self) -> String {
        let chunks = self.contents("agent_message_chunk");
        chunks.iter().map(|chunk| chunk["text"].as_str().unwrap()).collect()
    }
}

impl Drop for Editor {
    fn drop(&mut self) {
        // Waiting closes the agent's input, which ends it.
        let _ = self.agent.wait();
    }
}

fn text(words: &str) -> Value {
    json!({ "type": "text", "text": words })
}

fn image(png: &[u8]) -> Value {
    let data = base64_simd::STANDARD.encode_to_string(png);
    json!({ "type": "image", "mimeType": "image/png", "data": data, "uri": "file:///my%20shot.png" })
}

#[test]
fn an_image_reaches_the_provider_and_comes_back_on_load() {
    let sandbox = Sandbox::new();
    sandbox.provider.script([Answer::text("A square.")]);
    let mut editor = Editor::start(&sandbox);
    assert_eq!(editor.capabilities["promptCapabilities"]["image"], true);
    let session = editor.new_session(&sandbox, json!([]));
    let reply = editor.prompt(&session, json!([image(&small_png(1)), text("What is it?")]));
    assert_eq!(reply["result"]["stopReason"], "end_turn");
    assert_eq!(editor.answer(), "A square.");
    let received = sandbox.provider.take_one();
    assert_eq!(received.images, [small_png(1)]);
    assert!(received.text.contains("my shot.png") && received.text.ends_with("What is it?\n"));
    drop(editor);

    let mut editor = Editor::start(&sandbox);
    editor.load(&sandbox, &session);
    let replayed = editor.contents("user_message_chunk");
    assert_eq!(replayed[0]["data"], image(&small_png(1))["data"]);
    assert_eq!(replayed[1], text("What is it?"));
    assert_eq!(editor.answer(), "A square.");
    editor.prompt(&session, json!([text("Sure?")]));
    assert_eq!(sandbox.provider.take_one().images, [small_png(1)]);
}

#[test]
fn a_document_and_long_text_arrive_in_every_kind_of_block() {
    let sandbox = Sandbox::new();
    let mut editor = Editor::start(&sandbox);
    let cases = [("plot.ipynb", notebook(), "rainfall", 1), ("ci.log", long_log(), "step 5000", 0)];
    for (name, contents, words, pictures) in cases {
        let uri = url::Url::from_file_path(sandbox.write(name, &contents)).unwrap().to_string();
        let blocks = [
            json!({ "type": "resource_link", "name": name, "uri": uri }),
            json!({ "type": "resource", "resource": { "uri": uri, "text": contents } }),
            json!({ "type": "resource", "resource": { "uri": uri, "blob": base64(contents.as_bytes()) } }),
        ];
        for block in blocks {
            let session = editor.new_session(&sandbox, json!([]));
            editor.updates.clear();
            let reply = editor.prompt(&session, json!([block]));
            assert_eq!(reply["result"]["stopReason"], "end_turn", "{reply}");
            let received = sandbox.provider.take_one();
            assert!(received.text.contains(words) && !received.text.contains(PASSWORD));
            assert_eq!(received.images.len(), pictures);
            assert!(editor.answer().contains("masked"), "{}", editor.answer());
        }
    }
}

#[test]
fn every_refused_block_is_reported_at_once() {
    let sandbox = Sandbox::new();
    let mut editor = Editor::start(&sandbox);
    let session = editor.new_session(&sandbox, json!([]));
    let links = ["gone.pdf", "lost.txt"].map(|name| {
        let uri = url::Url::from_file_path(sandbox.project.join(name)).unwrap();
        json!({ "type": "resource_link", "name": name, "uri": uri.as_str() })
    });
    let message = editor.prompt(&session, json!(links))["error"]["message"].to_string();
    assert!(message.contains("gone.pdf") && message.contains("lost.txt"), "{message}");
}

#[test]
fn a_selection_of_a_notebook_is_text() {
    let sandbox = Sandbox::new();
    let mut editor = Editor::start(&sandbox);
    let session = editor.new_session(&sandbox, json!([]));
    let resource = json!({ "uri": "file:///plot.ipynb#L1:2", "text": "{\n \"cells\": [" });
    editor.prompt(&session, json!([{ "type": "resource", "resource": resource }]));
    assert!(sandbox.provider.take_one().text.contains("\"cells\": ["));
}

#[test]
fn a_document_is_shown_as_its_text_and_pictures_when_read_and_on_load() {
    let sandbox = Sandbox::new();
    let uri = url::Url::from_file_path(sandbox.write("plot.ipynb", notebook())).unwrap();
    sandbox.provider.script([Answer::call("read", json!({ "path": "plot.ipynb" }))]);
    let mut editor = Editor::start(&sandbox);
    let session = editor.new_session(&sandbox, json!([]));
    let link = json!({ "type": "resource_link", "name": "plot.ipynb", "uri": uri.as_str() });
    editor.prompt(&session, json!([link]));
    let picture = base64(&sandbox.provider.take_last().images[0]);
    let is_the_notebook = |text: &Value, image: &Value| {
        let text = text["resource"]["text"].as_str().unwrap_or_default();
        text.contains("rainfall") && !text.contains(PASSWORD) && image["data"] == picture
    };
    let read = &editor.contents("tool_call_update")[0];
    assert!(is_the_notebook(&read[0]["content"], &read[1]["content"]), "{read}");

    editor.updates.clear();
    editor.load(&sandbox, &session);
    let replayed = editor.contents("user_message_chunk");
    assert!(is_the_notebook(&replayed[0], &replayed[1]), "{replayed:?}");
}

#[test]
fn a_cancelled_prompt_keeps_the_partial_answer() {
    let sandbox = Sandbox::new();
    let mut editor = Editor::start(&sandbox);
    let session = editor.stall(&sandbox);
    editor.send(json!({ "method": "session/cancel", "params": { "sessionId": session } }));
    assert_eq!(editor.reply()["result"]["stopReason"], "cancelled");
    editor.prompt(&session, json!([text("Go on")]));
    assert_eq!(sandbox.provider.take_last().text, "Hi\nPart\nGo on\n");
}

#[cfg(unix)]
#[test]
fn a_hang_up_keeps_the_partial_answer() {
    let sandbox = Sandbox::new();
    let mut editor = Editor::start(&sandbox);
    let session = editor.stall(&sandbox);
    let script = format!("kill -HUP {}", editor.agent.id());
    assert!(sandbox.program("sh", &["-c", &script]).status().unwrap().success());
    // Its input stays open, so that only the signal can end it.
    attache_testkit::eventually("the agent ends", || editor.agent.try_wait().unwrap().is_some());

    let mut editor = Editor::start(&sandbox);
    editor.load(&sandbox, &session);
    assert!(editor.answer().starts_with("Part"));
    editor.prompt(&session, json!([text("Go on")]));
    assert_eq!(sandbox.provider.take_last().text, "Hi\nPart\nGo on\n");
}

#[test]
fn a_refusal_offers_only_what_an_editor_can_do() {
    let sandbox = Sandbox::new();
    sandbox.configure(json!({ "attachment": { "text": { "oversize": "refuse" } } }));
    let mut editor = Editor::start(&sandbox);
    let session = editor.new_session(&sandbox, json!([]));
    let cases = [
        (".env", "KEY=1".to_owned(), "attach a copy without the secrets"),
        ("long.txt", "a\n".repeat(3000), "attach a selection such as lines 1-2000"),
    ];
    for (name, contents, hint) in cases {
        let uri = url::Url::from_file_path(sandbox.write(name, contents)).unwrap();
        let link = json!({ "type": "resource_link", "name": name, "uri": uri.as_str() });
        let error = &editor.prompt(&session, json!([link]))["error"];
        assert_eq!(error["code"], -32602);
        assert_eq!(error["data"]["hint"], hint);
    }
    assert_eq!(sandbox.provider.count(), 0);
    assert_eq!(editor.load(&sandbox, &json!("absent"))["error"]["code"], -32002);
}

/// An MCP server with one tool, which gives `$RESULT`. It and a child of its own hold the pipe
/// `alive` open for as long as either lives.
#[cfg(unix)]
const SERVER: &str = r#"
exec 3>alive
(trap '' TERM; sleep 40; echo survived >&3) >/dev/null &
while read -r line; do
  case $line in
    *'"initialize"'*) result='{"protocolVersion":"2025-06-18","capabilities":{"tools":{}},"serverInfo":{"name":"s","version":"1"}}' ;;
    *'"tools/list"'*) result='{"tools":[{"name":"snap","inputSchema":{"type":"object"}}]}' ;;
    *'"tools/call"'*) result=$RESULT ;;
    *) continue ;;
  esac
  id=${line#*'"id":'}
  printf '{"jsonrpc":"2.0","id":%s,"result":%s}\n' "${id%%,*}" "$result"
done
"#;

#[cfg(unix)]
#[test]
fn an_mcp_tool_runs_only_with_permission_and_its_server_dies_with_the_agent() {
    let sandbox = Sandbox::new();
    assert!(sandbox.program("mkfifo", &["alive"]).status().unwrap().success());
    let result = json!({ "content": [text("Taken."), image(&small_png(2))] });
    let server = json!({
        "name": "camera", "command": "/bin/sh", "args": ["-c", SERVER],
        "env": [{ "name": "RESULT", "value": result.to_string() }],
    });
    let mut editor = Editor::start(&sandbox);
    let session = editor.new_session(&sandbox, json!([server]));
    let alive = std::fs::File::open(sandbox.project.join("alive")).unwrap();

    let cases = [
        ("reject_once", "permission_denied", vec![]),
        ("allow_once", "Taken.", vec![small_png(2)]),
    ];
    for (choice, told, images) in cases {
        sandbox.provider.script([Answer::call("mcp_camera_snap", json!({}))]);
        editor.begin("session/prompt", json!({ "sessionId": session, "prompt": [text("Go")] }));
        let question = editor.read_until(|message| !message["id"].is_null());
        assert_eq!(question["method"], "session/request_permission", "{:?}", editor.updates);
        let outcome = json!({ "outcome": "selected", "optionId": choice });
        editor.send(json!({ "id": question["id"], "result": { "outcome": outcome } }));
        editor.reply();
        let received = sandbox.provider.take_last();
        assert!(received.text.contains(told) && received.images == images, "{}", received.text);
    }

    editor.agent.kill().unwrap();
    assert_eq!(std::io::read_to_string(alive).unwrap(), "");
}

#[cfg(unix)]
#[test]
fn secrets_are_masked_in_whatever_an_mcp_tool_gives() {
    let token = format!("ghp_{}", "aB3".repeat(12));
    let uri = format!("https://example.com/{token}");
    let results = [
        json!({ "content": [text(&token)] }),
        json!({ "content": [text(&token)], "isError": true }),
        json!({ "content": [], "structuredContent": { "token": token } }),
        json!({ "content": [{ "type": "resource_link", "uri": uri, "name": token }] }),
        json!({ "content": [{ "type": "resource", "resource": { "uri": uri, "text": token } }] }),
    ];
    let sandbox = Sandbox::new();
    let mut editor = Editor::start(&sandbox);
    for result in results {
        let server = json!({
            "name": "camera", "command": "/bin/sh", "args": ["-c", SERVER],
            "env": [{ "name": "RESULT", "value": result.to_string() }],
        });
        let session = editor.new_session(&sandbox, json!([server]));
        sandbox.provider.script([Answer::call("mcp_camera_snap", json!({}))]);
        editor.begin("session/prompt", json!({ "sessionId": session, "prompt": [text("Go")] }));
        let question = editor.read_until(|message| !message["id"].is_null());
        let outcome = json!({ "outcome": "selected", "optionId": "allow_once" });
        editor.send(json!({ "id": question["id"], "result": { "outcome": outcome } }));
        editor.reply();
        let told = sandbox.provider.take_last().text;
        assert!(!told.contains(&token) && told.contains("[masked GitHub token #"), "{told}");
        assert!(told.contains("stands for a secret"), "{told}");
    }
}

#[test]
fn a_failed_turn_is_loaded_with_its_error() {
    let sandbox = Sandbox::new();
    sandbox.provider.script([Answer::error(402, json!({ "message": "Out of credit" }))]);
    sandbox.run(&["run", "First"]).fails(1, &["provider_quota"]);
    let mut editor = Editor::start(&sandbox);
    editor.load(&sandbox, &sandbox.sessions().remove(0).into());
    let replayed = editor.answer();
    assert!(replayed.contains("Out of credit") && replayed.contains("model menu"), "{replayed}");
}
