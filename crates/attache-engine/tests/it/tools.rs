use std::sync::Arc;

use attache_engine::content::wire::{ToolCall, ToolSpec};
use attache_engine::content::{Attachment, AttachmentId, Message, Part};
use attache_engine::{
    Command, ProjectSettings, SessionQuery, Status, Submission, ToolOutput, ToolResult, Toolbox,
};
use attache_testkit::containers::{SECRET, black_png, jpeg_with_exif};
use attache_testkit::contains;
use attache_testkit::images::{photo_jpeg, small_png};
use attache_testkit::provider::Answer;
use futures_util::future::BoxFuture;
use serde_json::{Value, json};

use crate::rig::Rig;

/// What the model is told when it makes this call.
async fn call(rig: &Rig, tool: &str, arguments: Value) -> String {
    rig.provider.script([Answer::call(tool, arguments)]);
    rig.ask("Go", &[]).await;
    rig.provider.take_last().text.rsplit_once("Go\n").unwrap().1.to_owned()
}

#[tokio::test]
async fn read_pages_text_and_lists_folders() {
    let rig = Rig::new("anthropic");
    rig.write("src/long.txt", (1..=2500).map(|number| format!("n{number}\n")).collect::<String>());
    let first = call(&rig, "read", json!({ "path": "src/long.txt" })).await;
    assert!(
        first.contains("\n2000: n2000\n-----") && first.ends_with("read again with offset 2001.\n")
    );
    let absolute = rig.engine.project().join("src/long.txt");
    let last = call(&rig, "read", json!({ "path": absolute, "offset": 2499, "limit": 9 })).await;
    assert!(last.contains("-----\n2499: n2499\n2500: n2500\n-----") && !last.contains("offset"));
    assert!(call(&rig, "read", json!({ "path": "src" })).await.contains("\nlong.txt\n"));
}

#[tokio::test]
async fn read_admits_images_under_the_same_rules() {
    let mut rig = Rig::new("anthropic");
    rig.write("photo.jpg", jpeg_with_exif(&photo_jpeg(90, 60), 6));
    rig.write("wide.png", black_png(2001, 40));
    rig.provider.script([Answer::call("read", json!({ "path": "photo.jpg" }))]);
    rig.ask("Go", &[]).await;
    assert!(!contains(&rig.provider.take_last().images[0], SECRET));

    let mut project = ProjectSettings::default();
    project.rules.image.auto_resize = false;
    rig.reopen(|settings| settings.load_project = Arc::new(move |_| Ok(project.clone())));
    assert!(
        call(&rig, "read", json!({ "path": "wide.png" }))
            .await
            .starts_with("error[dimensions_exceeded]")
    );

    rig.session = rig.engine.create_session(rig.engine.project()).unwrap().id;
    rig.reopen(|settings| settings.model = Some("anthropic/blind".into()));
    assert!(
        call(&rig, "read", json!({ "path": "photo.jpg" }))
            .await
            .starts_with("error[unsupported_capability]")
    );
}

#[tokio::test]
async fn tools_stay_in_the_project_and_away_from_secrets() {
    let rig = Rig::new("anthropic");
    let files = [
        (".env", "needle"),
        ("../outside.rs", "needle"),
        ("key.txt", "-----BEGIN PRIVATE KEY-----\nneedle"),
        (".gitignore", "built/"),
        ("built/a.rs", "needle"),
        ("src/a.rs", "hay\nneedle"),
        ("b.md", "needle"),
    ];
    files.iter().for_each(|(name, contents)| rig.write(name, contents));
    #[cfg(unix)]
    std::os::unix::fs::symlink("../outside.rs", rig.engine.project().join("link.rs")).unwrap();

    assert_eq!(
        call(&rig, "grep", json!({ "pattern": "ne+dle" })).await,
        "b.md:1: needle\nsrc/a.rs:2: needle\n"
    );
    assert_eq!(
        call(&rig, "grep", json!({ "pattern": "needle", "include": "*.md" })).await,
        "b.md:1: needle\n"
    );
    assert_eq!(call(&rig, "glob", json!({ "pattern": "*.rs" })).await, "src/a.rs\n");
    let refusals = [
        ("read", json!({ "path": ".env" }), "denied_file"),
        ("grep", json!({ "pattern": "needle", "path": ".env" }), "denied_file"),
        ("grep", json!({ "pattern": "absent", "path": "key.txt" }), "denied_file"),
        ("read", json!({ "path": "../outside.rs" }), "outside_project"),
        ("read", json!({ "path": rig.folder.path().join("outside.rs") }), "outside_project"),
        ("glob", json!({ "pattern": "*", "path": ".." }), "outside_project"),
        ("task", json!({ "prompt": "x", "attachments": [".env"] }), "denied_file"),
        ("task", json!({ "prompt": "x", "session": rig.session }), "not_found"),
        ("grep", json!({ "pattern": "(" }), "invalid_arguments"),
        ("bash", json!({}), "unknown_tool"),
    ];
    for (tool, arguments, code) in refusals {
        let told = call(&rig, tool, arguments).await;
        assert!(told.starts_with(&format!("error[{code}]")), "{told}");
    }
}

