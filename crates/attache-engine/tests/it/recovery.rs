use std::collections::HashSet;

use attache_engine::Status;
use attache_engine::content::Remedy;
use attache_testkit::containers::black_png;
use attache_testkit::images::{decode, photo_jpeg, png_of_size, small_png};
use attache_testkit::provider::{APIS, Answer, Limits, Received};
use serde_json::json;

use crate::rig::{Rig, error_code, notice_codes};

/// The statuses of the requests so far, none of which may repeat a body.
fn statuses(requests: &[Received]) -> Vec<u16> {
    assert_eq!(
        requests.iter().map(|request| &request.body).collect::<HashSet<_>>().len(),
        requests.len(),
        "a body was sent twice"
    );
    requests.iter().map(|request| request.status).collect()
}

fn reject(rig: &Rig, image: Vec<u8>) {
    rig.provider.set_rule(move |request| {
        request.images.contains(&image).then(|| Answer::error(400, json!({ "message": "Nein." })))
    });
}

#[tokio::test]
async fn a_hidden_body_cap_is_learned_once() {
    for api in APIS {
        let (rig, images) = (Rig::new(api), [1, 2, 3, 4].map(|seed| png_of_size(400, seed)));
        rig.provider.set_limits(Limits { body_bytes: 1_000_000, ..Limits::default() });
        let outcome = rig.ask("Three", &[&images[0], &images[1], &images[2]]).await;
        assert_eq!(notice_codes(&outcome), ["replanned", "images_shrunk"]);
        rig.ask("One more", &[&images[3]]).await;
        let requests = rig.provider.take();
        assert_eq!(statuses(&requests), [413, 200, 200], "{api}");
        assert!(requests[1].images.len() == 3 && requests[2].images.last() == Some(&images[3]));
    }
}

#[tokio::test]
async fn an_old_image_that_is_rejected_in_unfamiliar_words_gives_way() {
    for api in APIS {
        let rig = Rig::new(api);
        rig.provider.script([Answer::text("Fine.").reasoned()]);
        rig.ask("One", &[&small_png(1)]).await;
        reject(&rig, small_png(1));
        rig.ask("Two", &[&small_png(2)]).await;
        rig.ask("Three", &[&small_png(3)]).await;
        let requests = rig.provider.take();
        assert_eq!(statuses(&requests), [200, 400, 200, 200], "{api}");
        assert_eq!(requests[3].images, [small_png(2), small_png(3)]);
    }
}

#[tokio::test]
async fn a_prompt_that_stays_rejected_fails_alone() {
    for api in APIS {
        let rig = Rig::new(api);
        reject(&rig, small_png(2));
        rig.ask("One", &[&small_png(1)]).await;
        let outcome = rig.turn("Two", &[&small_png(2)]).await;
        assert!(
            error_code(&outcome) == "provider_rejected"
                && outcome.error.unwrap().message.contains("shot.png")
        );
        rig.ask("Three", &[&small_png(3)]).await;
        let requests = rig.provider.take();
        assert_eq!(statuses(&requests), [200, 400, 400, 200], "{api}");
        assert_eq!(
            requests[3].images,
            [small_png(1), small_png(3)],
            "what did not work is not remembered"
        );
    }
}

#[tokio::test]
async fn words_that_are_rejected_do_not_break_the_session_either() {
    let rig = Rig::new("openai-chat");
    rig.provider
        .set_rule(|request| request.text.contains("poison").then(|| Answer::error(400, json!({}))));
    rig.ask("Look", &[&small_png(1)]).await;
    assert_eq!(rig.turn("poison", &[]).await.status, Status::Failed);
    rig.ask("Sorry", &[]).await;
    rig.ask("Again", &[]).await;
    let requests = rig.provider.take();
    assert_eq!(
        (statuses(&requests), requests[5].images.len()),
        (vec![200, 400, 400, 400, 200, 200], 1)
    );
}

#[tokio::test]
async fn a_structured_code_costs_only_the_image_that_it_names() {
    let rig = Rig::new("anthropic");
    rig.ask("Two", &[&small_png(1), &small_png(2)]).await;
    rig.provider.set_rule(|request| {
        let path =
            &request.image_paths[request.images.iter().position(|image| *image == small_png(2))?];
        Some(Answer::error(
            400,
            json!({ "details": { "error_code": "media_processing_failed", "paths": [path] } }),
        ))
    });
    rig.ask("Go on", &[]).await;
    assert_eq!(rig.provider.take().pop().unwrap().images, [small_png(1)]);

    let details =
        json!({ "error_code": "image_dimensions_too_large", "max_side_length_pixels": 500 });
    rig.provider.script([Answer::error(400, json!({ "details": details }))]);
    rig.ask("Large", &[&photo_jpeg(1000, 600)]).await;
    let images = rig.provider.take().pop().unwrap().images;
    assert_eq!((images.len(), decode(&images[1]).width()), (2, 500));
}

#[tokio::test]
async fn there_are_at_most_three_replans() {
    let rig = Rig::new("openai-chat");
    rig.provider.set_limits(Limits { body_bytes: 10, ..Limits::default() });
    assert_eq!(rig.turn("Big", &[&png_of_size(1000, 1)]).await.status, Status::Failed);
    assert_eq!(statuses(&rig.provider.take()), [413; 4]);
}

