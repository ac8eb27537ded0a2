//! Passes requests to the one upstream, and its responses back.

use std::error::Error;
use std::time::Duration;

use attache_http::HttpError;
use attache_model::{Code, Report};
use attache_provider::upload::{self, UploadError};
use attache_provider::{Timeouts, http_client};
use attache_wire::{Cause, Failure};
use axum::body::Body;
use axum::http::request::Parts;
use axum::http::{HeaderMap, Method, StatusCode, header};
use axum::response::{IntoResponse, Response};
use bytes::Bytes;
use futures_util::{StreamExt, stream};
use reqwest::{Client, RequestBuilder, Url};

/// The agent has its own patience, and a long answer that is not streamed is silent.
const MAX_SILENCE: Duration = Duration::from_secs(3600);
/// A refusal's cause is in its first few lines.
const MAX_REFUSAL_BYTES: usize = 1 << 20;
/// These describe one connection, not the message.
const HOP_HEADERS: [&str; 9] = [
    "connection",
    "expect",
    "keep-alive",
    "proxy-authenticate",
    "proxy-authorization",
    "te",
    "trailer",
    "transfer-encoding",
    "upgrade",
];

/// The server that a proxy forwards to.
pub struct Upstream {
    url: String,
    client: Client,
}

/// What became of a conversation that was posted.
pub(crate) struct Posted {
    /// What the caller gets, unless the conversation is sent again.
    pub response: Response,
    /// What the response means, if it may blame the body.
    pub refusal: Option<Failure>,
}

impl Upstream {
    /// Each request's path is appended to `url`. Of `timeouts`, only the one for connecting applies.
    pub fn new(url: &str, timeouts: Timeouts) -> Result<Self, Report> {
        let client =
            http_client(url, Timeouts { idle: MAX_SILENCE, ..timeouts }).map_err(|failure| {
                Report::new(Code::InvalidUrl, failure.message, "check --upstream")
            })?;
        let is_plain = |url: &Url| {
            url.query().is_none() && url.fragment().is_none() && url.username().is_empty()
        };
        let url = Url::parse(url).ok().filter(is_plain).ok_or_else(|| {
            Report::new(
                Code::InvalidUrl,
                "the upstream is not a URL, or has a user, query or fragment",
                "write it like https://api.anthropic.com",
            )
        })?;
        Ok(Self { url: url.as_str().trim_end_matches('/').to_owned(), client })
    }

    pub(crate) fn url(&self) -> &str {
        &self.url
    }

    /// Passes on any request, and streams its response back as it comes.
    pub(crate) async fn forward(&self, head: &Parts, body: Bytes) -> Result<Response, HttpError> {
        let response = self.request(head.method.clone(), head).body(body).send().await;
        Ok(relay(Vec::new(), response.map_err(unreachable)?))
    }

    /// Posts a conversation and reads a refusal, even one that comes before the body is all sent.
    pub(crate) async fn post(&self, head: &Parts, body: Bytes) -> Result<Posted, HttpError> {
        let length = body.len();
        match upload::post(|method| self.request(method, head), body).await {
            Ok(response) if matches!(response.status().as_u16(), 400 | 413 | 422) => {
                read_refusal(response).await
            }
            Ok(response) => Ok(Posted { response: relay(Vec::new(), response), refusal: None }),
            Err(UploadError::TooLarge) => Ok(hung_up_on(length)),
            Err(UploadError::Transport(error)) => Err(unreachable(error)),
        }
    }

    fn request(&self, method: Method, head: &Parts) -> RequestBuilder {
        // Without its slash, a target would become part of the host's name.
        let target = head
            .uri
            .path_and_query()
            .map(|target| target.as_str())
            .filter(|target| target.starts_with('/'));
        let mut headers = end_to_end(head.headers.clone());
        headers.remove(header::HOST);
        headers.remove(header::CONTENT_LENGTH);
        let url = format!("{}{}", self.url, target.unwrap_or("/"));
        self.client.request(method, url).headers(headers)
    }
}

/// The refusal that an upstream means when it hangs up on a body every time.
fn hung_up_on(bytes: usize) -> Posted {
    let message = format!("the upstream hangs up on a request of {bytes} bytes");
    let error = HttpError::new(
        StatusCode::PAYLOAD_TOO_LARGE,
        Code::RequestTooLarge,
        message.clone(),
        "have the agent compact its conversation",
    );
    let failure = Failure { status: None, message, cause: Cause::BodyTooLarge };
    Posted { response: error.into_response(), refusal: Some(failure) }
}

async fn read_refusal(mut response: reqwest::Response) -> Result<Posted, HttpError> {
    let mut start = Vec::new();
    while start.len() < MAX_REFUSAL_BYTES
        && let Some(chunk) = response.chunk().await.map_err(unreachable)?
    {
        start.extend_from_slice(&chunk);
    }
    let header = |name: &str| response.headers().get(name)?.to_str().ok();
    let failure = Failure::from_response(
        response.status().as_u16(),
        header,
        &String::from_utf8_lossy(&start),
    );
    Ok(Posted { response: relay(start, response), refusal: Some(failure) })
}

/// Streams a response back, after the `start` of its body that has been read already.
fn relay(start: Vec<u8>, mut response: reqwest::Response) -> Response {
    let status = response.status();
    let headers = end_to_end(std::mem::take(response.headers_mut()));
    let start = stream::iter((!start.is_empty()).then(|| Ok(Bytes::from(start))));
    let mut relayed = Response::new(Body::from_stream(start.chain(response.bytes_stream())));
    *relayed.status_mut() = status;
    *relayed.headers_mut() = headers;
    relayed
}

fn end_to_end(mut headers: HeaderMap) -> HeaderMap {
    let connection =
        headers.get_all(header::CONNECTION).iter().filter_map(|value| value.to_str().ok());
    let named: Vec<_> =
        connection.flat_map(|value| value.split(',')).map(|name| name.trim().to_owned()).collect();
    for name in HOP_HEADERS.into_iter().chain(named.iter().map(String::as_str)) {
        headers.remove(name);
    }
    headers
}

fn unreachable(error: reqwest::Error) -> HttpError {
    // The URL's query may hold a key.
    let error = error.without_url();
    let cause = std::iter::successors(Some(&error as &dyn Error), |&error| error.source()).last();
    let message = format!("the upstream did not answer: {}", cause.unwrap_or(&error));
    HttpError::new(
        StatusCode::BAD_GATEWAY,
        Code::UpstreamUnreachable,
        message,
        "check --upstream, and try again",
    )
}
