//! Declares each endpoint once. Its route and its part of the OpenAPI document both come from the
//! types of its handler, so they cannot drift apart.

use std::collections::HashMap;
use std::marker::PhantomData;
use std::sync::Arc;

use attache_engine::content::{Code, Report, displayable};
use attache_engine::{EngineError, SessionId};
use attache_http::{Budget, HeldBody, HttpError};
use axum::extract::{FromRequestParts, Path, Query, Request};
use axum::http::{HeaderMap, Method, StatusCode};
use axum::response::{IntoResponse, Response};
use axum::routing::{MethodFilter, on};
use axum::{Json, Router};
use schemars::generate::SchemaSettings;
use schemars::{JsonSchema, SchemaGenerator};
use serde::de::DeserializeOwned;
use serde::{Deserialize, Serialize};
use serde_json::{Map, Value, json};

use crate::{Server, failure};

/// All that a handler is given: query parameters `Q` and a body `B`.
pub(crate) struct Call<Q = NoQuery, B = ()> {
    pub server: Arc<Server>,
    pub query: Q,
    pub headers: HeaderMap,
    pub body: B,
    parameters: HashMap<String, String>,
}

#[derive(Deserialize, JsonSchema)]
pub(crate) struct NoQuery {}

/// A JSON body that has been read but not parsed, since parsing a large one is work for a thread.
pub(crate) struct JsonBody<T>(HeldBody, PhantomData<fn() -> T>);

/// A JSON response of the form `{"data": ...}`.
#[derive(Serialize, JsonSchema)]
#[schemars(inline)]
pub(crate) struct Data<T> {
    pub data: T,
}

pub(crate) trait Body: Send + 'static {
    fn describe(schemas: &mut SchemaGenerator) -> Option<Value>;
    fn wrap(body: HeldBody) -> Self;

    fn budget(server: &Server) -> &Budget {
        &server.json_bodies
    }
}

pub(crate) trait Reply: Send + 'static {
    /// The status, and the content by media type.
    fn describe(schemas: &mut SchemaGenerator) -> (StatusCode, Value);
    fn respond(self) -> Response;
}

pub(crate) struct Endpoints {
    server: Arc<Server>,
    router: Router,
    paths: Map<String, Value>,
    schemas: SchemaGenerator,
}

impl Endpoints {
    pub(crate) fn new(server: &Arc<Server>) -> Self {
        let settings = SchemaSettings::draft2020_12()
            .with(|settings| settings.definitions_path = "/components/schemas".into());
        Self {
            server: server.clone(),
            router: Router::new(),
            paths: Map::new(),
            schemas: settings.into_generator(),
        }
    }

    pub(crate) fn add<Q, B, R, F>(
        &mut self,
        method: Method,
        path: &'static str,
        summary: &str,
        handler: fn(Call<Q, B>) -> F,
    ) where
        Q: DeserializeOwned + JsonSchema + Send + 'static,
        B: Body,
        R: Reply,
        F: Future<Output = Result<R, HttpError>> + Send + 'static,
    {
        let operation = self.describe::<Q, B, R>(path, summary);
        self.paths.entry(path).or_insert(json!({}))[method.as_str().to_lowercase()] = operation;
        let server = self.server.clone();
        let serve = async move |request: Request| {
            let (mut parts, body) = request.into_parts();
            let parameters = Path::from_request_parts(&mut parts, &())
                .await
                .map(|Path(path)| path)
                .unwrap_or_default();
            let Query(query) =
                Query::try_from_uri(&parts.uri).map_err(|error| invalid(error.body_text()))?;
            let headers = parts.headers.clone();
            let body = B::budget(&server).read(Request::from_parts(parts, body)).await?;
            tracing::debug!(endpoint = path, body_bytes = body.bytes.len(), "called");
            let body = B::wrap(body);
            handler(Call { server, query, headers, body, parameters }).await.map(R::respond)
        };
        let filter = MethodFilter::try_from(method).expect("only standard methods are used");
        self.router = std::mem::take(&mut self.router).route(path, on(filter, serve));
    }

    /// The router, and the OpenAPI document.
    pub(crate) fn finish(mut self) -> (Router, Value) {
        let document = json!({
            "openapi": "3.1.0",
            "info": { "title": "Attaché", "version": env!("CARGO_PKG_VERSION") },
            "security": [{ "token": [] }],
            "paths": self.paths,
            "components": {
                "schemas": self.schemas.take_definitions(true),
                "securitySchemes": { "token": { "type": "http", "scheme": "bearer" } },
            },
        });
        (self.router, document)
    }

