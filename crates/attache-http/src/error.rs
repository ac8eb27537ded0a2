//! An error as a response.

use attache_model::{Code, Report};
use axum::Json;
use axum::http::StatusCode;
use axum::response::{IntoResponse, Response};

/// A failing status whose body is `{"error": {"code", "message", "hint", "remedies"}}`.
#[derive(Debug)]
pub struct HttpError(pub StatusCode, pub Report);

impl HttpError {
    /// An error whose one remedy is a piece of advice.
    pub fn new(status: StatusCode, code: Code, message: impl Into<String>, advice: &str) -> Self {
        Self(status, Report::new(code, message, advice))
    }
}

impl IntoResponse for HttpError {
    fn into_response(self) -> Response {
        let Self(status, report) = self;
        // The message may quote the request, so only the code is logged.
        tracing::debug!(code = %report.code, "refused");
        (status, Json(serde_json::json!({ "error": report }))).into_response()
    }
}
