//! Stands between another agent and its provider, and fits each request on the way.
//!
//! The fitting is [`attache_content::Refitter`]. This crate adds the HTTP around it.

mod upstream;

use std::borrow::Cow;
use std::sync::Arc;

use attache_content::wire::{Api, Catalogue, Failure, Route};
use attache_content::{
    Code, Concessions, MAX_REPLANS, Notice, Receipt, Refitter, displayable, may_hold_images,
    requested_model,
};
use attache_http::{Budget, HttpError, Listener, refuse_unread};
use axum::Router;
use axum::extract::{Request, State};
use axum::http::request::Parts;
use axum::http::{Method, StatusCode, header};
use axum::response::Response;
use bytes::Bytes;
use tokio::sync::Semaphore;

pub use self::upstream::Upstream;

/// Agents send their whole history, so this is well above what any provider takes.
const MAX_BODY_BYTES: u32 = 128 << 20;
const BODIES_IN_MEMORY: usize = 3;
/// Each fitting already uses every core. More at once would only add memory.
const MAX_FITTINGS: usize = 4;

/// What a proxy is set up with.
pub struct Proxy {
    /// Where every request goes.
    pub upstream: Upstream,
    /// Where limits come from.
    pub limits: LimitSource,
    /// What fits the bodies.
    pub refitter: Refitter,
    /// Takes one line for each request that was changed.
    pub log: Box<dyn Fn(&str) + Send + Sync>,
}

/// Where a request's limits come from.
pub enum LimitSource {
    /// The entry for the model that the request names.
    Catalogue(Catalogue),
    /// This route, whatever the request names.
    Route(Box<Route>),
}

struct Shared {
    proxy: Proxy,
    bodies: Budget,
    fittings: Arc<Semaphore>,
}

impl Proxy {
    /// Serves until `stop` resolves.
    pub async fn serve(self, listener: Listener, stop: impl Future<Output = ()>) {
        let shared = Shared {
            proxy: self,
            bodies: Budget::new(MAX_BODY_BYTES, BODIES_IN_MEMORY),
            fittings: Arc::new(Semaphore::new(MAX_FITTINGS)),
        };
        listener.serve(Router::new().fallback(handle).with_state(Arc::new(shared)), stop).await;
    }

    fn route(&self, api: Api, path: &str, body: &[u8]) -> Route {
        let in_path = || Some(path.rsplit_once('/')?.1.split_once(':')?.0.to_owned());
        let model = in_path().or_else(|| requested_model(body)).unwrap_or_default();
        match &self.limits {
            LimitSource::Catalogue(catalogue) => {
                catalogue.route_at(self.upstream.url(), api, &model)
            }
            LimitSource::Route(route) => Route { api, model, ..Route::clone(route) },
        }
    }
}

async fn handle(
    State(shared): State<Arc<Shared>>,
    request: Request,
) -> Result<Response, HttpError> {
    let api = Api::of_path(request.uri().path()).filter(|_| request.method() == Method::POST);
    if let Err(error) = check_readable(&request, api) {
        return Err(refuse_unread(request, error));
    }
    let (head, body) = request.into_parts();
    let held = shared.bodies.read(Request::new(body)).await?;
    let (body, _share) = (Bytes::from(held.bytes), held.share);
    match api.filter(|_| may_hold_images(&body)) {
        Some(api) => exchange(&shared, api, head, body).await,
        None => Ok(upstream::relay(shared.proxy.upstream.send(&head, body).await?)),
    }
}

/// What cannot be read cannot be cleaned, and is refused rather than let through.
fn check_readable(request: &Request, api: Option<Api>) -> Result<(), HttpError> {
    let headers = request.headers();
    if headers
        .get(header::UPGRADE)
        .is_some_and(|protocol| protocol.as_bytes().eq_ignore_ascii_case(b"websocket"))
    {
        let (message, hint) = ("WebSockets are not forwarded", "have the agent use plain HTTP");
        return Err(HttpError::new(
            StatusCode::UPGRADE_REQUIRED,
            Code::UnsupportedTransport,
            message,
            hint,
        ));
    }
    if api.is_some()
        && headers.get(header::CONTENT_ENCODING).is_some_and(|coding| coding != "identity")
    {
        let (message, hint) =
            ("the request's body is compressed", "turn off the agent's request compression");
        return Err(HttpError::new(
            StatusCode::UNSUPPORTED_MEDIA_TYPE,
            Code::UnsupportedTransport,
            message,
            hint,
        ));
    }
    Ok(())
}

/// Fits and sends a request, and fits it again for as long as a refusal shows a better way.
async fn exchange(
    shared: &Arc<Shared>,
    api: Api,
    mut head: Parts,
    body: Bytes,
) -> Result<Response, HttpError> {
    // A refusal has to be read here.
    head.headers.remove(header::ACCEPT_ENCODING);
    let proxy = &shared.proxy;
    let route = Arc::new(proxy.route(api, head.uri.path(), &body));
    let (mut concessions, mut replans) = (Concessions::default(), Vec::new());
    let (mut sent, mut notices, mut receipt) = fit(shared, &body, &route, &concessions).await?;
    let response = loop {
        let response = proxy.upstream.send(&head, sent.clone()).await?;
        if !matches!(response.status().as_u16(), 400 | 413 | 422) || replans.len() == MAX_REPLANS {
            break upstream::relay(response);
        }
        let (refusal, text) = upstream::read_refusal(response).await?;
        let header = |name: &str| refusal.headers().get(name)?.to_str().ok();
        let failure = Failure::from_response(refusal.status().as_u16(), header, &text);
        let Some((next, notice)) = concessions.after(&sent, &receipt, &failure.cause) else {
            break refusal;
        };
        let refitted = fit(shared, &body, &route, &next).await?;
        if refitted.0 == sent {
            break refusal;
        }
        ((sent, notices, receipt), concessions) = (refitted, next);
        replans.push(notice);
    };
    if !notices.is_empty() {
        let changes: Vec<_> =
            notices.iter().chain(&replans).map(|notice| &*notice.message).collect();
        // The query is left out, since it may hold a key.
        let (path, status) = (displayable(head.uri.path(), 255), response.status().as_u16());
        (proxy.log)(&format!(
            "{path} {status}: {} to {} bytes; {}",
            body.len(),
            sent.len(),
            changes.join("; ")
        ));
    }
    Ok(response)
}

async fn fit(
    shared: &Arc<Shared>,
    body: &Bytes,
    route: &Arc<Route>,
    concessions: &Concessions,
) -> Result<(Bytes, Vec<Notice>, Receipt), HttpError> {
    let turn = shared.fittings.clone().acquire_owned().await;
    let (shared, body, route, concessions) =
        (shared.clone(), body.clone(), route.clone(), concessions.clone());
    let work = tokio::task::spawn_blocking(move || {
        let (fitted, _turn) = (shared.proxy.refitter.fit(&body, &route, &concessions), turn);
        let sent = match fitted.body {
            Cow::Borrowed(_) => body.clone(),
            Cow::Owned(changed) => changed.into(),
        };
        (sent, fitted.notices, fitted.receipt)
    });
    work.await.map_err(|error| {
        HttpError::new(
            StatusCode::INTERNAL_SERVER_ERROR,
            Code::Internal,
            error.to_string(),
            "report this as a bug",
        )
    })
}
