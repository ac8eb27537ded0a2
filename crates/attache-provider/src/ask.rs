//! Gets one answer, asking again for as long as the failure is a passing one.

use std::time::Duration;

use attache_model::{Code, Notice};
use attache_wire::{Cause, Delta, Failure, Reply, Window};
use backon::{BackoffBuilder, ExponentialBuilder};
use bytes::Bytes;

use crate::discovery;
use crate::http::Endpoint;

const MAX_RETRIES: usize = 3;
/// A provider that wants a longer wait than this is better retried by the user.
const MAX_WAIT: Duration = Duration::from_secs(120);

/// What happens while an answer is awaited.
#[derive(Debug, Clone, PartialEq, Eq)]
pub enum Progress {
    /// More of the answer has come.
    Words(Delta),
    /// The request failed, and will be sent again after a wait.
    Retrying(Notice),
}

/// Nothing is retried once words of the answer have been shown.
pub(crate) async fn with_retries(
    endpoint: &Endpoint<'_>,
    body: &Bytes,
    first_wait: Duration,
    mut report: impl FnMut(Progress),
) -> Result<Reply, Failure> {
    // Jitter keeps clients that failed together from coming back together.
    let back_off = ExponentialBuilder::new().with_min_delay(first_wait).with_jitter();
    let mut waits = back_off.with_max_times(MAX_RETRIES).build();
    loop {
        let mut has_spoken = false;
        let watch = |delta| {
            has_spoken |= matches!(delta, Delta::Text(_));
            report(Progress::Words(delta));
        };
        let failure = match stream_in_window(endpoint, body, watch).await {
            Ok(reply) => return Ok(reply),
            Err(failure) => failure,
        };
        let wait = match (&failure.cause, waits.next()) {
            (Cause::Unreachable, Some(ours)) => ours,
            (Cause::Transient { retry_after }, Some(ours)) if !has_spoken => {
                retry_after.unwrap_or(ours)
            }
            _ => return Err(failure),
        };
        if wait > MAX_WAIT {
            return Err(failure);
        }
        let message = format!("{failure}; trying again in {:.1} s", wait.as_secs_f32());
        report(Progress::Retrying(Notice::new(Code::Retrying, message)));
        tokio::time::sleep(wait).await;
    }
}

/// Streams one answer. Where the request sets the context window, as with Ollama, its size is only
/// an estimate, so a refusal for length stands only once the model's whole context has been tried.
async fn stream_in_window(
    endpoint: &Endpoint<'_>,
    body: &Bytes,
    mut show: impl FnMut(Delta),
) -> Result<Reply, Failure> {
    let Some(mut window) = Window::of(body, endpoint.route) else {
        return endpoint.stream(body.clone(), show).await;
    };
    if let Some(loaded) = discovery::loaded_window(endpoint).await {
        window = window.or_loaded(loaded);
    }
    loop {
        let mut has_begun = false;
        let watch = |delta| {
            has_begun = true;
            show(delta);
        };
        match endpoint.stream(window.applied_to(body).into(), watch).await {
            Err(failure) if failure.cause == Cause::ContextLength && !has_begun => {
                window = window.larger().ok_or(failure)?;
            }
            result => return result,
        }
    }
}
