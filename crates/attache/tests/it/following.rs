//! What each front end shows of a session that another process has run, or is running.

use std::process::Child;

use attache_testkit::eventually;
use attache_testkit::provider::{Answer, Gate};
use reqwest::{Method, Response};
use serde_json::{Value, json};

use crate::sandbox::Sandbox;
use crate::serve::serve;

/// A session whose only turn has failed.
fn failed_session(sandbox: &Sandbox) -> String {
    sandbox.provider.script([Answer::error(402, json!({ "message": "Out of credit" }))]);
    sandbox.run(&["run", "First"]).fails(1, &["provider_quota"]);
    sandbox.sessions().remove(0)
}

/// Starts `attache run`, and returns once it has said `words` and waits at the gate.
fn start_turn(sandbox: &Sandbox, id: &str, words: &str, gate: &Gate) -> Child {
    sandbox.provider.script([Answer::text(words).held(gate)]);
    let child = sandbox.command(&["run", "-s", id, "Next"]).spawn().unwrap();
    let running = format!("## running\n{words}");
    eventually("the turn has spoken", || {
        sandbox.run(&["session", "show", id]).ok().stdout.contains(&running)
    });
    child
}

struct Stream {
    response: Response,
    unread: String,
}

impl Stream {
    async fn next(&mut self) -> Value {
        while !self.unread.contains("\n\n") {
            let chunk = self.response.chunk().await.unwrap().unwrap();
            self.unread += std::str::from_utf8(&chunk).unwrap();
        }
        let end = self.unread.find("\n\n").unwrap() + 2;
        let frame: String = self.unread.drain(..end).collect();
        serde_json::from_str(frame.strip_prefix("data: ").unwrap()).unwrap()
    }
}

#[test]
fn session_show_says_how_a_turn_failed() {
    let sandbox = Sandbox::new();
    let id = failed_session(&sandbox);
    let shown = sandbox.run(&["session", "show", &id]).ok().stdout;
    assert!(shown.contains("First\n\n## failed\nerror[provider_quota]"), "{shown}");
    assert!(shown.contains("with -m"), "{shown}");
}

#[tokio::test]
async fn the_stream_starts_with_the_snapshot_and_goes_on_from_there() {
    let sandbox = Sandbox::new();
    let id = failed_session(&sandbox);
    let server = serve(&sandbox, &[]);
    let gate = Gate::default();
    let mut other = start_turn(&sandbox, &id, "Halfway", &gate);

    let snapshot = server.get(&format!("/api/session/{id}/snapshot")).await.1["data"].take();
    assert_eq!(snapshot["running"]["text"], "Halfway");
    assert!(snapshot["turns"][0]["error"]["hint"].as_str().unwrap().contains("GET /api/model"));
    let request = server.request(Method::GET, &format!("/api/session/{id}/follow"));
    let mut stream = Stream { response: request.send().await.unwrap(), unread: String::new() };
    assert_eq!(
        stream.next().await,
        json!({ "type": "snapshot", "session": id, "snapshot": snapshot })
    );

    gate.open();
    assert!(other.wait().unwrap().success());
    let event = stream.next().await;
    assert!(event["type"] == "finished" && event["answer"] == "Halfway", "{event}");
    assert_eq!(server.get("/api/session/ses_none/follow").await.0, 404);
}

#[cfg(unix)]
#[test]
fn the_terminal_client_shows_other_processes_and_loses_nothing_when_reopened() {
    use crate::terminal::{IDLE, open};

    let sandbox = Sandbox::new();
    let id = failed_session(&sandbox);
    let mut terminal = open(&sandbox, &["-s", &id], &[]);
    assert!(terminal.shows("provider_quota").contains("/model"));

    let gate = Gate::default();
    let mut other = start_turn(&sandbox, &id, "Elsewhere", &gate);
    terminal.shows("Elsewhere");
    let late = attache_testkit::terminal::Terminal::start(&sandbox.command(&["-s", &id]));
    late.shows("Elsewhere");
    gate.open();
    assert!(other.wait().unwrap().success());
    assert_eq!(late.shows(IDLE).matches("Elsewhere").count(), 1);
    drop(late);

    let never = Gate::default();
    sandbox.provider.script([Answer::text("Halfway").held(&never)]);
    terminal.press("More\r").shows("Halfway");
    terminal.press("\x1b").shows("interrupted");
    let reopened = open(&sandbox, &["-s", &id], &[]).shows("interrupted");
    assert!(reopened.contains("Halfway"), "{reopened}");
    assert!(
        sandbox.run(&["session", "show", &id]).ok().stdout.contains("Halfway\n\n## interrupted")
    );
}
