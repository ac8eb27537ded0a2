use attache_testkit::images::{png_of_size, small_png};
use attache_testkit::provider::{APIS, Answer, Limits};
use serde_json::json;

use crate::rig::{Rig, notice_codes};

/// Sends a new image each turn, and gives the number of turns on which the prefix changed.
async fn converse(rig: &Rig, turns: u64, image: impl Fn(u64) -> Vec<u8>) -> u64 {
    let (mut previous, mut changes) = (Vec::new(), 0);
    for turn in 0..turns {
        let image = image(turn);
        rig.provider.script([Answer::text("Seen.").reasoned()]);
        let outcome = rig.ask("And this?", &[&image]).await;
        let request = rig.provider.take_one();
        assert!(
            request.images.last() == Some(&image),
            "the newest image is missing on turn {turn}"
        );
        let changed = !request.messages.starts_with(&previous);
        assert_eq!(
            notice_codes(&outcome) == ["images_labelled"],
            changed,
            "the user is told of every change, on turn {turn}"
        );
        changes += u64::from(changed);
        previous = request.messages;
    }
    changes
}

#[tokio::test]
async fn the_prefix_changes_rarely_on_every_format() {
    for api in APIS {
        assert_eq!(converse(&Rig::new(api), 45, small_png).await, 3, "{api}");
    }
}

#[tokio::test]
async fn the_body_limit_and_other_counts_are_kept_too() {
    let limited = |limits: serde_json::Value| {
        Rig::configured("anthropic", |provider| provider["models"]["vision"]["limits"] = limits)
    };
    let rig = limited(json!({ "max_images": 50 }));
    rig.provider.set_limits(Limits { images: 50, ..Limits::default() });
    assert_eq!(converse(&rig, 51, small_png).await, 1);

    let rig = limited(json!({ "max_request_bytes": 110_000 }));
    rig.provider.set_limits(Limits { body_bytes: 110_000, ..Limits::default() });
    assert_eq!(converse(&rig, 30, small_png).await, 2);
}

#[tokio::test]
#[ignore = "sends 20 GB over loopback"]
async fn five_hundred_turns_of_large_screenshots() {
    for api in APIS {
        let changes =
            converse(&Rig::new(api), 500, |turn| png_of_size(700 - (turn % 5) as u32 * 100, turn))
                .await;
        assert!(changes <= 500 / 8, "{api}: {changes}");
    }
}

#[tokio::test]
async fn an_image_is_sent_again_at_the_size_it_was_first_sent() {
    let rig = Rig::configured("anthropic", |provider| {
        provider["models"]["vision"]["limits"] = json!({ "max_request_bytes": 300_000 })
    });
    assert_eq!(
        notice_codes(&rig.ask("Two", &[&png_of_size(200, 1), &png_of_size(200, 2)]).await),
        ["images_shrunk"]
    );
    let first = rig.provider.take_one();
    assert!(rig.ask("More words", &[]).await.notices.is_empty());
    assert!(rig.provider.take_one().messages.starts_with(&first.messages));
}

#[tokio::test]
async fn the_model_reopens_an_image_that_became_a_label() {
    let rig = Rig::configured("gemini", |provider| {
        provider["models"]["vision"]["limits"] = json!({ "max_images": 2 })
    });
    for seed in 0..3 {
        rig.ask("Look", &[&small_png(seed)]).await;
    }
    let text = rig.provider.take_last().text;
    rig.provider.script([Answer::call(
        "read",
        json!({ "path": &text[text.find("sha256:").unwrap()..][..71] }),
    )]);
    rig.ask("The first again", &[]).await;
    assert_eq!(rig.provider.take_last().images, [small_png(2), small_png(0)]);
}
