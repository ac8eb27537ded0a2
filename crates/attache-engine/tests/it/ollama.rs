use attache_engine::Status;
use attache_engine::content::wire::Catalogue;
use attache_testkit::images::small_png;
use attache_testkit::provider::{Answer, Received};
use serde_json::{Value, json};

use crate::rig::{Rig, error_code};

/// An Ollama behind the provider of this name, with `settings` and a base URL that ends in `path`.
fn ollama_as(provider: &str, mut settings: Value, path: &str, context: usize) -> Rig {
    let mut rig = Rig::new("openai-chat");
    rig.provider.play_ollama(context);
    settings["base_url"] = format!("{}{path}", rig.provider.origin()).into();
    let providers = serde_json::from_value(json!({ provider: settings })).unwrap();
    rig.reopen(|settings| {
        settings.catalogue = Catalogue::builtin().with(providers);
        settings.model = Some(format!("{provider}/gemma3"));
    });
    rig
}

fn ollama(context: usize) -> Rig {
    ollama_as("ollama", json!({}), "/v1", context)
}

fn prose(tokens: usize) -> String {
    "the ".repeat(tokens)
}

fn windows(requests: &[Received]) -> Vec<u64> {
    requests.iter().map(|request| request.json["options"]["num_ctx"].as_u64().unwrap()).collect()
}

#[tokio::test]
async fn nothing_is_dropped_however_ollama_is_configured() {
    let described = json!({ "gemma3": { "input": ["text", "image"], "context": 128_000 } });
    let cases = [
        ("ollama", json!({}), "/v1"),
        ("ollama", json!({}), ""),
        ("ollama", json!({ "api": "openai-chat" }), "/v1"),
        ("local", json!({ "api": "ollama" }), "/api"),
        ("local", json!({ "api": "openai-chat" }), "/v1"),
        ("local", json!({ "api": "openai-chat", "models": described }), "/v1"),
        ("local", json!({ "api": "anthropic" }), "/v1"),
    ];
    let image = small_png(1);
    for (provider, settings, path) in cases {
        let rig = ollama_as(provider, settings.clone(), path, 131_072);
        rig.ask("The word is heron", &[]).await;
        rig.ask(&prose(6000), &[]).await;
        assert!(rig.provider.take_last().text.contains("heron"), "{provider} {settings}");
        rig.ask("Look", &[&image]).await;
        rig.ask(&prose(6000), &[]).await;
        assert_eq!(
            rig.provider.take_last().images,
            std::slice::from_ref(&image),
            "{provider} {settings}"
        );
    }
}

#[tokio::test]
async fn tools_thinking_and_images_travel_in_ollamas_format() {
    let rig = ollama(131_072);
    let images = [1, 2, 3].map(small_png);
    rig.write("a.png", &images[1]);
    rig.write("b.png", &images[2]);
    let calls = Answer::text("Let me look.")
        .and_call("read", json!({ "path": "a.png" }))
        .and_call("read", json!({ "path": "b.png" }));
    rig.provider.script([calls.reasoned(), Answer::text("All three differ.")]);
    let outcome = rig.ask("Compare", &[&images[0]]).await;
    assert_eq!(outcome.answer, "Let me look.\n\nAll three differ.");
    assert_eq!((outcome.usage.input_tokens, outcome.usage.output_tokens), (200, 14));

    let last = rig.provider.take_last();
    assert_eq!(last.images, images);
    assert_eq!(last.json["shift"], false);
    assert!(last.messages.iter().any(|message| message["thinking"] == "Hmm."));
    assert!(last.messages.iter().all(|message| message["images"][1].is_null()));
}

#[tokio::test]
async fn the_window_stays_the_same_until_the_conversation_outgrows_it() {
    let rig = ollama(131_072);
    for tokens in [1, 1000, 1000, 8000, 1000] {
        rig.ask(&prose(tokens), &[]).await;
    }
    assert_eq!(windows(&rig.provider.take()), [16_384, 16_384, 16_384, 32_768, 32_768]);
}

#[tokio::test]
async fn a_window_that_proves_too_small_grows_and_is_then_kept() {
    let mut rig = ollama(131_072);
    rig.ask(&"7".repeat(40_000), &[]).await;
    rig.reopen(|_| {});
    rig.ask("Again", &[]).await;
    assert_eq!(windows(&rig.provider.take()), [32_768, 65_536, 65_536]);
}

#[tokio::test]
async fn what_the_model_cannot_hold_is_refused() {
    let rig = ollama(8192);
    let outcome = rig.turn(&prose(9000), &[]).await;
    assert_eq!((outcome.status, error_code(&outcome)), (Status::Failed, "context_length"));
    assert_eq!(windows(&rig.provider.take()), [8192]);
    rig.ask("Shorter", &[]).await;
}

#[tokio::test]
async fn an_answer_that_breaks_off_has_failed() {
    for ending in ["", "{\"error\":\"the runner has stopped\"}\n"] {
        let rig = ollama(8192);
        rig.provider.script([Answer::text("Half an").ending_with(ending)]);
        let outcome = rig.turn("Hi", &[]).await;
        assert_eq!((outcome.status, &*outcome.answer), (Status::Unavailable, "Half an"));
    }
}
