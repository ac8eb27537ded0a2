//! Asks servers what their models can do, where the catalogue does not say.

use attache_content::wire::{Failure, Route};
use serde::Serialize;
use serde_json::{Value, json};

use super::http::Endpoint;
use crate::db::Result;
use crate::engine::{Engine, lock};

#[derive(Debug, Clone, Copy, Default)]
pub(super) struct Capabilities {
    vision: bool,
    lacks_tools: bool,
    context: Option<u64>,
}

/// A model that can be used now.
#[derive(Debug, Clone, PartialEq, Eq, Serialize)]
#[cfg_attr(feature = "schema", derive(schemars::JsonSchema))]
pub struct ModelInfo {
    /// Its `provider/model` name.
    pub id: String,
    /// Whether it takes images, or `None` if its server could not be asked.
    pub vision: Option<bool>,
    /// Its context in tokens, if known.
    pub context: Option<u64>,
}

impl Engine {
    /// The listed models whose key is set, those that a running Ollama has, and the default.
    pub async fn models(&self) -> Vec<ModelInfo> {
        let mut routes = self.0.settings.catalogue.routes();
        routes.extend(self.route(None, None));
        routes.extend(self.ollama_routes().await.into_iter().flatten());
        routes.retain(|route| self.key(route).is_ok());
        routes.sort_by_key(Route::id);
        routes.dedup();
        let describe = async |route: Route| {
            let route = self.discover(route.clone(), true).await.unwrap_or(route);
            ModelInfo { id: route.id(), vision: route.vision, context: route.context }
        };
        futures_util::future::join_all(routes.into_iter().map(describe)).await
    }

    /// Fills in what the server says of a model whose input is not configured. It is asked once,
    /// and only when the answer matters. A model that nothing vouches for is text-only.
    pub async fn discover(&self, mut route: Route, has_images: bool) -> Result<Route> {
        if route.vision.is_some() {
            return Ok(route);
        }
        let known = lock(&self.0.providers.discovered).get(&route.id()).copied();
        let capabilities = match known {
            Some(capabilities) => capabilities,
            // Ollama also refuses tools for a model that has none, so it is always asked.
            None if has_images || route.provider == "ollama" => {
                let found = probe(&self.endpoint(&route)?)
                    .await
                    .map_err(|failure| super::failed(&route, failure))?;
                lock(&self.0.providers.discovered).extend(found.map(|found| (route.id(), found)));
                found.unwrap_or_default()
            }
            None => return Ok(route),
        };
        route.vision = Some(capabilities.vision);
        route.tools &= !capabilities.lacks_tools;
        route.context = route.context.or(capabilities.context);
        Ok(route)
    }

    async fn ollama_routes(&self) -> Option<Vec<Route>> {
        let route = |model: &str| self.0.settings.catalogue.route(&format!("ollama/{model}")).ok();
        let any = route("any")?;
        let tags = self
            .endpoint(&any)
            .ok()?
            .query(&format!("{}/api/tags", server_root(&any)), None)
            .await
            .ok()??;
        Some(
            tags["models"]
                .as_array()?
                .iter()
                .filter_map(|model| route(model["name"].as_str()?))
                .collect(),
        )
    }
}

async fn probe(endpoint: &Endpoint<'_>) -> Result<Option<Capabilities>, Failure> {
    match endpoint.route.provider.as_str() {
        "anthropic" | "openai" | "google" => Ok(None),
        "ollama" => ollama(endpoint).await,
        "openrouter" => model_list(endpoint).await,
        _ => match llama_cpp(endpoint).await? {
            None => ollama(endpoint).await,
            found => Ok(found),
        },
    }
}

async fn ollama(endpoint: &Endpoint<'_>) -> Result<Option<Capabilities>, Failure> {
    let url = format!("{}/api/show", server_root(endpoint.route));
    let shown = endpoint
        .query(&url, Some(json!({ "model": endpoint.route.model })))
        .await?
        .unwrap_or_default();
    let listed = &shown["capabilities"];
    Ok(listed.is_array().then(|| Capabilities {
        vision: holds(listed, "vision"),
        lacks_tools: !holds(listed, "tools"),
        context: None,
    }))
}

async fn llama_cpp(endpoint: &Endpoint<'_>) -> Result<Option<Capabilities>, Failure> {
    let props = endpoint
        .query(&format!("{}/props", server_root(endpoint.route)), None)
        .await?
        .unwrap_or_default();
    let context =
        props["default_generation_settings"]["n_ctx"].as_u64().filter(|&tokens| tokens > 0);
    Ok(props["modalities"]["vision"].as_bool().map(|vision| Capabilities {
        vision,
        lacks_tools: false,
        context,
    }))
}

async fn model_list(endpoint: &Endpoint<'_>) -> Result<Option<Capabilities>, Failure> {
    let list = endpoint
        .query(&format!("{}/models", endpoint.route.base_url), None)
        .await?
        .unwrap_or_default();
    let mut models = list["data"].as_array().into_iter().flatten();
    Ok(models.find(|model| model["id"] == endpoint.route.model).map(|model| Capabilities {
        vision: holds(&model["architecture"]["input_modalities"], "image"),
        lacks_tools: model["supported_parameters"].is_array()
            && !holds(&model["supported_parameters"], "tools"),
        context: model["context_length"].as_u64(),
    }))
}

fn server_root(route: &Route) -> &str {
    route.base_url.strip_suffix("/v1").unwrap_or(&route.base_url)
}

fn holds(list: &Value, wanted: &str) -> bool {
    list.as_array().is_some_and(|items| items.iter().any(|item| item == wanted))
}
