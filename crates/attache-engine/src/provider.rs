//! Reaching models: choosing a route, and streaming an answer with retries.

mod discovery;
mod http;
mod upload;

use std::collections::HashMap;
use std::sync::Mutex;
use std::time::Duration;

use attache_content::wire::{Cause, Delta, Failure, Reply, Route, Window};
use attache_content::{Code, Notice};
use bytes::Bytes;

use self::discovery::Capabilities;
use self::http::Endpoint;
use crate::db::Result;
use crate::engine::{Engine, lock};
use crate::error::EngineError;
use crate::id::SessionId;
use crate::session::Session;
use crate::settings::Secret;

pub use self::discovery::ModelInfo;
pub use self::http::http_client;

const MAX_RETRIES: u32 = 3;
/// A provider that wants a longer wait than this is better retried by the user.
const MAX_WAIT: Duration = Duration::from_secs(120);

/// The models that are used when none is set, in order of preference, if their key is there.
const DEFAULT_MODELS: [&str; 3] =
    ["anthropic/claude-sonnet-5-6", "openai/gpt-6-sol", "google/gemini-3.8-flash"];

#[derive(Default)]
pub(crate) struct Providers {
    /// By base URL.
    clients: Mutex<HashMap<String, reqwest::Client>>,
    /// By `provider/model`. `None` if the server was asked and said nothing.
    discovered: Mutex<HashMap<String, Option<Capabilities>>>,
}

impl Engine {
    /// The route to the model of this name, or else to the default: the one in the settings, the
    /// session's last, or the usual one of a provider whose key is set.
    pub fn route(&self, model: Option<&str>, session: Option<&Session>) -> Result<Route> {
        let settings = &self.0.settings;
        match model
            .or(settings.model.as_deref())
            .or(session.and_then(|session| session.model.as_deref()))
        {
            Some(name) => Ok(settings.catalogue.route(name)?),
            None => {
                let mut defaults =
                    DEFAULT_MODELS.iter().filter_map(|name| settings.catalogue.route(name).ok());
                defaults
                    .find(|route| matches!(self.key(route), Ok(Some(_))))
                    .ok_or(EngineError::NoModel)
            }
        }
    }

    /// As [`Self::route`], but with no model to be had it gives a typical one, for showing what a
    /// request would be.
    pub fn route_or_example(
        &self,
        model: Option<&str>,
        session: Option<&Session>,
    ) -> Result<Route> {
        match self.route(model, session) {
            Err(EngineError::NoModel) => self.route(Some(DEFAULT_MODELS[0]), None),
            route => route,
        }
    }

    /// The route's key, or `None` if it needs none.
    pub fn key(&self, route: &Route) -> Result<Option<&Secret>> {
        let Some(variable) = &route.api_key_env else { return Ok(None) };
        let key = self.0.settings.keys.get(variable).filter(|key| !key.0.is_empty());
        key.map(Some)
            .ok_or_else(|| EngineError::NoKey { model: route.id(), variable: variable.clone() })
    }

    /// Sends a body and streams the answer. A failure that the provider calls passing is retried,
    /// unless words of the answer have been shown already.
    pub(crate) async fn ask(
        &self,
        session: &SessionId,
        route: &Route,
        body: Bytes,
        mut show: impl FnMut(Delta),
    ) -> Result<Reply> {
        let endpoint = self.endpoint(route)?;
        let mut retries = 0;
        loop {
            let mut has_spoken = false;
            let watch = |delta| {
                has_spoken |= matches!(delta, Delta::Text(_));
                show(delta);
            };
            let failure = match stream_in_window(&endpoint, &body, watch).await {
                Ok(reply) => return Ok(reply),
                Err(failure) => failure,
            };
            // Jitter keeps clients that failed together from coming back together.
            let back_off = (self.0.settings.timeouts.first_retry * (1 << retries))
                .mul_f64(1.0 + fastrand::f64() / 4.0);
            let wait = match failure.cause {
                Cause::Transient { retry_after } if retries < MAX_RETRIES && !has_spoken => {
                    retry_after.unwrap_or(back_off)
                }
                _ => Duration::MAX,
            };
            if wait > MAX_WAIT {
                // A model that is missing or a server that is down may come back as another.
                lock(&self.0.providers.discovered).remove(&route.id());
                return Err(failed(route, failure));
            }
            self.notify(
                session,
                Notice::new(
                    Code::Retrying,
                    format!("{failure}; trying again in {:.1} s", wait.as_secs_f32()),
                ),
            );
            tokio::time::sleep(wait).await;
            retries += 1;
        }
    }

    fn endpoint<'a>(&'a self, route: &'a Route) -> Result<Endpoint<'a>> {
        let (key, timeouts) = (self.key(route)?, self.0.settings.timeouts);
        let known = lock(&self.0.providers.clients).get(&route.base_url).cloned();
        let client = known
            .map_or_else(|| http_client(&route.base_url, timeouts), Ok)
            .map_err(|failure| failed(route, failure))?;
        lock(&self.0.providers.clients).insert(route.base_url.clone(), client.clone());
        Ok(Endpoint { client, route, key })
    }
}

/// Streams one answer. Where the request sets the context window, as with Ollama, its size is only
/// an estimate, so a refusal for length stands only once the model's whole context has been tried.
async fn stream_in_window(
    endpoint: &Endpoint<'_>,
    body: &Bytes,
    mut show: impl FnMut(Delta),
) -> Result<Reply, Failure> {
    let Some(mut window) = Window::of(body, endpoint.route) else {
        return endpoint.stream(body.clone(), show).await;
    };
    if let Some(loaded) = discovery::loaded_window(endpoint).await {
        window = window.or_loaded(loaded);
    }
    loop {
        let mut has_begun = false;
        let watch = |delta| {
            has_begun = true;
            show(delta);
        };
        match endpoint.stream(window.applied_to(body).into(), watch).await {
            Err(failure) if failure.cause == Cause::ContextLength && !has_begun => {
                window = window.larger().ok_or(failure)?;
            }
            result => return result,
        }
    }
}

pub(crate) fn failed(route: &Route, failure: Failure) -> EngineError {
    EngineError::Provider { model: route.id(), failure: failure.into(), way_out: None }
}
