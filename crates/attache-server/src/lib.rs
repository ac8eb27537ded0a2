//! The HTTP API and the web client: the same engine for programs in any language, and for browsers.

mod api;
mod endpoint;
mod events;
mod remedies;
mod web;

use std::path::PathBuf;
use std::sync::Arc;

use attache_engine::content::document::Interrupt;
use attache_engine::content::{Report, Store};
use attache_engine::{Engine, EngineError, ProviderError};
use attache_http::{Budget, HttpError, Listener};
use axum::http::StatusCode;
use tokio::sync::Semaphore;
use tokio_util::sync::CancellationToken;

use self::events::EventLog;

const MAX_JSON_BYTES: u32 = 64 << 20;
const LARGEST_BODIES_AT_ONCE: usize = 2;
/// Each admission uses every core already. A second and third fill the gaps that it leaves.
const ADMISSIONS_AT_ONCE: usize = 3;

/// Who may call, and what they may read.
pub struct Access {
    /// The bearer token that every call under `/api` must carry.
    pub token: String,
    /// The real folders that `file:` URLs may name, besides the session's project.
    pub allowed_dirs: Vec<PathBuf>,
}

impl Access {
    /// A token with 122 random bits.
    pub fn generate_token() -> String {
        uuid::Uuid::new_v4().simple().to_string()
    }
}

struct Server {
    engine: Engine,
    access: Access,
    events: EventLog,
    json_bodies: Budget,
    uploads: Budget,
    admissions: Arc<Semaphore>,
    /// Ends the streams that would otherwise hold up a shutdown.
    stopped: CancellationToken,
}

/// Serves until `stop` resolves. Running turns are then interrupted and recorded, and pending input
/// is left for the next start.
pub async fn serve(
    engine: Engine,
    listener: Listener,
    access: Access,
    stop: impl Future<Output = ()>,
) -> Result<(), Report> {
    let workspace = engine.workspace_at(engine.project())?;
    let rules = workspace.admitter.rules();
    let largest_file = rules.document.max_bytes.max(rules.image.max_source_bytes);
    let server = Arc::new(Server {
        events: EventLog::follow(&engine),
        json_bodies: Budget::new(MAX_JSON_BYTES, LARGEST_BODIES_AT_ONCE),
        uploads: Budget::new(largest_file.try_into().unwrap_or(u32::MAX), LARGEST_BODIES_AT_ONCE),
        admissions: Arc::new(Semaphore::new(ADMISSIONS_AT_ONCE)),
        stopped: CancellationToken::new(),
        engine: engine.clone(),
        access,
    });
    for session in engine.unsettled_sessions()? {
        if engine.session(&session)?.project == engine.project() {
            tracing::info!(%session, "resuming pending input");
            engine.settle_in_background(&session);
        }
    }
    let router = web::with_client(api::router(&server));
    let wind_down = async {
        stop.await;
        engine.shut_down().await;
        server.events.close();
        server.stopped.cancel();
    };
    listener.serve(router, wind_down).await;
    Ok(())
}

impl Server {
    fn store(&self) -> &Store {
        self.engine.store()
    }

    /// Runs one of the engine's plain methods off the reactor.
    async fn ask<T: Send + 'static>(
        &self,
        work: impl FnOnce(&Engine) -> Result<T, EngineError> + Send + 'static,
    ) -> Result<T, HttpError> {
        self.engine.blocking(work).await.map_err(failure)
    }

    /// Runs work that parses a large body or reads files. Its slot is held until it ends. It is
    /// interrupted if the caller hangs up, which drops this future.
    async fn admitting<T: Send + 'static>(
        self: &Arc<Self>,
        work: impl FnOnce(&Self, Interrupt) -> T + Send + 'static,
    ) -> T {
        let server = self.clone();
        let abandoned = CancellationToken::new();
        let _abandon_on_drop = abandoned.clone().drop_guard();
        let slot = self.admissions.clone().acquire_owned().await;
        self.engine
            .blocking(move |_| {
                let result = work(&server, Arc::new(move || abandoned.is_cancelled()));
                drop(slot);
                result
            })
            .await
    }
}

fn failure(error: impl Into<EngineError>) -> HttpError {
    use EngineError::*;
    let error = error.into();
    let status = match &error {
        NoSession(_) | NoInput(_) | NoCommand { .. } | NoAttachment(_) => StatusCode::NOT_FOUND,
        Busy(_) | ProjectMoved { .. } => StatusCode::CONFLICT,
        InboxFull { .. } => StatusCode::TOO_MANY_REQUESTS,
        Provider { source: ProviderError::Failed { .. }, .. } | Rejected { .. } => {
            StatusCode::BAD_GATEWAY
        }
        Store(_) | Database(_) | DatabaseDamaged | DiskFull | ReadOnly | Io { .. } => {
            StatusCode::SERVICE_UNAVAILABLE
        }
        _ => StatusCode::BAD_REQUEST,
    };
    HttpError(status, remedies::worded(error.into()))
}