    fn describe<Q: JsonSchema, B: Body, R: Reply>(&mut self, path: &str, summary: &str) -> Value {
        let in_path = path.split('/').filter_map(|step| step.strip_prefix('{')?.strip_suffix('}'));
        let mut parameters: Vec<_> = in_path.map(|name| json!({ "name": name, "in": "path", "required": true, "schema": { "type": "string" } })).collect();
        let query = Q::json_schema(&mut self.schemas);
        let in_query = query.get("properties").and_then(Value::as_object).into_iter().flatten();
        parameters.extend(
            in_query.map(|(name, schema)| json!({ "name": name, "in": "query", "schema": schema })),
        );

        let (status, content) = R::describe(&mut self.schemas);
        let error = json!({ "type": "object", "required": ["error"], "properties": { "error": self.schemas.subschema_for::<Report>() } });
        let mut operation = json!({
            "summary": summary,
            "parameters": parameters,
            "responses": {
                status.as_str(): { "description": "Done", "content": content },
                "default": { "description": "Refused or failed", "content": { "application/json": { "schema": error } } },
            },
        });
        if let Some(content) = B::describe(&mut self.schemas) {
            operation["requestBody"] = json!({ "content": content });
        }
        operation
    }
}

impl<Q, B> Call<Q, B> {
    /// A parameter of the path. One that is malformed names nothing, so it is not found.
    pub(crate) fn parameter<T: std::str::FromStr>(&self, name: &str) -> Result<T, HttpError> {
        let missing = || {
            HttpError::new(
                StatusCode::NOT_FOUND,
                Code::NotFound,
                format!("nothing has that {name}"),
                "check the id",
            )
        };
        self.parameters.get(name).and_then(|value| value.parse().ok()).ok_or_else(missing)
    }

    pub(crate) fn session(&self) -> Result<SessionId, HttpError> {
        self.parameter("sessionID")
            .map_err(|_| failure(EngineError::NoSession("of that id".to_owned())))
    }
}

impl<T: DeserializeOwned> JsonBody<T> {
    /// An empty body counts as an empty object. What is returned beside the value holds the body's
    /// share of memory.
    pub(crate) fn parse(self) -> Result<(T, impl Send + 'static), HttpError> {
        let HeldBody { bytes, share } = self.0;
        let mut json =
            serde_json::Deserializer::from_slice(if bytes.is_empty() { b"{}" } else { &bytes });
        let value = serde_path_to_error::deserialize(&mut json).map_err(invalid)?;
        json.end().map_err(invalid)?;
        Ok((value, share))
    }
}

pub(crate) fn invalid(reason: impl std::fmt::Display) -> HttpError {
    let message = displayable(&reason.to_string(), 400);
    HttpError::new(StatusCode::BAD_REQUEST, Code::InvalidRequest, message, "see /openapi.json")
}

pub(crate) fn json_content<T: JsonSchema>(schemas: &mut SchemaGenerator) -> Value {
    json!({ "application/json": { "schema": schemas.subschema_for::<T>() } })
}

/// OpenAPI 3.1 has no place for the schema of an event's data, so it goes in an extension.
pub(crate) fn event_stream_content<T: JsonSchema>(schemas: &mut SchemaGenerator) -> Value {
    json!({ "text/event-stream": { "x-event-data": schemas.subschema_for::<T>() } })
}

impl Body for () {
    fn describe(_: &mut SchemaGenerator) -> Option<Value> {
        None
    }

    fn wrap(_: HeldBody) {}
}

impl Body for HeldBody {
    fn describe(_: &mut SchemaGenerator) -> Option<Value> {
        Some(
            json!({ "application/octet-stream": { "schema": { "type": "string", "format": "binary" } } }),
        )
    }

    fn wrap(body: HeldBody) -> Self {
        body
    }

    fn budget(server: &Server) -> &Budget {
        &server.uploads
    }
}

impl<T: JsonSchema + 'static> Body for JsonBody<T> {
    fn describe(schemas: &mut SchemaGenerator) -> Option<Value> {
        Some(json_content::<T>(schemas))
    }

    fn wrap(body: HeldBody) -> Self {
        Self(body, PhantomData)
    }
}

impl Reply for () {
    fn describe(_: &mut SchemaGenerator) -> (StatusCode, Value) {
        (StatusCode::NO_CONTENT, json!({}))
    }

    fn respond(self) -> Response {
        StatusCode::NO_CONTENT.into_response()
    }
}

impl<T: Serialize + JsonSchema + Send + 'static> Reply for Json<T> {
    fn describe(schemas: &mut SchemaGenerator) -> (StatusCode, Value) {
        (StatusCode::OK, json_content::<T>(schemas))
    }

    fn respond(self) -> Response {
        self.into_response()
    }
}

pub(crate) type Answer<T> = Result<Json<Data<T>>, HttpError>;

pub(crate) fn data<T>(data: T) -> Json<Data<T>> {
    Json(Data { data })
}
