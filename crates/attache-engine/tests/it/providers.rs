use std::time::Duration;

use attache_engine::content::wire::Usage;
use attache_engine::content::{Explain, Remedy};
use attache_engine::{Detach, Secret, Status, Submission};
use attache_testkit::images::small_png;
use attache_testkit::provider::{APIS, Answer, Gate};
use attache_testkit::{contains, files_below};
use serde_json::json;

use crate::rig::{Rig, assert_code, error_code};

#[tokio::test]
async fn every_format_streams_calls_tools_and_replays_reasoning() {
    for api in APIS {
        let (rig, images) = (Rig::new(api), [1, 2, 3].map(small_png));
        rig.write("a.png", &images[1]);
        rig.write("b.png", &images[2]);
        let calls = Answer::text("Let me look.")
            .and_call("read", json!({ "path": "a.png" }))
            .and_call("read", json!({ "path": "b.png" }));
        rig.provider.script([calls.reasoned(), Answer::text("All three differ.").reasoned()]);
        let outcome = rig.ask("Compare", &[&images[0]]).await;
        assert_eq!(outcome.answer, "Let me look.\n\nAll three differ.");
        assert_eq!(
            outcome.usage,
            Usage { input_tokens: 200, cached_tokens: 80, output_tokens: 14 },
            "{api}"
        );

        rig.ask("Thanks", &[]).await;
        let last = rig.provider.take_last();
        assert_eq!(last.images, images, "{api}");
        assert_eq!(String::from_utf8(last.body).unwrap().matches("signed-").count(), 2, "{api}");
        if api == "openai-chat" {
            let roles: Vec<_> =
                last.messages.iter().map(|message| message["role"].as_str().unwrap()).collect();
            assert_eq!(
                roles,
                ["system", "user", "assistant", "tool", "tool", "user", "assistant", "user"]
            );
        }
    }
}

#[tokio::test]
async fn a_session_moves_between_formats_and_no_route_gets_anothers_signatures() {
    let rig = Rig::new("gemini");
    rig.write("a.png", small_png(1));
    for (turn, api) in APIS.iter().rev().enumerate() {
        rig.provider.script([Answer::call("read", json!({ "path": "a.png" })).reasoned()]);
        rig.send(Submission { model: Some(format!("{api}/vision")), ..rig.prompt("Look", &[]) })
            .await
            .unwrap();
        let last = rig.provider.take_last();
        assert_eq!(
            (last.images.len(), String::from_utf8(last.body).unwrap().matches("signed-").count()),
            (turn + 1, 1),
            "{api}"
        );
    }
}

#[tokio::test]
async fn cache_marks_end_the_prefix() {
    for (api, mark) in [
        ("anthropic", "cache_control"),
        ("openai-chat", "cache_control"),
        ("openai-responses", "prompt_cache_breakpoint"),
    ] {
        let rig = Rig::configured(api, |provider| {
            provider["models"]["vision"]["cache_marks"] = true.into()
        });
        rig.ask("One", &[]).await;
        rig.ask("Two", &[]).await;
        let body = String::from_utf8(rig.provider.take_last().body).unwrap();
        assert!(
            body.matches(mark).count() == 1 && body.contains(&format!("\"Two\",\"{mark}\"")),
            "{body}"
        );
    }
}

#[tokio::test]
async fn only_passing_failures_are_retried() {
    let rig = Rig::new("anthropic");
    let busy = || Answer::error(529, json!({ "type": "overloaded_error" }));
    rig.provider.script([
        busy(),
        Answer::error(429, json!({})).with_header("retry-after-ms", "5"),
        Answer::text("").cut(),
    ]);
    rig.ask("Hi", &[]).await;
    assert_eq!(rig.provider.take().len(), 4);

    let cases = [
        (vec![busy(); 4], Status::Unavailable, "provider_unavailable"),
        (
            vec![busy().with_header("retry-after", "600")],
            Status::Unavailable,
            "provider_unavailable",
        ),
        (
            vec![Answer::error(429, json!({ "type": "insufficient_quota" }))],
            Status::Failed,
            "provider_quota",
        ),
        (
            vec![Answer::error(307, json!({})).with_header("location", "/v1/messages")],
            Status::Failed,
            "provider_error",
        ),
    ];
    for (script, status, code) in cases {
        let attempts = script.len();
        rig.provider.script(script);
        let outcome = rig.turn("Hi", &[]).await;
        assert_eq!(
            (outcome.status, error_code(&outcome), rig.provider.take().len()),
            (status, code, attempts)
        );
    }
}

