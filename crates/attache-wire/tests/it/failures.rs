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
