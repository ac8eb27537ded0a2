//! Accepts connections, within limits, until it is told to stop.

use std::net::SocketAddr;
use std::sync::Arc;
use std::time::Duration;

use attache_model::{Code, Report};
use axum::Router;
use axum::extract::Request;
use axum::middleware::{Next, from_fn};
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

/// A bound port.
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
        let Self { socket, guard, .. } = self;
        let service =
            TowerToHyperService::new(router.layer(from_fn(move |request: Request, next: Next| {
                let verdict = guard.check(request.headers());
                async move {
                    match verdict {
                        Ok(()) => Ok(next.run(request).await),
                        Err(error) => Err(refuse_unread(request, error)),
                    }
                }
            })));
        let (connections, slots) =
            (GracefulShutdown::new(), Arc::new(Semaphore::new(MAX_CONNECTIONS)));
        let accept = async {
            while let Ok(slot) = slots.clone().acquire_owned().await {
                let Ok((stream, _)) = socket.accept().await else {
                    // The process is out of file handles, or the client has gone already.
                    tokio::time::sleep(Duration::from_millis(50)).await;
                    continue;
                };
                // Small streamed events must not wait for one another.
                let _ = stream.set_nodelay(true);
                let mut http = http1::Builder::new();
                http.timer(TokioTimer::new()).header_read_timeout(HEADER_TIMEOUT);
                let connection =
                    connections.watch(http.serve_connection(TokioIo::new(stream), service.clone()));
                tokio::spawn(async move { (connection.await.is_ok(), slot).0 });
            }
        };
        tokio::select! {
            () = accept => {}
            () = stop => {}
        }
        drop(socket);
        let _ = tokio::time::timeout(SHUTDOWN_GRACE, connections.shutdown()).await;
    }
}
