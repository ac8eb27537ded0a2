//! Resolves model names against the built-in providers and the user's own.

use std::collections::{BTreeMap, BTreeSet};

use crate::api::Api;
use crate::route::Route;
use crate::settings::ProviderSettings;

type Providers = BTreeMap<String, ProviderSettings>;

/// The known providers and models, in layers of which later ones win.
#[derive(Debug, Clone)]
pub struct Catalogue {
    layers: Vec<Providers>,
}

/// Why a model name leads nowhere.
#[derive(Debug, Clone, PartialEq, Eq, thiserror::Error)]
#[allow(missing_docs, reason = "the messages document the variants")]
pub enum RouteError {
    #[error("model \"{name}\" is not of the form provider/model")]
    Malformed { name: String },
    #[error("provider \"{provider}\" is unknown; the known ones are {}", known.join(", "))]
    UnknownProvider { provider: String, known: Vec<String> },
    #[error("provider \"{provider}\" has no \"{key}\" in the configuration")]
    Incomplete { provider: String, key: &'static str },
}

impl Catalogue {
    /// The providers that need no configuration.
    pub fn builtin() -> Self {
        let providers = serde_json::from_str(include_str!("catalogue.json"));
        Self { layers: vec![providers.expect("the built-in catalogue is valid")] }
    }

    /// Adds providers, or overrides parts of known ones.
    #[must_use]
    pub fn with(mut self, providers: BTreeMap<String, ProviderSettings>) -> Self {
        self.layers.push(providers);
        self
    }

    /// Resolves `provider/model`. The model need not be listed.
    pub fn route(&self, name: &str) -> Result<Route, RouteError> {
        let parts = name
            .split_once('/')
            .filter(|(provider, model)| !provider.is_empty() && !model.is_empty());
        let (provider, model) =
            parts.ok_or_else(|| RouteError::Malformed { name: name.to_owned() })?;
        let mut layers: Vec<_> =
            self.layers.iter().filter_map(|layer| layer.get(provider)).collect();
        // A whole definition starts afresh, so it never inherits another service's key or limits.
        let definition =
            layers.iter().rposition(|layer| layer.api.is_some() && layer.base_url.is_some());
        layers.drain(..definition.unwrap_or(0));
        if layers.is_empty() {
            return Err(RouteError::UnknownProvider {
                provider: provider.to_owned(),
                known: self.providers(),
            });
        }
        let missing = |key| RouteError::Incomplete { provider: provider.to_owned(), key };
        let api = layers.iter().rev().find_map(|layer| layer.api).ok_or_else(|| missing("api"))?;
        let base_url = layers.iter().rev().find_map(|layer| layer.base_url.as_deref());

        let mut route =
            Route::new(provider, model, api, base_url.ok_or_else(|| missing("base_url"))?);
        for layer in layers {
            route.api_key_env = layer.api_key_env.clone().or(route.api_key_env);
            route.headers.extend(layer.headers.clone());
            let mut families: Vec<_> = (layer.models.iter())
                .filter_map(|(pattern, settings)| Some((pattern.strip_suffix('*')?, settings)))
                .filter(|(prefix, _)| model.starts_with(prefix))
                .collect();
            families.sort_by_key(|(prefix, _)| prefix.len());
            for settings in
                families.into_iter().map(|(_, settings)| settings).chain(layer.models.get(model))
            {
                route.apply(settings);
            }
        }
        Ok(route)
    }

    /// The route for a request that another program sends to `upstream`: that of the provider at
    /// this address, else of any that knows the model, else one with the default limits.
    pub fn route_at(&self, upstream: &str, api: Api, model: &str) -> Route {
        let routes = self
            .providers()
            .into_iter()
            .filter_map(|provider| self.route(&format!("{provider}/{model}")).ok());
        let is_there =
            |route: &Route| format!("{}/", route.base_url).starts_with(&format!("{upstream}/"));
        let best = (routes.filter(|route| is_there(route) || route.vision == Some(true)))
            .max_by_key(|route| (is_there(route), route.api == api, route.vision.is_some()));
        Route { api, ..best.unwrap_or_else(|| Route::new("upstream", model, api, upstream)) }
    }

    /// The names of all providers.
    pub fn providers(&self) -> Vec<String> {
        let names: BTreeSet<_> = self.layers.iter().flat_map(BTreeMap::keys).cloned().collect();
        names.into_iter().collect()
    }

    /// The routes of all models that are listed by their whole name.
    pub fn routes(&self) -> Vec<Route> {
        let names = self.layers.iter().flatten().flat_map(|(provider, settings)| {
            let listed = settings.models.keys().filter(|model| !model.ends_with('*'));
            listed.map(move |model| format!("{provider}/{model}"))
        });
        names.collect::<BTreeSet<_>>().iter().filter_map(|name| self.route(name).ok()).collect()
    }
}
