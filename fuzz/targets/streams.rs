//! Any events give a reply that can be stored, or a failure. Each line is one event.

#![no_main]

use attache_content::wire::{Api, Failure, StreamDecoder};

libfuzzer_sys::fuzz_target!(|events: &str| {
    let _ = Failure::from_response(400, |_| events.lines().last(), events);
    for api in [Api::Anthropic, Api::Gemini, Api::Ollama, Api::OpenaiChat, Api::OpenaiResponses] {
        let mut decoder = StreamDecoder::new(api);
        if events.lines().all(|event| decoder.push(event).is_ok())
            && let Ok(reply) = decoder.finish()
        {
            let reply = reply.into_answer(1);
            assert!(
                reply.calls().all(|call| !call.id.is_empty() && call.argument_object().is_object())
            );
        }
    }
});
