//! `ATTACHE_LOG`.

use std::fs::{File, read_to_string};
use std::io::{BufRead, BufReader, Write};
use std::process::Stdio;

use serde_json::json;

use crate::listening::{Listening, TOKEN};
use crate::sandbox::{Ended, Sandbox};
use crate::serve::session;

const KEY: &str = "sk-never-logged";

#[tokio::test]
async fn the_fullest_log_holds_no_prompt_file_or_key() {
    let sandbox = Sandbox::new();
    sandbox.write("notes.txt", "marmalade");
    let log_path = sandbox.home.join("log");
    let mut command = sandbox.command(&["serve"]);
    command.stderr(File::create(&log_path).unwrap()).envs([
        ("ATTACHE_LOG", "trace"),
        ("ATTACHE_TOKEN", TOKEN),
        ("ATTACHE_MODEL", "logged/vision"),
        ("LOGGED_KEY", KEY),
    ]);
    let mut provider = sandbox.provider.configuration()["openai-chat"].clone();
    provider["api_key_env"] = json!("LOGGED_KEY");
    sandbox.configure(json!({ "provider": { "logged": provider } }));
    let server = Listening::start(&mut command);
    let path = session(&server).await;
    let prompt = json!({ "prompt": { "text": "Find the platypus in @notes.txt" } });
    assert_eq!(server.post(&format!("{path}/prompt"), prompt).await.0, 200);
    server.post(&format!("{path}/wait"), json!({})).await;
    assert_eq!(
        server.post(&format!("{path}/prompt"), json!({ "prompt": "platypus" })).await.0,
        400
    );

    let sent = sandbox.provider.take_one();
    assert!(sent.text.contains("marmalade") && format!("{:?}", sent.headers).contains(KEY));
    let log = read_to_string(log_path).unwrap();
    assert!(log.contains("/api/session/{sessionID}/prompt") && log.contains("status=400"), "{log}");
    assert!(log.lines().any(|line| line.contains("asking session=ses_")), "{log}");
    for secret in ["platypus", "marmalade", KEY, TOKEN] {
        assert!(!log.contains(secret), "{secret} is in {log}");
    }
    assert!(log.lines().all(|line| line.contains(" attache")), "{log}");
}

#[test]
fn a_dependency_that_logs_whole_messages_cannot_be_turned_on() {
    let sandbox = Sandbox::new();
    let mut command = sandbox.command(&["acp"]);
    command.env("ATTACHE_LOG", "trace,agent_client_protocol=trace").stdin(Stdio::piped());
    let mut agent = command.spawn().unwrap();
    let params = json!({ "protocolVersion": 1, "_meta": { "word": "platypus" } });
    let request = json!({ "jsonrpc": "2.0", "id": 1, "method": "initialize", "params": params });
    writeln!(agent.stdin.as_mut().unwrap(), "{request}").unwrap();
    let mut response = String::new();
    BufReader::new(agent.stdout.as_mut().unwrap()).read_line(&mut response).unwrap();
    assert!(response.contains("\"result\""), "{response}");

    let log = Ended::from(agent.wait_with_output().unwrap()).stderr;
    assert!(log.contains("started") && !log.contains("platypus"), "{log}");
    assert!(!log.contains("agent_client_protocol"), "{log}");
}

#[test]
fn nothing_is_logged_unasked_and_a_bad_filter_is_refused() {
    let sandbox = Sandbox::new();
    assert_eq!(sandbox.run(&["session", "list"]).ok().stderr, "");
    let mut command = sandbox.command(&["session", "list"]);
    let output = command.env("ATTACHE_LOG", "attache=loud").output().unwrap();
    Ended::from(output).fails(1, &["invalid_config", "ATTACHE_LOG"]);
    let output = command.env("ATTACHE_LOG", "verbose").output().unwrap();
    Ended::from(output).fails(1, &["invalid_config", "verbose"]);
}

#[cfg(unix)]
#[test]
fn the_terminal_client_logs_to_a_file() {
    let sandbox = Sandbox::new();
    let terminal = crate::terminal::open(&sandbox, &[], &[("ATTACHE_LOG", "info")]);
    assert!(read_to_string(sandbox.data.join("attache.log")).unwrap().contains("started"));
    assert!(!terminal.raw().contains("started"));
}
