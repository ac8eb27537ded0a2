use attache_wire::{
    Api, Block, Cause, EventSplitter, Image, Message, Reply, Request, Stop, StreamDecoder,
};
use proptest::prelude::*;
use proptest::test_runner::RngSeed;
use serde_json::{Value, json};

use crate::route;

fn decode(api: Api, events: &[Value]) -> Result<Reply, Cause> {
    let mut decoder = StreamDecoder::new(api);
    for event in events {
        decoder
            .push(&event.as_str().map_or(event.to_string(), str::to_owned))
            .map_err(|failure| failure.cause)?;
    }
    decoder.finish().map_err(|failure| failure.cause)
}

#[test]
fn an_error_after_a_successful_status_fails_the_stream() {
    let transient = Err(Cause::Transient { retry_after: None });
    assert_eq!(
        decode(
            Api::Anthropic,
            &[
                json!({ "type": "error", "error": { "type": "overloaded_error" } }),
                json!({ "type": "message_stop" })
            ]
        ),
        transient
    );
    assert_eq!(
        decode(Api::OpenaiChat, &[json!({ "error": { "code": 402 } }), json!("[DONE]")]),
        Err(Cause::Quota)
    );
    let failed = json!({ "type": "response.failed", "response": { "error": { "code": "image_parse_error" } } });
    assert!(matches!(decode(Api::OpenaiResponses, &[failed]), Err(Cause::Media { .. })));
}

#[test]
fn a_call_that_the_output_limit_cut_off_is_not_run() {
    let call =
        json!({ "index": 0, "id": "c", "function": { "name": "read", "arguments": "{\"pa" } });
    let events = [
        json!({ "choices": [{ "delta": { "tool_calls": [call] }, "finish_reason": "length" }] }),
        json!({ "unknown": 1 }),
        json!("[DONE]"),
    ];
    let reply = decode(Api::OpenaiChat, &events).unwrap();
    assert_eq!((reply.stop, reply.calls().count()), (Stop::Length, 0));
}

#[test]
fn calls_that_share_an_index_are_told_apart_by_their_ids() {
    let call = |id: &str| json!({ "choices": [{ "delta": { "tool_calls": [{ "index": 0, "id": id, "function": { "name": "read", "arguments": "{}" } }] } }] });
    assert_eq!(
        decode(Api::OpenaiChat, &[call("a"), call("b"), json!("[DONE]")]).unwrap().calls().count(),
        2
    );
}

#[test]
fn redacted_thinking_is_replayed_as_it_came() {
    let block = json!({ "type": "redacted_thinking", "data": "opaque" });
    let events = [
        json!({ "type": "content_block_start", "index": 0, "content_block": block }),
        json!({ "type": "message_stop" }),
    ];
    let messages = vec![Message::Assistant(decode(Api::Anthropic, &events).unwrap().outputs)];
    let body: Value = serde_json::from_slice(
        &Request { messages, ..Request::default() }.to_body(&route("anthropic/m")),
    )
    .unwrap();
    assert_eq!(body["messages"][0]["content"][0], block);
}

#[test]
fn events_are_the_same_wherever_the_bytes_are_cut() {
    let body = "\u{feff}data: é\r\n\r\n: ping\n\nevent: x\ndata:a\ndata: b\n\n{\"c\":1}\ndata: end";
    for size in 1..=body.len() {
        let mut splitter = EventSplitter::default();
        let mut events: Vec<_> =
            body.as_bytes().chunks(size).flat_map(|chunk| splitter.push(chunk)).collect();
        events.extend(splitter.finish());
        assert_eq!(events, ["é", "a\nb", "{\"c\":1}", "end"]);
    }
}

proptest! {
    #![proptest_config(ProptestConfig { cases: 64, rng_seed: RngSeed::Fixed(1), failure_persistence: None, ..ProptestConfig::default() })]

    #[test]
    fn a_body_is_json_of_exactly_the_predicted_length(text in any::<String>(), bytes in any::<Vec<u8>>()) {
        let image = Block::Image(Image { media_type: "image/png", bytes: bytes.into(), tag: 0 });
        let request = Request { system: text.clone(), messages: vec![Message::User(vec![image, Block::Text(text)])], ..Request::default() };
        for route in ["anthropic/m", "openai/m", "google/m", "openrouter/m", "ollama/m"].map(route) {
            let body = request.to_body(&route);
            prop_assert_eq!(body.len() as u64, request.body_len(&route));
            prop_assert!(serde_json::from_slice::<Value>(&body).is_ok());
        }
    }
}