#[tokio::test]
async fn a_stream_without_its_final_event_has_failed() {
    for api in APIS {
        let rig = Rig::new(api);
        rig.provider.script([Answer::text("Half an").cut()]);
        let outcome = rig.turn("Hi", &[]).await;
        assert_eq!((outcome.status, &*outcome.answer), (Status::Unavailable, "Half an"), "{api}");
        rig.ask("Go on", &[]).await;
        assert!(rig.provider.take_last().text.contains("Half an"));
    }
}

#[tokio::test]
async fn a_silent_provider_times_out() {
    let mut rig = Rig::new("openai-chat");
    rig.reopen(|settings| settings.timeouts.idle = Duration::from_millis(100));
    rig.provider.set_rule(|_| Some(Answer::text("Well").held(&Gate::default())));
    assert_eq!(rig.turn("Hi", &[]).await.status, Status::Unavailable);
}

#[tokio::test]
async fn a_key_is_sent_and_appears_nowhere_else() {
    const KEY: &str = "sk-very-private-123";
    let mut rig = Rig::configured("openai-chat", |provider| provider["api_key_env"] = "KEY".into());
    assert_code(rig.send(rig.prompt("Hi", &[])).await, "no_key");
    rig.reopen(|settings| {
        drop(settings.keys.insert("KEY".into(), Secret::new(&format!("{KEY}\n"))))
    });
    rig.provider
        .script([Answer::error(401, json!({ "message": format!("Incorrect key {KEY}.") }))]);
    let error = rig.turn("Hi", &[]).await.error.unwrap();
    assert_eq!(rig.provider.take()[0].headers["authorization"], format!("Bearer {KEY}"));
    assert!(
        error.code == "provider_unauthorized" && error.message.ends_with("Incorrect key [key]."),
        "{error}"
    );
    assert!(
        !files_below(&rig.settings.data_dir)
            .iter()
            .any(|path| contains(&std::fs::read(path).unwrap_or_default(), KEY))
    );
}

#[tokio::test]
async fn a_text_only_model_fails_before_any_call_with_a_hint_that_works() {
    let (rig, image) = (Rig::new("anthropic"), small_png(1));
    let blind = |images: &[&[u8]]| Submission {
        model: Some("anthropic/blind".into()),
        ..rig.prompt("Blind", images)
    };
    assert_code(rig.send(blind(&[&image])).await, "unsupported_capability");
    rig.ask("Look", &[&image]).await;
    rig.provider.take_one();

    let remedies = rig.send(blind(&[])).await.unwrap_err().remedies();
    assert!(remedies.contains(&Remedy::WithoutImages { session: rig.session.to_string() }));
    rig.ask("Back", &[]).await;
    let back = rig.provider.take_one();
    assert!(back.images == [image] && !back.text.contains("Blind"));

    let record = rig.engine.messages(&rig.session, 0, None).unwrap();
    rig.engine.detach(&rig.session, &Detach::AllImages).unwrap();
    assert_eq!(rig.engine.messages(&rig.session, 0, None).unwrap(), record);
    rig.send(blind(&[])).await.unwrap();
    assert!(rig.provider.take_one().images.is_empty());
}

#[tokio::test]
async fn local_servers_are_asked_whether_a_model_has_vision() {
    let cases = [
        ("/props", json!({ "modalities": { "vision": true } }), true),
        ("/props", json!({ "modalities": { "vision": false } }), false),
        ("/api/show", json!({ "capabilities": ["completion", "vision"] }), true),
        ("/api/show", json!({ "capabilities": ["completion", "image", "tools"] }), false),
        ("/other", json!({}), false),
    ];
    for (path, page, has_vision) in cases {
        let rig = Rig::configured("openai-chat", |provider| {
            provider["models"] = json!({ "vision": { "attachment": true } })
        });
        rig.provider.set_page(path, page);
        let result = rig.send(rig.prompt("Look", &[&small_png(1)])).await;
        if has_vision {
            let request = rig.provider.take_one();
            assert_eq!(
                (request.images.len(), request.json["tools"].is_array()),
                (1, path == "/props")
            );
        } else {
            assert_code(result, "unsupported_capability");
            assert_eq!(rig.provider.count(), 0);
        }
    }
}

