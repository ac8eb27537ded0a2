//! Stands between another agent and its provider, and fits each request on the way.
//!
//! The fitting is [`attache_plan::Refitter`]. This crate adds the HTTP around it.

mod upstream;

use std::borrow::Cow;
use std::sync::Arc;

use attache_http::{Budget, HttpError, Listener, refuse_unread};
use attache_model::{Code, Notice, displayable};
use attache_plan::{Adjustments, Attempts, Receipt, Refitter};
use attache_wire::{Api, Catalogue, Route, may_hold_images, requested_model};
use axum::Router;
use axum::extract::{Request, State};
use axum::http::request::Parts;
use axum::http::{Method, StatusCode, header};
use axum::response::Response;
use bytes::Bytes;
use tokio::sync::Semaphore;

use self::upstream::Posted;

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
    let _share_of_memory = held.share;
    let body = Bytes::from(held.bytes);
    match api.filter(|_| may_hold_images(&body)) {
        Some(api) => exchange(&shared, api, head, body).await,
        None => shared.proxy.upstream.forward(&head, body).await,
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
    let mut attempts = Attempts::default();
    let mut fitted = fit(shared, &body, &route, Adjustments::default()).await?;
    let response = loop {
        let Posted { response, refusal } = proxy.upstream.post(&head, fitted.body.clone()).await?;
        let Some(failure) = refusal else { break response };
        let Some(adjustments) =
            attempts.refit(&fitted.adjustments, &fitted.body, &fitted.receipt, &failure)
        else {
            break response;
        };
        let next = fit(shared, &body, &route, adjustments).await?;
        if !attempts.may_send(&next.body) {
            break response;
        }
        fitted = next;
    };
    let notices = [fitted.notices, attempts.take_notices()].concat();
    if !notices.is_empty() {
        let changes: Vec<_> = notices.iter().map(|notice| &*notice.message).collect();
        // The query is left out, since it may hold a key.
        let path = displayable(head.uri.path(), 255);
        let status = response.status().as_u16();
        let sizes = format!("{} to {} bytes", body.len(), fitted.body.len());
        (proxy.log)(&format!("{path} {status}: {sizes}; {}", changes.join("; ")));
    }
    Ok(response)
}

/// A fitted body that can move between threads, and the adjustments that it was fitted with.
struct Fitted {
    body: Bytes,
    notices: Vec<Notice>,
    receipt: Receipt,
    adjustments: Adjustments,
}

async fn fit(
    shared: &Arc<Shared>,
    body: &Bytes,
    route: &Arc<Route>,
    adjustments: Adjustments,
) -> Result<Fitted, HttpError> {
    let permit = shared.fittings.clone().acquire_owned().await;
    let shared = shared.clone();
    let original = body.clone();
    let route = route.clone();
    let work = tokio::task::spawn_blocking(move || {
        // The work goes on if the caller hangs up, and so it keeps the permit.
        let _permit = permit;
        let fitted = shared.proxy.refitter.fit(&original, &route, &adjustments);
        let body = match fitted.body {
            Cow::Borrowed(_) => original.clone(),
            Cow::Owned(changed) => changed.into(),
        };
        Fitted { body, notices: fitted.notices, receipt: fitted.receipt, adjustments }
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
