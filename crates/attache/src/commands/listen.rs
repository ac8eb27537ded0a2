//! The commands that listen on a port.

use std::path::PathBuf;

use attache_content::{Project, Refitter};
use attache_engine::Engine;
use attache_http::Listener;
use attache_provider::ProviderError;
use attache_proxy::{LimitSource, Proxy, Upstream};
use attache_server::Access;

use super::{block_on_pool, stop_requested};
use crate::cli::AddressArgs;
use crate::config;
use crate::output::{self, Result};

pub(super) fn serve(engine: Engine, address: &AddressArgs, allowed: &[PathBuf]) -> Result<()> {
    let real = |folder: &PathBuf| {
        let real = Project::new(folder)
            .map_err(|error| output::io_failure(format_args!("open {}", folder.display()), &error));
        Ok(real?.root().to_owned())
    };
    let allowed_dirs = allowed.iter().map(real).collect::<Result<_>>()?;
    let configured = config::variable("ATTACHE_TOKEN");
    let token =
        configured.as_deref().map_or_else(Access::generate_token, |token| token.trim().to_owned());
    // A token that the user chose is theirs already, and stays out of logs.
    let sign_in = if configured.is_some() { String::new() } else { format!("/#token={token}") };
    block_on_pool(async {
        let listener = bind(address).await?;
        let stop = stop_requested();
        output::line(format_args!("{}{sign_in}", listener.url()))?;
        attache_server::serve(engine, listener, Access { token, allowed_dirs }, stop).await
    })
}

/// It opens no database, and so writes nothing to disk.
pub(super) fn proxy(upstream: &str, address: &AddressArgs, model: Option<&str>) -> Result<()> {
    let settings = config::settings()?;
    let admission = (settings.load_project)(&settings.project)?.rules.image;
    let limits = match model {
        Some(model) => {
            LimitSource::Route(settings.catalogue.route(model).map_err(ProviderError::from)?.into())
        }
        None => LimitSource::Catalogue(settings.catalogue),
    };
    let proxy = Proxy {
        upstream: Upstream::new(upstream, settings.timeouts)?,
        limits,
        refitter: Refitter::new(admission),
        log: Box::new(|line| output::aside(line)),
    };
    block_on_pool(async {
        let listener = bind(address).await?;
        let stop = stop_requested();
        output::line(listener.url())?;
        proxy.serve(listener, stop).await;
        Ok(())
    })
}

async fn bind(AddressArgs { host, port, allow_host }: &AddressArgs) -> Result<Listener> {
    let listener = Listener::bind(host, *port, allow_host).await?;
    if !listener.is_loopback() {
        output::aside(
            "note: other machines can reach this address, and the traffic is not encrypted",
        );
    }
    Ok(listener)
}