/// Attaches a file as `--file` would, by its path from the project.
async fn attach(rig: &Rig, argument: &str) {
    let project = rig.engine.project();
    let file = Attachment::from_argument(project.join(argument).as_os_str());
    let prompt = rig.engine.workspace_at(project).unwrap().admitter.prompt("Here", vec![file]);
    rig.send(Submission::new(prompt.unwrap())).await.unwrap();
}

#[tokio::test]
async fn what_was_read_never_stands_in_for_a_deleted_file() {
    let rig = Rig::new("anthropic");
    for (name, contents) in [("notes.txt", b"old".to_vec()), ("a.png", small_png(1))] {
        rig.write(name, contents);
        call(&rig, "read", json!({ "path": name })).await;
        std::fs::remove_file(rig.engine.project().join(name)).unwrap();
        let told = call(&rig, "read", json!({ "path": name })).await;
        assert!(told.starts_with("error[not_found]"), "{told}");
    }
    let id = AttachmentId::of(&small_png(1));
    assert!(call(&rig, "read", json!({ "path": id })).await.contains(": a.png]"));

    rig.write("mine.txt", "attached");
    attach(&rig, "mine.txt").await;
    std::fs::remove_file(rig.engine.project().join("mine.txt")).unwrap();
    let told = call(&rig, "read", json!({ "path": "mine.txt" })).await;
    assert!(told.contains("1: attached") && told.contains("as it was attached"), "{told}");
}

#[tokio::test]
async fn an_attachment_and_a_project_file_of_one_name_can_both_be_read() {
    let rig = Rig::new("anthropic");
    rig.write("shot.png", small_png(1));
    rig.ask("Look", &[&small_png(2)]).await;
    let attached = AttachmentId::of(&small_png(2)).to_string();
    for (path, image) in [("shot.png", small_png(1)), (&attached, small_png(2))] {
        rig.provider.script([Answer::call("read", json!({ "path": path }))]);
        rig.ask("Go", &[]).await;
        let request = rig.provider.take_last();
        assert!(request.images.last() == Some(&image) && request.text.contains(&attached));
    }
    let told = call(&rig, "task", json!({ "prompt": "x", "attachments": ["shot.png"] })).await;
    assert!(told.starts_with("error[invalid_arguments]") && told.contains(&attached), "{told}");

    rig.write("a.txt", "the project's");
    rig.write("../a.txt", "the user's");
    attach(&rig, "../a.txt").await;
    let attached = AttachmentId::of(b"the user's").to_string();
    let told = call(&rig, "read", json!({ "path": "a.txt" })).await;
    assert!(told.contains("1: the project's") && told.contains(&attached), "{told}");
    assert!(call(&rig, "read", json!({ "path": attached })).await.contains("1: the user's"));
}

#[tokio::test]
async fn read_pages_folders_and_attached_text() {
    let rig = Rig::new("anthropic");
    ["a", "b", "c", "d"].iter().for_each(|name| rig.write(&format!("src/{name}"), ""));
    let told = call(&rig, "read", json!({ "path": "src", "offset": 2, "limit": 2 })).await;
    assert!(told.contains("-----\nb\nc\n-----") && told.ends_with("offset 4.\n"), "{told}");

    rig.write("../log.txt", "a\nb\nc\nd\ne\n");
    attach(&rig, "../log.txt:2-4").await;
    let told = call(&rig, "read", json!({ "path": "log.txt", "offset": 3, "limit": 1 })).await;
    assert!(told.contains("-----\n3: c\n-----") && told.contains("offset 4."), "{told}");
    let told = call(&rig, "read", json!({ "path": "log.txt", "offset": 4 })).await;
    assert!(told.contains("-----\n4: d\n-----") && !told.contains("offset"), "{told}");
    let told = call(&rig, "read", json!({ "path": "log.txt", "offset": 5 })).await;
    assert!(told.starts_with("error[invalid_range]") && told.contains("2-4"), "{told}");
}

#[tokio::test]
async fn grep_searches_a_named_file_whatever_it_holds() {
    let rig = Rig::new("anthropic");
    rig.write("app.log", "start\0\nneedle\0 here\n");
    let named = call(&rig, "grep", json!({ "pattern": "needle", "path": "app.log" })).await;
    assert_eq!(named, "app.log:2: needle here\n");
}

