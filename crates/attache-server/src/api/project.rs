//! What a client needs for its menus.

use std::collections::BTreeMap;

use attache_engine::content::mention_of;
use attache_engine::{Command, Engine, ModelInfo};
use attache_http::HttpError;
use axum::Json;
use schemars::JsonSchema;
use serde::{Deserialize, Serialize};

use crate::endpoint::{Answer, Call, data};

const MAX_MATCHES: usize = 20;
const MAX_QUERY_CHARS: usize = 256;

#[derive(Serialize, JsonSchema)]
pub(super) struct Models {
    data: Vec<ModelInfo>,
    /// The model for prompts that name none.
    default: Option<String>,
}

pub(super) async fn models(Call { server, .. }: Call) -> Result<Json<Models>, HttpError> {
    Ok(Json(Models {
        data: server.engine.models().await,
        default: server.engine.route(None, None).ok().map(|route| route.id()),
    }))
}

#[derive(Serialize, JsonSchema)]
#[serde(rename_all = "camelCase")]
pub(super) struct Limits {
    /// The longest raw body. An image has a lower limit of its own.
    upload_bytes: u32,
}

pub(super) async fn limits(call: Call) -> Answer<Limits> {
    Ok(data(Limits { upload_bytes: call.server.uploads.max_body() }))
}

pub(super) async fn commands(call: Call) -> Answer<BTreeMap<String, Command>> {
    call.server
        .ask(|engine| Ok(engine.workspace_at(engine.project())?.commands.clone()))
        .await
        .map(data)
}

#[derive(Deserialize, JsonSchema)]
pub(super) struct Search {
    /// What has been typed after the `@`.
    query: Option<String>,
}

#[derive(Serialize, JsonSchema)]
pub(super) struct Match {
    /// From the project root. A folder ends in a slash.
    path: String,
    /// What to put in the prompt, quoted if it must be.
    mention: String,
}

pub(super) async fn files(call: Call<Search>) -> Answer<Vec<Match>> {
    let query: String =
        call.query.query.unwrap_or_default().chars().take(MAX_QUERY_CHARS).collect();
    let search = move |engine: &Engine| {
        Ok(engine.workspace_at(engine.project())?.complete(&query, MAX_MATCHES))
    };
    let paths = call.server.ask(search).await?;
    Ok(data(paths.into_iter().map(|path| Match { mention: mention_of(&path), path }).collect()))
}
