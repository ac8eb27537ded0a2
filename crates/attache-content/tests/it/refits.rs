//! Fitting the bodies of other programs.

use attache_content::wire::{Api, Route};
use attache_content::{Concessions, Refitter};
use attache_testkit::images::photo_jpeg;
use serde_json::{Value, json};

fn base64(bytes: &[u8]) -> String {
    base64_simd::STANDARD.encode_to_string(bytes)
}

#[test]
fn nothing_follows_a_function_response_for_gemini() {
    let result = |image: &[u8]| {
        let parts = json!([{ "inlineData": { "mimeType": "image/png", "data": base64(image) } }]);
        json!({ "functionResponse": { "name": "look", "response": {}, "parts": parts } })
    };
    let results = [result(b"broken"), result(&photo_jpeg(2400, 120))];
    let body = json!({ "contents": [{ "role": "user", "parts": results }] }).to_string();
    let (refitter, route) = (Refitter::default(), Route::new("provider", "model", Api::Gemini, ""));
    let fitted = refitter.fit(body.as_bytes(), &route, &Concessions::default());

    let sent: Value = serde_json::from_slice(&fitted.body).unwrap();
    let parts = sent["contents"][0]["parts"].as_array().unwrap();
    let is_text: Vec<_> = parts.iter().map(|part| part["text"].is_string()).collect();
    assert_eq!(is_text, [true, true, false, false]);
}
