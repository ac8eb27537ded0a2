//! What a provider's error means for the next attempt.

mod wording;

use std::time::{Duration, SystemTime};

use serde_json::Value;

use self::wording::Wording;
use crate::field::Field;

const MAX_MESSAGE_CHARS: usize = 600;

/// A request that was not answered.
#[derive(Debug, Clone, PartialEq, Eq, thiserror::Error)]
#[error("{}{message}", status.map(|status| format!("HTTP {status}: ")).unwrap_or_default())]
pub struct Failure {
    /// The HTTP status, if the response had a failing one.
    pub status: Option<u16>,
    /// The provider's own words, shortened.
    pub message: String,
    /// What to do about it.
    pub cause: Cause,
}

/// Why a request failed, as far as the response shows.
#[derive(Debug, Clone, PartialEq, Eq)]
pub enum Cause {
    /// The same request may succeed later.
    Transient {
        /// How long the provider asked us to wait.
        retry_after: Option<Duration>,
    },
    /// No connection could be made, so the request has not even been seen.
    Unreachable,
    /// The body is too large.
    BodyTooLarge,
    /// The provider's own code says that images are at fault.
    Media {
        /// Where they are in the body, one step an element, if it says.
        paths: Vec<Vec<String>>,
        /// Which limit they are over, if that is the fault.
        excess: Option<Excess>,
    },
    /// The request holds more images than the server takes.
    TooManyImages {
        /// The most that it takes, if it says. Never zero, which is [`Cause::NoVision`].
        limit: Option<u32>,
    },
    /// The content was refused, for no reason that can be read.
    Unexplained,
    /// The conversation is longer than the model's context.
    ContextLength,
    /// Signed reasoning no longer matches what comes before it.
    StaleReasoning,
    /// The server has no vision for this model.
    NoVision,
    /// The key is missing, wrong or not allowed this.
    Credentials,
    /// The model or endpoint does not exist.
    NotFound,
    /// Credit or quota has run out, or the account is suspended.
    Quota,
    /// Anything else that will not pass by itself.
    Other,
}

/// The limit that a provider says an image is over.
#[derive(Debug, Clone, Copy, PartialEq, Eq)]
pub enum Excess {
    /// Its dimensions, with the longest side that would do if the provider says.
    Side(Option<u32>),
    /// The length of its file.
    Bytes,
}

impl Failure {
    /// A failure of the connection or stream, which is always worth another try.
    pub fn transient(message: impl Into<String>) -> Self {
        Self {
            status: None,
            message: message.into(),
            cause: Cause::Transient { retry_after: None },
        }
    }

    /// Reads a failing response. `header` looks up a response header by its lower-case name.
    pub fn from_response<'a>(
        status: u16,
        header: impl Fn(&str) -> Option<&'a str>,
        body: &str,
    ) -> Self {
        let parsed: Value = serde_json::from_str(body).unwrap_or_default();
        let error = ErrorBody::new(&parsed, body);
        let retry_after = wait_hint(&header).or_else(|| error.retry_delay());
        let cause = match (header("x-should-retry"), error.cause(status)) {
            (Some("false"), Cause::Transient { .. }) => Cause::Other,
            (_, Cause::Quota) if status == 402 && retry_after.is_some() => {
                Cause::Transient { retry_after }
            }
            (Some("true"), _) if !matches!(status, 400 | 413) => Cause::Transient { retry_after },
            (_, Cause::Transient { .. }) => Cause::Transient { retry_after },
            (_, cause) => cause,
        };
        Self { status: Some(status), message: error.message, cause }
    }

    /// Reads an error that arrived after a successful status.
    pub fn from_event(event: &Value) -> Self {
        let error = ErrorBody::new(event, "the provider reported an error");
        let status = match error_in(event)["code"].as_u64() {
            Some(code @ 400..600) => code as u16,
            _ if error.has_code(&["invalid_request_error", "invalid_prompt"]) => 400,
            _ if error.has_code(&["authentication_error", "permission_error"]) => 401,
            _ if error.has_code(&["rate_limit_exceeded", "rate_limit_error"]) => 429,
            _ => 500,
        };
        let cause = match error.cause(status) {
            Cause::Transient { .. } => Cause::Transient { retry_after: error.retry_delay() },
            cause => cause,
        };
        Self { status: None, cause, message: error.message }
    }
}

/// An error body in any of the providers' shapes.
struct ErrorBody {
    error: Value,
    /// A gateway's own name for the kind of error.
    gateway_code: Value,
    message: String,
}

impl ErrorBody {
    fn new(body: &Value, fallback: &str) -> Self {
        let outer = error_in(body);
        // OpenRouter says little itself, and quotes the body that its upstream sent.
        let quoted = outer["metadata"]["raw"].as_str();
        let upstream: Value = serde_json::from_str(quoted.unwrap_or_default()).unwrap_or_default();
        let error = if upstream.is_null() { outer } else { error_in(&upstream) };
        let message =
            (message_in(error_in(&upstream)).or(quoted)).or(message_in(outer)).unwrap_or(fallback);
        let words = message.split_whitespace().flat_map(|word| [" ", word]).skip(1);
        Self {
            error: error.clone(),
            gateway_code: outer["metadata"]["error_type"].clone(),
            message: words.flat_map(str::chars).take(MAX_MESSAGE_CHARS).collect(),
        }
    }

