//! The providers that the user has, with what has been learned of them.

use std::collections::{BTreeMap, HashMap};
use std::sync::{Mutex, MutexGuard, PoisonError};

use attache_wire::{Api, Catalogue, Reply, Route};
use bytes::Bytes;
use serde::Serialize;

use crate::ask::{self, Progress};
use crate::discovery::{self, Capabilities, may_be_ollama};
use crate::error::ProviderError;
use crate::http::{Endpoint, http_client};
use crate::settings::{Secret, Timeouts};

type Result<T> = std::result::Result<T, ProviderError>;

/// The models that are used when none is set, in order of preference, if their key is there.
const DEFAULT_MODELS: [&str; 3] =
    ["anthropic/claude-sonnet-5-6", "openai/gpt-6-sol", "google/gemini-3.8-flash"];

/// Every model in a catalogue, ready to be asked. Connections and discoveries are kept for reuse.
pub struct Providers {
    catalogue: Catalogue,
    /// The `provider/model` that the user has set.
    preferred: Option<String>,
    /// By the name of the environment variable that each came from.
    keys: BTreeMap<String, Secret>,
    timeouts: Timeouts,
    /// By base URL.
    clients: Mutex<HashMap<String, reqwest::Client>>,
    /// By `provider/model`. `None` if the server was asked and said nothing.
    discovered: Mutex<HashMap<String, Option<Capabilities>>>,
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

impl Providers {
    /// The providers of `catalogue`. `keys` are by the name of the variable that a provider reads.
    pub fn new(
        catalogue: Catalogue,
        preferred: Option<String>,
        keys: BTreeMap<String, Secret>,
        timeouts: Timeouts,
    ) -> Self {
        Self {
            catalogue,
            preferred,
            keys,
            timeouts,
            clients: Mutex::default(),
            discovered: Mutex::default(),
        }
    }

    /// The route to the model that is `named`, or else to the default: the preferred one, the one that
    /// was `last_used`, or the usual one of a provider whose key is set.
    pub fn route(&self, named: Option<&str>, last_used: Option<&str>) -> Result<Route> {
        if let Some(name) = named.or(self.preferred.as_deref()).or(last_used) {
            return Ok(self.catalogue.route(name)?);
        }
        let mut defaults = DEFAULT_MODELS.iter().filter_map(|name| self.catalogue.route(name).ok());
        defaults.find(|route| matches!(self.key(route), Ok(Some(_)))).ok_or(ProviderError::NoModel)
    }

    /// As [`Self::route`], but with no model to be had it gives a typical one, for showing what a
    /// request would be.
    pub fn route_or_example(&self, named: Option<&str>, last_used: Option<&str>) -> Result<Route> {
        match self.route(named, last_used) {
            Err(ProviderError::NoModel) => self.route(Some(DEFAULT_MODELS[0]), None),
            route => route,
        }
    }

    /// The route's key, or `None` if it needs none.
    pub fn key(&self, route: &Route) -> Result<Option<&Secret>> {
        let Some(variable) = &route.api_key_env else { return Ok(None) };
        match self.keys.get(variable).filter(|key| !key.0.is_empty()) {
            Some(key) => Ok(Some(key)),
            None => Err(ProviderError::NoKey { model: route.id(), variable: variable.clone() }),
        }
    }

    /// Sends a body and streams the answer. A failure that the provider calls passing is retried.
    pub async fn ask(
        &self,
        route: &Route,
        body: Bytes,
        report: impl FnMut(Progress),
    ) -> Result<Reply> {
        let endpoint = self.endpoint(route)?;
        let reply = ask::with_retries(&endpoint, &body, self.timeouts.first_retry, report).await;
        reply.map_err(|failure| {
            // A model that is missing or a server that is down may come back as another.
            lock(&self.discovered).remove(&route.id());
            ProviderError::failed(route, failure)
        })
    }

    /// The listed models whose key is set, those that a running Ollama has, and the default.
    pub async fn models(&self) -> Vec<ModelInfo> {
        let mut routes = self.catalogue.routes();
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
        let known = lock(&self.discovered).get(&route.id()).copied();
        let found = match known {
            Some(Some(found)) => Some(found),
            _ if needs_vision => self.probe(&route).await?,
            None if route.api == Api::Ollama => self.probe(&route).await?,
            // If the server is down, the request itself will say so, after its retries.
            None if may_be_ollama(&route) => self.probe(&route).await.unwrap_or_default(),
            _ => None,
        };
        if let Some(found) = found.or(needs_vision.then(Capabilities::default)) {
            found.fill_in(&mut route);
        }
        Ok(route)
    }

    async fn probe(&self, route: &Route) -> Result<Option<Capabilities>> {
        let found = discovery::probe(&self.endpoint(route)?).await;
        let found = found.map_err(|failure| ProviderError::failed(route, failure))?;
        lock(&self.discovered).insert(route.id(), found);
        Ok(found)
    }

    async fn ollama_routes(&self) -> Option<Vec<Route>> {
        let route = |model: &str| self.catalogue.route(&format!("ollama/{model}")).ok();
        let models = discovery::ollama_models(&self.endpoint(&route("any")?).ok()?).await?;
        Some(models.iter().filter_map(|model| route(model)).collect())
    }

    fn endpoint<'a>(&'a self, route: &'a Route) -> Result<Endpoint<'a>> {
        let key = self.key(route)?;
        let known = lock(&self.clients).get(&route.base_url).cloned();
        let client = known
            .map_or_else(|| http_client(&route.base_url, self.timeouts), Ok)
            .map_err(|failure| ProviderError::failed(route, failure))?;
        lock(&self.clients).insert(route.base_url.clone(), client.clone());
        Ok(Endpoint { client, route, key })
    }
}

/// Every critical section here is one step, so a panic cannot leave a map half changed.
fn lock<T>(mutex: &Mutex<T>) -> MutexGuard<'_, T> {
    mutex.lock().unwrap_or_else(PoisonError::into_inner)
}
