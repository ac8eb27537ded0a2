//! Asks servers what their models can do, where the catalogue does not say.

use attache_wire::{Api, Failure, Route};
use serde_json::{Value, json};

use crate::http::Endpoint;

#[derive(Debug, Clone, Copy, Default)]
pub(crate) struct Capabilities {
    vision: bool,
    lacks_tools: bool,
    context: Option<u64>,
    is_ollama: bool,
}

impl Capabilities {
    /// What is configured stands, except where the server could not honour it.
    pub(crate) fn fill_in(self, route: &mut Route) {
        route.vision.get_or_insert(self.vision);
        route.tools &= !self.lacks_tools;
        route.context = route.context.or(self.context);
        if self.is_ollama {
            route.api = Api::Ollama;
            route.context = [route.context, self.context].into_iter().flatten().min();
        }
    }
}

/// Ollama imitates the OpenAI and Anthropic formats, so it may be behind any provider's name. The
/// hosted ones are spared the question unless they were pointed at a plain HTTP address.
pub(crate) fn may_be_ollama(route: &Route) -> bool {
    match route.provider.as_str() {
        "google" | "openrouter" => false,
        "anthropic" | "openai" => route.base_url.starts_with("http://"),
        _ => true,
    }
}

pub(crate) async fn probe(endpoint: &Endpoint<'_>) -> Result<Option<Capabilities>, Failure> {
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

/// The names of the models that an Ollama has, or `None` if it cannot be asked.
pub(crate) async fn ollama_models(endpoint: &Endpoint<'_>) -> Option<Vec<String>> {
    let url = format!("{}/api/tags", endpoint.route.server_root());
    let tags = endpoint.query(&url, None).await.ok()??;
    let names = tags["models"].as_array()?.iter().filter_map(|model| model["name"].as_str());
    Some(names.map(str::to_owned).collect())
}

/// The window with which Ollama has the model in memory, if it has.
pub(crate) async fn loaded_window(endpoint: &Endpoint<'_>) -> Option<u64> {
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
