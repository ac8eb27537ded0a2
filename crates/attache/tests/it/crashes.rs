//! Kills, races and full disks.

use std::process::Child;
use std::sync::atomic::{AtomicBool, Ordering};
use std::time::{Duration, Instant};

use attache_content::AttachmentId;
use attache_testkit::files_below;
use attache_testkit::images::{png_of_size, small_png};
use serde_json::json;

use crate::sandbox::{Ended, Sandbox};

fn kill_after(mut child: Child, delay: Duration) -> Ended {
    std::thread::sleep(delay);
    child.kill().unwrap();
    child.wait_with_output().unwrap().into()
}

fn assert_store_is_sound(sandbox: &Sandbox) {
    sandbox.run(&["doctor"]).ok();
    sandbox.objects().iter().for_each(|path| {
        assert!(path.ends_with(AttachmentId::of(&std::fs::read(path).unwrap()).hex()))
    });
}

#[test]
fn nothing_acknowledged_is_lost_to_two_hundred_kills() {
    let (sandbox, mut random) = (Sandbox::new(), fastrand::Rng::with_seed(1));
    sandbox.write("seed.png", png_of_size(60, 1000));
    sandbox.run(&["run", "@seed.png"]).ok();
    let started = Instant::now();
    sandbox.run(&["run", "-c", "@seed.png"]).ok();
    let (lifetime, id) = (started.elapsed(), sandbox.sessions().remove(0));
    let document = sandbox.run(&["session", "export", &id]).ok().stdout;

    let (mut acknowledged, mut killed) = (Vec::new(), 0);
    for round in 0..200 {
        let (prompt, imported) = (format!("round-{round}."), format!("ses_{round}"));
        sandbox.write("a.png", small_png(round));
        sandbox.write("copy.json", document.replace(&id, &imported));
        let arguments = match round % 5 {
            0 => vec!["admit", "a.png"],
            1 => vec!["session", "import", "copy.json"],
            2 => vec!["gc", "--grace", "0"],
            _ => vec!["run", "-s", &id, &prompt, "-f", "a.png", "--json"],
        };
        // Runs grow with the history, and the other commands are shorter than any run.
        let span = if arguments[0] == "run" { 2.0 } else { 0.7 };
        let ended = kill_after(
            sandbox.command(&arguments).spawn().unwrap(),
            lifetime.mul_f64(random.f64() * span),
        );
        killed += usize::from(ended.code != Some(0));
        acknowledged.extend(ended.stdout.contains("\"queued\"").then_some(prompt));
        if sandbox.sessions().contains(&imported) {
            assert_eq!(
                sandbox.run(&["session", "show", &imported]).ok().stdout.matches("## ").count(),
                4,
                "an import is whole or absent"
            );
        }
    }
    assert!(
        killed > 0 && !acknowledged.is_empty(),
        "{killed} kills, {} acknowledged",
        acknowledged.len()
    );
    assert_store_is_sound(&sandbox);
    sandbox.run(&["run", "-s", &id, "The end"]).ok();
    let (record, requests) =
        (sandbox.run(&["session", "show", &id]).ok().stdout, sandbox.provider.take());
    acknowledged
        .iter()
        .for_each(|prompt| assert_eq!(record.matches(prompt).count(), 1, "{prompt}"));
    assert!(!record.contains("## pending") && requests.iter().all(|request| request.status == 200));
}

#[test]
fn eight_processes_prompt_while_collection_loops() {
    let (sandbox, done) = (Sandbox::new(), AtomicBool::new(false));
    sandbox.run(&["run", "Start"]).ok();
    let shared = sandbox.sessions().remove(0);
    let work = |worker: u64| {
        for round in 0..4 {
            let (name, prompt) = (format!("{worker}.png"), format!("prompt-{worker}-{round}"));
            sandbox.write(&name, small_png(worker * 10 + round));
            sandbox.run(&["admit", &name]).ok();
            let session = if worker < 4 { vec!["-s", &shared] } else { Vec::new() };
            assert_eq!(
                sandbox.run(&[&["run", &prompt, "-f", &name], &*session].concat()).ok().stdout,
                "ok\n"
            );
        }
    };
    std::thread::scope(|scope| {
        scope.spawn(|| {
            while !done.load(Ordering::Relaxed) {
                sandbox.run(&["gc", "--grace", "0"]).ok();
            }
        });
        let workers: Vec<_> = (0..8).map(|worker| scope.spawn(move || work(worker))).collect();
        let results: Vec<_> = workers.into_iter().map(|worker| worker.join()).collect();
        done.store(true, Ordering::Relaxed);
        assert!(results.iter().all(Result::is_ok));
    });
    assert_store_is_sound(&sandbox);
    assert_eq!(
        (sandbox.objects().len(), sandbox.sessions().len(), sandbox.provider.take().len()),
        (32, 17, 33)
    );
}

#[test]
fn processes_that_start_together_share_one_new_database() {
    let sandbox = Sandbox::new();
    sandbox.write("a.png", small_png(1));
    let children: Vec<_> =
        (0..8).map(|_| sandbox.command(&["admit", "a.png"]).spawn().unwrap()).collect();
    children
        .into_iter()
        .for_each(|child| drop(Ended::from(child.wait_with_output().unwrap()).ok()));
    assert_eq!(sandbox.objects().len(), 1);
}

#[cfg(unix)]
#[test]
fn a_disk_with_no_room_gives_a_typed_error_and_nothing_half_written() {
    let sandbox = Sandbox::new();
    sandbox.configure(json!({ "attachment": { "text": { "max_bytes": 1_000_000 } } }));
    sandbox.write("a.png", png_of_size(900, 1));
    sandbox.write("a.txt", "x".repeat(900_000));
    sandbox.run(&["gc"]).ok();
    // A cap on file size fails writes as a full disk does, and needs no privileges.
    let cramped = |file| {
        let script = "trap '' XFSZ; ulimit -f 200; exec \"$0\" run -f \"$1\"";
        Ended::from(
            sandbox
                .program("sh", &["-c", script, env!("CARGO_BIN_EXE_attache"), file])
                .output()
                .unwrap(),
        )
    };
    for (file, code) in [("a.png", "store_unavailable"), ("a.txt", "database_unavailable")] {
        assert!(!cramped(file).fails(1, &[code]).stderr.contains(sandbox.home.to_str().unwrap()));
    }
    assert!(
        files_below(&sandbox.data.join("attachments")).is_empty()
            && sandbox.sessions().is_empty()
            && sandbox.provider.count() == 0
    );
    sandbox.run(&["run", "-f", "a.png"]).ok();
}
