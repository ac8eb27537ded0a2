//! Documents and long text, from the command line to the model and back through its tools.

use std::path::Path;

use attache_testkit::provider::Answer;
use attache_testkit::{corpus, files_in};
use serde_json::json;

use crate::samples::{DRAWING, NEEDLE, log, page_saying, pdf, report};
use crate::sandbox::Sandbox;

/// A page of words, and then one that needs its picture.
fn illustrated() -> String {
    pdf([&page_saying("The pump is shown overleaf."), DRAWING])
}

#[test]
fn a_document_arrives_with_no_flag_by_every_way_in() {
    let sandbox = Sandbox::new();
    sandbox.write("a.pdf", illustrated());
    let ways: [(&[&str], String); 3] = [
        (&["run", "Read", "-f", "a.pdf"], String::new()),
        (&["run", "Read @a.pdf"], String::new()),
        (&["run", "Read"], illustrated()),
    ];
    for (arguments, input) in ways {
        let told = sandbox.pipe(input.as_bytes(), arguments).ok().stderr;
        assert!(told.contains("2 pages) goes as text and 1 picture"), "{told}");
        let request = sandbox.provider.take_one();
        assert!(
            request.text.contains("The pump is shown overleaf.\n\n[Page 2]"),
            "{}",
            request.text
        );
        assert_eq!(request.images.len(), 1);
    }
}

#[test]
fn a_range_chooses_pages() {
    let sandbox = Sandbox::new();
    sandbox.write("a.pdf", report(3, 0));
    for arguments in [&["run", "-f", "a.pdf:2"][..], &["run", "@a.pdf:2"]] {
        sandbox.run(arguments).ok();
        let text = sandbox.provider.take_one().text;
        assert!(text.contains("page 2 of 3") && text.contains("leaf 2"), "{text}");
        assert_eq!(text.matches("leaf").count(), 1);
    }
    sandbox.run(&["run", "-f", "a.pdf:4"]).fails(1, &["invalid_range", "3 pages"]);
}

#[test]
fn a_flag_and_a_limit_choose_the_pictures() {
    let sandbox = Sandbox::new();
    sandbox.write("a.pdf", illustrated());
    let send = |which| {
        let told = sandbox.run(&["run", "-f", "a.pdf", "--pictures", which]).ok().stderr;
        (sandbox.provider.take_one().images.len(), told.contains("a picture is left out"))
    };
    assert_eq!(["auto", "all", "none"].map(send), [(1, false), (2, false), (0, true)]);
    sandbox.configure(json!({ "attachment": { "document": { "max_pictures": 0 } } }));
    assert_eq!(send("auto"), (0, true));
}

#[test]
fn pack_and_show_say_what_goes_of_a_document() {
    let sandbox = Sandbox::new();
    sandbox.write("a.pdf", illustrated());
    let packed = sandbox.run(&["pack", "-f", "a.pdf", "--out", "seen", "--json"]).ok();
    let row = packed.stderr.lines().find(|line| line.starts_with("a.pdf")).unwrap();
    assert!(["PDF", "1 picture", "2 pages"].iter().all(|words| row.contains(words)), "{row}");
    let tokens: u64 = row.rsplit(' ').next().unwrap().parse().unwrap();
    assert!(tokens > 500, "the picture counts too: {row}");

    sandbox.run(&["run", "-f", "a.pdf"]).ok();
    let request = sandbox.provider.take_one();
    assert!(request.body == packed.stdout.as_bytes());
    let seen = files_in(&sandbox.project.join("seen"));
    assert!(seen.iter().map(|path| std::fs::read(path).unwrap()).eq(request.images));
    let shown = sandbox.run(&["session", "show", &sandbox.sessions()[0]]).ok().stdout;
    assert!(
        shown.contains("[a.pdf PDF") && shown.contains("2 pages, 1 picture sha256:"),
        "{shown}"
    );
}

#[test]
fn a_model_without_vision_gets_the_text_and_no_scan() {
    let sandbox = Sandbox::new();
    sandbox.write("a.pdf", illustrated());
    let send = |file| sandbox.run(&["run", "-m", "anthropic/blind", "-f", file]);
    send("a.pdf:2").fails(1, &["unsupported_capability", "no text", "-m"]);
    assert!(send("a.pdf").ok().stderr.contains("only the text of a.pdf"));
    let request = sandbox.provider.take_one();
    assert!(request.images.is_empty() && request.text.contains("The pump is shown overleaf."));
}

