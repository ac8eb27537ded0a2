//! A data folder on a disk that is full or read-only.

use std::io::{BufRead, BufReader};
use std::path::PathBuf;
use std::process::{Child, Command, Stdio};

use attache_testkit::images::small_png;

use crate::sandbox::{Ended, Sandbox};

/// A sandbox whose data folder is a small file system, in a mount namespace of its own.
struct Disk {
    sandbox: Sandbox,
    /// Keeps the namespace alive until its standard input closes.
    holder: Child,
}

impl Disk {
    fn new() -> Self {
        let sandbox = Sandbox::new();
        std::fs::create_dir(&sandbox.data).unwrap();
        let script = r#"mount -t tmpfs -o size=12m tmpfs "$ATTACHE_DATA_DIR" && echo ready && cat"#;
        let mut command = sandbox.program("unshare", &["--mount", "sh", "-c", script]);
        let mut holder = command.stdin(Stdio::piped()).spawn().unwrap();
        let mut line = String::new();
        BufReader::new(holder.stdout.as_mut().unwrap()).read_line(&mut line).unwrap();
        assert_eq!(line, "ready\n", "cannot mount");
        Self { sandbox, holder }
    }

    fn enter(&self, program: &str, arguments: &[&str]) -> Command {
        let target = self.holder.id().to_string();
        let mut command =
            self.sandbox.program("nsenter", &["--target", &target, "--mount", "--wd", program]);
        command.args(arguments);
        command
    }

    fn shell(&self, script: &str) -> Ended {
        let script = format!(r#"cd "$ATTACHE_DATA_DIR" && {script}"#);
        self.enter("sh", &["-c", &script]).output().unwrap().into()
    }

    fn run(&self, arguments: &[&str]) -> Ended {
        self.enter(env!("CARGO_BIN_EXE_attache"), arguments).output().unwrap().into()
    }

    fn fill(&self) {
        self.shell("cat /dev/zero >>filler").fails(1, &["No space left"]);
    }

    /// Starts a session with an image, and gives its id.
    fn start_session(&self, seed: u8) -> String {
        self.sandbox.write("a.png", small_png(seed.into()));
        let events = self.run(&["run", "--json", "What is @a.png?"]).ok().lines();
        events[0]["session"].as_str().unwrap().to_owned()
    }

    /// Writes the export of a session with several megabytes of text.
    fn write_long_export(&self, id: &str) -> PathBuf {
        let export = self.run(&["session", "export", id]).ok().stdout;
        let mut document: serde_json::Value = serde_json::from_str(&export).unwrap();
        let messages = document["sessions"][0]["messages"].as_array_mut().unwrap();
        messages.extend((3..80).map(|seq| {
            let parts = [serde_json::json!({ "type": "text", "text": "secret ".repeat(6000) })];
            serde_json::json!({ "seq": seq, "role": "user", "parts": parts })
        }));
        self.sandbox.write("long.json", document.to_string())
    }
}

impl Drop for Disk {
    fn drop(&mut self) {
        // Waiting closes its standard input.
        let _ = self.holder.wait();
    }
}

#[test]
#[ignore = "needs root, to mount a file system"]
fn a_full_disk_can_be_cleared() {
    let disk = Disk::new();
    let (kept, long) = (disk.start_session(1), disk.start_session(2));
    let export = disk.write_long_export(&long);
    disk.run(&["session", "delete", &long]).ok();
    disk.run(&["session", "import", export.to_str().unwrap()]).ok();
    disk.fill();

    disk.run(&["run", "More"]).fails(1, &["disk is full", "attache gc"]);
    assert!(disk.run(&["session", "list"]).ok().stdout.contains(&long));
    disk.run(&["session", "export", &kept]).ok();
    disk.run(&["session", "delete", &long]).ok();
    disk.shell("grep -rq secret .").fails(1, &[]);
    disk.run(&["run", "-s", &kept, "There is room again"]).ok();

    disk.fill();
    assert!(disk.run(&["gc", "--grace", "0"]).ok().stdout.contains("removed 1 stored objects"));
    disk.shell("rm filler").ok();
    disk.run(&["doctor"]).ok();
}

#[test]
#[ignore = "needs root, to mount a file system"]
fn a_full_disk_does_not_cost_a_copied_database_its_images() {
    let disk = Disk::new();
    let id = disk.start_session(1);
    disk.shell("cp attache.db copy.db").ok();
    disk.run(&["session", "delete", &id]).ok();
    disk.fill();
    assert!(disk.run(&["gc", "--grace", "0"]).ok().stdout.contains("removed 0 stored objects"));
}

#[test]
#[ignore = "needs root, to mount a file system"]
fn a_read_only_folder_is_listed_and_exported() {
    // As it is after a clean exit, after a kill, and in a backup of that without the index.
    for leftovers in ["", "attache.db-wal attache.db-shm", "attache.db-wal"] {
        let disk = Disk::new();
        let mut id = disk.start_session(1);
        if !leftovers.is_empty() {
            let mut server = disk.enter(env!("CARGO_BIN_EXE_attache"), &["serve", "--port", "0"]);
            let mut server = server.spawn().unwrap();
            attache_testkit::eventually("the server has the database open", || {
                disk.shell("test -s attache.db-shm").code == Some(0)
            });
            id = disk.start_session(2);
            server.kill().and_then(|()| server.wait()).unwrap();
            disk.shell(&format!("mv {leftovers} locks && rm -f *-shm && mv locks/*.db-* .")).ok();
        }
        disk.shell(r#"mount -o remount,ro "$PWD""#).ok();
        assert!(disk.run(&["session", "list"]).ok().stdout.contains(&id), "{leftovers}");
        assert!(disk.run(&["session", "show", &id]).ok().stdout.contains("What is"));
        assert!(disk.run(&["session", "export", &id]).ok().stdout.contains("data:image/png"));
        disk.run(&["session", "delete", &id]).fails(1, &["writable"]);
        disk.run(&["run", "More"]).fails(1, &["read-only"]);
    }
}
