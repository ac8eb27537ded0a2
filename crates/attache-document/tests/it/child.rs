//! The parent's side of parsing in a child, with shell scripts in the child's place.

use std::sync::Arc;
use std::sync::atomic::{AtomicUsize, Ordering};
use std::time::Duration;

use attache_document::ChildProcess;
use attache_model::document::{
    Document, DocumentKind, FigureId, Overview, ParseError, Parser, Section, Signature,
};
use serde_json::{Value, json};

fn shell(script: &str) -> ChildProcess {
    ChildProcess::new("/bin/sh", ["-c", script])
}

/// The file is more than a pipe holds, so a child that reads nothing blocks its sender.
fn open(parser: &ChildProcess) -> Result<Box<dyn Document>, ParseError> {
    parser.open(Arc::new(vec![0; 1 << 20]), Signature::Pdf, Arc::new(|| false))
}

fn refusal(parser: &ChildProcess) -> ParseError {
    open(parser).err().expect("it is refused")
}

fn frame(bytes: &[u8]) -> Vec<u8> {
    [&(bytes.len() as u64).to_le_bytes(), bytes].concat()
}

fn reply(message: &Value) -> Vec<u8> {
    frame(message.to_string().as_bytes())
}

/// Each child that starts opens a document, gives the next of `lives` as its replies, and then falls
/// silent as a dead one does.
fn scripted(folder: &tempfile::TempDir, lives: &[Vec<u8>]) -> Box<dyn Document> {
    let opened = reply(&json!({ "Opened": Overview::new(DocumentKind::Pdf, 2) }));
    for (number, replies) in lives.iter().enumerate() {
        std::fs::write(folder.path().join(number.to_string()), [&opened[..], replies].concat())
            .expect("the folder is ours");
    }
    let script = r#"set -- "$0"/*; cat "$1"; rm "$1"; exec cat >/dev/null"#;
    let folder = folder.path().to_str().expect("its name is text");
    open(&ChildProcess::new("/bin/sh", ["-c", script, folder])).expect("it opens")
}

#[test]
fn a_child_that_hangs_is_timed_out_or_interrupted() {
    let parser = shell("exec sleep 600");
    let impatient = parser.clone().with_time_limit(Duration::from_millis(100));
    assert!(matches!(refusal(&impatient), ParseError::TimedOut { .. }));

    let polls = AtomicUsize::new(0);
    let interrupt = Arc::new(move || polls.fetch_add(1, Ordering::Relaxed) > 2);
    let opened = parser.open(Arc::default(), Signature::Pdf, interrupt);
    assert_eq!(opened.err(), Some(ParseError::Interrupted));
}

#[test]
fn a_death_is_explained_without_the_childs_own_words() {
    let last_words = |words| refusal(&shell(&format!("echo \"{words}\" >&2; exit 101")));
    assert_eq!(
        last_words("memory allocation of 4096 bytes failed"),
        ParseError::OutOfMemory { mebibytes: 1536 }
    );
    let overflow = last_words("thread 'main' has overflowed its stack").to_string();
    assert!(overflow.contains("nested too deeply"), "{overflow}");
    assert_eq!(
        last_words("panicked at /home/builder/lib.rs: a hidden word"),
        ParseError::failed("the parser crashed (exit status: 101)")
    );
    assert!(refusal(&shell("kill -KILL $$")).to_string().contains("SIGKILL"));
    let missing = refusal(&ChildProcess::new("/no/such/program", ["parse"])).to_string();
    assert!(missing.contains("could not be started") && !missing.contains("/no/"), "{missing}");
}

#[test]
fn the_child_gets_no_environment() {
    let status = refusal(&shell(r#"test -z "$HOME$CARGO_MANIFEST_DIR"; exit $((40 + $?))"#));
    assert_eq!(status, ParseError::failed("the parser crashed (exit status: 40)"));
}

#[test]
fn a_figure_that_kills_the_child_costs_only_itself() {
    let folder = tempfile::tempdir().expect("there is room");
    let image = [reply(&json!({ "Files": [{ "Ok": {} }] })), frame(b"image")].concat();
    let section = Section { text: "words".to_owned(), ..Section::default() };
    let text = reply(&json!({ "Sections": [section] }));
    // It dies on both figures, then on the first alone, and then lives.
    let mut document = scripted(&folder, &[vec![], vec![], [image, text].concat()]);

    let images = document.draw(&[1, 2].map(|section| FigureId { section, index: 0 }));
    assert!(
        matches!(&images[..], [Err(ParseError::Failed { .. }), Ok(image)] if image == b"image")
    );
    assert_eq!(document.read(1..=2, usize::MAX), Ok(vec![section]));
}

#[test]
fn a_reply_that_is_too_long_or_empty_is_not_believed() {
    let folder = tempfile::tempdir().expect("there is room");
    let lives = [u64::MAX.to_le_bytes().into(), reply(&json!({ "Sections": [] }))];
    let mut document = scripted(&folder, &lives);
    assert!(matches!(document.read(1..=1, 1), Err(ParseError::OutOfMemory { .. })));
    assert!(matches!(document.read(1..=1, 1), Err(ParseError::Failed { .. })));
}