    /// Whether an image is at fault is never judged from wording. Wording only spares images, by
    /// recognising a cause that has no code of its own.
    fn cause(&self, status: u16) -> Cause {
        let wording = Wording::new(&self.message);
        // Local servers error their limits as 500, and gateways as anything but 429.
        if let Some(cause) = wording.image_count().filter(|_| status != 429) {
            return cause;
        }
        match status {
            413 if wording.says(&["exceeds the context length"]) => Cause::ContextLength,
            413 => Cause::BodyTooLarge,
            _ if self.has_code(BODY_CODES) => Cause::BodyTooLarge,
            _ if self.has_code(OVERSIZED_CODES) || self.has_code(MEDIA_CODES) => self.media(),
            _ if self.has_code(&["context_length_exceeded", "exceed_context_size_error"]) => {
                Cause::ContextLength
            }
            _ if self.has_code(QUOTA_CODES) || self.is_daily_quota() => Cause::Quota,
            _ if self.has_code(&["invalid_api_key", "authentication_error", "API_KEY_INVALID"]) => {
                Cause::Credentials
            }
            _ if self.has_code(&["model_not_found", "not_found_error"]) => Cause::NotFound,
            _ if self.has_code(&["inference_geo_required"]) => Cause::Other,
            _ if self.has_code(POLICY_CODES) => Cause::Unexplained,
            500 => wording.server_error().unwrap_or(Cause::Transient { retry_after: None }),
            404 if wording.says(&["image input"]) => Cause::NoVision,
            408 | 409 | 429 | 501.. => Cause::Transient { retry_after: None },
            401 | 403 => Cause::Credentials,
            402 => Cause::Quota,
            404 => Cause::NotFound,
            400 | 415 | 422 => match wording.refusal() {
                Some(cause) => cause,
                None if self.blames_a_setting() => Cause::Other,
                None => Cause::Unexplained,
            },
            _ => Cause::Other,
        }
    }

    fn has_code(&self, wanted: &[&str]) -> bool {
        let error = &self.error;
        let reasons = error["details"].items().iter().map(|detail| &detail["reason"]);
        let mut codes = [&error["code"], &error["type"], &error["details"]["error_code"]]
            .into_iter()
            .chain([&self.gateway_code])
            .chain(reasons);
        codes.any(|code| wanted.contains(&code.text()))
    }

    /// Whether it names something other than the conversation as the fault.
    fn blames_a_setting(&self) -> bool {
        let parameter = self.error["param"].text();
        let in_conversation = ["messages", "input", "contents", "image", "url", "file"]
            .iter()
            .any(|name| parameter.contains(name));
        self.error["status"] == "FAILED_PRECONDITION" || !(parameter.is_empty() || in_conversation)
    }

    fn media(&self) -> Cause {
        let details = &self.error["details"];
        let places = details["paths"].items().iter().chain([&self.error["param"]]);
        let steps = |path: &str| -> Vec<String> {
            path.split(['.', '[', ']']).filter(|step| !step.is_empty()).map(str::to_owned).collect()
        };
        let side = details["max_side_length_pixels"].as_u64().and_then(|side| side.try_into().ok());
        Cause::Media {
            // A path without an index names the whole conversation, which says nothing.
            paths: places.map(|place| steps(place.text())).filter(|path| path.len() > 1).collect(),
            excess: if self.has_code(&["image_file_too_large"]) {
                Some(Excess::Bytes)
            } else {
                self.has_code(OVERSIZED_CODES).then_some(Excess::Side(side))
            },
        }
    }

    fn is_daily_quota(&self) -> bool {
        let mut violations =
            self.error["details"].items().iter().flat_map(|detail| detail["violations"].items());
        violations.any(|violation| violation["quotaId"].text().contains("PerDay"))
    }

    fn retry_delay(&self) -> Option<Duration> {
        let details = self.error["details"].items();
        match details.iter().find_map(|detail| detail["retryDelay"].as_str()) {
            Some(delay) => seconds(delay.strip_suffix('s')?),
            None => Wording::new(&self.message).wait(),
        }
    }
}

fn error_in(body: &Value) -> &Value {
    // Gemini wraps a streaming request's error in an array.
    let body = body.get(0).unwrap_or(body);
    body.get("error").unwrap_or(body)
}

fn message_in(error: &Value) -> Option<&str> {
    error["message"].as_str().or(error.as_str())
}

fn wait_hint<'a>(header: impl Fn(&str) -> Option<&'a str>) -> Option<Duration> {
    header("retry-after-ms").and_then(seconds).map(|millis| millis / 1000).or_else(|| {
        let value = header("retry-after")?;
        let until =
            || httpdate::parse_http_date(value).ok()?.duration_since(SystemTime::now()).ok();
        seconds(value).or_else(until)
    })
}

fn seconds(text: &str) -> Option<Duration> {
    Duration::try_from_secs_f64(text.trim().parse().ok()?).ok()
}

const BODY_CODES: &[&str] =
    &["request_too_large", "request_body_too_large_after_decoding", "payload_too_large"];

const OVERSIZED_CODES: &[&str] =
    &["image_dimensions_too_large", "image_too_large", "image_file_too_large"];

const MEDIA_CODES: &[&str] = &[
    "media_processing_failed",
    "invalid_image",
    "invalid_image_format",
    "invalid_base64_image",
    "image_too_small",
    "image_parse_error",
    "unsupported_image_media_type",
    "empty_image_file",
    "invalid_image_mode",
    "unsupported_image_format",
    "image_content_policy_violation",
];

const QUOTA_CODES: &[&str] = &[
    "insufficient_quota",
    "billing_error",
    "billing_hard_limit_reached",
    "billing_not_active",
    "account_deactivated",
    "organization_on_hold",
    "contract_spend_limit_reached",
    "credit_balance_exhausted",
    "enforced_spend_limit_reached",
    "organization_spend_limit_exceeded",
    "project_spend_limit_exceeded",
    "organization_usage_limit_exceeded",
];

const POLICY_CODES: &[&str] =
    &["content_policy_violation", "bio_policy", "misalignment_policy_violation"];
