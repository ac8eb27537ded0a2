//! Whatever ends a turn, and wherever, its prompt is not lost.

use std::sync::{Arc, mpsc};
use std::time::Duration;

use attache_engine::content::wire::{ToolCall, ToolSpec};
use attache_engine::content::{Message, Part};
use attache_engine::{Delivery, Engine, SessionId, Status, Submission, ToolResult, Toolbox};
use attache_testkit::images::small_png;
use attache_testkit::provider::Answer;
use futures_util::FutureExt;
use futures_util::future::BoxFuture;
use serde_json::json;
use tokio::sync::oneshot;

use crate::rig::{Rig, error_code};

/// How often a prompt with these words is in the inbox and the history together.
fn copies_of(words: &str, engine: &Engine, session: &SessionId) -> usize {
    let words = Part::text(words);
    let pending = engine.pending(session).unwrap().into_iter().map(|input| input.parts);
    let recorded = engine.messages(session, 0, None).unwrap().into_iter().filter_map(|entry| {
        if let Message::User { parts } = entry.message { Some(parts) } else { None }
    });
    pending.chain(recorded).filter(|parts| parts.contains(&words)).count()
}

/// Holds the runtime's only blocking thread, so that the engine passes one await point at a time.
#[derive(Default)]
struct Stepper(Option<mpsc::Sender<()>>);

impl Stepper {
    async fn step(&mut self) {
        let (release, held) = mpsc::channel::<()>();
        let (announce, has_thread) = oneshot::channel();
        tokio::task::spawn_blocking(move || {
            announce.send(()).unwrap();
            held.recv().unwrap_err();
        });
        self.0 = Some(release);
        has_thread.await.unwrap();
        // The engine now takes up what it was waiting for, be that the disk or the provider.
        tokio::time::sleep(Duration::from_millis(1)).await;
    }
}

#[derive(Debug, Clone, Copy)]
enum Stop {
    Interrupt,
    ShutDown,
    /// The runtime goes away, and the turn's future with it.
    Vanish,
}

/// Runs a turn that compacts, calls a tool and takes a steer, and stops it after `steps` await points.
/// Says whether it had ended by then.
fn stop_a_turn(steps: usize, stop: Stop, api: &str) -> bool {
    let runtime = || {
        let mut builder = tokio::runtime::Builder::new_current_thread();
        builder.max_blocking_threads(1).enable_all().build().unwrap()
    };
    let mut rig =
        Rig::configured(api, |provider| provider["models"]["vision"]["context"] = 8000.into());
    let had_ended = runtime().block_on(async {
        rig.ask(&"word ".repeat(5200), &[]).await;
        rig.provider.set_rule(|request| {
            let is_first_step = request.text.contains("Prompt") && !request.text.contains("Steer");
            is_first_step
                .then(|| Answer::text("Looking.").and_call("glob", json!({ "pattern": "*" })))
        });
        let input = rig.submit(rig.prompt("Prompt", &[&small_png(1)])).await;
        rig.submit(Submission { delivery: Delivery::Steer, ..rig.prompt("Steer", &[]) }).await;

        let mut stepper = Stepper::default();
        stepper.step().await;
        let mut turn = rig.engine.run(&rig.session, &input);
        for _ in 0..steps {
            stepper.step().await;
            if let Some(outcome) = (&mut turn).now_or_never() {
                assert_eq!(outcome.unwrap().answer, "Looking.\n\nok");
                return true;
            }
        }
        match stop {
            Stop::Interrupt => _ = rig.engine.interrupt(&rig.session),
            Stop::ShutDown => _ = rig.engine.shut_down().now_or_never(),
            Stop::Vanish => return false,
        }
        drop(stepper);
        turn.await.unwrap();
        false
    });

    rig.reopen(|_| {});
    let place = format!("{stop:?} after {steps} steps on {api}");
    for words in ["Prompt", "Steer"] {
        assert_eq!(copies_of(words, &rig.engine, &rig.session), 1, "{words}: {place}");
    }
    runtime().block_on(rig.ask("Go on", &[]));
    let seen = rig.provider.take().into_iter().any(|request| request.images == [small_png(1)]);
    assert!(seen, "the prompt's image never arrived: {place}");
    had_ended
}

fn stop_at_every_await_point(stop: Stop) {
    let mut random = fastrand::Rng::with_seed(stop as u64);
    let mut api = || random.choice(attache_testkit::provider::APIS).unwrap();
    let whole_turn = (0..).find(|&steps| stop_a_turn(steps, stop, api())).unwrap();
    assert!(whole_turn > 15, "the turn was not stepped through: {whole_turn} steps");
}

#[test]
fn an_interruption_at_any_await_point_loses_no_prompt() {
    stop_at_every_await_point(Stop::Interrupt);
}

#[test]
fn a_shutdown_at_any_await_point_loses_no_prompt() {
    stop_at_every_await_point(Stop::ShutDown);
}

#[test]
fn a_turn_that_vanishes_at_any_await_point_loses_no_prompt() {
    stop_at_every_await_point(Stop::Vanish);
}

#[tokio::test]
async fn a_prompt_that_fails_before_it_is_sent_stays_in_the_history() {
    let (rig, image) = (Rig::new("anthropic"), small_png(1));
    rig.ask("Look", &[&image]).await;
    std::fs::remove_file(rig.object(&image).unwrap()).unwrap();
    assert_eq!(error_code(&rig.turn("Behind it", &[&small_png(2)]).await), "missing_object");
    assert_eq!(copies_of("Behind it", &rig.engine, &rig.session), 1);
    rig.ask("Restored", &[&image]).await;
    assert_eq!(rig.provider.take_last().images, [image.clone(), small_png(2), image]);
}

struct Panicking;

impl Toolbox for Panicking {
    fn tools(&self) -> Vec<ToolSpec> {
        Vec::new()
    }

    fn call<'a>(&'a self, _: &'a ToolCall) -> Option<BoxFuture<'a, ToolResult>> {
        panic!("a tool has a bug")
    }
}

#[tokio::test]
async fn a_panic_fails_its_turn_and_holds_up_nothing() {
    let rig = Rig::new("anthropic");
    rig.engine.lend_tools(&rig.session, Arc::new(Panicking));
    rig.provider.script([Answer::call("buggy", json!({}))]);
    let outcome = rig.turn("Crash", &[]).await;
    assert_eq!((outcome.status, error_code(&outcome)), (Status::Failed, "internal"));
    rig.ask("Next", &[]).await;
    assert!(rig.engine.shut_down().now_or_never().is_some());
}
