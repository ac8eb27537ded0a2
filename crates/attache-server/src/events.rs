//! Server-sent events. Recent ones are kept in one log that each reader follows at its own pace, so
//! a slow reader holds up nothing and a dropped one can resume.

use std::collections::VecDeque;
use std::convert::Infallible;
use std::sync::Arc;
use std::time::SystemTime;

use attache_engine::{Engine, Event, SessionId};
use attache_http::HttpError;
use axum::http::StatusCode;
use axum::response::sse::{self, KeepAlive, Sse};
use axum::response::{IntoResponse, Response};
use futures_util::stream;
use schemars::SchemaGenerator;
use serde_json::{Value, json};
use tokio::sync::watch;

use crate::endpoint::{Call, Reply, event_stream_content};
use crate::remedies;

const MAX_LOG_BYTES: usize = 16 << 20;

pub(crate) struct EventLog(watch::Sender<Log>);

struct Log {
    /// The id of the first entry. Ids start from the clock, so they keep rising across restarts.
    first: u64,
    entries: VecDeque<(SessionId, Arc<str>)>,
    bytes: usize,
    is_closed: bool,
}

impl EventLog {
    pub(crate) fn follow(engine: &Engine) -> Self {
        let first =
            SystemTime::UNIX_EPOCH.elapsed().map_or(1, |elapsed| elapsed.as_micros() as u64);
        let log =
            watch::Sender::new(Log { first, entries: VecDeque::new(), bytes: 0, is_closed: false });
        let mut events = engine.subscribe();
        let writer = log.clone();
        tokio::spawn(async move {
            while let Some(mut event) = events.recv().await {
                remedies::word_event(&mut event);
                let json = serde_json::to_string(&event).expect("events serialise");
                writer.send_modify(|log| log.push(event.session, json.into()));
            }
        });
        Self(log)
    }

    /// Ends every stream once it has caught up.
    pub(crate) fn close(&self) {
        self.0.send_modify(|log| log.is_closed = true);
    }
}

impl Log {
    fn push(&mut self, session: SessionId, json: Arc<str>) {
        self.bytes += json.len();
        self.entries.push_back((session, json));
        while self.bytes > MAX_LOG_BYTES
            && let Some((_, oldest)) = self.entries.pop_front()
        {
            self.bytes -= oldest.len();
            self.first += 1;
        }
    }

    fn end(&self) -> u64 {
        self.first + self.entries.len() as u64
    }
}

pub(crate) struct Reader {
    log: watch::Receiver<Log>,
    session: SessionId,
    next: u64,
}

pub(crate) async fn follow(call: Call) -> Result<Reader, HttpError> {
    let session = call.session()?;
    let log = call.server.events.0.subscribe();
    let last_seen = call
        .headers
        .get("last-event-id")
        .map(|id| id.to_str().ok().and_then(|id| id.trim().parse::<u64>().ok()));
    let next = match last_seen {
        None => log.borrow().end(),
        Some(Some(0)) => log.borrow().first,
        Some(id) => id.unwrap_or(0).saturating_add(1),
    };
    let session = call.server.ask(move |engine| engine.session(&session)).await?.id;
    Ok(Reader { log, session, next })
}

impl Reader {
    async fn read(&mut self) -> Option<sse::Event> {
        loop {
            {
                let log = self.log.borrow_and_update();
                if !(log.first..=log.end()).contains(&self.next) {
                    tracing::debug!(session = %self.session, "a reader missed events, and is reset");
                    self.next = log.end();
                    let reset = json!({ "session": self.session, "type": "reset" });
                    return Some(frame(self.next - 1, &reset.to_string()));
                }
                for (session, json) in log.entries.range((self.next - log.first) as usize..) {
                    self.next += 1;
                    if *session == self.session {
                        return Some(frame(self.next - 1, json));
                    }
                }
                if log.is_closed {
                    return None;
                }
            }
            self.log.changed().await.ok()?;
        }
    }
}

/// The id comes last, so a client that is cut off within an event has not yet noted it as seen.
fn frame(id: u64, json: &str) -> sse::Event {
    sse::Event::default().data(json).id(id.to_string())
}

impl Reply for Reader {
    fn describe(schemas: &mut SchemaGenerator) -> (StatusCode, Value) {
        (StatusCode::OK, event_stream_content::<Event>(schemas))
    }

    fn respond(self) -> Response {
        let events = stream::unfold(self, async |mut reader| {
            Some((Ok::<_, Infallible>(reader.read().await?), reader))
        });
        Sse::new(events).keep_alive(KeepAlive::default()).into_response()
    }
}
