//! The table of endpoints, and the token that guards them.

mod attachments;
mod files;
mod project;
mod prompts;
mod reading;
mod sessions;
mod snapshots;
mod uploads;

use std::sync::Arc;

use attache_engine::content::Code;
use attache_http::{HttpError, refuse_unread};
use axum::extract::{Request, State};
use axum::http::{Method, StatusCode, header};
use axum::middleware::{Next, from_fn_with_state};
use axum::response::{IntoResponse, Response};
use axum::routing::get;
use axum::{Json, Router};
use serde_json::json;
use subtle::ConstantTimeEq;

use crate::endpoint::Endpoints;
use crate::{Server, events};

#[rustfmt::skip]
fn endpoints(server: &Arc<Server>) -> Endpoints {
    const GET: Method = Method::GET;
    const POST: Method = Method::POST;
    const DELETE: Method = Method::DELETE;
    let mut api = Endpoints::new(server);
    api.add(POST, "/api/session", "Create a session", sessions::create);
    api.add(GET, "/api/session", "List the project's sessions, the latest first", sessions::list);
    api.add(GET, "/api/session/{sessionID}", "Read a session", sessions::get);
    api.add(DELETE, "/api/session/{sessionID}", "Delete a session and its children", sessions::delete);
    api.add(GET, "/api/session/{sessionID}/snapshot", "Read all that a client shows of a session", snapshots::get);
    api.add(GET, "/api/session/{sessionID}/follow", "Stream a snapshot, then the events from there", snapshots::follow);
    api.add(GET, "/api/session/{sessionID}/message", "Read messages, oldest first", sessions::messages);
    api.add(GET, "/api/session/{sessionID}/attachment", "List attachments", sessions::attachments);
    api.add(POST, "/api/session/{sessionID}/detach", "Take attachments out of requests", sessions::detach);
    api.add(POST, "/api/session/{sessionID}/compact", "Summarise the answered history", sessions::compact);
    api.add(GET, "/api/session/{sessionID}/export", "Export a session with its images", sessions::export);
    api.add(GET, "/api/session/{sessionID}/event", "Follow events; resumes with Last-Event-ID", events::follow);
    api.add(POST, "/api/session/{sessionID}/prompt", "Submit a prompt; answers once it is durable", prompts::prompt);
    api.add(POST, "/api/session/{sessionID}/command", "Submit a prompt from a template", prompts::command);
    api.add(GET, "/api/session/{sessionID}/inbox", "List pending inputs", prompts::pending);
    api.add(DELETE, "/api/session/{sessionID}/inbox/{inputID}", "Cancel a pending input", prompts::cancel);
    api.add(POST, "/api/session/{sessionID}/interrupt", "Stop the running turn", prompts::interrupt);
    api.add(POST, "/api/session/{sessionID}/wait", "Wait until idle; gives the last outcome", prompts::wait);
    api.add(POST, "/api/attachment", "Admit and store any file, for a prompt to refer to", attachments::upload);
    api.add(GET, "/api/attachment/{id}", "Read a stored image", attachments::download);
    api.add(POST, "/api/preview", "See a file as a model would get it", attachments::preview);
    api.add(GET, "/api/limit", "Read how large an upload may be", project::limits);
    api.add(GET, "/api/model", "List usable models", project::models);
    api.add(GET, "/api/command", "List prompt templates", project::commands);
    api.add(GET, "/api/file", "Complete an @ mention", project::files);
    api
}

pub(crate) fn router(server: &Arc<Server>) -> Router {
    let (api, document) = endpoints(server).finish();
    let refuse = |status: StatusCode, code| async move {
        HttpError::new(
            status,
            code,
            format!("there is no such endpoint: {status}"),
            "see /openapi.json",
        )
    };
    api.route_layer(from_fn_with_state(server.clone(), authorize))
        .route("/health", get(Json(json!({ "healthy": true }))))
        .route("/openapi.json", get(Json(document)))
        .method_not_allowed_fallback(move || {
            refuse(StatusCode::METHOD_NOT_ALLOWED, Code::InvalidRequest)
        })
        .fallback(move || refuse(StatusCode::NOT_FOUND, Code::NotFound))
}

async fn authorize(State(server): State<Arc<Server>>, request: Request, next: Next) -> Response {
    let credential = request
        .headers()
        .get(header::AUTHORIZATION)
        .and_then(|value| value.to_str().ok()?.split_once(' '));
    let token = credential
        .filter(|(scheme, _)| scheme.eq_ignore_ascii_case("bearer"))
        .map(|(_, token)| token);
    if token.is_some_and(|token| token.as_bytes().ct_eq(server.access.token.as_bytes()).into()) {
        return next.run(request).await;
    }
    let hint = "send \"Authorization: Bearer TOKEN\" with ATTACHE_TOKEN, or with the token that `attache serve` printed";
    let error = HttpError::new(
        StatusCode::UNAUTHORIZED,
        Code::Unauthorized,
        "the token is missing or wrong",
        hint,
    );
    ([(header::WWW_AUTHENTICATE, "Bearer")], refuse_unread(request, error)).into_response()
}
