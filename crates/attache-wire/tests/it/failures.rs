use std::time::Duration;

use attache_wire::{Cause, Excess, Failure};
use serde_json::{Value, json};

fn cause(status: u16, headers: &[(&str, &str)], error: Value) -> Cause {
    let header =
        |name: &str| headers.iter().find(|(known, _)| *known == name).map(|(_, value)| *value);
    Failure::from_response(status, header, &json!({ "error": error }).to_string()).cause
}

#[test]
fn only_what_the_provider_calls_retryable_is_transient() {
    let after = |millis| Cause::Transient { retry_after: Some(Duration::from_millis(millis)) };
    let none = json!({});
    assert_eq!(cause(529, &[], none.clone()), Cause::Transient { retry_after: None });
    assert_eq!(cause(429, &[("retry-after", "3")], none.clone()), after(3000));
    assert_eq!(
        cause(429, &[("retry-after", "3"), ("retry-after-ms", "250")], none.clone()),
        after(250)
    );
    assert_eq!(cause(429, &[], json!({ "details": [{ "retryDelay": "37s" }] })), after(37_000));
    assert_eq!(cause(402, &[("retry-after", "1")], none.clone()), after(1000));
    assert_eq!(cause(500, &[("x-should-retry", "false")], none.clone()), Cause::Other);
    assert_eq!(cause(400, &[("x-should-retry", "true")], none), Cause::Unexplained);
    assert_eq!(
        cause(500, &[], json!({ "message": "image input is not supported - provide the mmproj" })),
        Cause::NoVision
    );
}

#[test]
fn causes_that_are_not_the_images_are_told_apart() {
    let cases = [
        (429, json!({ "type": "insufficient_quota" }), Cause::Quota),
        (429, json!({ "details": { "error_code": "enforced_spend_limit_reached" } }), Cause::Quota),
        (
            429,
            json!({ "details": [{ "violations": [{ "quotaId": "RequestsPerDay" }] }] }),
            Cause::Quota,
        ),
        (400, json!({ "details": [{ "reason": "API_KEY_INVALID" }] }), Cause::Credentials),
        (401, json!("who are you"), Cause::Credentials),
        (400, json!({ "code": "model_not_found" }), Cause::NotFound),
        (400, json!({ "code": "context_length_exceeded" }), Cause::ContextLength),
        (400, json!({ "message": "prompt is too long: 250000 tokens" }), Cause::ContextLength),
        (400, json!({ "message": "Bild kaputt" }), Cause::Unexplained),
        (400, json!({ "code": "unsupported_parameter", "param": "tools" }), Cause::Other),
        (400, json!({ "status": "FAILED_PRECONDITION" }), Cause::Other),
        (404, json!({ "message": "No endpoints found that support image input" }), Cause::NoVision),
        (413, json!(null), Cause::BodyTooLarge),
        (413, json!("the input length exceeds the context length"), Cause::ContextLength),
        (500, json!("the input length exceeds the context length"), Cause::ContextLength),
    ];
    for (status, error, expected) in cases {
        assert_eq!(cause(status, &[], error.clone()), expected, "{error}");
    }
}

#[test]
fn a_structured_media_error_says_where_and_how_large() {
    let details = json!({ "error_code": "image_dimensions_too_large", "max_side_length_pixels": 1500, "paths": ["messages.0.content.1"] });
    let path = |steps: [&str; 4]| vec![steps.map(str::to_owned).to_vec()];
    assert_eq!(
        cause(400, &[], json!({ "details": details })),
        Cause::Media {
            paths: path(["messages", "0", "content", "1"]),
            excess: Some(Excess::Side(Some(1500)))
        }
    );
    assert_eq!(
        cause(400, &[], json!({ "code": "invalid_image", "param": "input[2].content[0]" })),
        Cause::Media { paths: path(["input", "2", "content", "0"]), excess: None }
    );
}

