//! A session as it stands, alone or with the events from exactly there.

use std::convert::Infallible;

use attache_engine::content::Explain;
use attache_engine::{Event, Follower, SessionId, Snapshot};
use attache_http::HttpError;
use axum::http::StatusCode;
use axum::response::sse::{self, KeepAlive, Sse};
use axum::response::{IntoResponse, Response};
use futures_util::{StreamExt, stream};
use schemars::{JsonSchema, SchemaGenerator};
use serde::Serialize;
use serde_json::Value;
use tokio_util::sync::CancellationToken;

use crate::endpoint::{Answer, Call, Reply, data, event_stream_content};
use crate::remedies;

pub(super) async fn get(call: Call) -> Answer<Snapshot> {
    let id = call.session()?;
    let snapshot = call.server.ask(move |engine| engine.snapshot(&id)).await?;
    Ok(data(worded(snapshot)))
}

pub(super) struct Following {
    snapshot: Snapshot,
    follower: Follower,
    stopped: CancellationToken,
}

pub(super) async fn follow(call: Call) -> Result<Following, HttpError> {
    let id = call.session()?;
    let (snapshot, follower) = call.server.ask(move |engine| engine.follow(&id)).await?;
    Ok(Following { snapshot: worded(snapshot), follower, stopped: call.server.stopped.clone() })
}

/// The first event holds the snapshot. The others go on from it.
#[derive(Serialize, JsonSchema)]
#[serde(tag = "type", rename_all = "snake_case")]
enum FollowEvent {
    Snapshot {
        session: SessionId,
        snapshot: Box<Snapshot>,
    },
    #[serde(untagged)]
    Later(Box<Event>),
}

impl Reply for Following {
    fn describe(schemas: &mut SchemaGenerator) -> (StatusCode, Value) {
        (StatusCode::OK, event_stream_content::<FollowEvent>(schemas))
    }

    /// The events have no ids: a client that is cut off starts again from a new snapshot.
    fn respond(self) -> Response {
        let Self { snapshot, follower, stopped } = self;
        let session = snapshot.session.id.clone();
        let first =
            FollowEvent::Snapshot { session: session.clone(), snapshot: Box::new(snapshot) };
        let later = stream::unfold(follower, async |mut follower| match follower.next().await {
            Ok(kind) => Some((kind, follower)),
            Err(error) => {
                tracing::warn!(code = %error.code(), "cannot follow a session any further");
                None
            }
        });
        let later = later.take_until(stopped.cancelled_owned()).map(move |kind| {
            let mut event = Event { session: session.clone(), kind };
            remedies::word_event(&mut event);
            FollowEvent::Later(Box::new(event))
        });
        let frames = stream::iter([first]).chain(later).map(|event| {
            let json = serde_json::to_string(&event).expect("events serialise");
            Ok::<_, Infallible>(sse::Event::default().data(json))
        });
        Sse::new(frames).keep_alive(KeepAlive::default()).into_response()
    }
}

fn worded(mut snapshot: Snapshot) -> Snapshot {
    for turn in &mut snapshot.turns {
        remedies::word_outcome(&mut turn.outcome);
    }
    snapshot
}
