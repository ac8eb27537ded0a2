//! Passes requests to the one upstream, and its responses back.

use std::error::Error;

use attache_http::HttpError;
use attache_model::{Code, Report};
use attache_wire::Failure;
use axum::body::Body;
use axum::http::request::Parts;
use axum::http::{HeaderMap, StatusCode, header};
use axum::response::Response;
use bytes::Bytes;
use futures_util::{StreamExt, stream};
use reqwest::{Client, Url};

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

impl Upstream {
    /// Each request's path is appended to `url`. `client` should follow no redirects, which could
    /// take the caller's credentials elsewhere.
    pub fn new(url: &str, client: Client) -> Result<Self, Report> {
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

    pub(crate) async fn send(
        &self,
        head: &Parts,
        body: Bytes,
    ) -> Result<reqwest::Response, HttpError> {
        // Without its slash, a target would become part of the host's name.
        let target = head
            .uri
            .path_and_query()
            .map(|target| target.as_str())
            .filter(|target| target.starts_with('/'));
        let mut headers = end_to_end(head.headers.clone());
        headers.remove(header::HOST);
        headers.remove(header::CONTENT_LENGTH);
        let request = self
            .client
            .request(head.method.clone(), format!("{}{}", self.url, target.unwrap_or("/")));
        request.headers(headers).body(body).send().await.map_err(unreachable)
    }
}

/// Streams a response back as it comes.
pub(crate) fn relay(response: reqwest::Response) -> Response {
    relay_after(Vec::new(), response)
}

/// Like [`relay`], and also says what the refusal means.
pub(crate) async fn read_refusal(
    mut response: reqwest::Response,
) -> Result<(Response, Failure), HttpError> {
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
    Ok((relay_after(start, response), failure))
}

fn relay_after(start: Vec<u8>, mut response: reqwest::Response) -> Response {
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
