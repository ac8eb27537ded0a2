//! Sends a body to a server that may hang up before it has read all of it.
//!
//! A server that refuses a body for its size often answers and closes at once. The client is still
//! writing, so it sees a broken connection and never the answer, just as in an outage.

use std::error::Error;
use std::io::{self, ErrorKind};
use std::sync::Arc;
use std::sync::atomic::{AtomicUsize, Ordering};
use std::time::Duration;

use bytes::Bytes;
use futures_util::{StreamExt, stream};
use reqwest::header::CONTENT_LENGTH;
use reqwest::{Body, Method, RequestBuilder, Response};

/// No server's limit is lower, and a smaller body is written before any refusal can come.
const MIN_REFUSED_BYTES: usize = 64 << 10;
/// How long the server has to answer the headers alone.
const PAUSE: Duration = Duration::from_secs(1);
const CHUNK_BYTES: usize = 16 << 10;

/// Why a body was not delivered.
#[derive(Debug)]
pub enum UploadError {
    /// The server is up, and hangs up on this body every time.
    TooLarge,
    /// The connection failed for any other reason.
    Transport(reqwest::Error),
}

/// Posts `body`. `request` makes a request to the endpoint, with its headers.
pub async fn post(
    request: impl Fn(Method) -> RequestBuilder,
    body: Bytes,
) -> Result<Response, UploadError> {
    match request(Method::POST).body(body.clone()).send().await {
        Err(error) if body.len() >= MIN_REFUSED_BYTES && is_hang_up(&error) => {}
        result => return result.map_err(UploadError::Transport),
    }

    // Most servers judge by the declared length, and their answer can be read during the pause.
    let length = body.len();
    let taken = Arc::new(AtomicUsize::new(0));
    let paused = request(Method::POST).header(CONTENT_LENGTH, length);
    let error = match paused.body(after_pause(body, taken.clone())).send().await {
        Ok(response) => return Ok(response),
        Err(error) => error,
    };

    // The others count what they read. They sit out the pause, and hang up part of the way through.
    let taken = taken.load(Ordering::Relaxed);
    let was_writing = taken < length || io_kind(&error) == Some(ErrorKind::BrokenPipe);
    if is_hang_up(&error) && taken > 0 && was_writing && is_up(request(Method::HEAD)).await {
        return Err(UploadError::TooLarge);
    }
    Err(UploadError::Transport(error))
}

/// A body that starts late, and counts in `taken` the bytes that the connection has asked for.
fn after_pause(body: Bytes, taken: Arc<AtomicUsize>) -> Body {
    let chunks: Vec<_> = body.chunks(CHUNK_BYTES).map(|chunk| body.slice_ref(chunk)).collect();
    let late = stream::once(async {
        tokio::time::sleep(PAUSE).await;
        stream::iter(chunks)
    });
    Body::wrap_stream(late.flatten().map(move |chunk| {
        taken.fetch_add(chunk.len(), Ordering::Relaxed);
        Ok::<_, io::Error>(chunk)
    }))
}

/// Any answer but a server error will do: a model's endpoint refuses every method except POST.
async fn is_up(request: RequestBuilder) -> bool {
    request.send().await.is_ok_and(|response| !response.status().is_server_error())
}

fn is_hang_up(error: &reqwest::Error) -> bool {
    use ErrorKind::{BrokenPipe, ConnectionAborted, ConnectionReset};
    !error.is_connect()
        && matches!(io_kind(error), Some(BrokenPipe | ConnectionReset | ConnectionAborted))
}

fn io_kind(error: &reqwest::Error) -> Option<ErrorKind> {
    let mut causes = std::iter::successors(error.source(), |&cause| cause.source());
    causes.find_map(|cause| cause.downcast_ref::<io::Error>()).map(io::Error::kind)
}
