use attache_testkit::containers::{SECRET, jpeg_with_exif};
use attache_testkit::images::{decode, photo_jpeg, small_png};
use attache_testkit::provider::{APIS, Answer};
use attache_testkit::{contains, files_below, files_in};
use serde_json::json;

use crate::sandbox::{Ended, Sandbox};

#[test]
fn a_model_gets_the_files_and_pack_prints_the_same_bytes() {
    let sandbox = Sandbox::new();
    sandbox.write("photo.jpg", jpeg_with_exif(&photo_jpeg(2400, 300), 6));
    sandbox.write("notes.txt", "the notes");
    for api in APIS {
        let model = format!("{api}/vision");
        for arguments in [
            &["--file", "photo.jpg", "Explain the evidence", "--file", "notes.txt"][..],
            &["-c", "And now?"],
        ] {
            let packed = sandbox.run(&[&["pack", "-m", &model], arguments].concat()).ok();
            assert_eq!(sandbox.provider.count(), 0);
            sandbox.provider.script([Answer::text("It is clear.")]);
            let answered = sandbox.run(&[&["run", "-m", &model], arguments].concat()).ok();
            assert_eq!((&*answered.stdout, &*answered.stderr), ("It is clear.\n", ""));

            let request = sandbox.provider.take_one();
            assert!(request.body == packed.stdout.as_bytes(), "{api}");
            assert!(
                request
                    .text
                    .contains("the notes\n----- END FILE notes.txt -----\nExplain the evidence")
            );
            assert!(
                decode(&request.images[0]).height() == 2000
                    && !contains(&request.images[0], SECRET)
            );
        }
    }
}

#[test]
fn one_bad_file_refuses_the_whole_prompt() {
    let sandbox = Sandbox::new();
    sandbox.write("good.png", small_png(1));
    sandbox.write("bad.png", &small_png(2)[..500]);
    let refused = sandbox
        .run(&["run", "Hi", "-f", "good.png", "-f", "bad.png", "--json"])
        .fails(1, &["error[corrupt_image]: bad.png", "hint:"]);
    assert_eq!(refused.lines()[0]["error"]["code"], "corrupt_image");
    assert_eq!(
        (sandbox.provider.count(), sandbox.sessions().len(), sandbox.objects().len()),
        (0, 0, 0)
    );
}

#[test]
fn an_image_is_stored_once_privately_and_survives_a_move() {
    let (mut sandbox, image) = (Sandbox::new(), small_png(1));
    let path = sandbox.write("a.png", &image);
    (0..5).for_each(|_| drop(sandbox.run(&["run", "Hi", "-f", "a.png"]).ok()));
    assert_eq!(sandbox.objects().len(), 1);
    let database = std::fs::read(sandbox.data.join("attache.db")).unwrap();
    assert!(
        !contains(&database, &image[99..150])
            && !contains(&database, base64_simd::STANDARD.encode_to_string(&image[99..150]))
    );
    #[cfg(unix)]
    for file in files_below(&sandbox.data) {
        let mode = |path: &std::path::Path| {
            std::os::unix::fs::MetadataExt::mode(&path.metadata().unwrap()) & 0o777
        };
        assert_eq!(mode(&file), 0o600);
        file.ancestors()
            .skip(1)
            .take_while(|folder| *folder != sandbox.home)
            .for_each(|folder| assert_eq!(mode(folder), 0o700));
    }

    std::fs::remove_file(path).unwrap();
    std::fs::rename(&sandbox.data, sandbox.home.join("moved")).unwrap();
    sandbox.data = sandbox.home.join("moved");
    sandbox.run(&["run", "-c", "Again"]).ok();
    assert_eq!(sandbox.provider.take_last().images, [image]);
}

#[test]
fn json_events_begin_with_the_session_and_end_with_the_answer() {
    let sandbox = Sandbox::new();
    sandbox.provider.script([Answer::text("Two words")]);
    let log = "\x1b[31mline\x1b[0m\n".repeat(3000);
    let events = sandbox.pipe(log.as_bytes(), &["run", "Why?", "--json", "--tail"]).ok().lines();
    let last = events.last().unwrap();
    assert_eq!(events[0]["session"], sandbox.sessions()[0]);
    assert_eq!(
        (&last["answer"], &last["usage"]["outputTokens"], &last["notices"][0]["code"]),
        (&json!("Two words"), &json!(7), &json!("text_truncated"))
    );
    assert!(
        sandbox
            .provider
            .take_one()
            .text
            .starts_with("----- BEGIN FILE stdin (only the last 2000 of 3000 lines) -----\nline\n")
    );
}

