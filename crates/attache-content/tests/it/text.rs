//! Decoding, cleaning and the refusals of plain text.

use attache_content::{
    Admitter, Attachment, Code, Explain, Options, Oversize, Remedy, Rules, Source,
};
use proptest::prelude::*;

use crate::{Project, assert_refused, seeded, shown};

fn encoding(label: &str) -> Option<&'static encoding_rs::Encoding> {
    encoding_rs::Encoding::for_label(label.as_bytes())
}

/// `total` lines, with a byte that is not UTF-8 on each of `bad`.
fn with_strays(total: usize, bad: &[usize]) -> Vec<u8> {
    let line = |number| if bad.contains(&number) { b"caf\xE9\n".as_slice() } else { b"fine\n" };
    (1..=total).flat_map(line).copied().collect()
}

fn token() -> String {
    format!("ghp_{}", "aB3dE6gH9".repeat(4))
}

#[test]
fn a_stray_byte_is_replaced_and_both_are_told_where() {
    let project = Project::new();
    let admitted = project.admit("a.log", with_strays(100, &[51, 99])).unwrap();
    let told = "bytes that are not valid UTF-8 were replaced with \u{FFFD} on lines 51, 99";
    assert_eq!(admitted.notices[0].code, Code::BytesReplaced);
    assert_eq!(admitted.notices[0].message, format!("a.log: {told}"));
    let text = shown(Ok(admitted));
    assert!(text.contains(told) && text.contains("\ncaf\u{FFFD}\n"));
    assert_eq!(text.lines().count(), 102);
    assert_eq!(project.attach("a.log:1-50").unwrap().notices, []);
}

#[test]
fn more_than_one_bad_line_in_fifty_asks_for_the_encoding() {
    let project = Project::new();
    let error = project.admit("a.log", with_strays(99, &[51, 99])).unwrap_err();
    assert!(matches!(error.remedies()[0], Remedy::NameEncoding { .. }));
    assert_refused(Err::<(), _>(error), "not_text", "2 of its 99 lines");
    assert_eq!(project.admit("a.log", "a real \u{FFFD}\n").unwrap().notices, []);
}

#[test]
fn a_named_encoding_is_used_unless_a_byte_order_mark_says_otherwise() {
    let named =
        |label| Project::new().with(Options { encoding: encoding(label), ..Options::default() });
    let project = named("windows-1252");
    assert!(shown(project.admit("a.csv", b"Caf\xE9;3,50 \x80\r\n")).contains("\nCafé;3,50 €\n"));
    assert!(shown(project.admit("a.csv", "\u{FEFF}Café")).contains("\nCafé\n"));
    assert!(shown(named("utf-16le").admit("a.txt", b"h\0i\0")).contains("\nhi\n"));
    assert_refused(project.admit("a.mp3", b"ID3\x03\0\0\0\0"), "unsupported_format", "audio/mpeg");
}

#[test]
fn a_configured_encoding_leaves_utf8_files_alone() {
    let mut project = Project::new();
    let rules = Rules { encoding: encoding("windows-1252"), ..Rules::default() };
    project.admitter = Admitter::new(&project.root, rules).unwrap();
    for bytes in [b"Caf\xE9 noir".as_slice(), "Café noir".as_bytes()] {
        assert!(shown(project.admit("a.txt", bytes)).contains("\nCafé noir\n"));
    }
}

#[test]
fn a_log_loses_its_colours_and_source_code_keeps_its_escapes() {
    let project = Project::new();
    let text = "\x1b[31mred\x1b[0m\n\x1b]never ends\nnext\n";
    for log in ["ci.log", "app.log.1", "1_build.txt", "syslog"] {
        assert!(shown(project.admit(log, text)).contains("\nred\n\nnext\n"), "{log}");
    }
    for source in ["colours.sh", "log.rs", "Makefile"] {
        assert!(shown(project.admit(source, text)).contains(text), "{source}");
    }
}

