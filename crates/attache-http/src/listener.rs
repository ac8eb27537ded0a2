//! Accepts connections, within limits, until it is told to stop.

use std::net::SocketAddr;
use std::sync::Arc;
use std::time::{Duration, Instant};

use attache_model::{Code, Report};
use axum::Router;
use axum::extract::{Request, State};
use axum::middleware::{Next, from_fn_with_state};
use axum::response::{IntoResponse, Response};
use hyper::server::conn::http1;
use hyper_util::rt::{TokioIo, TokioTimer};
use hyper_util::server::graceful::GracefulShutdown;
use hyper_util::service::TowerToHyperService;
use tokio::net::TcpListener;
use tokio::sync::Semaphore;

use crate::body::refuse_unread;
use crate::guard::Guard;

/// Further clients wait in the system's backlog. This stays under the usual limit on open files.
const MAX_CONNECTIONS: usize = 512;
const HEADER_TIMEOUT: Duration = Duration::from_secs(30);
const SHUTDOWN_GRACE: Duration = Duration::from_secs(5);

/// A bound port that answers only requests addressed to it by a name it knows.
pub struct Listener {
    socket: TcpListener,
    address: SocketAddr,
    guard: Arc<Guard>,
}

impl Listener {
    /// Binds a port. Requests must be addressed to an IP address, `localhost`, `host` or one of
    /// `other_names`, and come from no other origin.
    pub async fn bind(host: &str, port: u16, other_names: &[String]) -> Result<Self, Report> {
        let failed = |error| {
            Report::new(
                Code::IoError,
                format!("cannot listen on {host}:{port}: {error}"),
                "choose another --port",
            )
        };
        let socket = TcpListener::bind((host, port)).await.map_err(failed)?;
        let address = socket.local_addr().map_err(failed)?;
        let names =
            other_names.iter().cloned().chain(["localhost", host].map(str::to_owned)).collect();
        Ok(Self {
            socket,
            address,
            guard: Arc::new(Guard { is_loopback: address.ip().is_loopback(), names }),
        })
    }

    /// Such as `http://127.0.0.1:8787`.
    pub fn url(&self) -> String {
        format!("http://{}", self.address)
    }

    /// Whether only this machine can reach it.
    pub fn is_loopback(&self) -> bool {
        self.guard.is_loopback
    }

    /// Serves until `stop` resolves, then gives the requests in flight a few seconds to end.
    pub async fn serve(self, router: Router, stop: impl Future<Output = ()>) {
        let Self { socket, guard, address } = self;
        tracing::info!(%address, "listening");
        let service = TowerToHyperService::new(router.layer(from_fn_with_state(guard, screen)));
        let connections = GracefulShutdown::new();
        let slots = Arc::new(Semaphore::new(MAX_CONNECTIONS));
        let accept = async {
            while let Ok(slot) = slots.clone().acquire_owned().await {
                let stream = match socket.accept().await {
                    Ok((stream, _)) => stream,
                    // The process is out of file handles, or the client has gone already.
                    Err(error) => {
                        tracing::warn!(%error, "cannot accept a connection");
                        tokio::time::sleep(Duration::from_millis(50)).await;
                        continue;
                    }
                };
                // Small streamed events must not wait for one another.
                let _ = stream.set_nodelay(true);
                let mut http = http1::Builder::new();
                http.timer(TokioTimer::new()).header_read_timeout(HEADER_TIMEOUT);
                let connection =
                    connections.watch(http.serve_connection(TokioIo::new(stream), service.clone()));
                tokio::spawn(async move {
                    if connection.await.is_err() {
                        tracing::trace!("a connection broke off or timed out");
                    }
                    drop(slot);
                });
            }
        };
        tokio::select! {
            () = accept => {}
            () = stop => {}
        }
        tracing::info!("no longer listening");
        drop(socket);
        let _ = tokio::time::timeout(SHUTDOWN_GRACE, connections.shutdown()).await;
    }
}

/// Lets through what the guard allows. The path is not logged, since it may hold a name or a key.
async fn screen(State(guard): State<Arc<Guard>>, request: Request, next: Next) -> Response {
    let started = Instant::now();
    let method = request.method().clone();
    let response = match guard.check(request.headers()) {
        Ok(()) => next.run(request).await,
        Err(error) => refuse_unread(request, error).into_response(),
    };
    let status = response.status().as_u16();
    tracing::debug!(%method, status, elapsed = ?started.elapsed(), "answered");
    response
}
