#![cfg(unix)]

use attache_content::{PasteContext, unix_newlines};

use crate::Project;

#[test]
fn paths_are_found_in_every_form_that_terminals_paste() {
    let project = Project::new();
    let names = [
        "a.png",
        "b.png",
        "a (1).png",
        "a b.png",
        "a%20b.png",
        "it’s 1.00\u{202f}PM e\u{301}.png",
        "mnt/c/t/a b.png",
    ];
    names.iter().for_each(|name| drop(project.write(name, "x")));
    let host = PasteContext {
        cwd: project.root.clone(),
        home: Some(project.root.clone()),
        drive_mounts: Some(project.root.join("mnt")),
    };
    let cases: &[(&str, &[usize])] = &[
        ("ROOT/a.png\n", &[0]),
        ("a.png", &[0]),
        ("~/a b.png", &[3]),
        ("'ROOT/a.png' \"ROOT/b.png\" ", &[0, 1]),
        ("ROOT/b.png\r\nROOT/a b.png", &[1, 3]),
        ("ROOT/a\\ \\(1\\).png", &[2]),
        ("file://ROOT/a%20b.png", &[3]),
        ("file://ROOT/a%2520b.png", &[4]),
        ("ROOT/it's 1.00 PM é.png", &[5]),
        ("\"C:\\t\\a b.png\"", &[6]),
        ("C:\\\\t\\\\a b.png", &[6]),
        ("& 'c:\\t\\a b.png'", &[6]),
        ("file:///C:/t/a%20b.png", &[6]),
        ("\\\\wsl.localhost\\DebianROOT\\a.png", &[0]),
    ];
    for (paste, expected) in cases {
        let paste = paste.replace("ROOT", project.root.to_str().unwrap());
        assert_eq!(
            host.pasted_files(&paste),
            Some(expected.iter().map(|&index| project.root.join(names[index])).collect()),
            "{paste}"
        );
    }
    for text in [
        "nope.png",
        "https://example.com/a.png",
        "look at a.png",
        "a.png # comment",
        "a.png\nnope.png",
        "mnt",
        "",
        "'a.png",
    ] {
        assert_eq!(host.pasted_files(text), None, "{text}");
    }
}

#[test]
fn the_exact_name_wins_and_an_ambiguous_one_stays_text() {
    let project = Project::new();
    let host = PasteContext { cwd: project.root.clone(), ..PasteContext::default() };
    project.write("a\u{202f}b.png", "x");
    project.write("a\u{a0}b.png", "x");
    assert_eq!(host.pasted_files("a b.png"), None);
    assert_eq!(Some(vec![project.write("a b.png", "x")]), host.pasted_files("a b.png"));
}

#[test]
fn every_kind_of_line_end_is_one_line_end() {
    assert_eq!(unix_newlines("a\rb\r\nc"), "a\nb\nc");
}
