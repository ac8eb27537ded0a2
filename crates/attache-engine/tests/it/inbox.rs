use std::time::Duration;

use attache_engine::{Delivery, Engine, Status, Submission};
use attache_testkit::images::small_png;
use attache_testkit::provider::{APIS, Answer, Gate};
use serde_json::json;

use crate::rig::{Rig, assert_code, first_words};

#[tokio::test]
async fn a_steer_joins_the_turn_and_a_queued_prompt_follows_it_with_their_images() {
    for api in APIS {
        let (rig, gate) = (Rig::new(api), Gate::default());
        rig.provider.script([
            Answer::text("Looking.").and_call("glob", json!({ "pattern": "*" })).held(&gate),
            Answer::text("Steered."),
        ]);
        let mut events = rig.engine.subscribe();
        let first = rig.engine.run(&rig.session, &rig.submit(rig.prompt("First", &[])).await);
        first_words(&mut events).await;
        rig.submit(rig.prompt("Queued", &[&small_png(1)])).await;
        let steer = rig
            .submit(Submission {
                delivery: Delivery::Steer,
                ..rig.prompt("Steer", &[&small_png(2)])
            })
            .await;
        gate.open();
        assert_eq!(first.await.unwrap().answer, "Looking.\n\nSteered.");
        assert_eq!(
            rig.engine.run(&rig.session, &steer).await.unwrap().answer,
            "Looking.\n\nSteered."
        );
        assert_eq!(rig.provider.take_last().images, [small_png(2)], "{api}");
        rig.engine.settle(&rig.session).await.unwrap();
        assert_eq!(rig.provider.take_one().images, [small_png(2), small_png(1)], "{api}");
    }
}

#[tokio::test]
async fn a_steer_that_does_not_fit_the_turn_gets_one_of_its_own() {
    let (rig, gate) = (
        Rig::configured("anthropic", |provider| {
            provider["models"]["vision"]["limits"] = json!({ "max_images": 1 })
        }),
        Gate::default(),
    );
    rig.provider.script([Answer::text("One.").held(&gate)]);
    let mut events = rig.engine.subscribe();
    let first =
        rig.engine.run(&rig.session, &rig.submit(rig.prompt("First", &[&small_png(1)])).await);
    first_words(&mut events).await;
    rig.submit(Submission { delivery: Delivery::Steer, ..rig.prompt("Steer", &[&small_png(2)]) })
        .await;
    gate.open();
    assert_eq!(first.await.unwrap().answer, "One.");
    rig.engine.settle(&rig.session).await.unwrap();
    assert_eq!(rig.provider.take_last().images, [small_png(2)]);
}

#[tokio::test]
async fn pending_input_survives_a_restart_and_can_be_cancelled() {
    let mut rig = Rig::new("openai-chat");
    let kept = rig.prompt("Kept", &[&small_png(1)]);
    rig.submit(kept.clone()).await;
    let dropped = rig.submit(rig.prompt("Dropped", &[&small_png(2)])).await;
    rig.reopen(|_| {});
    rig.submit(kept.clone()).await;
    assert_eq!(rig.engine.collect(Duration::ZERO).unwrap().objects, 0);
    rig.engine.cancel(&rig.session, &dropped).unwrap();
    assert_eq!(
        (
            rig.engine.pending(&rig.session).unwrap().len(),
            rig.engine.collect(Duration::ZERO).unwrap().objects
        ),
        (1, 1)
    );

    rig.engine.settle(&rig.session).await.unwrap();
    assert_eq!(rig.provider.take_one().images, [small_png(1)]);
    assert_code(rig.engine.cancel(&rig.session, &kept.id), "not_found");
    assert_eq!(rig.engine.run(&rig.session, &dropped).await.unwrap().status, Status::Cancelled);
}

#[tokio::test]
async fn interrupting_keeps_the_partial_answer_and_a_valid_history() {
    for api in APIS {
        let rig = Rig::new(api);
        rig.provider.script([Answer::text("So")
            .and_call("glob", json!({}))
            .reasoned()
            .held(&Gate::default())]);
        let mut events = rig.engine.subscribe();
        let turn = rig.engine.run(&rig.session, &rig.submit(rig.prompt("First", &[])).await);
        first_words(&mut events).await;
        assert_code(rig.engine.delete_session(&rig.session), "session_busy");
        assert!(rig.engine.interrupt(&rig.session));
        let outcome = turn.await.unwrap();
        assert_eq!((outcome.status, &*outcome.answer), (Status::Interrupted, "So"));
        assert!(!rig.engine.interrupt(&rig.session));
        rig.ask("Next", &[]).await;
        assert!(rig.provider.take_last().text.ends_with("First\nSo\nNext\n"), "{api}");
    }
}

