//! The tools, run with no engine, session or provider.
#![allow(clippy::unwrap_used, reason = "a test fails by panicking")]

use attache_admit::{Admitter, Rules};
use attache_model::{Part, ToolCall};
use attache_testkit::images::small_png;
use attache_tools::{Context, ToolOutput, ToolSet};
use serde_json::{Value, json};

/// Makes one call in a project that holds these files.
async fn call(files: &[(&str, &[u8])], name: &str, arguments: Value) -> ToolOutput {
    let project = tempfile::tempdir().unwrap();
    for (name, contents) in files {
        std::fs::write(project.path().join(name), contents).unwrap();
    }
    let context = Context::new(Admitter::new(project.path(), Rules::default()).unwrap());
    let call = ToolCall { id: "1".into(), name: name.into(), arguments: arguments.to_string() };
    ToolSet::builtin().call(&context, &call).await
}

fn text(output: &ToolOutput) -> String {
    output.parts.iter().map(Part::to_text).collect()
}

#[test]
fn schemas_hold_only_what_every_provider_takes() {
    let specs = ToolSet::builtin().specs();
    assert!(specs.iter().map(|spec| &spec.name).eq(["read", "glob", "grep"]));
    let path = "A path from the project root, or an attachment's sha256: id or name";
    let described = |name| specs[0].parameters["properties"][name]["description"].as_str().unwrap();
    let expected = json!({
        "type": "object",
        "properties": {
            "path": { "type": "string", "description": path },
            "offset": { "type": "integer", "description": "The first line, from 1" },
            "limit": { "type": "integer", "description": "The most lines" },
            "pages": { "type": "string", "description": described("pages") },
            "at": { "type": "string", "description": described("at") },
            "column": { "type": "integer", "description": described("column") },
            "pictures": {
                "type": "string",
                "enum": ["auto", "all", "none"],
                "description": described("pictures"),
            },
        },
        "required": ["path"],
    });
    assert_eq!(specs[0].parameters, expected);
}

#[tokio::test]
async fn files_are_found_searched_and_paged() {
    let files: &[(_, &[u8])] = &[("a.txt", b"one\ntwo\nthree\n"), (".env", b"two")];
    assert_eq!(text(&call(files, "glob", json!({ "pattern": "*" })).await), "a.txt");
    assert_eq!(text(&call(files, "grep", json!({ "pattern": "tw" })).await), "a.txt:2: two");
    let page =
        text(&call(files, "read", json!({ "path": "a.txt", "offset": 2, "limit": 1 })).await);
    assert!(page.contains("\n2: two\n") && page.ends_with("offset 3."), "{page}");
}

#[tokio::test]
async fn an_image_comes_with_its_bytes() {
    let png = small_png(1);
    let output = call(&[("a.png", &png)], "read", json!({ "path": "a.png" })).await;
    let image = output.parts[0].as_image().unwrap();
    assert_eq!(output.objects.get(image.attachment.id), Some(&png[..]));
}

#[tokio::test]
async fn a_hint_is_something_that_the_model_can_do() {
    let files: &[(_, &[u8])] = &[(".env", b"KEY=1"), ("notes.txt", b"")];
    let cases = [
        (".env", "tell the user, or go on without it"),
        ("../a.txt", "write it from the project root"),
        ("note.txt", "did you mean notes.txt?"),
        ("sha256:0123456789", "use the id in an attachment's label"),
    ];
    for (path, hint) in cases {
        let output = call(files, "read", json!({ "path": path })).await;
        assert!(output.is_error);
        assert_eq!(text(&output).split_once("hint: ").unwrap().1, hint);
    }
}

#[tokio::test]
async fn a_match_in_a_long_line_is_shown_where_it_is_and_can_be_read_there() {
    let line = format!("{}NEEDLE{}", "a".repeat(90_000), "b".repeat(90_000));
    let files: &[(_, &[u8])] = &[("a.js", line.as_bytes())];
    let found = text(&call(files, "grep", json!({ "pattern": "NEEDLE" })).await);
    assert!(
        found.starts_with("a.js:1, column 89921: …aaa") && found.contains("aNEEDLEb"),
        "{found}"
    );
    let page = text(&call(files, "read", json!({ "path": "a.js", "column": 90_001 })).await);
    assert!(page.contains("\n1: NEEDLEb") && page.ends_with("offset 1, column 141201."));
}

#[tokio::test]
async fn a_search_cannot_spell_out_a_secret() {
    let token = format!("ghp_{}", "aB3dE6gH9jK2mN5pQ8sT1vW4yZ7bC0eF3hJ6");
    let line = format!("token = {token}\n");
    let files: &[(_, &[u8])] = &[("ci.toml", line.as_bytes())];
    for path in [".", "ci.toml"] {
        let found = text(&call(files, "grep", json!({ "pattern": "token", "path": path })).await);
        assert!(found.starts_with("ci.toml:1: token = [masked GitHub token"), "{found}");
        let guess = text(&call(files, "grep", json!({ "pattern": "ghp_aB3", "path": path })).await);
        assert_eq!(guess, "Nothing found.");
    }
}

#[tokio::test]
async fn a_log_with_colours_or_a_run_of_nuls_is_searched_and_read() {
    let crashed = format!("{}\0\0\0FAILED here\n", "fine\n".repeat(3000));
    let files: &[(_, &[u8])] =
        &[("a.log", b"\x1b[31mFAILED\x1b[0m here\n"), ("b.log", crashed.as_bytes())];
    let found = text(&call(files, "grep", json!({ "pattern": "FAILED here" })).await);
    assert_eq!(found, "a.log:1: FAILED here\nb.log:3001: \u{FFFD}FAILED here");
    let page = text(&call(files, "read", json!({ "path": "b.log", "offset": 3001 })).await);
    assert!(page.contains("3001: \u{FFFD}FAILED here"), "{page}");
}
