//! Asks servers what their models can do, where the catalogue does not say.

use attache_content::wire::{Api, Failure, Route};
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
    is_ollama: bool,
}

impl Capabilities {
    /// What is configured stands, except where the server could not honour it.
    fn fill_in(self, route: &mut Route) {
        route.vision.get_or_insert(self.vision);
        route.tools &= !self.lacks_tools;
        route.context = route.context.or(self.context);
        if self.is_ollama {
            route.api = Api::Ollama;
            route.context = [route.context, self.context].into_iter().flatten().min();
        }
    }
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

    /// Fills in what the server says of a model. It is asked once, and only when the answer
    /// matters. A model that nothing vouches for is text-only.
    pub async fn discover(&self, mut route: Route, has_images: bool) -> Result<Route> {
        let needs_vision = has_images && route.vision.is_none();
        let known = lock(&self.0.providers.discovered).get(&route.id()).copied();
        let found = match known {
            Some(Some(found)) => Some(found),
            _ if needs_vision => self.ask_server(&route).await?,
            None if route.api == Api::Ollama => self.ask_server(&route).await?,
            // If the server is down, the request itself will say so, after its retries.
            None if may_be_ollama(&route) => self.ask_server(&route).await.unwrap_or_default(),
            _ => None,
        };
        if let Some(found) = found.or(needs_vision.then(Capabilities::default)) {
            found.fill_in(&mut route);
        }
        Ok(route)
    }

    async fn ask_server(&self, route: &Route) -> Result<Option<Capabilities>> {
        let found =
            probe(&self.endpoint(route)?).await.map_err(|failure| super::failed(route, failure))?;
        lock(&self.0.providers.discovered).insert(route.id(), found);
        Ok(found)
    }

    async fn ollama_routes(&self) -> Option<Vec<Route>> {
        let route = |model: &str| self.0.settings.catalogue.route(&format!("ollama/{model}")).ok();
        let any = route("any")?;
        let tags = self
            .endpoint(&any)
            .ok()?
            .query(&format!("{}/api/tags", any.server_root()), None)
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

/// Ollama imitates the OpenAI and Anthropic formats, so it may be behind any provider's name. The
/// hosted ones are spared the question unless they were pointed at a plain HTTP address.
fn may_be_ollama(route: &Route) -> bool {
    match route.provider.as_str() {
        "google" | "openrouter" => false,
        "anthropic" | "openai" => route.base_url.starts_with("http://"),
        _ => true,
    }
}

async fn probe(endpoint: &Endpoint<'_>) -> Result<Option<Capabilities>, Failure> {
    let route = endpoint.route;
    if route.api == Api::Ollama {
        ollama(endpoint).await
    } else if route.provider == "openrouter" {
        model_list(endpoint).await
    } else if may_be_ollama(route) {
        // Some versions of llama.cpp answer Ollama's question too, so theirs comes first.
        match llama_cpp(endpoint).await? {
            None => ollama(endpoint).await,
            found => Ok(found),
        }
    } else {
        Ok(None)
    }
}

/// The window with which Ollama has the model in memory, if it has.
pub(super) async fn loaded_window(endpoint: &Endpoint<'_>) -> Option<u64> {
    let route = endpoint.route;
    let running = endpoint.query(&format!("{}/api/ps", route.server_root()), None).await.ok()??;
    let tagged = format!("{}:latest", route.model);
    let mut models = running["models"].as_array()?.iter();
    let model = models.find(|model| model["name"] == route.model || model["name"] == tagged)?;
    model["context_length"].as_u64()
}

async fn ollama(endpoint: &Endpoint<'_>) -> Result<Option<Capabilities>, Failure> {
    let url = format!("{}/api/show", endpoint.route.server_root());
    let shown = endpoint
        .query(&url, Some(json!({ "model": endpoint.route.model })))
        .await?
        .unwrap_or_default();
    let listed = &shown["capabilities"];
    let info = &shown["model_info"];
    let architecture = info["general.architecture"].as_str().unwrap_or_default();
    Ok(listed.is_array().then(|| Capabilities {
        vision: holds(listed, "vision"),
        lacks_tools: !holds(listed, "tools"),
        context: info[format!("{architecture}.context_length")]
            .as_u64()
            .filter(|&tokens| tokens > 0),
        is_ollama: true,
    }))
}

async fn llama_cpp(endpoint: &Endpoint<'_>) -> Result<Option<Capabilities>, Failure> {
    let props = endpoint
        .query(&format!("{}/props", endpoint.route.server_root()), None)
        .await?
        .unwrap_or_default();
    let context =
        props["default_generation_settings"]["n_ctx"].as_u64().filter(|&tokens| tokens > 0);
    Ok(props["modalities"]["vision"].as_bool().map(|vision| Capabilities {
        vision,
        lacks_tools: false,
        context,
        is_ollama: false,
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
        is_ollama: false,
    }))
}

fn holds(list: &Value, wanted: &str) -> bool {
    list.as_array().is_some_and(|items| items.iter().any(|item| item == wanted))
}
