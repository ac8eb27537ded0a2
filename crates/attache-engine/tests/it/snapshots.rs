//! One snapshot, and the events from exactly there.

use attache_engine::content::{Message, Position};
use attache_engine::{Delivery, Detach, Engine, EventKind, Follower, Status, Submission};
use attache_testkit::images::small_png;
use attache_testkit::provider::{Answer, Gate};
use serde_json::json;

use crate::rig::{Rig, first_words};

/// The events up to the end of the next turn, a word or two each. Text runs on.
async fn until_finished(follower: &mut Follower) -> Vec<String> {
    let mut told: Vec<String> = Vec::new();
    loop {
        let words = match follower.next().await.unwrap() {
            EventKind::Text { text } => match told.last_mut().filter(|last| last.starts_with("> "))
            {
                Some(last) => {
                    last.push_str(&text);
                    continue;
                }
                None => format!("> {text}"),
            },
            EventKind::Started { parts, .. } => format!("started {}", parts[0].to_text()),
            EventKind::ToolCall { call } => format!("call {}", call.name),
            EventKind::ToolResult { .. } => "result".to_owned(),
            EventKind::Notice(notice) => format!("notice {}", notice.code),
            EventKind::Finished { outcome, .. } => {
                told.push(format!("{:?}", outcome.status));
                return told;
            }
            EventKind::Queued { .. } | EventKind::Reasoning { .. } => continue,
        };
        told.push(words);
    }
}

#[tokio::test]
async fn a_snapshot_keeps_errors_stop_marks_models_and_usage() {
    let mut rig = Rig::new("anthropic");
    rig.ask("One", &[&small_png(1)]).await;
    rig.provider.script([Answer::error(401, json!({})), Answer::text("So").held(&Gate::default())]);
    rig.turn("Two", &[]).await;
    let mut events = rig.engine.subscribe();
    let third = rig.engine.run(&rig.session, &rig.submit(rig.prompt("Three", &[])).await);
    first_words(&mut events).await;
    rig.engine.interrupt(&rig.session);
    third.await.unwrap();
    let waiting = rig.submit(rig.prompt("Four", &[])).await;
    rig.engine.detach(&rig.session, &Detach::AllImages).unwrap();

    rig.reopen(|_| {});
    let snapshot = rig.engine.snapshot(&rig.session).unwrap();
    let ends: Vec<_> =
        snapshot.turns.iter().map(|turn| (turn.through, turn.outcome.status)).collect();
    assert_eq!(ends, [(2, Status::Answered), (3, Status::Failed), (5, Status::Interrupted)]);
    assert_eq!(snapshot.turns[1].outcome.error.as_ref().unwrap().code, "provider_unauthorized");
    let Message::Assistant { model, reply } = &snapshot.messages[4].message else { panic!() };
    assert_eq!((model.as_str(), reply.text().as_str()), ("anthropic/vision", "So"));
    assert_eq!((&snapshot.pending[0].id, &snapshot.running), (&waiting, &None));
    assert_eq!(snapshot.detached, [Position { seq: 1, part: 0 }].into());
    assert_eq!(snapshot.usage.output_tokens, 7);
}

#[tokio::test]
async fn a_turn_that_another_engine_runs_is_joined_in_the_middle() {
    let (rig, gate) = (Rig::new("anthropic"), Gate::default());
    let looking = Answer::text("Looking.").and_call("glob", json!({ "pattern": "*" }));
    rig.provider.script([looking.held(&gate), Answer::text("All done now.")]);
    let mut events = rig.engine.subscribe();
    let turn = rig.engine.run(&rig.session, &rig.submit(rig.prompt("First", &[])).await);
    first_words(&mut events).await;
    rig.submit(Submission { delivery: Delivery::Steer, ..rig.prompt("Steer", &[]) }).await;

    let other = Engine::open(rig.settings.clone()).unwrap();
    let (snapshot, mut follower) = other.follow(&rig.session).unwrap();
    assert_eq!(snapshot.running.unwrap().text, "Looking.");
    assert_eq!((snapshot.messages.len(), snapshot.pending.len()), (1, 1));
    gate.open();
    let expected = ["call glob", "result", "started Steer", "> All done now.", "Answered"];
    assert_eq!(until_finished(&mut follower).await, expected);
    turn.await.unwrap();
    assert_eq!(other.snapshot(&rig.session).unwrap().turns[0].inputs.len(), 2);
}

#[tokio::test]
async fn a_reader_gets_the_same_events_whether_it_keeps_up_or_comes_late() {
    let rig = Rig::new("openai-chat");
    let follow = || rig.engine.follow(&rig.session).unwrap().1;
    let (mut prompt, mut late) = (follow(), follow());
    rig.provider.script([
        Answer::text("Let me see.").and_call("glob", json!({ "pattern": "*" })),
        Answer::text(""),
        Answer::text(""),
    ]);
    let turns = async {
        rig.ask("One", &[]).await;
        rig.ask("Two", &[]).await;
    };
    let read_both = async |follower: &mut Follower| {
        [until_finished(follower).await, until_finished(follower).await].concat()
    };
    let ((), kept_up) = tokio::join!(turns, read_both(&mut prompt));
    let first = ["started One", "> Let me see.", "call glob", "result", "Answered"];
    let second = ["started Two", "notice answer_empty", "Answered"];
    assert_eq!(kept_up, [&first[..], &second[..]].concat());
    assert_eq!(read_both(&mut late).await, kept_up);
}

#[tokio::test]
async fn the_reasoning_of_an_attempt_that_was_retried_is_dropped() {
    let rig = Rig::new("openai-chat");
    let second = Answer::text("So").reasoned().held(&Gate::default());
    rig.provider.script([Answer::text("").reasoned().cut(), second]);
    let mut events = rig.engine.subscribe();
    let turn = rig.engine.run(&rig.session, &rig.submit(rig.prompt("One", &[])).await);
    first_words(&mut events).await;
    assert_eq!(rig.provider.count(), 2);
    assert_eq!(rig.engine.snapshot(&rig.session).unwrap().running.unwrap().reasoning, "Hmm.");
    rig.engine.interrupt(&rig.session);
    turn.await.unwrap();
}

#[tokio::test]
async fn a_follower_sees_an_input_wait_and_be_cancelled() {
    let rig = Rig::new("anthropic");
    let (_, mut follower) = rig.engine.follow(&rig.session).unwrap();
    let id = rig.submit(rig.prompt("Never mind", &[])).await;
    assert!(
        matches!(follower.next().await.unwrap(), EventKind::Queued { input } if input.id == id)
    );
    rig.engine.cancel(&rig.session, &id).unwrap();
    assert_eq!(until_finished(&mut follower).await, ["Cancelled"]);
}