#[test]
fn without_tools_the_user_is_told_how_to_send_the_next_part() {
    let sandbox = Sandbox::new();
    sandbox.configure(json!({ "attachment": { "text": { "max_lines": 30 } } }));
    sandbox.write("a.pdf", report(15, 15));
    let told = sandbox.run(&["run", "--no-tools", "-f", "a.pdf"]).ok().stderr;
    let first = sandbox.provider.take_one().text;
    assert!(first.contains("leaf 1 ") && !first.contains(NEEDLE), "{first}");

    let (_, rest) = told.split_once("attach it as ").expect(&told);
    sandbox.run(&["run", "--no-tools", "-f", rest.lines().next().unwrap()]).ok();
    assert!(sandbox.provider.take_one().text.contains(NEEDLE));
}

/// Attaches a file from outside the project and deletes it. In the next turn the model searches for
/// `phrase`, and reads where the search says it is. Gives that place and what was read.
fn search_and_read(sandbox: &Sandbox, file: &Path, phrase: &str) -> (usize, String) {
    let name = file.file_name().unwrap().to_str().unwrap();
    sandbox.run(&["run", "Keep this", "-f", file.to_str().unwrap()]).ok();
    assert!(!sandbox.provider.take_one().text.contains(phrase), "it is past the first view");
    std::fs::remove_file(file).unwrap();

    let result_of = |tool, arguments| {
        sandbox.provider.script([Answer::call(tool, arguments), Answer::text("Seen.")]);
        sandbox.run(&["run", "-c", "Go on"]).ok();
        sandbox.provider.take_last().messages.last().unwrap()["content"]
            .as_str()
            .unwrap()
            .to_owned()
    };
    let found = result_of("grep", json!({ "pattern": phrase, "path": name }));
    let (_, place) = found.split_once(&format!("{name}:")).expect(&found);
    let number: usize =
        place.trim_start_matches("page ").split([',', ':']).next().unwrap().parse().unwrap();
    let arguments = if place.starts_with("page") {
        json!({ "path": name, "pages": number.to_string(), "pictures": "none" })
    } else {
        json!({ "path": name, "offset": number - 1, "limit": 3 })
    };
    (number, result_of("read", arguments))
}

#[test]
fn a_model_finds_a_phrase_deep_in_a_pdf_that_is_gone() {
    let sandbox = Sandbox::new();
    sandbox.configure(json!({ "attachment": { "text": { "max_lines": 30 } } }));
    let file = sandbox.write("../elsewhere/report.pdf", report(60, 47));
    let (page, read) = search_and_read(&sandbox, &file, NEEDLE);
    assert_eq!(page, 47);
    assert!(
        read.contains(&format!("[Page 47]\nHere {NEEDLE}")) && !read.contains("leaf"),
        "{read}"
    );
}

fn finds_the_line_in_a_log(lines: usize, needle_line: usize) {
    let sandbox = Sandbox::new();
    let file = sandbox.write("../elsewhere/build.log", log(lines, needle_line));
    let (line, read) = search_and_read(&sandbox, &file, NEEDLE);
    assert_eq!(line, needle_line);
    assert!(read.contains(&format!("{line}: here {NEEDLE}\n")), "{read}");
}

#[test]
fn a_model_finds_a_phrase_deep_in_a_log_that_is_gone() {
    finds_the_line_in_a_log(20_000, 17_342);
}

#[test]
#[ignore = "needs ATTACHE_CORPUS"]
fn a_model_finds_page_400_of_the_corpus_manual_and_line_400_000_of_a_log() {
    let sandbox = Sandbox::new();
    let manual = std::fs::read(corpus("documents").join("DA-619p.pdf")).unwrap();
    let file = sandbox.write("../elsewhere/manual.pdf", manual);
    let phrase = "nexus of elven magic";
    let (page, read) = search_and_read(&sandbox, &file, phrase);
    assert!(page == 400 && read.contains(phrase), "{page}: {read}");
    finds_the_line_in_a_log(500_000, 400_000);
}

