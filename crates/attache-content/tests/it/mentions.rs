use attache_content::{AdmitError, Part};
use proptest::prelude::*;

use crate::{Project, assert_refused, seeded};

fn project() -> Project {
    let project = Project::new();
    for name in [
        "a.txt",
        "a b.md",
        "文档/说明.md",
        "src/main.rs",
        "icon@2x.txt",
        "1.00\u{202f}PM.txt",
        ".env",
        ".env.example",
    ] {
        project.write(name, "x");
    }
    project.write("a.js", "x\n".repeat(30));
    project.write("../outside.txt", "private");
    project
}

/// What each mention attached, with its lines.
fn attached(project: &Project, prompt: &str) -> Result<Vec<String>, AdmitError> {
    let parts = project.admitter.prompt(prompt, Vec::new())?.parts;
    assert_eq!(parts.last(), Some(&Part::text(prompt)), "the prompt itself is never changed");
    let describe = |part: &Part| match part {
        Part::File(file) => {
            Some(file.extent.map_or(file.title(), |extent| format!("{} {extent}", file.title())))
        }
        _ => None,
    };
    Ok(parts.iter().filter_map(describe).collect())
}

#[test]
fn what_is_not_plainly_a_path_is_text() {
    let project = project();
    let long = format!("@{}.md", "x".repeat(300));
    let prompts = [
        "a@b.co",
        "me@a.txt",
        "@Override",
        "@scope/pkg",
        "@app.route",
        "@app.route(\"/a.js\")",
        &long,
        "@ @... @/",
        "`@a.txt`",
        "~~~\n@nope.py\n~~~",
        "`` ` @a.txt ``",
        "```\n@nope.rs\n",
    ];
    prompts
        .iter()
        .for_each(|prompt| assert_eq!(attached(&project, prompt), Ok(Vec::new()), "{prompt}"));
}

#[test]
fn the_longest_prefix_that_is_a_file_is_attached() {
    let project = project();
    let cases = [
        ("@\"a b.md\"", "a b.md"),
        ("@a\\ b.md", "a b.md"),
        ("看@a.txt，然后总结", "a.txt"),
        ("看@a.txt然后总结", "a.txt"),
        ("(see @a.txt).", "a.txt"),
        ("@a.txt's and @./a.txt.", "a.txt"),
        ("an odd ` and @a.txt", "a.txt"),
        ("@文档/说明.md", "文档/说明.md"),
        ("doesn`t ~work\n\nsee @a.txt\n\nand `this`", "a.txt"),
        ("@icon@2x.txt", "icon@2x.txt"),
        ("@\"1.00 PM.txt\"", "1.00PM.txt"),
        ("what is in @src/?", "src/"),
        ("@.env.example", ".env.example"),
        ("@a.js:10-20", "a.js lines 10-20 of 30"),
        ("@a.js#L10-L20,", "a.js lines 10-20 of 30"),
        ("@a.js#10-20", "a.js lines 10-20 of 30"),
        ("@\"a.js\"#L9:15", "a.js lines 9-15 of 30"),
    ];
    for (prompt, expected) in cases {
        assert_eq!(attached(&project, prompt), Ok(vec![expected.to_owned()]), "{prompt}");
    }
    assert_eq!(attached(&project, "@a.txt,@src/main.rs").unwrap(), ["a.txt", "src/main.rs"]);
    project.write("a.js#10-20", "x");
    assert_eq!(
        attached(&project, "@a.js#10-20").unwrap(),
        ["a.js#10-20"],
        "a file really so named wins"
    );
}

#[test]
fn a_plain_path_that_cannot_be_attached_is_refused() {
    let project = project();
    let absolute = format!("@{}", project.root.join("a.txt").display());
    let cases = [
        ("@src/mian.rs", "not_found", "did you mean src/main.rs?"),
        ("see @main.rs.", "not_found", "did you mean src/main.rs?"),
        ("@./nope", "not_found", "@./nope:"),
        ("@文档/不存在", "not_found", "不存在"),
        ("@a.txt.md", "not_found", "@a.txt.md"),
        ("@src", "is_directory", "src/"),
        ("@../outside.txt", "outside_project", "outside"),
        ("@../absent.txt", "outside_project", "outside"),
        (&absolute, "outside_project", "attach the file itself"),
        ("@.env", "denied_file", ".env"),
    ];
    cases.iter().for_each(|(prompt, code, saying)| {
        assert_refused(attached(&project, prompt), code, saying)
    });
}

#[test]
fn at_most_sixteen_distinct_files_are_mentioned() {
    let project = project();
    let mentions = |count| (0..count).map(|n| format!("@{n}.txt @./{n}.txt ")).collect::<String>();
    (0..17).for_each(|n| drop(project.write(&format!("{n}.txt"), "x")));
    assert_eq!(attached(&project, &mentions(16)).unwrap().len(), 16);
    assert_refused(attached(&project, &mentions(17)), "too_many_references", "limit of 16");
}

#[cfg(unix)]
#[test]
fn no_path_escapes_the_root() {
    use std::os::unix::fs::symlink;
    let project = project();
    symlink("..", project.root.join("up")).unwrap();
    symlink("../outside.txt", project.root.join("link.txt")).unwrap();
    symlink(project.root.join("a.txt"), project.root.join("src/inner.txt")).unwrap();
    assert_refused(attached(&project, "@link.txt"), "outside_project", "outside");
    assert_eq!(attached(&project, "@src/inner.txt").unwrap(), ["a.txt"]);

    let step = prop::sample::select(vec![
        "..",
        ".",
        "",
        "src",
        "up",
        "project",
        "link.txt",
        "outside.txt",
        "a.txt",
    ]);
    proptest!(seeded(), |(steps in prop::collection::vec(step, 1..6))| {
        let prompt = project.admitter.prompt(&format!("@{}", steps.join("/")), Vec::new());
        for part in prompt.into_iter().flat_map(|prompt| prompt.parts) {
            let leaks = matches!(&part, Part::File(file) if file.text.contains("private") || file.text.contains("outside.txt"));
            prop_assert!(!leaks);
        }
    });
}