#[tokio::test]
async fn gemini_gets_nothing_after_function_responses_in_their_content() {
    for model in ["gemini/gemini-2.5-pro", "gemini/gemini-3.8-flash"] {
        let mut rig = Rig::configured("gemini", |provider| {
            provider["models"] = json!({ "*": { "input": ["text", "image"] } });
        });
        rig.reopen(|settings| settings.model = Some(model.into()));
        rig.write("a.png", small_png(1));
        let no_credit = Answer::error(402, json!({}));
        rig.provider.script([Answer::call("read", json!({ "path": "a.png" })), no_credit]);
        assert_eq!(error_code(&rig.turn("Look", &[]).await), "provider_quota");
        rig.provider.take();

        rig.ask("Go on", &[]).await;
        let request = rig.provider.take_one();
        assert_eq!((request.images.len(), request.messages.len()), (1, 4), "{model}");
        assert_eq!(request.messages[2]["parts"].as_array().unwrap().len(), 1, "{model}");
    }
}

#[tokio::test]
async fn a_chat_stream_that_reports_a_failure_is_not_a_whole_answer() {
    let failures = [
        r#"data: {"choices":[{"delta":{},"finish_reason":"error"}]}"#,
        r#"data: {"choices":[{"delta":{},"finish_reason":"abort"}]}"#,
        r#"data: {"choices":[{"delta":{},"error":{"code":502}}]}"#,
        r#"data: {"object":"error","message":"the engine died"}"#,
        r#"error: {"code":500,"message":"the engine died"}"#,
        r#"{"error":{"message":"the engine died"}}"#,
        "event: error\ndata: {\"message\":\"the engine died\"}",
    ];
    let rig = Rig::new("openai-chat");
    for failure in failures {
        let ending = format!("{failure}\n\ndata: [DONE]\n\n");
        rig.provider.script([Answer::text("Half an").ending_with(&ending)]);
        let outcome = rig.turn("Hi", &[]).await;
        assert_eq!(
            (outcome.status, &*outcome.answer),
            (Status::Unavailable, "Half an"),
            "{failure}"
        );
    }
}

#[tokio::test]
async fn a_whole_chat_answer_is_taken_in_any_servers_dialect() {
    let endings = [
        "data: {\"choices\":[{\"delta\":{\"content\":\" it\"},\"finish_reason\":\"stop\"}]}\n\n",
        r#"data: {"choices":[{"delta":{"content":" it"},"finish_reason":"stop"}]}"#,
        concat!(
            r#"data: {"choices":[{"delta":{"content":["#,
            r#"{"type":"thinking","thinking":[{"type":"text","text":"Hmm."}]},"#,
            r#"{"type":"text","text":" it"}]}}]}"#,
            "\n\ndata: [DONE]\n\n",
        ),
    ];
    let rig = Rig::new("openai-chat");
    for ending in endings {
        rig.provider.script([Answer::text("All of").ending_with(ending)]);
        assert_eq!(rig.ask("Hi", &[]).await.answer, "All of it", "{ending}");
    }
}

#[tokio::test]
async fn an_accounts_limit_costs_no_attachment() {
    let rig = Rig::new("anthropic");
    let images = [1, 2].map(small_png);
    rig.ask("Look", &[&images[0]]).await;
    rig.provider.take_one();
    let message = "You have reached your specified API usage limits.";
    rig.provider.script([Answer::error(
        400,
        json!({ "type": "invalid_request_error", "message": message }),
    )]);
    assert_eq!(error_code(&rig.turn("And this", &[&images[1]]).await), "provider_quota");
    assert_eq!(rig.provider.take().len(), 1);
    rig.ask("Try again", &[]).await;
    assert_eq!(rig.provider.take_one().images, images);
}