#[test]
#[ignore = "needs ATTACHE_CORPUS"]
fn every_document_of_the_corpus_arrives_or_is_refused_for_its_true_reason() {
    let sandbox = Sandbox::new();
    let mut faults = Vec::new();
    for file in files_in(&corpus("documents")) {
        let name = file.file_name().unwrap().to_str().unwrap();
        let refusal = match name.rsplit('.').next().unwrap() {
            _ if name.starts_with("password") => Some("encrypted_document"),
            _ => None,
        };
        let ended = sandbox.run(&["run", "-f", file.to_str().unwrap()]);
        let is_right = match (refusal, &sandbox.provider.take()[..]) {
            (Some(reason), []) => ended.code == Some(1) && ended.stderr.contains(reason),
            (None, [request]) => {
                let is_ours = |line: &&str| line.starts_with("-----") || line.starts_with('[');
                let mut content = request.text.lines().filter(|line| !is_ours(line));
                let has_words = content.any(|line| line.contains(char::is_alphanumeric));
                ended.code == Some(0) && (has_words || !request.images.is_empty())
            }
            _ => false,
        };
        if !is_right {
            faults.push(format!("{name}: {}", ended.stderr));
        }
    }
    assert!(faults.is_empty(), "{}", faults.join("\n"));
}

#[test]
fn an_encoding_is_named_by_a_flag_or_a_key_and_never_guessed() {
    let sandbox = Sandbox::new();
    sandbox.write("menu.csv", b"Caf\xe9 cr\xe8me;3,50 \x80\nTh\xe9;2,00 \x80\n");
    let send = |more: &[&str]| sandbox.run(&[&["run", "-f", "menu.csv"], more].concat());
    send(&[]).fails(1, &["not_text", "--encoding"]);
    send(&["--encoding", "klingon"]).fails(2, &["not the label of an encoding"]);
    send(&["--encoding", "windows-1252"]).ok();
    assert!(sandbox.provider.take_one().text.contains("Café crème;3,50 €"));
    sandbox.write("attache.json", r#"{"attachment": {"text": {"encoding": "latin1"}}}"#);
    send(&[]).ok();
    assert!(sandbox.provider.take_one().text.contains("Café crème;3,50 €"));
}

#[test]
fn keys_are_masked_unless_the_user_says_otherwise() {
    let sandbox = Sandbox::new();
    sandbox.write("notes.txt", "postgres://admin:h7Gk2mQx9vLp@db.internal/main\n");
    let is_sent = |more: &[&str]| {
        let told = sandbox.run(&[&["run", "-f", "notes.txt"], more].concat()).ok().stderr;
        let is_sent = sandbox.provider.take_one().text.contains("h7Gk2mQx9vLp");
        assert_eq!(told.contains("masked"), !is_sent, "{told}");
        is_sent
    };
    assert!(!is_sent(&[]) && is_sent(&["--allow-denied"]));
    sandbox.configure(json!({ "attachment": { "mask_secrets": false } }));
    assert!(is_sent(&[]));
    sandbox.write("attache.json", r#"{"attachment": {"mask_secrets": true}}"#);
    assert!(!is_sent(&[]));
}

#[test]
fn each_range_that_was_attached_is_in_reach_and_nothing_between_them() {
    let sandbox = Sandbox::new();
    sandbox.write("../a.pdf", report(5, 0));
    sandbox.provider.script([
        Answer::call("read", json!({ "path": "a.pdf", "pages": "1" })),
        Answer::call("grep", json!({ "path": "a.pdf", "pattern": "leaf" })),
    ]);
    sandbox.run(&["run", "Go", "-f", "../a.pdf:1", "-f", "../a.pdf:4"]).ok();
    let text = sandbox.provider.take_last().text;
    assert!(!text.contains("error[") && !text.contains("leaf 3"), "{text}");
    assert!(
        text.contains("a.pdf:page 1, line 1") && text.contains("a.pdf:page 4, line 1"),
        "{text}"
    );
}

#[test]
fn a_search_of_the_project_names_the_attachments_that_it_passed_over() {
    let sandbox = Sandbox::new();
    sandbox.write(".gitignore", "*.log");
    sandbox.write("build.log", log(5000, 2500));
    sandbox.provider.script([Answer::call("grep", json!({ "pattern": NEEDLE }))]);
    sandbox.run(&["run", "Go", "-f", "build.log"]).ok();
    assert!(sandbox.provider.take_last().text.contains("give one as the path: build.log"));
}