#[test]
fn long_text_is_refused_only_if_the_configuration_says_so() {
    let sandbox = Sandbox::new();
    let log = "line\n".repeat(3000);
    sandbox.write("a long.txt", &log);
    sandbox.pipe(log.as_bytes(), &["run", "Why?"]).ok();
    assert!(sandbox.provider.take_one().text.starts_with("----- BEGIN DOCUMENT stdin"));

    sandbox.configure(json!({ "attachment": { "text": { "oversize": "refuse" } } }));
    sandbox.pipe(log.as_bytes(), &["run", "Why?"]).fails(1, &["text_too_large", "--tail"]);
    sandbox.run(&["run", "-f", "a long.txt"]).fails(1, &["lines, such as 'a long.txt:1-2000'"]);
    sandbox.pipe(log.as_bytes(), &["run", "Why?", "--tail"]).ok();
}

#[test]
fn a_reader_that_closes_the_pipe_is_no_failure() {
    let sandbox = Sandbox::new();
    sandbox.write("a.txt", "line\n".repeat(100));
    sandbox.run(&["run", "@a.txt"]).ok();
    let id = &sandbox.sessions()[0];
    let commands: [&[&str]; 5] = [
        &["session", "export", id],
        &["session", "show", id],
        &["read", "a.txt", "--all"],
        &["pack", "Hi"],
        &["run", "Hi"],
    ];
    for arguments in commands {
        let (reader, writer) = std::io::pipe().unwrap();
        drop(reader);
        let ended = Ended::from(sandbox.command(arguments).stdout(writer).output().unwrap()).ok();
        assert!(!ended.stderr.contains("error"), "{ended:?}");
    }
}

#[test]
fn no_text_reaches_the_terminal_as_an_escape() {
    let sandbox = Sandbox::new();
    sandbox.provider.set_rule(|_| Some(Answer::text("a\x1b]52;c;x\x07 b\u{9b}2J\r")));
    let id = || sandbox.sessions().remove(0);
    let outputs = [
        sandbox.run(&["run", "Hi\x1b[2J"]),
        sandbox.run(&["run", "Hi", "--json"]),
        sandbox.run(&["session", "show", &id()]),
        sandbox.run(&["run", "-f", "\x1b[2J"]),
    ];
    for Ended { stdout, stderr, .. } in outputs {
        assert!(
            stdout.len() + stderr.len() > 5
                && !(stdout + &stderr).contains(|c: char| c.is_control() && c != '\n')
        );
    }
}

#[test]
fn the_exit_status_tells_what_kind_of_failure_it_was() {
    let sandbox = Sandbox::new();
    sandbox.run(&["run"]).fails(2, &["empty_prompt"]);
    sandbox.run(&["run", "--nonsense"]).fails(2, &["--nonsense"]);
    sandbox.run(&["run", "-c", "Hi"]).fails(1, &["not_found"]);
    sandbox.provider.script([
        Answer::error(503, json!({ "message": "busy" })).with_header("retry-after", "900")
    ]);
    sandbox.run(&["run", "Hi"]).fails(3, &["provider_unavailable", "busy"]);
    sandbox.configure(json!({ "model": null }));
    sandbox.run(&["run", "Hi"]).fails(1, &["ANTHROPIC_API_KEY", "attache pack"]);
    sandbox
        .run(&["run", "Hi", "-m", "openai/gpt-6-sol"])
        .fails(1, &["OPENAI_API_KEY", "attache pack"]);
    assert!(sandbox.run(&["pack", "Hi"]).ok().stdout.contains("claude"));
}

