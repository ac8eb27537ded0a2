use attache_testkit::images::small_png;
use attache_testkit::provider::Answer;

use crate::sandbox::Sandbox;

fn with_session() -> (Sandbox, String) {
    let sandbox = Sandbox::new();
    sandbox.write("a.png", small_png(1));
    sandbox.provider.script([Answer::text("Noise.")]);
    sandbox.run(&["run", "What is @a.png?"]).ok();
    let id = sandbox.sessions().remove(0);
    (sandbox, id)
}

#[test]
fn a_session_is_listed_shown_detached_and_compacted() {
    let (sandbox, id) = with_session();
    assert!(sandbox.run(&["session", "list"]).ok().stdout.contains("project  What is @a.png?"));
    sandbox.run(&["session", "detach", &id, "b.png"]).fails(1, &["not_found"]);
    sandbox.run(&["session", "detach", &id, "a.png"]).ok();
    let shown = sandbox.run(&["session", "show", &id]).ok().stdout;
    assert!(
        shown.contains("[a.png 40x40 sha256:")
            && shown.contains("(detached)")
            && shown.contains("Noise."),
        "{shown}"
    );
    sandbox.run(&["run", "-s", &id, "More"]).ok();
    assert!(sandbox.provider.take_last().images.is_empty());
    assert!(sandbox.run(&["session", "compact", &id]).ok().stdout.contains("4 earlier messages"));
}

#[test]
fn export_prune_and_import_round_trip() {
    let (sandbox, id) = with_session();
    sandbox.write("saved.json", sandbox.run(&["session", "export", &id]).ok().stdout);
    sandbox.run(&["session", "prune", "--older-than", "1", "--delete", "--yes"]).ok();
    assert!(sandbox.run(&["session", "prune", "--older-than", "0"]).ok().stdout.contains(&id));
    sandbox.run(&["session", "prune", "--older-than", "0", "--delete"]).fails(2, &["--yes"]);
    assert_eq!(sandbox.sessions().len(), 1);
    sandbox.run(&["session", "prune", "--older-than", "0", "--delete", "--yes"]).ok();
    assert_eq!((sandbox.sessions().len(), sandbox.objects().len()), (0, 1));
    sandbox.run(&["gc", "--grace", "0"]).ok();
    assert!(sandbox.objects().is_empty());

    assert_eq!(sandbox.run(&["session", "import", "saved.json"]).ok().stdout.trim(), id);
    sandbox.run(&["run", "-c", "Again"]).ok();
    assert_eq!(sandbox.provider.take_last().images, [small_png(1)]);
}

#[test]
fn doctor_finds_damage_and_says_how_to_mend_it() {
    let (sandbox, id) = with_session();
    sandbox.run(&["doctor"]).ok();
    std::fs::remove_file(&sandbox.objects()[0]).unwrap();
    let report = sandbox.run(&["doctor"]).fails(1, &[]).stdout;
    assert!(
        report.contains("error[missing_object]")
            && report.contains("a.png")
            && report.contains(&format!("detach {id}")),
        "{report}"
    );
    sandbox.run(&["admit", "a.png"]).ok();
    sandbox.run(&["doctor"]).ok();
}
