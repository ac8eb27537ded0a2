//! Text that is too long for a prompt.

use std::io::{self, Read};
use std::sync::Arc;
use std::sync::atomic::{AtomicU64, Ordering};

use attache_content::{
    Admitted, Admitter, Attachment, AttachmentId, Code, DocumentLimits, DocumentPart, MemoryStore,
    ObjectStore, Options, Oversize, Part, Reader, Role, Rules, Selection, Source, Span, Store,
    StoreError, Subject, TextLimits,
};
use attache_testkit::files_below;
use proptest::prelude::*;

use crate::{Project, assert_refused, seeded, shown};

fn lines(count: usize, line: impl Fn(usize) -> String) -> String {
    (1..=count).map(|number| line(number) + "\n").collect()
}

fn document(admitted: &Admitted) -> &DocumentPart {
    admitted.parts[0].as_document().unwrap()
}

/// The first view, which is checked against the default limits.
fn view(name: &str, text: &str) -> String {
    let view = document(&Project::new().admit(name, text).unwrap()).view.text();
    assert!(view.len() <= 51_200 && view.lines().count() <= 2000, "{} bytes", view.len());
    view
}

fn ruled(rules: Rules) -> Project {
    let mut project = Project::new();
    project.admitter = Admitter::new(&project.root, rules).unwrap();
    project
}

fn stored_text(admitted: &Admitted) -> String {
    let store = MemoryStore::default();
    admitted.publish(&store).unwrap();
    String::from_utf8(store.read(document(admitted).references().next().unwrap()).unwrap()).unwrap()
}

#[test]
fn its_ends_are_shown_and_all_of_it_is_stored() {
    let text = lines(5000, |number| format!("line {number}"));
    let admitted = Project::new().admit("a.rs", text.replace('\n', "\r\n")).unwrap();
    let part = document(&admitted);
    assert_eq!(stored_text(&admitted), text);
    assert_eq!(
        (part.id, part.original, part.reach),
        (AttachmentId::of(text.as_bytes()), None, None)
    );
    assert_eq!(admitted.notices[0].code, Code::PartShown);

    let view = part.view.text();
    assert!(view.starts_with("1: line 1\n") && view.ends_with("\n5000: line 5000\n"));
    assert!(view.contains("\n1000: line 1000\n[lines 1001-4001 are not shown]\n4002: line 4002\n"));
    let gap = Selection { lines: Some(Span::new(1001, 4001)), ..Selection::default() };
    assert_eq!(part.view.next, Some(gap));
}

#[test]
fn only_the_range_that_was_attached_is_stored_and_it_is_masked() {
    let project = Project::new();
    let secret = |number| format!("{number} https://me:s3cr3tw0rd@db.example.net/x");
    project.write("a.md", lines(9000, secret));
    let admitted = project.attach("a.md:100-5000").unwrap();
    let stored = stored_text(&admitted);
    assert!(stored.starts_with("100 ") && stored.lines().count() == 4901);
    assert!(!stored.contains("s3cr3tw0rd"));
    assert_eq!(document(&admitted).reach, Some(Span::new(100, 5000)));
    assert!(admitted.notices[1].message.ends_with("on line 104 and 4896 more"));
    assert!(shown(Ok(admitted)).contains("stands for a secret"));
}

#[test]
fn the_one_failure_of_a_log_is_shown_among_warnings_and_repeats() {
    let word = |number: usize| -> String {
        number.to_string().bytes().map(|digit| char::from(digit - b'0' + b'g')).collect()
    };
    let log = lines(30_000, |number| match (number, number % 5) {
        (17_342, _) => "12:00:01 ERROR request failed: ledger checksum differs".to_owned(),
        (17_343, _) => "    at Ledger.verify(Ledger.java:88)".to_owned(),
        (_, 0) => format!("12:00:01 WARN retry failed for {}", word(number)),
        (_, 1) => format!("12:00:01 ERROR request failed: timeout after {number} ms"),
        (_, 2) => format!("12:00:01 ERROR no such user {}", word(number)),
        (_, 3) => format!("test error_{} ... ok. 3 passed; 0 failed", word(number)),
        _ => format!("12:00:01 INFO served {number}"),
    });
    let failure = "17342: 12:00:01 ERROR request failed: ledger checksum differs\n17343:     at";
    assert!(view("ci.log", &log).contains(failure));
    assert!(!view("fixture.rs", &log).contains(failure));
}

#[test]
fn a_wide_header_is_shown_whole() {
    let header = "column,".repeat(5000);
    let table = format!("{header}\n{}", lines(50, |_| "1,".repeat(5000)));
    assert!(view("a.csv", &table).starts_with(&format!("1: {header}\n")));
}

#[test]
fn a_very_long_line_shows_its_start_and_its_end() {
    let code = format!("/* licence */\nFIRST{}LAST\n//# map\n", "é;".repeat(1 << 20));
    let admitted = Project::new().admit("a.min.js", &code).unwrap();
    assert_eq!(stored_text(&admitted), code);
    let view = view("a.min.js", &code);
    assert!(
        view.starts_with("1: /* licence */\n2: FIRSTé;") && view.ends_with("LAST\n3: //# map\n")
    );
    let column = document(&admitted).view.next.unwrap().column.unwrap();
    assert!(view.contains(&format!(" [goes on at byte {column}]\n[bytes {column}-")));
}

