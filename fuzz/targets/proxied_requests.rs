//! Fitting never turns JSON into something else.

#![no_main]

use std::sync::LazyLock;

use attache_content::wire::{Api, Route};
use attache_content::{Adjustments, Refitter};
use serde_json::Value;

static REFITTER: LazyLock<Refitter> = LazyLock::new(Refitter::default);

libfuzzer_sys::fuzz_target!(|body: &[u8]| {
    let is_json = serde_json::from_slice::<Value>(body).is_ok();
    for api in [Api::Anthropic, Api::Gemini, Api::OpenaiChat, Api::OpenaiResponses] {
        let mut route = Route::new("provider", "model", api, "");
        route.limits.max_images = 2;
        let fitted = REFITTER.fit(body, &route, &Adjustments::default());
        assert!(!is_json || serde_json::from_slice::<Value>(&fitted.body).is_ok());
    }
});
