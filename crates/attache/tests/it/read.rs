//! `attache read`.

use std::path::Path;

use attache_testkit::images::{decode, png, small_png, strokes};
use attache_testkit::{files_below, files_in};
use image::GenericImageView;
use serde_json::json;

use crate::samples::{DRAWING, NEEDLE, archive, log, page_saying, pdf, report};
use crate::sandbox::Sandbox;

/// Runs the command, and then each that an answer names as the next. Gives the text of each.
fn follow(sandbox: &Sandbox, arguments: &[&str]) -> Vec<String> {
    let answer = sandbox.run(arguments).ok().stdout;
    let (text, footer) = answer.rsplit_once("\n[").expect(&answer);
    let mut texts = vec![text.to_owned()];
    if let Some((_, command)) = footer.split_once("Next: attache ") {
        let words = shlex::split(command.trim_end().trim_end_matches(']')).unwrap();
        texts.extend(follow(sandbox, &words.iter().map(String::as_str).collect::<Vec<_>>()));
    }
    texts
}

#[test]
fn it_needs_no_model_and_no_data_folder() {
    let sandbox = Sandbox::new();
    sandbox.write("../config/attache.json", "");
    sandbox.write("a.pdf", report(3, 2));
    let page =
        format!("[Page 2]\nHere {NEEDLE} and must be replaced.\n\n[a.pdf: PDF, page 2 of 3]\n");
    assert_eq!(sandbox.run(&["read", "a.pdf", "--pages", "2"]).ok().stdout, page);
    assert_eq!(sandbox.run(&["read", "a.pdf:2"]).ok().stdout, page);
    assert!(sandbox.pipe(report(3, 2).as_bytes(), &["read", "-"]).ok().stdout.contains(NEEDLE));
    assert!(!sandbox.data.exists());
    sandbox.run(&["read", "a.pdf", "--pages", "4"]).fails(1, &["invalid_range", "3 pages"]);
    sandbox.run(&["read", "a.pdf", "--pages", "two"]).fails(2, &["3-5"]);
}

#[test]
fn the_commands_that_it_names_lead_through_the_whole_file() {
    let sandbox = Sandbox::new();
    sandbox.configure(json!({ "attachment": { "text": { "max_bytes": 600 } } }));
    sandbox.write("it's mine.pdf", report(20, 0));
    let parts = follow(&sandbox, &["read", "it's mine.pdf"]);
    assert!(parts.len() > 2);
    assert!((1..=20).all(|page| parts.concat().matches(&format!("leaf {page} ")).count() == 1));

    let text = format!("{}{}\nthe end\n", log(30, 0), "abcdefg ".repeat(200));
    sandbox.write("a.txt", &text);
    let parts = follow(&sandbox, &["read", "a.txt", "--lines", "1-"]);
    assert!(parts.len() > 4);
    assert_eq!(parts.concat().replace('\n', ""), text.replace('\n', ""));
}

#[test]
fn all_prints_the_whole_text_and_no_picture_unless_asked() {
    let sandbox = Sandbox::new();
    sandbox
        .configure(json!({ "attachment": { "text": { "max_lines": 4, "oversize": "refuse" } } }));
    sandbox.write("a.log", log(5000, 0));
    assert!(sandbox.run(&["read", "a.log", "--all"]).ok().stdout == log(5000, 0));
    assert!(
        sandbox.run(&["read", "a.log", "--all", "--json"]).ok().lines()[0]["text"] == log(5000, 0)
    );

    sandbox
        .write("a.pdf", pdf([&page_saying("First words."), DRAWING, &page_saying("Last words.")]));
    let whole = sandbox.run(&["read", "a.pdf", "--all"]).ok();
    assert!(whole.stdout.ends_with("Last words.\n") && !whole.stdout.contains("!["), "{whole:?}");
    assert!(whole.stderr.contains("a picture is left out"));
    let pictured = sandbox.run(&["read", "a.pdf", "--all", "--pictures", "auto"]).ok();
    assert!(pictured.stdout.contains("![page 2]("));
}

#[test]
fn lines_are_chosen_from_a_pipe_that_is_too_long_to_hold() {
    let sandbox = Sandbox::new();
    let ended = sandbox.pipe(log(400_000, 390_000).as_bytes(), &["read", "-", "--lines", "390000"]);
    let text = ended.ok().stdout;
    assert!(text.starts_with(&format!("here {NEEDLE}\n\n[stdin: lines 390000-390000")), "{text}");
}

#[test]
fn find_gives_places_and_exits_as_grep_does() {
    let sandbox = Sandbox::new();
    sandbox.write("a.pdf", report(9, 7));
    sandbox.write("a.log", log(300, 250));
    let find = |more: &[&str]| sandbox.run(&[&["read", "--find"], more].concat());
    assert!(find(&["wal.ut", "a.pdf"]).ok().stdout.starts_with("a.pdf:page 7, line 1: Here the"));
    assert_eq!(find(&["wal.ut", "a.log"]).ok().stdout, format!("a.log:250: here {NEEDLE}\n"));
    let nothing = find(&["hazelnut", "a.pdf"]).fails(1, &[]);
    assert_eq!((&*nothing.stdout, &*nothing.stderr), ("", ""));
    find(&["(", "a.log"]).fails(2, &["invalid_arguments"]);

    assert!(
        find(&["step", "a.log"]).ok().stdout.ends_with("attache read a.log --find step --all]\n")
    );
    let count = |more| find(more).ok().stdout.lines().count();
    assert_eq!(count(&["step", "a.log", "--all"]), 299);
    assert_eq!(count(&["step", "a.log", "--lines", "201-205"]), 5);
    assert_eq!(count(&["step", "a.log:201-205"]), 5);
    assert_eq!(count(&["leaf", "a.pdf", "--pages", "2-3"]), 2);
}

