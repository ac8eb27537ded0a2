//! More than a server or a model can take at once: images, tool results and turns.

use attache_engine::Status;
use attache_testkit::images::small_png;
use attache_testkit::provider::{APIS, Answer, Gate};
use serde_json::json;

use crate::rig::{Rig, assert_code, first_words, notice_codes};

fn take_one_image(rig: &Rig, words: &'static str) {
    rig.provider.set_rule(move |request| {
        (request.images.len() > 1).then(|| Answer::error(400, json!({ "message": words })))
    });
}

fn refusals(rig: &Rig) -> usize {
    rig.provider.take().iter().filter(|request| request.status != 200).count()
}

#[tokio::test]
async fn a_stated_limit_on_images_is_paid_once_and_the_newest_is_kept() {
    let rig = Rig::new("openai-chat");
    take_one_image(&rig, "At most 1 image(s) may be provided in one request.");
    rig.write("read.png", small_png(9));
    rig.provider.script([Answer::call("read", json!({ "path": "read.png" }))]);
    rig.ask("Compare", &[&small_png(1)]).await;
    let requests = rig.provider.take();
    assert!(requests.len() == 3 && requests[2].images == [small_png(9)]);
    for seed in 2..5 {
        rig.ask("Another", &[&small_png(seed)]).await;
        assert_eq!(rig.provider.take_one().images, [small_png(seed)]);
    }
}

#[tokio::test]
async fn a_limit_on_images_in_unfamiliar_words_is_learned_from_the_second_refusal() {
    let rig = Rig::new("openai-chat");
    take_one_image(&rig, "Nein.");
    rig.write("read.png", small_png(9));
    rig.ask("One", &[&small_png(1)]).await;
    rig.provider.script([Answer::call("read", json!({ "path": "read.png" }))]);
    rig.ask("Read it", &[]).await;
    assert_eq!(rig.provider.take().pop().unwrap().images, [small_png(9)]);
    for seed in 2..6 {
        rig.ask("Another", &[&small_png(seed)]).await;
    }
    assert_eq!(refusals(&rig), 1);
}

/// Four files of 36 KB, each of which ends with its own name.
fn four_reads(rig: &Rig) -> [Answer; 4] {
    ["one", "two", "three", "four"].map(|name| {
        let path = format!("{name}.txt");
        rig.write(
            &path,
            format!("{}end of {name}\n", format!("{}\n", "word ".repeat(20)).repeat(360)),
        );
        Answer::call("read", json!({ "path": path }))
    })
}

fn overflow_above(rig: &Rig, bytes: usize) {
    rig.provider.set_rule(move |request| {
        let error = json!({ "code": "context_length_exceeded" });
        (request.body.len() > bytes).then(|| Answer::error(400, error))
    });
}

#[tokio::test]
async fn a_turns_oldest_results_give_way_before_they_outgrow_the_context() {
    for api in APIS {
        let rig = Rig::configured(api, |provider| {
            provider["models"]["vision"]["context"] = 32_000.into()
        });
        overflow_above(&rig, 128_000);
        rig.provider.script(four_reads(&rig));
        assert_eq!(notice_codes(&rig.ask("Read them all", &[]).await), ["results_labelled"]);
        let text = rig.provider.take_last().text;
        assert!(text.contains("Read them all") && text.contains("end of four"), "{api}");
        assert!(!text.contains("end of one") && text.contains("has no room for it"), "{api}");
    }
}

#[tokio::test]
async fn they_give_way_too_when_the_context_is_smaller_than_assumed() {
    let rig = Rig::new("openai-chat");
    overflow_above(&rig, 128_000);
    rig.provider.script(four_reads(&rig));
    assert_eq!(notice_codes(&rig.ask("Read them all", &[]).await), ["replanned"]);
    assert!(rig.provider.take().pop().unwrap().text.contains("end of four"));
    rig.ask("Thanks", &[]).await;
    assert_eq!(refusals(&rig), 0);
}

#[tokio::test]
async fn turns_beyond_the_limit_wait_in_the_inbox() {
    const LIMIT: usize = 8;
    let (rig, gate) = (Rig::new("anthropic"), Gate::default());
    let held = gate.clone();
    // Each turn then needs a helper, which must not wait for a slot that its parent holds.
    rig.provider.set_rule(move |request| {
        let task = Answer::text("Busy.").and_call("task", json!({ "prompt": "Help" }));
        (request.text == "Work\n").then(|| task.held(&held))
    });
    let mut events = rig.engine.subscribe();
    let mut turns = Vec::new();
    for index in 0..LIMIT + 3 {
        let session = rig.engine.create_session(rig.engine.project()).unwrap().id;
        let input = rig.engine.submit(&session, rig.prompt("Work", &[])).await.unwrap();
        turns.push((rig.engine.run(&session, &input), session, input));
        if index < LIMIT {
            first_words(&mut events).await;
        }
    }

    let (last, session, input) = turns.pop().unwrap();
    rig.engine.cancel(&session, &input).unwrap();
    assert_eq!(last.await.unwrap().status, Status::Cancelled);
    let (last, session, _) = turns.pop().unwrap();
    while !rig.engine.interrupt(&session) {
        tokio::task::yield_now().await;
    }
    assert_eq!(last.await.unwrap().status, Status::Interrupted);
    assert_eq!(rig.engine.messages(&session, 0, None).unwrap().len(), 1);
    let (waiting, session, _) = turns.last_mut().unwrap();
    assert!(tokio::time::timeout(std::time::Duration::from_millis(200), waiting).await.is_err());
    assert_eq!((rig.provider.count(), rig.engine.pending(session).unwrap().len()), (LIMIT, 1));
    gate.open();
    for (turn, ..) in turns {
        assert_eq!(turn.await.unwrap().status, Status::Answered);
    }
}

#[tokio::test]
async fn two_bad_images_are_not_taken_for_a_limit() {
    let rig = Rig::new("openai-chat");
    rig.provider.set_rule(|request| {
        let is_bad =
            request.images.iter().any(|image| [small_png(8), small_png(9)].contains(image));
        is_bad.then(|| Answer::error(400, json!({ "message": "Bad request" })))
    });
    for seed in [8, 9] {
        rig.write("bad.png", small_png(seed));
        rig.provider.script([Answer::call("read", json!({ "path": "bad.png" }))]);
        rig.ask("Read it", &[&small_png(seed - 7)]).await;
    }
    rig.ask("Both", &[&small_png(3), &small_png(4)]).await;
    assert!(rig.provider.take().pop().unwrap().images.ends_with(&[small_png(3), small_png(4)]));
}

#[tokio::test]
async fn a_prompt_over_a_learned_limit_is_refused_before_it_is_recorded() {
    let rig = Rig::new("openai-chat");
    take_one_image(&rig, "At most 1 image(s) may be provided in one request.");
    rig.ask("One", &[&small_png(1)]).await;
    rig.ask("Two", &[&small_png(2)]).await;
    assert_code(
        rig.send(rig.prompt("Both", &[&small_png(3), &small_png(4)])).await,
        "too_many_images",
    );
    assert_eq!(rig.engine.messages(&rig.session, 0, None).unwrap().len(), 4);
}