#[tokio::test]
async fn only_one_engine_runs_a_session_at_a_time() {
    let (rig, gate) = (Rig::new("anthropic"), Gate::default());
    rig.provider.script([Answer::text("One.").held(&gate), Answer::text("Two.")]);
    let (other, mut events) = (Engine::open(rig.settings.clone()).unwrap(), rig.engine.subscribe());
    let first = rig.engine.run(&rig.session, &rig.submit(rig.prompt("First", &[])).await);
    first_words(&mut events).await;
    let mut second = other
        .run(&rig.session, &other.submit(&rig.session, rig.prompt("Second", &[])).await.unwrap());
    assert!(tokio::time::timeout(Duration::from_millis(200), &mut second).await.is_err());
    assert_eq!(rig.provider.count(), 1);
    gate.open();
    assert_eq!(
        (first.await.unwrap().answer, second.await.unwrap().answer),
        ("One.".into(), "Two.".into())
    );
    assert_eq!(rig.provider.take_last().text, "First\nOne.\nSecond\n");
}

#[cfg(unix)]
#[tokio::test]
async fn a_third_resolution_waits_even_after_the_first_two_are_interrupted() {
    // A resolution lasts for as long as we like if its object is a pipe that we hold open.
    let (rigs, image) =
        ([Rig::new("anthropic"), Rig::new("anthropic"), Rig::new("anthropic")], small_png(1));
    let mut inputs = Vec::new();
    for rig in &rigs {
        inputs.push(rig.submit(rig.prompt("Look", &[&image])).await);
    }
    let mut pipes = Vec::new();
    for (rig, input) in rigs.iter().zip(&inputs).take(2) {
        let path = rig.object(&image).unwrap();
        std::fs::remove_file(&path).unwrap();
        assert!(std::process::Command::new("mkfifo").arg(&path).status().unwrap().success());
        let turn = rig.engine.run(&rig.session, input);
        pipes.push(
            tokio::task::spawn_blocking(|| std::fs::File::create(path)).await.unwrap().unwrap(),
        );
        rig.engine.interrupt(&rig.session);
        assert_eq!(turn.await.unwrap().status, Status::Interrupted);
    }
    let mut third = rigs[2].engine.run(&rigs[2].session, &inputs[2]);
    assert!(tokio::time::timeout(Duration::from_millis(300), &mut third).await.is_err());
    pipes.pop();
    assert_eq!(third.await.unwrap().status, Status::Answered);
}

#[tokio::test]
async fn a_steer_for_another_model_or_without_tools_waits_for_a_turn_of_its_own() {
    let elsewhere = |steer| Submission { model: Some("gemini/vision".into()), ..steer };
    let without_tools = |steer| Submission { tools: false, ..steer };
    let changes: [fn(Submission) -> Submission; 2] = [elsewhere, without_tools];
    for change in changes {
        let (rig, gate) = (Rig::new("anthropic"), Gate::default());
        rig.provider
            .script([Answer::text("One.").and_call("glob", json!({ "pattern": "*" })).held(&gate)]);
        let mut events = rig.engine.subscribe();
        let first = rig.engine.run(&rig.session, &rig.submit(rig.prompt("First", &[])).await);
        first_words(&mut events).await;
        let steer = change(Submission { delivery: Delivery::Steer, ..rig.prompt("Private", &[]) });
        rig.submit(steer.clone()).await;
        gate.open();
        first.await.unwrap();
        assert!(!rig.provider.take_last().text.contains("Private"));

        rig.engine.settle(&rig.session).await.unwrap();
        let request = rig.provider.take_one();
        assert!(request.text.contains("Private"));
        assert_eq!(request.path.ends_with("/messages"), steer.model.is_none());
        assert_eq!(request.json["tools"].is_array(), steer.tools);
    }
}
