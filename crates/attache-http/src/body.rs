//! Reads request bodies within a size, a time and a shared amount of memory.

use std::sync::Arc;
use std::time::Duration;

use attache_model::Code;
use axum::body::HttpBody;
use axum::extract::Request;
use axum::http::{StatusCode, header};
use futures_util::StreamExt;
use tokio::sync::{OwnedSemaphorePermit, Semaphore};
use tokio::time::{Instant, timeout, timeout_at};

use crate::error::HttpError;

const IDLE_TIMEOUT: Duration = Duration::from_secs(15);
const UPLOAD_TIMEOUT: Duration = Duration::from_secs(180);
const DISCARD_TIMEOUT: Duration = Duration::from_secs(5);
/// A body this small never waits behind large ones.
const FREE_BYTES: u32 = 64 << 10;

/// The memory that request bodies may take together. A request that does not fit is not read until
/// it does, which slows its sender and loses nothing.
#[derive(Debug, Clone)]
pub struct Budget {
    free: Arc<Semaphore>,
    max_body: u32,
}

/// A whole body. Its share of the budget is held until `share` is dropped.
#[derive(Debug)]
#[allow(missing_docs, reason = "the comment above covers the fields")]
pub struct HeldBody {
    pub bytes: Vec<u8>,
    pub share: OwnedSemaphorePermit,
}

impl Budget {
    /// A budget for bodies of at most `max_body` bytes, with room for `bodies` of the largest.
    pub fn new(max_body: u32, bodies: usize) -> Self {
        Self { free: Arc::new(Semaphore::new(max_body as usize * bodies)), max_body }
    }

    /// The longest body that is read.
    pub fn max_body(&self) -> u32 {
        self.max_body
    }

    /// Reads a body. One whose declared length is over the limit is refused before any of it is read.
    pub async fn read(&self, request: Request) -> Result<HeldBody, HttpError> {
        let too_large = |size: String| {
            let message =
                format!("the body is {size} bytes, exceeding the {}-byte limit", self.max_body);
            HttpError::new(
                StatusCode::PAYLOAD_TOO_LARGE,
                Code::BodyTooLarge,
                message,
                "send less in one request",
            )
        };
        let declared = request.body().size_hint().exact();
        let expected = match declared.map_or(Ok(self.max_body), u32::try_from) {
            Ok(length) if length <= self.max_body => length,
            _ => {
                return Err(refuse_unread(
                    request,
                    too_large(declared.unwrap_or_default().to_string()),
                ));
            }
        };
        let share = self.free.clone().acquire_many_owned(expected.saturating_sub(FREE_BYTES)).await;
        let mut share = share.expect("the semaphore is never closed");

        let mut chunks = request.into_body().into_data_stream();
        let mut bytes = Vec::with_capacity(declared.unwrap_or(0) as usize);
        let deadline = Instant::now() + UPLOAD_TIMEOUT;
        let too_slow = |_| {
            HttpError::new(
                StatusCode::REQUEST_TIMEOUT,
                Code::UploadTimeout,
                "the body arrived too slowly",
                "send it again",
            )
        };
        while let Some(chunk) =
            timeout_at(deadline.min(Instant::now() + IDLE_TIMEOUT), chunks.next())
                .await
                .map_err(too_slow)?
        {
            let broken = |_| {
                HttpError::new(
                    StatusCode::BAD_REQUEST,
                    Code::InvalidRequest,
                    "the body broke off",
                    "send it again",
                )
            };
            bytes.extend_from_slice(&chunk.map_err(broken)?);
            if bytes.len() > self.max_body as usize {
                return Err(too_large(format!("at least {}", bytes.len())));
            }
        }
        drop(share.split(share.num_permits().saturating_sub(bytes.len())));
        Ok(HeldBody { bytes, share })
    }
}

/// Gives back `error`, and throws the request's body away for a while. Many clients send all of it
/// before they read, and would see only a broken connection if it were closed at once.
pub fn refuse_unread(request: Request, error: HttpError) -> HttpError {
    if !request.headers().contains_key(header::EXPECT) {
        let mut chunks = request.into_body().into_data_stream();
        tokio::spawn(timeout(DISCARD_TIMEOUT, async move {
            while let Some(Ok(_)) = chunks.next().await {}
        }));
    }
    error
}