#[tokio::test]
async fn an_error_with_another_cause_costs_no_image() {
    let rig = Rig::new("gemini");
    let errors = [
        (400, json!({ "details": [{ "reason": "API_KEY_INVALID" }] })),
        (404, json!({})),
        (429, json!({ "type": "insufficient_quota" })),
        (400, json!({ "code": "context_length_exceeded" })),
    ];
    for (seed, (status, error)) in (0..).zip(errors) {
        rig.provider.script([Answer::error(status, error)]);
        assert_eq!(rig.turn("Look", &[&small_png(seed)]).await.status, Status::Failed);
        rig.ask("Now?", &[]).await;
        let requests = rig.provider.take();
        assert_eq!(
            (statuses(&requests), requests[1].images.len() as u64),
            (vec![status, 200], seed + 1)
        );
    }
}

#[tokio::test]
async fn a_prompt_larger_than_the_context_does_not_block_the_next() {
    let rig = Rig::new("openai-chat");
    rig.provider.set_rule(|request| {
        (request.body.len() > 9000)
            .then(|| Answer::error(400, json!({ "code": "context_length_exceeded" })))
    });
    assert_eq!(error_code(&rig.turn(&"word ".repeat(2000), &[]).await), "context_length");
    rig.ask("Shorter", &[]).await;
    rig.ask("Again", &[]).await;
    assert_eq!(statuses(&rig.provider.take()), [400, 400, 200, 200]);
}

#[tokio::test]
async fn a_limit_on_an_images_bytes_does_not_blur_light_images() {
    let rig = Rig::new("openai-responses");
    rig.provider.script([Answer::error(400, json!({ "code": "image_file_too_large" }))]);
    rig.ask("Heavy", &[&png_of_size(300, 1)]).await;
    assert!(rig.ask("Light", &[&black_png(1900, 1000)]).await.notices.is_empty());
    assert_eq!(decode(&rig.provider.take().pop().unwrap().images[1]).width(), 1900);
    assert_eq!(notice_codes(&rig.ask("Heavy", &[&png_of_size(300, 2)]).await), ["images_shrunk"]);
}

#[tokio::test]
async fn a_rejected_tool_result_costs_nothing_that_was_accepted() {
    let rig = Rig::new("anthropic");
    rig.write("bad.png", small_png(2));
    rig.write("bad.txt", "poison");
    rig.provider.set_rule(|request| {
        (request.text.contains("poison") || request.images.contains(&small_png(2)))
            .then(|| Answer::error(400, json!({})))
    });
    rig.provider
        .script(["bad.png", "bad.txt"].map(|path| Answer::call("read", json!({ "path": path }))));
    assert!(
        rig.turn("Look", &[&small_png(1)]).await.error.unwrap().message.contains("with bad.txt:")
    );
    rig.ask("Go on", &[]).await;
    let last = rig.provider.take().pop().unwrap();
    assert!(
        last.images == [small_png(1)]
            && last.text.contains("bad.png is not shown: the provider rejected it")
    );
}

#[tokio::test]
async fn an_outage_that_a_new_image_may_have_caused_names_it() {
    let rig = Rig::new("openai-chat");
    rig.provider.set_rule(|_| Some(Answer::error(500, json!({}))));
    let remedies = rig.turn("Look", &[&small_png(1)]).await.error.unwrap().remedies;
    let attachments = vec!["shot.png".to_owned()];
    assert!(remedies.contains(&Remedy::Detach { session: rig.session.to_string(), attachments }));
}

#[tokio::test]
async fn a_prompt_that_crashes_the_server_is_left_out_once_the_next_fails_too() {
    for status in [500, 200] {
        let rig = Rig::new("openai-chat");
        rig.provider.set_rule(move |request| {
            let is_poison =
                request.images.contains(&small_png(2)) || request.text.contains("poison");
            is_poison.then(|| Answer::error(status, json!({ "message": "It broke." })))
        });
        rig.ask("Look", &[&small_png(1)]).await;
        for poisoned in [rig.prompt("poison", &[]), rig.prompt("Bad", &[&small_png(2)])] {
            assert_eq!(rig.send(poisoned).await.unwrap().status, Status::Unavailable);
            let notices = rig.ask("Sorry", &[]).await.notices;
            assert!(notices.iter().any(|notice| notice.message.contains("never answered")));
            rig.provider.take();
            rig.ask("Again", &[]).await;
            assert_eq!(rig.provider.take_one().images, [small_png(1)]);
        }
        assert!(rig.engine.compact(&rig.session, None).await.unwrap().is_some());
    }
}

#[tokio::test]
async fn a_server_that_is_only_busy_or_out_of_reach_costs_no_prompt() {
    for status in [429, 502, 503, 504] {
        let rig = Rig::new("openai-chat");
        rig.provider.script(vec![Answer::error(status, json!({})); 8]);
        for words in ["One", "Two"] {
            assert_eq!(rig.turn(words, &[]).await.status, Status::Unavailable);
        }
        rig.ask("Three", &[]).await;
        assert_eq!(rig.provider.take().pop().unwrap().text, "One\nTwo\nThree\n");
    }
}