#[test]
fn a_very_long_line_is_paged_whole_from_its_file_and_from_the_store() {
    let text = TextLimits { max_bytes: 400_001, max_lines: 10 };
    let project = ruled(Rules { text, ..Rules::default() });
    let line: String = (0..200_000).map(|number| format!("é{number}")).collect();
    let file = project.write("a.js", format!("first\n{line}\nlast\n"));
    let admitted = project.attach("a.js:2-").unwrap();
    let store = Arc::new(MemoryStore::default());
    admitted.publish(&*store).unwrap();
    let reader = Reader::new(project.admitter.clone(), store);
    let stored = Subject::Attached { part: admitted.parts[0].clone(), member: None };
    let from = |start| Selection { lines: Some(Span { start, end: None }), ..Selection::default() };

    for subject in [Subject::File(Attachment::path(file)), stored.clone()] {
        let mut read = String::new();
        let mut next = Some(from(2));
        while let Some(selection) = next {
            let page = reader.view(subject.clone(), selection).unwrap();
            let [Part::File(part)] = &page.content.parts[..] else { panic!("not a page of text") };
            read += &part.text;
            next = page.next;
        }
        assert!(read == format!("{line}last\n"), "read {} bytes", read.len());
    }
    assert_refused(reader.view(stored, from(1)), "invalid_range", "only lines 2-3");
}

#[test]
fn a_setting_restores_the_refusal_and_a_choice_overrides_it() {
    let project = ruled(Rules { oversize: Oversize::Refuse, ..Rules::default() });
    assert_refused(project.admit("a.txt", "x\n".repeat(2001)), "text_too_large", "2001 lines");
    let project = project.with(Options { oversize: Oversize::KeepEnd, ..Options::default() });
    assert!(shown(project.attach("a.txt")).contains("only the last 2000 of 2001 lines"));
}

#[test]
fn past_the_document_limit_a_range_or_the_end_is_still_streamed() {
    let document = DocumentLimits { max_bytes: 1 << 20, ..DocumentLimits::default() };
    let project = ruled(Rules { document, ..Rules::default() });
    let log = ("x".repeat(1023) + "\n").repeat(2048) + "last\n";
    let admitter = project.admitter.clone();
    let file = project.write("a.log", &log);
    assert_refused(admitter.admit(Attachment::path(&file)), "source_too_large", "only its end");
    let lines = Some(Span { start: 2049, end: None });
    let range = Source::Path { path: file.clone(), lines };
    assert!(shown(admitter.admit(range.into())).contains("-----\nlast\n"));

    let admitter = admitter.with(Options { oversize: Oversize::KeepEnd, ..Options::default() });
    for source in [Attachment::path(file), admitter.read_piped(log.as_bytes()).unwrap()] {
        assert!(shown(admitter.admit(source)).contains("x\nlast\n"));
    }
    assert_refused(project.admitter.read_piped(io::repeat(b'y')), "source_too_large", "1048576");
}

#[test]
fn a_long_pipe_reports_progress_and_can_be_interrupted() {
    let reports = Arc::new(AtomicU64::new(0));
    let counter = reports.clone();
    let admitter = (Project::new().admitter)
        .on_reading(move |_| _ = counter.fetch_add(1, Ordering::Relaxed))
        .interrupted_by(move || reports.load(Ordering::Relaxed) > 0);
    assert_refused(admitter.read_piped(io::repeat(b'\n')), "interrupted", "");
}

#[test]
fn a_streamed_object_is_checked_as_it_is_read_or_copied() {
    let project = Project::new();
    let text = ("x".repeat(1023) + "\n").repeat(2048);
    let admitted = project.admit("a.md", &text).unwrap();
    let part = document(&admitted);
    let store = Store::new(project.root.join("store"));
    let read = || {
        let mut stream = store.read_stream(part.text.unwrap().in_role(Role::Text, &part.name))?;
        let mut text = String::new();
        let result = stream.read_to_string(&mut text);
        result.map(|_| text).map_err(|error| StoreError::behind(&error).unwrap())
    };
    assert_refused(read(), "missing_object", "a.md");
    admitted.publish(&store).unwrap();
    assert_eq!(read().unwrap(), text);

    std::fs::write(&files_below(&project.root.join("store"))[0], &text[1..]).unwrap();
    assert_refused(read(), "digest_mismatch", "a.md");
    let other = Store::new(project.root.join("other"));
    assert_refused(other.copy_from(&store, part.id), "digest_mismatch", "");
    assert_eq!(other.files().unwrap(), []);
    admitted.publish(&store).unwrap();
    other.copy_from(&store, part.id).unwrap();
    assert_eq!(other.read_by_id(part.id).unwrap(), text.as_bytes());
}

proptest! {
    #![proptest_config(seeded())]

    #[test]
    fn a_view_keeps_the_limits_and_quotes_truly(
        source in prop::collection::vec("(é|ab |ERROR |x{200}){0,9}", 1..60),
        max_bytes in 1..4000usize,
        max_lines in 1..40usize,
    ) {
        let project = ruled(Rules { text: TextLimits { max_bytes, max_lines }, ..Rules::default() });
        let admitted = project.admit("a.log", source.join("\n") + "\n").unwrap();
        let Some(part) = admitted.parts[0].as_document() else { return Ok(()) };
        let view = part.view.text();
        prop_assert!(view.len() <= max_bytes && view.lines().count() <= max_lines);
        for (number, row) in view.lines().filter_map(|line| line.split_once(": ")) {
            let (column, row) = match row.strip_prefix("[from byte ") {
                Some(row) => row.split_once("] ").unwrap(),
                None => ("1", row),
            };
            let line = &source[number.parse::<usize>().unwrap() - 1];
            let rest = &line[column.parse::<usize>().unwrap() - 1..];
            match row.split_once(" [goes on") {
                Some((start, _)) => prop_assert!(rest.starts_with(start) && rest != start),
                None => prop_assert_eq!(row, rest),
            }
        }
    }
}
