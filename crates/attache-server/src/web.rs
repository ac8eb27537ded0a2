//! The web client's files, which are part of the binary, and the headers that confine every response.

use axum::Router;
use axum::http::{HeaderName, HeaderValue, header};
use axum::middleware::map_response;
use axum::response::Response;
use axum::routing::get;

/// No script, style or image from elsewhere, and no string may become markup.
const POLICY: &str = "default-src 'none'; script-src 'self'; style-src 'self'; img-src 'self' blob: data:; \
    connect-src 'self'; manifest-src 'self'; base-uri 'none'; form-action 'none'; frame-ancestors 'none'; \
    require-trusted-types-for 'script'";

macro_rules! files {
    ($($media_type:literal: $($name:literal),+;)+) => {
        [$($((concat!("/", $name), $media_type, include_str!(concat!("../web/", $name)))),+),+]
    };
}

pub(crate) fn with_client(mut router: Router) -> Router {
    let files = files! {
        "text/html; charset=utf-8": "index.html";
        "text/css": "style.css";
        "image/svg+xml": "icon.svg";
        "application/manifest+json": "manifest.json";
        "text/javascript": "api.js", "app.js", "conversation.js", "documents.js", "dom.js", "markdown.js", "mentions.js", "remedies.js", "tray.js", "viewer.js";
    };
    for (path, media_type, text) in files {
        let file =
            ([(header::CONTENT_TYPE, media_type), (header::CACHE_CONTROL, "no-cache")], text);
        router = router.route(path.trim_end_matches("index.html"), get(file));
    }
    router.layer(map_response(confine))
}

async fn confine(mut response: Response) -> Response {
    let headers: [(HeaderName, _); 4] = [
        (header::CONTENT_SECURITY_POLICY, POLICY),
        (header::X_CONTENT_TYPE_OPTIONS, "nosniff"),
        (header::REFERRER_POLICY, "same-origin"),
        (header::CACHE_CONTROL, "no-store"),
    ];
    for (name, value) in headers {
        response.headers_mut().entry(name).or_insert(HeaderValue::from_static(value));
    }
    response
}