#[test]
fn secrets_are_masked_unless_allowed_and_only_those_attached_are_told_of() {
    let project = Project::new();
    let admitted = project.admit("a.sh", format!("set -e\nexport T={}\n", token())).unwrap();
    assert_eq!(admitted.notices[0].code, Code::SecretsMasked);
    assert_eq!(admitted.notices[0].message, "a.sh: masked a GitHub token on line 2");
    let text = shown(Ok(admitted));
    assert!(text.contains("T=[masked GitHub token #") && text.contains("stands for a secret"));
    assert_eq!(project.attach("a.sh:1").unwrap().notices, []);

    let project = project.with(Options { allow_denied: true, ..Options::default() });
    assert!(shown(project.attach("a.sh")).contains(&token()));
}

#[test]
fn a_secret_is_found_wherever_the_stream_is_cut() {
    let project =
        Project::new().with(Options { oversize: Oversize::KeepEnd, ..Options::default() });
    let key = format!("-----BEGIN PRIVATE KEY-----\n{}\n", "Ab1".repeat(20));
    for before in (0..90).step_by(15) {
        let lines = "x".repeat((128 << 10) - before - 1) + "\n" + &key;
        assert_refused(project.admit("a.txt", lines), "denied_file", "private key");
        let one_line = "x".repeat((1 << 20) - before - 1) + " " + &token();
        assert!(shown(project.admit("a.js", one_line)).contains(" [masked GitHub token"));
    }
}

#[test]
fn an_empty_file_is_refused_but_not_an_empty_pipe_or_page() {
    let project = Project::new();
    assert_refused(project.admit("a.txt", ""), "empty_file", "is empty");
    assert_refused(project.admit("a.txt", "\u{FEFF}"), "empty_file", "is empty");
    let piped = project.admitter.read_piped(std::io::empty()).unwrap();
    assert_eq!(piped.source, Source::Piped(Vec::new()));
    assert!(project.admitter.admit(piped).is_ok());
    let project = project.with(Options { oversize: Oversize::KeepStart, ..Options::default() });
    assert!(shown(project.attach("a.txt")).contains("(the file is empty)"));
}

#[test]
fn every_bad_file_of_a_prompt_is_reported_at_once() {
    let project = Project::new();
    let files = [("good", b"x".as_slice()), ("empty", b""), ("latin", b"\xE9a"), (".env", b"A=1")];
    let files = files.map(|(name, bytes)| Attachment::path(project.write(name, bytes)).named(name));
    let error = project.admitter.admit_all(files.into()).unwrap_err();
    assert_eq!((error.attachment.as_str(), error.index), ("empty", 1));
    assert_eq!(error.others.iter().map(|other| other.index).collect::<Vec<_>>(), [2, 3]);

    let report = error.report();
    assert_eq!(report.code, Code::EmptyFile);
    let names: Vec<_> = report.message.lines().filter_map(|line| line.split(':').next()).collect();
    assert_eq!(names, ["empty", "latin", ".env"]);
    assert!(report.remedies.contains(&Remedy::NameEncoding { attachment: "latin".into() }));
    assert!(report.remedies.contains(&Remedy::AllowDenied { attachment: ".env".into() }));
}

proptest! {
    #![proptest_config(ProptestConfig { cases: 40, ..seeded() })]

    #[test]
    fn characters_and_line_ends_survive_a_cut_in_the_stream(text in "a[aé€😀\r\n]{30}a", before in 0..40usize) {
        let project = Project::new();
        project.write("a.txt", "x".repeat((128 << 10) - before) + "\n" + &text);
        let expected = text.replace("\r\n", "\n").replace('\r', "\n");
        let shown = shown(project.attach("a.txt:2-"));
        let marked = format!("-----\n{expected}\n----- END");
        prop_assert!(shown.contains(&marked), "{shown}");
    }
}
