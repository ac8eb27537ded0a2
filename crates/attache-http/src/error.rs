//! An error as a response.

use attache_model::{Code, Report};
use axum::Json;
use axum::http::StatusCode;
use axum::response::{IntoResponse, Response};

/// A failing status whose body is `{"error": {"code", "message", "hint", "remedies"}}`.
#[derive(Debug)]
pub struct HttpError(pub StatusCode, pub Report);

impl HttpError {
    /// An error with this status, code, message and hint.
    pub fn new(status: StatusCode, code: Code, message: impl Into<String>, hint: &str) -> Self {
        Self(status, Report::new(code, message, hint))
    }
}

impl IntoResponse for HttpError {
    fn into_response(self) -> Response {
        (self.0, Json(serde_json::json!({ "error": self.1 }))).into_response()
    }
}
