//! One HTTP exchange with a provider.

use std::error::Error;
use std::net::IpAddr;
use std::time::Duration;

use attache_wire::{Cause, Delta, EventSplitter, Failure, Reply, Route, StreamDecoder};
use bytes::Bytes;
use reqwest::header::CONTENT_TYPE;
use reqwest::{Client, Method, RequestBuilder, Response, StatusCode, Url};
use serde_json::Value;

use crate::settings::{Secret, Timeouts};
use crate::upload::{self, UploadError};

const MAX_ERROR_BYTES: usize = 64 << 10;
/// Far more than any model can say, or any list of models holds.
const MAX_RESPONSE_BYTES: usize = 128 << 20;
const QUERY_TIMEOUT: Duration = Duration::from_secs(5);

/// A client for one provider. It follows no redirect, which could take a key elsewhere.
pub fn http_client(base_url: &str, timeouts: Timeouts) -> Result<Client, Failure> {
    let url = Url::parse(base_url).ok().filter(|url| matches!(url.scheme(), "http" | "https"));
    let url =
        url.ok_or_else(|| permanent("the base URL is not an http or https URL".to_owned()))?;
    let mut builder = Client::builder()
        .user_agent(concat!("attache/", env!("CARGO_PKG_VERSION")))
        .redirect(reqwest::redirect::Policy::none())
        .connect_timeout(timeouts.connect)
        .read_timeout(timeouts.idle);
    let host = url.host_str().unwrap_or_default().trim_matches(['[', ']']);
    if host == "localhost" || host.parse().is_ok_and(|address: IpAddr| address.is_loopback()) {
        builder = builder.no_proxy();
    }
    if url.scheme() == "http" {
        // Loading the system's certificates takes longer than all the rest of a start.
        builder = builder.tls_certs_only([]);
    }
    builder.build().map_err(|error| permanent(describe(&error)))
}

pub(crate) struct Endpoint<'a> {
    pub client: Client,
    pub route: &'a Route,
    pub key: Option<&'a Secret>,
}

impl Endpoint<'_> {
    pub(crate) async fn stream(
        &self,
        body: Bytes,
        show: impl FnMut(Delta),
    ) -> Result<Reply, Failure> {
        self.exchange(body, show)
            .await
            .map_err(|failure| Failure { message: self.redact(&failure.message), ..failure })
    }

    /// Asks the server a question. `None` if it answers with anything but JSON and success.
    pub(crate) async fn query(
        &self,
        url: &str,
        body: Option<Value>,
    ) -> Result<Option<Value>, Failure> {
        let request = match body {
            Some(body) => self.request(Method::POST, url).body(body.to_string()),
            None => self.request(Method::GET, url),
        };
        match request.timeout(QUERY_TIMEOUT).send().await {
            Ok(response) if response.status().is_success() => {
                Ok(serde_json::from_slice(&read(response, MAX_RESPONSE_BYTES).await).ok())
            }
            Ok(response) if response.status() == StatusCode::SERVICE_UNAVAILABLE => Err(
                Failure::transient("the server is not ready; it may still be loading the model"),
            ),
            Err(error) if error.is_connect() || error.is_timeout() => Err(transport(error)),
            _ => Ok(None),
        }
    }

    async fn exchange(&self, body: Bytes, show: impl FnMut(Delta)) -> Result<Reply, Failure> {
        let url = self.route.endpoint();
        let bytes = body.len();
        let sent = upload::post(|method| self.request(method, &url), body).await;
        let response = sent.map_err(|error| match error {
            UploadError::Transport(error) => transport(error),
            UploadError::TooLarge => Failure {
                status: None,
                message: format!("the server hangs up on a request of {bytes} bytes"),
                cause: Cause::BodyTooLarge,
            },
        })?;
        if !response.status().is_success() {
            let (status, headers) = (response.status().as_u16(), response.headers().clone());
            let body =
                self.redact(&String::from_utf8_lossy(&read(response, MAX_ERROR_BYTES).await));
            return Err(Failure::from_response(
                status,
                |name| headers.get(name)?.to_str().ok(),
                &body,
            ));
        }
        if response
            .headers()
            .get(CONTENT_TYPE)
            .is_some_and(|kind| kind.as_bytes().starts_with(b"application/json"))
        {
            let body: Value =
                serde_json::from_slice(&read(response, MAX_ERROR_BYTES).await).unwrap_or_default();
            return Err(if body["error"].is_null() {
                permanent("it did not stream its answer".to_owned())
            } else {
                Failure::from_event(&body)
            });
        }
        let mut decoder = StreamDecoder::new(self.route.api);
        decode(response, &mut decoder, show).await?;
        decoder.finish()
    }

    fn request(&self, method: Method, url: &str) -> RequestBuilder {
        let headers = self.route.request_headers(self.key.map(|key| key.0.as_str()));
        headers.into_iter().fold(self.client.request(method, url), |request, (name, value)| {
            request.header(name, value)
        })
    }

    /// Some providers quote the key that they refuse.
    fn redact(&self, text: &str) -> String {
        // A very short key is a placeholder for a local server, and would match ordinary words.
        self.key
            .filter(|key| key.0.len() >= 8)
            .map_or_else(|| text.to_owned(), |key| text.replace(&key.0, "[key]"))
    }
}

/// Feeds a streamed answer to `decoder` until either has ended.
async fn decode(
    mut response: Response,
    decoder: &mut StreamDecoder,
    mut show: impl FnMut(Delta),
) -> Result<(), Failure> {
    let mut splitter = EventSplitter::default();
    let mut received = 0;
    while received <= MAX_RESPONSE_BYTES {
        let chunk = match response.chunk().await {
            Err(_) if decoder.is_whole() => return Ok(()),
            chunk => chunk.map_err(transport)?,
        };
        let events = match &chunk {
            Some(bytes) => splitter.push(bytes),
            None if decoder.is_whole() => return Ok(()),
            None => splitter.finish(),
        };
        for event in events {
            decoder.push(&event)?.into_iter().for_each(&mut show);
            if decoder.is_over() {
                return Ok(());
            }
        }
        let Some(bytes) = chunk else { return Ok(()) };
        received += bytes.len();
    }
    Err(permanent("the answer never ends".to_owned()))
}

/// As much of a body as arrives, up to about `limit` bytes.
async fn read(mut response: Response, limit: usize) -> Vec<u8> {
    let mut body = Vec::new();
    while let (true, Ok(Some(chunk))) = (body.len() < limit, response.chunk().await) {
        body.extend_from_slice(&chunk);
    }
    body
}

fn transport(error: reqwest::Error) -> Failure {
    if error.is_builder() {
        return permanent(
            "its key or one of its headers holds characters that HTTP does not allow".to_owned(),
        );
    }
    // The rest of a URL may hold credentials.
    let origin = error.url().map(|url| url.origin().ascii_serialization());
    let cause = if error.is_connect() {
        Cause::Unreachable
    } else {
        Cause::Transient { retry_after: None }
    };
    let reason = describe(&error.without_url());
    let message =
        origin.map_or(reason.clone(), |origin| format!("no answer from {origin}: {reason}"));
    Failure { status: None, message, cause }
}

/// The innermost cause, which is the one that means something to a user.
fn describe(error: &(dyn Error + 'static)) -> String {
    std::iter::successors(Some(error), |&error| error.source()).last().unwrap_or(error).to_string()
}

fn permanent(message: String) -> Failure {
    Failure { status: None, message, cause: Cause::Other }
}