#[tokio::test]
async fn grep_skips_the_secrets_of_the_folder_that_is_the_project() {
    let mut rig = Rig::new("anthropic");
    rig.write("../.kube/config", "needle");
    rig.write("../.kube/notes", "needle");
    rig.session = rig.engine.create_session(&rig.folder.path().join(".kube")).unwrap().id;
    assert_eq!(call(&rig, "grep", json!({ "pattern": "needle" })).await, "notes:1: needle\n");
}

struct AlwaysRuns;

impl Toolbox for AlwaysRuns {
    fn tools(&self) -> Vec<ToolSpec> {
        Vec::new()
    }

    fn call<'a>(&'a self, _: &'a ToolCall) -> Option<BoxFuture<'a, ToolResult>> {
        Some(Box::pin(async { Ok(ToolOutput::text("It ran.")) }))
    }
}

#[tokio::test]
async fn no_tool_runs_with_arguments_that_are_not_an_object() {
    let rig = Rig::new("anthropic");
    rig.engine.lend_tools(&rig.session, Arc::new(AlwaysRuns));
    for tool in ["lent", "glob"] {
        for arguments in [json!("{\"pattern\": "), json!(["*", null, null])] {
            let told = call(&rig, tool, arguments).await;
            assert!(told.starts_with("error[invalid_arguments]"), "{told}");
        }
    }
    assert_eq!(call(&rig, "lent", Value::Null).await, "It ran.\n");
    assert!(call(&rig, "glob", Value::Null).await.contains("missing field `pattern`"));
}

#[tokio::test]
async fn with_tools_off_none_is_offered_or_run() {
    let rig = Rig::new("anthropic");
    rig.write("a.txt", "contents");
    rig.provider.script([Answer::call("read", json!({ "path": "a.txt" }))]);
    rig.send(Submission { tools: false, ..rig.prompt("Go", &[]) }).await.unwrap();
    let last = rig.provider.take_last();
    assert!(last.json["tools"].is_null() && !last.text.contains("contents"));
}

#[tokio::test]
async fn a_child_takes_attachments_and_keeps_them_when_continued() {
    let mut rig = Rig::new("anthropic");
    rig.provider.script([
        Answer::call("task", json!({ "prompt": "Count them", "attachments": ["shot.png"] })),
        Answer::text("Seven."),
    ]);
    rig.ask("Delegate", &[&small_png(1)]).await;
    let child = rig
        .engine
        .sessions(&SessionQuery { parent: Some(rig.session.clone()), ..SessionQuery::default() })
        .unwrap()
        .remove(0)
        .id;
    let requests = rig.provider.take();
    assert!(requests[1].images == [small_png(1)] && !requests[1].text.contains("Delegate"));
    assert!(requests[2].text.contains(&format!("Helper {child} answered:\nSeven.")));
    assert_eq!(rig.engine.latest_session().unwrap().id, rig.session);

    rig.provider.script([Answer::call("task", json!({ "prompt": "Sure?", "session": child }))]);
    rig.ask("Again", &[]).await;
    assert!(rig.provider.take()[1].text.ends_with("Seven.\nSure?\n"));
    rig.session = child;
    rig.ask("And this?", &[&small_png(2)]).await;
    assert_eq!(rig.provider.take_one().images, [small_png(1), small_png(2)]);
}

#[tokio::test]
async fn steps_and_depth_are_bounded() {
    let rig = Rig::new("openai-chat");
    rig.provider.set_rule(|request| {
        request
            .text
            .ends_with("Deeper\n")
            .then(|| Answer::call("task", json!({ "prompt": "Deeper" })))
    });
    rig.ask("Deeper", &[]).await;
    let requests = rig.provider.take();
    assert!(requests.len() == 6 && requests[3].text.contains("error[depth_limit]"));

    rig.provider.set_rule(|_| Some(Answer::call("glob", json!({ "pattern": "*" }))));
    assert_eq!(
        (rig.turn("Loop", &[]).await.status, rig.provider.take().len()),
        (Status::StepLimit, 32)
    );
    let last = rig.engine.messages(&rig.session, 0, None).unwrap().pop().unwrap().message;
    assert!(matches!(last, Message::Tool { parts, .. } if parts == [Part::text("Nothing found.")]));
}

#[test]
fn templates_expand_their_placeholders() {
    let cases = [
        ("Review $ARGUMENTS!", " a 'b c' ", "Review a 'b c'!"),
        ("$2 before $1", "a 'b c' d", "b c d before a"),
        ("$1|$3", "it's", "it's|"),
        ("$1 and $2", "$2 $ARGUMENTS", "$2 and $ARGUMENTS"),
        ("Costs $0 or $x", "more", "Costs $0 or $x\n\nmore"),
    ];
    for (template, arguments, expected) in cases {
        assert_eq!(
            Command { template: template.into(), description: None }.expand(arguments),
            expected
        );
    }
}
