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

#[tokio::test]
async fn a_turn_whose_process_is_killed_ends_for_its_followers_and_keeps_its_words() {
    let sandbox = Sandbox::new();
    let id = failed_session(&sandbox);
    let server = serve(&sandbox, &[]);
    let never = Gate::default();
    let mut other = start_turn(&sandbox, &id, "Halfway", &never);
    let request = server.request(Method::GET, &format!("/api/session/{id}/follow"));
    let mut stream = Stream { response: request.send().await.unwrap(), unread: String::new() };
    assert_eq!(stream.next().await["snapshot"]["running"]["text"], "Halfway");

    other.kill().unwrap();
    other.wait().unwrap();
    let event = stream.next().await;
    assert!(event["status"] == "interrupted" && event["answer"] == "Halfway", "{event}");
}

#[test]
fn whoever_comes_after_a_killed_process_finds_what_it_had_said() {
    let sandbox = Sandbox::new();
    let id = failed_session(&sandbox);
    let never = Gate::default();
    let kill_after = |words| {
        let mut other = start_turn(&sandbox, &id, words, &never);
        other.kill().unwrap();
        other.wait().unwrap();
    };
    kill_after("Halfway");
    let shown = sandbox.run(&["session", "show", &id]).ok().stdout;
    assert!(shown.contains("Halfway\n\n## interrupted") && !shown.contains("running"), "{shown}");

    kill_after("Nearly");
    sandbox.run(&["run", "-s", &id, "Go on"]).ok();
    let sent = sandbox.provider.take().pop().unwrap().text;
    assert!(sent.ends_with("Halfway\nNext\nNearly\nGo on\n"), "{sent}");
}

#[tokio::test]
async fn the_stream_ends_when_its_session_is_deleted() {
    let sandbox = Sandbox::new();
    let id = failed_session(&sandbox);
    let server = serve(&sandbox, &[]);
    let request = server.request(Method::GET, &format!("/api/session/{id}/follow"));
    let response = request.send().await.unwrap();
    let deletion = server.request(Method::DELETE, &format!("/api/session/{id}"));
    assert!(deletion.send().await.unwrap().status().is_success());
    assert_eq!(response.text().await.unwrap().matches("data: ").count(), 1);
}

#[cfg(unix)]
#[test]
fn the_terminal_client_cannot_stop_another_process_and_runs_its_own_prompt_afterwards() {
    let sandbox = Sandbox::new();
    let id = failed_session(&sandbox);
    let mut terminal = crate::terminal::open(&sandbox, &["-s", &id], &[]);
    let gate = Gate::default();
    let mut other = start_turn(&sandbox, &id, "Elsewhere", &gate);
    terminal.shows("Elsewhere");
    sandbox.provider.script([Answer::text("Afterwards")]);
    let during = terminal.press("Mine\r").shows("queued Mine");
    assert!(!during.contains("Esc stops"), "{during}");
    terminal.press("\x1b").shows("only that process can stop it");

    gate.open();
    assert!(other.wait().unwrap().success());
    assert!(!terminal.shows("Afterwards").contains("queued"));
}

#[cfg(unix)]
#[test]
fn the_terminal_client_runs_a_prompt_whose_sender_has_left() {
    let sandbox = Sandbox::new();
    let id = failed_session(&sandbox);
    let [watcher, mut sender] =
        [(); 2].map(|()| crate::terminal::open(&sandbox, &["-s", &id], &[]));
    let gate = Gate::default();
    let mut other = start_turn(&sandbox, &id, "Elsewhere", &gate);
    sandbox.provider.script([Answer::text("Afterwards")]);
    sender.press("Mine\r");
    watcher.shows("queued Mine");
    drop(sender);

    gate.open();
    assert!(other.wait().unwrap().success());
    watcher.shows("Afterwards");
}

#[cfg(unix)]
#[test]
fn the_terminal_client_shows_the_hint_of_an_error_that_the_first_release_stored() {
    let sandbox = Sandbox::new();
    let fixture = concat!(env!("CARGO_MANIFEST_DIR"), "/../attache-engine/tests/format-1");
    let copy = sandbox.program("cp", &["-R", fixture, sandbox.data.to_str().unwrap()]).status();
    assert!(copy.unwrap().success());
    let id = "ses_01a2d6ee4d2e7243841b7bbf62305cd1";
    sandbox.run(&["session", "move", id, "."]).ok();
    crate::terminal::open(&sandbox, &["-s", id], &[]).shows("send the next prompt as usual");
}
