use attache_testkit::images::small_png;
use attache_testkit::provider::Answer;
use serde_json::json;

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

#[test]
fn a_session_whose_project_has_moved_waits_to_be_told_where() {
    let mut sandbox = Sandbox::new();
    sandbox.write("notes.txt", "its own");
    sandbox.provider.script([Answer::call("task", json!({ "prompt": "Help" }))]);
    sandbox.run(&["run", "Delegate"]).ok();
    let id = sandbox.sessions().remove(0);
    sandbox.write("../other/notes.txt", "another project's");
    std::fs::rename(&sandbox.project, sandbox.home.join("renamed")).unwrap();
    sandbox.project = sandbox.home.join("other");
    sandbox.provider.take();

    let remedy = format!("attache session move {id}");
    sandbox.run(&["run", "-s", &id, "More"]).fails(1, &["project_moved", &remedy]);
    assert_eq!(sandbox.provider.count(), 0);
    sandbox.run(&["session", "export", &id]).ok();
    let shown = sandbox.run(&["session", "show", &id]).ok().stdout;
    let child = shown.split_once("## child ").unwrap().1.split_once(':').unwrap().0;

    sandbox.run(&["session", "move", &id, "../absent"]).fails(1, &["project folder"]);
    sandbox.run(&["session", "move", &id, "notes.txt"]).fails(1, &["not a directory"]);
    sandbox.run(&["session", "move", &id, "../renamed"]).ok();
    for session in [&id, child] {
        sandbox.provider.script([Answer::call("read", json!({ "path": "notes.txt" }))]);
        sandbox.run(&["run", "-s", session, "Read"]).ok();
        assert!(sandbox.provider.take_last().text.contains("1: its own"));
    }
    std::fs::remove_dir_all(sandbox.home.join("renamed")).unwrap();
    sandbox.run(&["session", "delete", &id]).ok();
}

#[cfg(unix)]
#[test]
fn a_link_in_a_folder_of_secrets_is_denied_by_its_own_name() {
    let mut sandbox = Sandbox::new();
    let target = sandbox.write("../dotfiles/cloud", "KEY=1");
    sandbox.project = sandbox.home.join(".aws");
    std::fs::create_dir(&sandbox.project).unwrap();
    std::os::unix::fs::symlink(target, sandbox.project.join("credentials")).unwrap();
    sandbox.run(&["pack", "-f", "credentials"]).fails(1, &["denied_file"]);
}
