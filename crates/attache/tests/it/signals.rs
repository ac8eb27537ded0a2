//! What a signal keeps, and what it leaves behind.

use std::io::Read;
use std::process::Child;

use attache_testkit::provider::{Answer, Gate};
use attache_testkit::{eventually, files_below};
use serde_json::json;

use crate::listening::Listening;
use crate::sandbox::{Ended, Sandbox};

fn send(sandbox: &Sandbox, signal: &str, child: &Child) {
    let script = format!("kill -{signal} {}", child.id());
    assert!(sandbox.program("sh", &["-c", &script]).status().unwrap().success());
}

fn await_answer(child: &mut Child) {
    child.stdout.as_mut().unwrap().read_exact(&mut [0; 4]).unwrap();
}

#[test]
fn a_signal_keeps_the_partial_answer() {
    for signal in ["INT", "TERM", "HUP"] {
        let sandbox = Sandbox::new();
        sandbox.provider.script([Answer::text("Part").held(&Gate::default())]);
        let mut child = sandbox.command(&["run", "Hi"]).spawn().unwrap();
        await_answer(&mut child);
        send(&sandbox, signal, &child);
        Ended::from(child.wait_with_output().unwrap()).fails(1, &["interrupted"]);
        sandbox.run(&["run", "-c", "Go on"]).ok();
        assert_eq!(sandbox.provider.take_last().text, "Hi\nPart\nGo on\n");
    }
}

#[test]
fn a_hang_up_stops_the_server_in_good_order() {
    let sandbox = Sandbox::new();
    let mut server = Listening::start(&mut sandbox.command(&["serve"]));
    send(&sandbox, "HUP", &server.child);
    assert_eq!(server.child.wait().unwrap().code(), Some(0));
}

#[test]
fn a_hang_up_that_the_user_ignores_stays_ignored() {
    let (sandbox, gate) = (Sandbox::new(), Gate::default());
    sandbox.provider.script([Answer::text("Part").held(&gate)]);
    let arguments = [env!("CARGO_BIN_EXE_attache"), "run", "Hi"];
    let mut child = sandbox.program("nohup", &arguments).spawn().unwrap();
    await_answer(&mut child);
    send(&sandbox, "HUP", &child);
    gate.open();
    Ended::from(child.wait_with_output().unwrap()).ok();
}

#[test]
fn a_signal_is_heard_while_nobody_reads_the_answer() {
    let sandbox = Sandbox::new();
    let more_than_a_pipe_holds = "x".repeat(300_000);
    sandbox.provider.script([Answer::text(&more_than_a_pipe_holds).held(&Gate::default())]);
    let mut child = sandbox.command(&["run", "Hi"]).spawn().unwrap();
    await_answer(&mut child);
    send(&sandbox, "TERM", &child);
    eventually("the command ends", || child.try_wait().unwrap().is_some());
    assert_eq!(child.wait().unwrap().code(), Some(1));
    let record = sandbox.run(&["session", "show", &sandbox.sessions()[0]]).ok().stdout;
    assert!(record.contains(&more_than_a_pipe_holds[..100_000]));
}

#[test]
fn no_signal_leaves_a_converter_or_its_files() {
    for signal in ["INT", "TERM", "KILL"] {
        let sandbox = Sandbox::new();
        let (temporary, alive) = (sandbox.home.join("tmp"), sandbox.project.join("alive"));
        std::fs::create_dir(&temporary).unwrap();
        assert!(sandbox.program("mkfifo", &["alive"]).status().unwrap().success());
        // The converter and its own child hold the pipe open for as long as either lives.
        let script = r#"trap '' INT TERM; exec >"$0"; (echo up; sleep 40; echo survived) & wait"#;
        let converter = json!(["sh", "-c", script, alive]);
        sandbox.configure(json!({ "attachment": { "heif_converter": converter } }));
        sandbox.write("a.heic", b"\0\0\0\x10ftypheic\0\0\0\0");
        let mut command = sandbox.command(&["admit", "--convert", "a.heic"]);
        let mut child = command.env("TMPDIR", &temporary).spawn().unwrap();
        let mut pipe = std::fs::File::open(&alive).unwrap();
        pipe.read_exact(&mut [0; 3]).unwrap();
        assert_eq!(files_below(&temporary).len(), 1);

        send(&sandbox, signal, &child);
        child.wait().unwrap();
        assert_eq!(std::io::read_to_string(pipe).unwrap(), "", "{signal}");
        eventually("the folder goes", || temporary.read_dir().unwrap().next().is_none());
    }
}

#[test]
#[cfg(target_os = "linux")]
fn long_work_shows_progress_and_ctrl_c_ends_it_and_its_parser() {
    let sandbox = Sandbox::new();
    let page = crate::samples::page_saying("Words that take a while.").repeat(20);
    sandbox.write("a.pdf", crate::samples::pdf(std::iter::repeat_n(page, 5000)));
    let command = sandbox.command(&["read", "a.pdf", "--find", "absent"]);
    let mut terminal = attache_testkit::terminal::Terminal::start(&command);
    eventually("progress shows", || terminal.raw().contains("of 5000 pages"));
    let id = terminal.process_id();
    let parser = std::fs::read_to_string(format!("/proc/{id}/task/{id}/children")).unwrap();
    let status = || std::fs::read_to_string(format!("/proc/{}/status", parser.trim()));
    assert!(status().is_ok(), "{parser:?}");

    terminal.press("\x03");
    assert_ne!(terminal.exit_code(), 0);
    eventually("the parser ends", || status().ok().is_none_or(|status| status.contains("zombie")));
}
