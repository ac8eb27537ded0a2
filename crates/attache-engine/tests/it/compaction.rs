use attache_engine::content::AttachmentId;
use attache_testkit::files_below;
use attache_testkit::images::{png_of_size, small_png};
use attache_testkit::provider::{APIS, Answer};
use serde_json::json;

use crate::rig::{Rig, notice_codes};

#[tokio::test]
async fn the_summariser_gets_labels_and_the_record_is_unchanged() {
    for api in APIS {
        let rig = Rig::new(api);
        rig.provider.script([Answer::text("A diagram.").reasoned()]);
        rig.ask("Look", &[&png_of_size(100, 1)]).await;
        let record = rig.engine.messages(&rig.session, 0, None).unwrap();
        for round in 0..3 {
            rig.provider.take();
            rig.provider.script([
                Answer::text(&format!("Summary {round}.")),
                Answer::text("Fine.").reasoned(),
            ]);
            assert!(rig.engine.compact(&rig.session, None).await.unwrap().is_some());
            assert!(rig.engine.compact(&rig.session, None).await.unwrap().is_none());
            let request = rig.provider.take_one();
            let expected = if round == 0 {
                "[Attached shot.png (image/png)]".to_owned()
            } else {
                format!("Summary {}.", round - 1)
            };
            assert!(
                request.images.is_empty()
                    && request.body.len() < 2000
                    && request.text.contains(&expected),
                "{api}"
            );
            rig.ask("Next", &[]).await;
            let text = rig.provider.take_one().text;
            assert!(
                text.starts_with(&format!(
                    "[Summary of the conversation so far]\nSummary {round}."
                )) && !text.contains("Look")
            );
        }
        assert!(rig.engine.messages(&rig.session, 0, None).unwrap().starts_with(&record));
        assert_eq!(files_below(&rig.settings.data_dir.join("attachments")).len(), 1);
    }
}

#[tokio::test]
async fn near_the_context_limit_only_what_was_answered_is_compacted() {
    let rig = Rig::configured("anthropic", |provider| {
        provider["models"]["vision"]["context"] = 4000.into()
    });
    assert!(
        rig.ask(&"word ".repeat(3000), &[&png_of_size(900, 1)]).await.notices.is_empty(),
        "a first prompt is never compacted"
    );
    rig.provider.take_one();
    assert_eq!(notice_codes(&rig.ask("Now this", &[&small_png(2)]).await), ["compacted"]);
    let requests = rig.provider.take();
    let (last, summaries) = requests.split_last().unwrap();
    assert!(
        summaries.len() == 2
            && summaries
                .iter()
                .all(|request| request.body.len() < 9000 && !request.text.contains("Now this"))
    );
    assert!(last.images == [small_png(2)] && !last.text.contains("word"));
}

#[tokio::test]
async fn an_unanswered_prompt_keeps_its_image_through_compaction() {
    let rig = Rig::new("anthropic");
    rig.ask("One", &[]).await;
    rig.provider.script([Answer::error(401, json!({}))]);
    rig.turn("Two", &[&small_png(1)]).await;
    rig.engine.compact(&rig.session, None).await.unwrap();
    rig.provider.take();
    rig.ask("Three", &[]).await;
    assert_eq!(rig.provider.take_one().images, [small_png(1)]);
}

#[tokio::test]
async fn a_context_overflow_from_the_provider_is_met_by_compacting() {
    let rig = Rig::new("openai-chat");
    rig.ask("One", &[]).await;
    rig.provider.script([
        Answer::error(400, json!({ "code": "context_length_exceeded" })),
        Answer::text("Short."),
    ]);
    rig.ask("Two", &[&small_png(1)]).await;
    let last = rig.provider.take().pop().unwrap();
    assert!(last.text.contains("Short.") && last.images == [small_png(1)]);
}

#[tokio::test]
async fn a_limit_smaller_than_assumed_is_still_met() {
    for (status, error) in [(400, json!({ "code": "context_length_exceeded" })), (413, json!({}))] {
        let rig = Rig::new("openai-chat");
        rig.ask(&"word ".repeat(6000), &[]).await;
        rig.provider.set_rule(move |request| {
            (request.body.len() > 12_000).then(|| Answer::error(status, error.clone()))
        });
        assert_eq!(notice_codes(&rig.ask("More", &[]).await), ["compacted"]);
    }
}

#[tokio::test]
async fn a_summary_that_is_cut_short_replaces_nothing() {
    let rig = Rig::new("openai-chat");
    rig.ask("Remember this", &[]).await;
    let out_of_tokens = json!({ "choices": [{ "delta": {}, "finish_reason": "length" }] });
    let ending = format!("data: {out_of_tokens}\n\ndata: [DONE]\n\n");
    rig.provider.script([Answer::text("The user").ending_with(&ending)]);
    assert!(rig.engine.compact(&rig.session, None).await.is_err());
    rig.ask("Next", &[]).await;
    assert!(rig.provider.take_last().text.starts_with("Remember this"));
}

#[tokio::test]
async fn ids_outlast_summaries_that_do_not_copy_them() {
    let rig = Rig::new("anthropic");
    for seed in 1..=3 {
        rig.ask("Look", &[&small_png(seed)]).await;
        rig.engine.compact(&rig.session, None).await.unwrap();
    }
    rig.ask("Which?", &[]).await;
    let text = rig.provider.take_last().text;
    for seed in 1..=3 {
        let id = AttachmentId::of(&small_png(seed));
        assert_eq!(text.matches(&format!("[shot.png is attachment {id}]")).count(), 1, "{text}");
    }
}