#[test]
fn built_in_providers_work_from_their_usual_variables() {
    let sandbox = Sandbox::new();
    sandbox.write("../config/attache.json", "");
    sandbox.write("a.png", small_png(1));
    let cases = [
        ("ANTHROPIC_API_KEY", "ANTHROPIC_BASE_URL", "/v1/messages"),
        ("OPENAI_API_KEY", "OPENAI_BASE_URL", "/responses"),
        ("GOOGLE_API_KEY", "GOOGLE_GEMINI_BASE_URL", "/v1beta/models/gemini"),
    ];
    for (key, url, path) in cases {
        Ended::from(
            sandbox
                .command(&["run", "@a.png"])
                .env(key, "secret-key")
                .env(url, sandbox.provider.origin())
                .output()
                .unwrap(),
        )
        .ok();
        let request = sandbox.provider.take_one();
        assert!(
            request.path.starts_with(path)
                && request.images.len() == 1
                && request.headers.values().any(|value| value.ends_with("secret-key"))
        );
    }
    sandbox.provider.set_page("/api/tags", json!({ "models": [{ "name": "llava:7b" }] }));
    sandbox.provider.set_page("/api/show", json!({ "capabilities": ["vision"] }));
    assert_eq!(
        sandbox.run(&["models"]).ok().stdout,
        "MODEL            INPUT        CONTEXT\nollama/llava:7b  text, image\n"
    );
    sandbox.run(&["run", "@a.png", "-m", "ollama/llava:7b"]).ok();
    assert_eq!(sandbox.provider.take_one().images.len(), 1);
}

#[test]
fn admit_prints_a_line_for_each_input_in_order() {
    let sandbox = Sandbox::new();
    sandbox.write("a.png", small_png(1));
    sandbox.write("b.txt", "text");
    sandbox.write("tall.png", attache_testkit::containers::black_png(100, 5000));
    let lines = sandbox
        .run(&["admit", "a.png", "b.txt", "tall.png", "--json", "--out", "out"])
        .fails(1, &[])
        .lines();
    let id = lines[0]["attachment"]["id"].as_str().unwrap();
    let reference = json!({ "id": id, "filename": "a.png", "mediaType": "image/png", "width": 40, "height": 40, "encodedBytes": small_png(1).len() });
    assert_eq!(lines[0], json!({ "source": "a.png", "attachment": reference }));
    assert_eq!(
        (&lines[1]["error"]["code"], lines[2]["tiles"].as_array().unwrap().len()),
        (&json!("unsupported_format"), 3)
    );
    assert_eq!(
        std::fs::read(sandbox.project.join(format!("out/{}.png", &id[7..]))).unwrap(),
        small_png(1)
    );
}

#[test]
fn pack_shows_what_was_done() {
    let sandbox = Sandbox::new();
    sandbox.write("photo.jpg", jpeg_with_exif(&photo_jpeg(2400, 300), 6));
    let table = sandbox.run(&["pack", "-f", "photo.jpg", "--out", "seen"]).ok().stderr;
    assert!(
        table.contains("300x2400")
            && table.contains("250x2000 JPEG")
            && table.contains("turned upright, scaled, metadata removed"),
        "{table}"
    );
    assert_eq!(
        files_in(&sandbox.project.join("seen")),
        [sandbox.project.join("seen/01-photo.jpg")]
    );
}

#[test]
fn existing_files_after_a_file_are_attached_and_other_words_are_the_prompt() {
    let sandbox = Sandbox::new();
    for (seed, name) in (0..).zip(["a.png", "b.png", "c.png", "test/d.png"]) {
        sandbox.write(name, small_png(seed));
    }
    let cases = [
        ("compare -f a.png b.png c.png", 3, "compare"),
        ("-f a.png describe", 1, "describe"),
        ("is -f a.png b.png like c.png --no-tools or -f test/d.png not", 3, "is like c.png or not"),
        ("b.png -f a.png -- c.png", 1, "b.png c.png"),
        ("-f a.png test this", 1, "test this"),
    ];
    for (line, images, prompt) in cases {
        let arguments = |command| [command].into_iter().chain(line.split(' ')).collect::<Vec<_>>();
        let packed = sandbox.run(&arguments("pack")).ok();
        sandbox.run(&arguments("run")).ok();
        let request = sandbox.provider.take_one();
        assert_eq!((request.images.len(), request.text.lines().last()), (images, Some(prompt)));
        assert!(request.body == packed.stdout.as_bytes(), "{line}");
    }
}

#[test]
fn a_mistyped_name_among_files_is_refused_and_not_taken_for_the_prompt() {
    let sandbox = Sandbox::new();
    sandbox.write("a.txt", "one");
    sandbox.write("b.txt", "two");
    let refused = sandbox.run(&["run", "-f", "a.txt", "typo.txt", "b.txt", "describe"]);
    assert!(refused.stderr.contains("error[not_found]: typo.txt"), "{}", refused.stderr);
}
