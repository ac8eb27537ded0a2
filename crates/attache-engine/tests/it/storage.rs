use std::path::Path;
use std::time::Duration;

use attache_engine::content::Remedy;
use attache_engine::{DEFAULT_GRACE, Detach, Engine, SessionQuery, Settings};
use attache_testkit::files_below;
use attache_testkit::images::{png, small_png, solid};
use attache_testkit::provider::Answer;
use serde_json::json;

use crate::rig::{Rig, assert_code, error_code};

#[tokio::test]
async fn a_lost_or_altered_object_is_permanent_until_attached_again_or_detached() {
    let (rig, image) = (Rig::new("anthropic"), small_png(1));
    rig.ask("Look", &[&image]).await;
    rig.provider.take();
    std::fs::remove_file(rig.object(&image).unwrap()).unwrap();
    assert_eq!(
        (error_code(&rig.turn("Lost", &[]).await), rig.provider.count()),
        ("missing_object", 0)
    );
    rig.ask("Here it is", &[&image]).await;
    assert!(rig.provider.take_one().text.contains("Lost"));

    std::fs::write(rig.object(&image).unwrap(), "altered").unwrap();
    let error = rig.turn("Again", &[]).await.error.unwrap();
    assert_eq!(
        (error.code.as_str(), rig.provider.count(), rig.engine.check().unwrap().1),
        ("digest_mismatch", 0, vec![error.clone()])
    );
    let [_, Remedy::Detach { attachments, .. }] = &error.remedies[..] else { panic!("{error}") };
    rig.engine.detach(&rig.session, &Detach::Named(attachments.clone())).unwrap();
    rig.ask("Without it", &[]).await;
    assert!(rig.provider.take_one().images.is_empty() && rig.engine.check().unwrap().1.is_empty());
    rig.ask("With it", &[&image]).await;
    assert_eq!(rig.provider.take_one().images, [image]);
}

#[tokio::test]
async fn collection_spares_all_that_is_referred_to_or_recent() {
    let rig = Rig::new("anthropic");
    rig.write("tool.png", small_png(1));
    rig.write("child.png", small_png(2));
    rig.provider.script([Answer::call("read", json!({ "path": "tool.png" }))
        .and_call("task", json!({ "prompt": "x", "attachments": ["child.png"] }))]);
    rig.ask("Flattened, then compacted", &[&png(&solid(40, 40, [0, 0, 0, 9]))]).await;
    rig.engine.compact(&rig.session, None).await.unwrap();
    rig.submit(rig.prompt("Pending", &[&small_png(3)])).await;
    rig.prompt("", &[&small_png(4)]).prompt.publish(rig.engine.store()).unwrap();

    let collect = |grace| {
        rig.engine
            .collect(grace)
            .map(|collected| (collected.objects, collected.other_files))
            .unwrap()
    };
    assert_eq!(
        (collect(DEFAULT_GRACE), collect(Duration::ZERO), rig.object(&small_png(4))),
        ((0, 0), (1, 0), None)
    );
    assert!(
        rig.engine.stale_sessions(Duration::ZERO).unwrap().is_empty(),
        "input is waiting in it"
    );
    rig.engine.delete_session(&rig.session).unwrap();
    assert_eq!(collect(Duration::ZERO), (4, 1));
}

#[tokio::test]
async fn a_copied_database_gets_its_own_store_and_loses_nothing() {
    let (mut rig, image) = (Rig::new("anthropic"), small_png(1));
    rig.ask("Look", &[&image]).await;
    let data = rig.settings.data_dir.clone();
    rig.reopen(|settings| settings.database = "elsewhere.db".into());
    attache_testkit::eventually("the database is closed", || !data.join("attache.db-wal").exists());
    std::fs::copy(data.join("attache.db"), data.join("copy.db")).unwrap();

    let original =
        Engine::open(Settings { database: "attache.db".into(), ..rig.settings.clone() }).unwrap();
    original.delete_session(&rig.session).unwrap();
    assert_eq!(
        original.collect(Duration::ZERO).unwrap().objects,
        0,
        "the copy has not been opened yet"
    );
    rig.reopen(|settings| settings.database = "copy.db".into());
    assert_eq!(original.collect(Duration::ZERO).unwrap().objects, 1);
    rig.ask("Again", &[]).await;
    assert_eq!(rig.provider.take_last().images, [image]);
}