#[test]
fn a_cap_on_images_is_read_from_each_servers_words() {
    let cases = [
        (400, "At most 1 image(s) may be provided in one request.", Some(1)),
        (400, "Exceeded maximum number of images (50) allowed in the request.", Some(50)),
        (400, "Too many images in request. Max is 10.", Some(10)),
        (400, "Too many images provided. This model supports up to 5 images", Some(5)),
        (
            400,
            "Too many images in request: 11 images provided, but the model supports a maximum of 10 images.",
            Some(10),
        ),
        (
            400,
            "Request contains 52 images, exceeding the maximum of 50 allowed per request",
            Some(50),
        ),
        (400, "Image count 5 exceeds limit 4 per request.", Some(4)),
        (400, "Too much media: 0 document pages + 107 images > 100", Some(100)),
        (400, "Too many images, the limit is 1,500", Some(1500)),
        (500, "too many images in the message, max allowed is 16", Some(16)),
        (500, "this model only supports one image while more than one image requested", Some(1)),
        (400, "Too many images: 7", None),
        (400, "Too many images for the limit. Request 1234", None),
    ];
    for (status, message, limit) in cases {
        assert_eq!(cause(status, &[], json!(message)), Cause::TooManyImages { limit }, "{message}");
    }
    let none = json!("At most 0 image(s) may be provided in one request.");
    assert_eq!(cause(400, &[], none), Cause::NoVision);
    let rate = json!("Too many images, the limit is 50 a minute");
    assert_eq!(cause(429, &[], rate), Cause::Transient { retry_after: None });
    let size =
        json!("image dimensions exceed max allowed size for many-image requests: 2000 pixels");
    assert_eq!(cause(400, &[], size), Cause::Unexplained);
}

#[test]
fn an_accounts_trouble_is_never_blamed_on_the_content() {
    let said = |message: &str| json!({ "type": "invalid_request_error", "message": message });
    let coded = |code: &str| json!({ "details": { "error_code": code } });
    let cases = [
        (400, said("You have reached your specified API usage limits."), Cause::Quota),
        (400, said("You have reached your specified workspace API usage limits."), Cause::Quota),
        (400, said("This organization has been disabled."), Cause::Quota),
        (400, json!({ "code": "billing_hard_limit_reached" }), Cause::Quota),
        (429, coded("contract_spend_limit_reached"), Cause::Quota),
        (400, coded("organization_on_hold"), Cause::Quota),
        (400, coded("inference_geo_required"), Cause::Other),
    ];
    for (status, error, expected) in cases {
        let raw = json!({ "error": error }).to_string();
        let quoted = json!({ "code": status, "message": "Provider returned error", "metadata": { "raw": raw } });
        assert_eq!(Failure::from_event(&json!({ "error": quoted })).cause, expected, "{quoted}");
        assert_eq!(cause(status, &[], quoted), expected, "{error} through a gateway");
        assert_eq!(cause(status, &[], error.clone()), expected, "{error}");
    }
}

#[test]
fn a_gateways_own_code_is_read() {
    let cause = |code: &str| cause(400, &[], json!({ "metadata": { "error_type": code } }));
    assert_eq!(cause("context_length_exceeded"), Cause::ContextLength);
    assert_eq!(cause("payload_too_large"), Cause::BodyTooLarge);
    assert_eq!(cause("unsupported_image_format"), Cause::Media { paths: vec![], excess: None });
}

#[test]
fn a_rate_limit_inside_a_stream_gives_its_wait() {
    for (wait, millis) in [("11.5s", 11_500), ("250ms", 250)] {
        let message = format!("Rate limit reached. Please try again in {wait}. Visit us.");
        let event = json!({ "error": { "code": "rate_limit_exceeded", "message": message } });
        let retry_after = Some(Duration::from_millis(millis));
        assert_eq!(Failure::from_event(&event).cause, Cause::Transient { retry_after });
    }
}
