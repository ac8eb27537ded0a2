//! Fitting the bodies of other programs.

use attache_content::wire::{Api, Cause, Route};
use attache_content::{Adjustments, Refitted, Refitter};
use attache_testkit::images::{jpeg, noise, photo_jpeg, png_of_size};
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
    let fitted = refitter.fit(body.as_bytes(), &route, &Adjustments::default());

    let sent: Value = serde_json::from_slice(&fitted.body).unwrap();
    let parts = sent["contents"][0]["parts"].as_array().unwrap();
    let is_text: Vec<_> = parts.iter().map(|part| part["text"].is_string()).collect();
    assert_eq!(is_text, [true, true, false, false]);
}

/// An Anthropic body in which each round brings these images, and each answer is signed.
fn conversation(rounds: &[Vec<Vec<u8>>]) -> String {
    let block = |image: &Vec<u8>| {
        let source = json!({ "type": "base64", "media_type": "image/png", "data": base64(image) });
        json!({ "type": "image", "source": source })
    };
    let mut messages = Vec::new();
    for (number, images) in rounds.iter().enumerate() {
        let question = json!({ "type": "text", "text": "And now?" });
        let content: Vec<_> = images.iter().map(block).chain([question]).collect();
        let thinking = json!({ "type": "thinking", "signature": format!("signed-{number}.") });
        messages.push(json!({ "role": "user", "content": content }));
        messages.push(json!({ "role": "assistant", "content": [thinking] }));
    }
    messages.pop();
    json!({ "messages": messages }).to_string()
}

fn narrow_route(max_images: u32, max_request_bytes: u64) -> Route {
    let mut route = Route::new("provider", "model", Api::Anthropic, "");
    route.limits.max_images = max_images;
    route.limits.max_request_bytes = max_request_bytes;
    route
}

fn images_sent(fitted: &Refitted<'_>) -> usize {
    String::from_utf8_lossy(&fitted.body).matches(r#""type":"image""#).count()
}

#[test]
fn the_work_follows_what_is_sent_however_long_the_history() {
    let rounds: Vec<_> = (0..200).map(|seed| vec![png_of_size(20, seed)]).collect();
    let body = conversation(&rounds);
    for route in [narrow_route(4, 20_000_000), narrow_route(1500, 250_000)] {
        let fitted = Refitter::default().fit(body.as_bytes(), &route, &Adjustments::default());
        let (sent, examined) = (images_sent(&fitted), fitted.examined);
        assert!(sent >= 2 && examined <= 4 * sent, "{examined} examined, {sent} sent");
    }
}

#[test]
fn a_crowded_message_is_not_cleaned_whole() {
    let body = conversation(&[(0..200).map(|seed| png_of_size(20, seed)).collect()]);
    for route in [narrow_route(4, 20_000_000), narrow_route(1500, 150_000)] {
        let fitted = Refitter::default().fit(body.as_bytes(), &route, &Adjustments::default());
        let (sent, examined) = (images_sent(&fitted), fitted.examined);
        // The workers may run up to twenty images ahead.
        assert!(sent >= 2 && examined <= 2 * sent + 20, "{examined} examined, {sent} sent");
    }
}

#[test]
fn reasoning_is_kept_exactly_while_the_messages_before_it_stay_the_same() {
    let (refitter, route) = (Refitter::default(), narrow_route(6, 200_000));
    let mut rounds = Vec::new();
    let mut before = Vec::new();
    let mut changes = 0;
    for turn in 0..60_u64 {
        let count = [1, 0, 1, 2, 0, 1, 8, 1, 0, 3, 1][turn as usize % 11];
        let image = |number| png_of_size([5, 40, 12][(turn + number) as usize % 3], turn + number);
        rounds.push((0..count).map(image).collect());
        let body = conversation(&rounds);
        let fitted = refitter.fit(body.as_bytes(), &route, &Adjustments::default());
        assert!(fitted.body.len() <= 200_000 && (1..=6).contains(&images_sent(&fitted)));

        let sent: Value = serde_json::from_slice(&fitted.body).unwrap();
        let messages = sent["messages"].as_array().unwrap();
        if turn > 0 {
            let holds = messages.starts_with(&before);
            let is_signed = messages[before.len()]["content"][0]["type"] == "thinking";
            assert_eq!(is_signed, holds, "turn {turn}");
            changes += u32::from(!holds);
        }
        before.clone_from(messages);
    }
    assert!((1..40).contains(&changes), "{changes}");
}

#[test]
fn a_stated_limit_on_images_keeps_the_newest() {
    let images = [1, 2, 3].map(|seed| png_of_size(60, seed));
    let body = conversation(&images.clone().map(|image| vec![image]));
    let (refitter, route) = (Refitter::default(), narrow_route(20, 20_000_000));
    let refused = refitter.fit(body.as_bytes(), &route, &Adjustments::default());
    let cause = Cause::TooManyImages { limit: Some(1) };
    let (next, _) = Adjustments::default().after(&refused.body, &refused.receipt, &cause).unwrap();
    let fitted = refitter.fit(body.as_bytes(), &route, &next);
    assert_eq!(images_sent(&fitted), 1);
    assert!(attache_testkit::contains(&fitted.body, base64(&images[2])));
}

#[test]
fn an_image_that_is_cut_short_is_labelled_so() {
    let whole = jpeg(&noise(320, 240, 1));
    let body = conversation(&[vec![whole[..whole.len() - 200].to_vec()]]);
    let route = narrow_route(20, 20_000_000);
    let fitted = Refitter::default().fit(body.as_bytes(), &route, &Adjustments::default());
    assert!(attache_testkit::contains(&fitted.body, "the file is cut short"));
    assert_eq!(fitted.notices[0].code, "cut_short");
}