/// The fixture was written by format version 1, and must never be regenerated.
#[tokio::test]
async fn a_data_folder_of_the_first_format_opens_whole() {
    let mut rig = Rig::new("anthropic");
    let (fixture, data) = (
        Path::new(env!("CARGO_MANIFEST_DIR")).join("tests/format-1"),
        rig.folder.path().join("old"),
    );
    for file in files_below(&fixture) {
        let copy = data.join(file.strip_prefix(&fixture).unwrap());
        std::fs::create_dir_all(copy.parent().unwrap()).unwrap();
        std::fs::copy(file, copy).unwrap();
    }
    let check = async |rig: &mut Rig| {
        rig.session = rig.engine.sessions(&SessionQuery::default()).unwrap().remove(0).id;
        assert_eq!(
            (
                rig.engine.check().unwrap(),
                rig.engine.messages(&rig.session, 0, None).unwrap().len()
            ),
            ((4, Vec::new()), 10)
        );
        assert_eq!(
            rig.engine
                .sessions(&SessionQuery {
                    parent: Some(rig.session.clone()),
                    ..SessionQuery::default()
                })
                .unwrap()
                .len(),
            1
        );
        rig.engine.move_session(&rig.session, rig.engine.project()).unwrap();
        rig.engine.settle(&rig.session).await.unwrap();
        let request = rig.provider.take_one();
        assert_eq!(request.images.len(), 2);
        ["The summary.", "BEGIN FILE notes.txt", "the user removed it", "Still pending"]
            .iter()
            .for_each(|text| assert!(request.text.contains(text), "{text}"));
    };
    rig.reopen(|settings| settings.data_dir = data.clone());
    check(&mut rig).await;
    let database = rusqlite::Connection::open(data.join("attache.db")).unwrap();
    assert_eq!(database.pragma_query_value(None, "user_version", |row| row.get(0)), Ok(2));
    rig.reopen(|settings| settings.data_dir = data.join("imported"));
    rig.engine.import(std::fs::File::open(data.join("export.json")).unwrap()).unwrap();
    check(&mut rig).await;
}

#[tokio::test]
async fn a_deleted_session_leaves_no_text_on_disk() {
    let mut rig = Rig::new("anthropic");
    let (doomed, kept) = (rig.session.clone(), rig.engine.create_session(rig.engine.project()));
    let kept = kept.unwrap().id;
    for length in 1..20 {
        for (session, word) in [(&doomed, "confidential "), (&kept, "harmless ")] {
            rig.session = session.clone();
            rig.ask(&word.repeat(length * length), &[]).await;
        }
    }
    let is_on_disk = |word: &str| {
        let holds =
            |file| attache_testkit::contains(&std::fs::read(file).unwrap(), word.as_bytes());
        files_below(&rig.settings.data_dir).into_iter().any(holds)
    };
    assert!(is_on_disk("confidential"));
    rig.engine.delete_session(&doomed).unwrap();
    assert!(!is_on_disk("confidential") && is_on_disk("harmless"));
}

#[tokio::test]
async fn a_backup_under_the_log_of_a_killed_process_is_explained() {
    let mut rig = Rig::new("anthropic");
    let (data, restored) = (rig.settings.data_dir.clone(), rig.folder.path().join("restored"));
    let copy = |name| std::fs::copy(data.join(name), restored.join(name)).unwrap();
    // Collection moves all that is in the log into the database.
    rig.engine.collect(DEFAULT_GRACE).unwrap();
    std::fs::create_dir(&restored).unwrap();
    copy("attache.db");
    for _ in 0..20 {
        rig.ask(&"Later. ".repeat(400), &[]).await;
    }
    rig.engine.collect(DEFAULT_GRACE).unwrap();
    rig.ask("Last", &[]).await;
    copy("attache.db-wal");

    rig.settings.data_dir = restored;
    let read = Engine::open(rig.settings).and_then(|engine| engine.messages(&rig.session, 0, None));
    let report = attache_engine::content::Report::from(read.unwrap_err());
    assert!(report.code == "database_damaged" && report.hint.contains("-wal"), "{report}");
}

#[test]
fn a_newer_or_foreign_database_is_refused_untouched() {
    for (setup, code) in [
        ("PRAGMA user_version = 99", "database_too_new"),
        ("CREATE TABLE theirs (x)", "database_unavailable"),
    ] {
        let folder = tempfile::tempdir().unwrap();
        let path = folder.path().join("attache.db");
        rusqlite::Connection::open(&path).unwrap().execute_batch(setup).unwrap();
        let before = std::fs::read(&path).unwrap();
        assert_code(Engine::open(Settings::new(folder.path(), folder.path())).map(drop), code);
        assert_eq!(std::fs::read(&path).unwrap(), before);
    }
}
