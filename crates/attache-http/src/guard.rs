//! Keeps web pages from using a server that trusts this machine.

use std::net::IpAddr;

use attache_model::Code;
use axum::http::header::{HOST, ORIGIN};
use axum::http::uri::Authority;
use axum::http::{HeaderMap, StatusCode};

use crate::error::HttpError;

pub(crate) struct Guard {
    pub is_loopback: bool,
    pub names: Vec<String>,
}

impl Guard {
    /// A page can point a name of its own at this address, so only known names are answered. The
    /// port is not checked, since a forwarded one differs.
    pub(crate) fn check(&self, headers: &HeaderMap) -> Result<(), HttpError> {
        let header = |name| headers.get(name).map(|value| value.to_str().unwrap_or_default());
        let host = header(HOST).unwrap_or_default();
        if !host.parse().is_ok_and(|authority: Authority| self.knows(authority.host())) {
            let hint = "use the address that was printed, or have the server started with this name among its allowed hosts";
            return Err(HttpError::new(
                StatusCode::FORBIDDEN,
                Code::ForbiddenHost,
                "the Host header is not a name of this server",
                hint,
            ));
        }
        match header(ORIGIN) {
            Some(origin)
                if origin
                    .split_once("://")
                    .is_none_or(|(_, authority)| !authority.eq_ignore_ascii_case(host)) =>
            {
                Err(HttpError::new(
                    StatusCode::FORBIDDEN,
                    Code::ForbiddenOrigin,
                    "pages from other origins may not call this server",
                    "call it from a program",
                ))
            }
            _ => Ok(()),
        }
    }

    fn knows(&self, host: &str) -> bool {
        let address = host.trim_matches(['[', ']']).parse::<IpAddr>();
        address.is_ok_and(|address| address.is_loopback() || !self.is_loopback)
            || self.names.iter().any(|name| name.eq_ignore_ascii_case(host))
    }
}
