//! A picture whose file ends a little early.

use attache_content::image::Policy;
use attache_content::wire::{Api, Route};
use attache_content::{Assembler, Conversation, Layout, Store};
use attache_testkit::contains;
use attache_testkit::images::{jpeg, noise};

use crate::{Project, assert_refused};

#[test]
fn the_user_and_the_model_are_told_that_the_last_rows_are_missing() {
    let (project, whole) = (Project::new(), jpeg(&noise(320, 240, 1)));
    let admitted = project.admit("a.jpg", &whole[..whole.len() - 200]).unwrap();
    let [notice] = &admitted.notices[..] else { panic!("{:?}", admitted.notices) };
    assert_eq!(notice.code, "cut_short");
    assert!(notice.message.starts_with("a.jpg is cut short"), "{notice:?}");

    let store = Store::new(project.root.join("store"));
    admitted.publish(&store).unwrap();
    let route = Route { vision: Some(true), ..Route::new("p", "m", Api::Anthropic, "") };
    let request = Assembler::new(&store, &Policy::default(), &route)
        .assemble(&Conversation::of(admitted.parts), &Layout::default())
        .unwrap();
    let label = "[Image #1: a.jpg; the file is cut short, so its last rows are missing and grey]";
    assert!(contains(&request.body, label));

    assert!(project.admit("whole.jpg", &whole).unwrap().notices.is_empty());
    assert_refused(
        project.admit("half.jpg", &whole[..whole.len() / 2]),
        "corrupt_image",
        "half.jpg",
    );
}
