//! Sessions and their records.

use std::io::{BufWriter, Seek};

use attache_engine::content::{Entry, Notice};
use attache_engine::{
    AttachmentInfo, Detach, Engine, EngineError, ExportContents, Session, SessionId, SessionQuery,
};
use attache_http::HttpError;
use axum::Json;
use axum::body::Body;
use axum::http::{StatusCode, header};
use axum::response::{IntoResponse, Response};
use schemars::{JsonSchema, SchemaGenerator};
use serde::{Deserialize, Serialize};
use serde_json::Value;
use tokio_util::io::ReaderStream;

use crate::endpoint::{Answer, Call, JsonBody, NoQuery, Reply, data, json_content};
use crate::failure;

const DEFAULT_PAGE: u32 = 50;
const MAX_PAGE: u32 = 200;

pub(super) async fn create(call: Call) -> Answer<Session> {
    call.server.ask(|engine| engine.create_session(engine.project())).await.map(data)
}

#[derive(Deserialize, JsonSchema)]
pub(super) struct Listing {
    /// At most 200. Default: 50.
    limit: Option<u32>,
    /// The `cursor.next` of the page before.
    cursor: Option<String>,
    /// List the children of this session instead.
    parent: Option<SessionId>,
}

#[derive(Serialize, JsonSchema)]
pub(super) struct Page {
    data: Vec<Session>,
    cursor: Cursor,
}

#[derive(Serialize, JsonSchema)]
struct Cursor {
    /// What asks for the next page, or null on the last.
    next: Option<String>,
}

pub(super) async fn list(
    Call { server, query, .. }: Call<Listing>,
) -> Result<Json<Page>, HttpError> {
    let Listing { limit, cursor, parent } = query;
    let project = parent.is_none().then(|| server.engine.project().to_owned());
    let query = SessionQuery { project, parent, ..SessionQuery::default() };
    let size = limit.unwrap_or(DEFAULT_PAGE).clamp(1, MAX_PAGE);
    let (data, next) =
        server.ask(move |engine| engine.session_page(query, cursor.as_deref(), size)).await?;
    Ok(Json(Page { data, cursor: Cursor { next } }))
}

#[derive(Serialize, JsonSchema)]
pub(super) struct SessionState {
    #[serde(flatten)]
    session: Session,
    /// Whether any input is pending or running.
    busy: bool,
}

pub(super) async fn get(call: Call) -> Answer<SessionState> {
    let id = call.session()?;
    call.server
        .ask(move |engine| {
            Ok(SessionState {
                session: engine.session(&id)?,
                busy: engine.unsettled_sessions()?.contains(&id),
            })
        })
        .await
        .map(data)
}

pub(super) async fn delete(call: Call) -> Result<(), HttpError> {
    let id = call.session()?;
    call.server.ask(move |engine| engine.delete_session(&id)).await
}

#[derive(Deserialize, JsonSchema)]
pub(super) struct MessageRange {
    /// Only messages with a higher `seq`.
    after: Option<u64>,
    /// At most this many. Default: all.
    limit: Option<u32>,
}

pub(super) async fn messages(call: Call<MessageRange>) -> Answer<Vec<Entry>> {
    let id = call.session()?;
    let MessageRange { after, limit } = call.query;
    call.server.ask(move |engine| engine.messages(&id, after.unwrap_or(0), limit)).await.map(data)
}

pub(super) async fn attachments(call: Call) -> Answer<Vec<AttachmentInfo>> {
    let id = call.session()?;
    call.server.ask(move |engine| engine.attachments(&id)).await.map(data)
}

#[derive(Deserialize, JsonSchema)]
#[serde(deny_unknown_fields)]
pub(super) struct DetachRequest {
    /// Ids or file names.
    #[serde(default)]
    attachments: Vec<String>,
    /// Detach every image, whatever `attachments` says.
    #[serde(default)]
    all: bool,
}

pub(super) async fn detach(
    call: Call<NoQuery, JsonBody<DetachRequest>>,
) -> Answer<Vec<AttachmentInfo>> {
    let id = call.session()?;
    let (request, _) = call.body.parse()?;
    let which = if request.all { Detach::AllImages } else { Detach::Named(request.attachments) };
    call.server.ask(move |engine| engine.detach(&id, &which)).await.map(data)
}

#[derive(Deserialize, JsonSchema)]
#[serde(deny_unknown_fields)]
pub(super) struct CompactRequest {
    /// The `provider/model` that writes the summary.
    model: Option<String>,
}

pub(super) async fn compact(
    call: Call<NoQuery, JsonBody<CompactRequest>>,
) -> Answer<Option<Notice>> {
    let id = call.session()?;
    let (request, _) = call.body.parse()?;
    call.server.engine.compact(&id, request.model.as_deref()).await.map(data).map_err(failure)
}

/// A finished export in a file that has no name.
pub(super) struct Export(std::fs::File);

/// The document is written whole first, so that a damaged image is an error and not a broken download.
pub(super) async fn export(call: Call) -> Result<Export, HttpError> {
    let id = call.session()?;
    let write = move |engine: &Engine| {
        let failed = |error: std::io::Error| EngineError::Io {
            action: "write the export",
            kind: error.kind(),
        };
        let mut file = tempfile::tempfile().map_err(failed)?;
        engine.export(&id, ExportContents::Visible, &mut BufWriter::new(&file))?;
        file.rewind().map_err(failed)?;
        Ok(Export(file))
    };
    call.server.ask(write).await
}

impl Reply for Export {
    fn describe(schemas: &mut SchemaGenerator) -> (StatusCode, Value) {
        (StatusCode::OK, json_content::<serde_json::Map<String, Value>>(schemas))
    }

    fn respond(self) -> Response {
        let chunks = ReaderStream::with_capacity(tokio::fs::File::from_std(self.0), 256 << 10);
        ([(header::CONTENT_TYPE, "application/json")], Body::from_stream(chunks)).into_response()
    }
}
