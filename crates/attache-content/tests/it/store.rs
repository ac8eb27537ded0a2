use std::time::{Duration, SystemTime};

use attache_content::{Admitted, ImagePart, ImageRef, ObjectStore, Role, Store};
use attache_testkit::files_below;
use attache_testkit::images::small_png;

use crate::{Project, assert_refused};

fn setup() -> (Project, Store, Admitted, ImageRef) {
    let project = Project::new();
    let (store, admitted) =
        (Store::new(project.root.join("store")), project.admit("a.png", small_png(1)).unwrap());
    let reference = admitted.parts[0].as_image().unwrap().attachment.clone();
    (project, store, admitted, reference)
}

#[test]
fn concurrent_admissions_converge_on_one_object() {
    let (project, store, admitted, reference) = setup();
    std::thread::scope(|scope| {
        (0..8).for_each(|_| drop(scope.spawn(|| admitted.publish(&store).unwrap())))
    });
    let digest = reference.id.hex();
    assert_eq!(
        files_below(&project.root.join("store")),
        [project.root.join(format!("store/objects/{}/{digest}", &digest[..2]))]
    );
}

#[test]
fn damage_is_typed_and_admitting_again_repairs_it() {
    let (project, store, admitted, reference) = setup();
    assert_refused(store.read(reference.in_role(Role::Picture)), "missing_object", "a.png");
    admitted.publish(&store).unwrap();
    std::fs::write(&files_below(&project.root.join("store"))[0], small_png(2)).unwrap();
    assert_refused(store.read(reference.in_role(Role::Picture)), "digest_mismatch", "a.png");
    admitted.publish(&store).unwrap();
    assert_eq!(store.read(reference.in_role(Role::Picture)).unwrap(), small_png(1));
    for wrong in
        [ImageRef { width: 41, ..reference.clone() }, ImageRef { encoded_bytes: 1, ..reference }]
    {
        assert_refused(
            Admitted::reopen(&store, ImagePart::of(wrong)),
            "reference_mismatch",
            "a.png",
        );
    }
}

#[test]
fn admitting_again_renews_the_grace_period() {
    let (project, store, admitted, _) = setup();
    admitted.publish(&store).unwrap();
    let (path, hour_ago) = (
        files_below(&project.root.join("store")).remove(0),
        SystemTime::now() - Duration::from_secs(3600),
    );
    std::fs::File::options().write(true).open(path).unwrap().set_modified(hour_ago).unwrap();
    admitted.publish(&store).unwrap();
    assert_eq!(
        store.remove_if_older(&store.files().unwrap()[0], hour_ago + Duration::from_secs(60)),
        Ok(None)
    );
}

#[test]
fn a_failure_shows_only_the_path_inside_the_store() {
    let (project, store, admitted, reference) = setup();
    project.write("store/objects", "in the way");
    let message = admitted.publish(&store).unwrap_err().to_string();
    assert!(
        message.starts_with(&format!("cannot write objects/{}/", &reference.id.hex()[..2]))
            && !message.contains("project"),
        "{message}"
    );
    assert!(files_below(&project.root.join("store/tmp")).is_empty());
}
