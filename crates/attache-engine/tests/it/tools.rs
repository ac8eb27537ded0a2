use std::sync::Arc;

use attache_engine::content::{Message, Part};
use attache_engine::{Command, ProjectSettings, SessionQuery, Status, Submission};
use attache_testkit::containers::{SECRET, black_png, jpeg_with_exif};
use attache_testkit::contains;
use attache_testkit::images::{photo_jpeg, small_png};
use attache_testkit::provider::Answer;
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
    assert_eq!(
        call(&rig, "grep", json!({ "pattern": "needle", "path": ".env" })).await,
        "Nothing found.\n"
    );
    assert_eq!(call(&rig, "glob", json!({ "pattern": "*.rs" })).await, "src/a.rs\n");
    let refusals = [
        ("read", json!({ "path": ".env" }), "denied_file"),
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