#[test]
fn pictures_are_files_that_the_text_names_where_they_belong() {
    let sandbox = Sandbox::new();
    sandbox.write("a.pdf", pdf([&page_saying("Before it."), DRAWING, &page_saying("After it.")]));
    let answer = sandbox.run(&["read", "a.pdf", "--json"]).ok().lines().remove(0);
    let picture = &answer["pictures"][0];
    let path = picture["path"].as_str().unwrap();
    let (width, height) = decode(&std::fs::read(path).unwrap()).dimensions();
    assert_eq!(
        answer["pictures"],
        json!([{ "path": path, "label": "page 2", "width": width, "height": height }])
    );
    let (before, after) =
        answer["text"].as_str().unwrap().split_once(&format!("![page 2]({path})")).unwrap();
    assert!(before.contains("Before it.") && after.contains("After it."));
    assert!(Path::new(path).starts_with(&sandbox.home));
    #[cfg(unix)]
    for (path, mode) in [(Path::new(path), 0o600), (Path::new(path).parent().unwrap(), 0o700)] {
        assert_eq!(std::os::unix::fs::MetadataExt::mode(&path.metadata().unwrap()) & 0o777, mode);
    }

    sandbox.write("shot [1].png", small_png(1));
    let text = sandbox.run(&["read", "shot [1].png", "--out", "seen"]).ok().stdout;
    assert!(text.starts_with(r"![shot \[1\].png](<seen"), "{text}");
    assert!(std::fs::read(&files_in(&sandbox.project.join("seen"))[0]).unwrap() == small_png(1));
}

#[test]
#[cfg(unix)]
fn the_cache_loses_its_oldest_files_and_may_be_damaged_or_missing() {
    let sandbox = Sandbox::new();
    let cache = sandbox.home.join(".cache/attache/read");
    let old = std::fs::File::create(sandbox.write("../.cache/attache/read/old.png", "")).unwrap();
    old.set_len(300 << 20).and_then(|()| old.set_modified(std::time::UNIX_EPOCH)).unwrap();
    sandbox.write("a.pdf", report(2, 2));
    let first = sandbox.run(&["read", "a.pdf"]).ok().stdout;
    let [sections] = &files_below(&cache)[..] else { panic!("only the sections are left") };
    assert!(!sections.ends_with("old.png"));
    std::fs::write(sections, "{").unwrap();
    assert_eq!(sandbox.run(&["read", "a.pdf"]).ok().stdout, first);

    std::fs::remove_dir_all(&cache).and_then(|()| std::fs::write(&cache, "")).unwrap();
    assert_eq!(sandbox.run(&["read", "a.pdf"]).ok().stdout, first);
    sandbox.run(&["read", "a.pdf", "--pictures", "all"]).fails(1, &["io_error", "--out"]);
}

#[test]
fn it_reads_folders_and_members_under_the_deny_list() {
    let sandbox = Sandbox::new();
    let inner = report(2, 2);
    sandbox
        .write("files/a.zip", archive(&[("docs/a.pdf", inner.as_bytes()), (".env", b"KEY=1\n")]));
    let read = |more: &[&str]| sandbox.run(&[&["read"], more].concat());
    assert_eq!(read(&["files"]).ok().stdout.trim_end(), "a.zip");
    read(&["files", "--find", "a"]).fails(1, &["is_directory", "name a file in it"]);
    assert!(read(&["files/a.zip"]).ok().stdout.contains("docs/a.pdf"));
    assert!(read(&["files/a.zip/docs/a.pdf", "--pages", "2"]).ok().stdout.contains(NEEDLE));
    assert!(
        read(&["files/a.zip", "--find", NEEDLE])
            .ok()
            .stdout
            .starts_with("files/a.zip/docs/a.pdf:page 2")
    );
    read(&["files/a.zip/.env"]).fails(1, &["denied_file", "--allow-denied"]);
    assert_eq!(read(&["files/a.zip/.env", "--allow-denied"]).ok().stdout, "KEY=1\n");
}

#[test]
fn no_escape_and_no_key_of_the_file_is_printed() {
    let sandbox = Sandbox::new();
    sandbox
        .write("a.txt", "x\x1b]52;c;x\x07 \u{9b}2J postgres://admin:h7Gk2mQx9vLp@db.internal/\n");
    for more in [&[][..], &["--all"], &["--json"], &["--all", "--json"], &["--find", "postgres"]] {
        let ended = sandbox.run(&[&["read", "a.txt"], more].concat()).ok();
        let printed = ended.stdout + &ended.stderr;
        assert!(printed.contains("db.internal") && !printed.contains("h7Gk2mQx9vLp"), "{printed}");
        assert!(!printed.contains(|c: char| c.is_control() && c != '\n'), "{more:?}");
        assert!(more.contains(&"--find") || printed.contains("a.txt: masked"), "{printed}");
    }
}

#[test]
fn a_transparent_picture_is_written_on_a_ground_that_shows_it() {
    let sandbox = Sandbox::new();
    sandbox.write("plot.png", png(&strokes(200, 100, [0, 0, 0, 255], [0; 4])));
    let out = sandbox.data.with_file_name("out");
    sandbox.run(&["read", "plot.png", "--out", out.to_str().unwrap()]).ok();
    let picture = decode(&std::fs::read(&files_in(&out)[0]).unwrap());
    assert!(picture.pixels().all(|(_, _, pixel)| pixel[3] == 255));
    assert!(picture.pixels().any(|(_, _, pixel)| pixel[0] > 200));
}
