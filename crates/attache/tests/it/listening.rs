//! A command that listens on a port, and a client for it.

use std::io::{BufRead, BufReader};
use std::process::{Child, Command};

use reqwest::{Method, RequestBuilder};
use serde_json::Value;

pub(crate) const TOKEN: &str = "test-token";

pub(crate) struct Listening {
    pub child: Child,
    pub url: String,
    client: reqwest::Client,
}

impl Listening {
    pub(crate) fn start(command: &mut Command) -> Self {
        let (mut child, mut url) = (command.spawn().unwrap(), String::new());
        BufReader::new(child.stdout.as_mut().unwrap()).read_line(&mut url).unwrap();
        Self {
            child,
            url: url.trim().to_owned(),
            client: reqwest::Client::builder().no_proxy().build().unwrap(),
        }
    }

    pub(crate) fn request(&self, method: Method, path: &str) -> RequestBuilder {
        self.client.request(method, format!("{}{path}", self.url)).bearer_auth(TOKEN)
    }

    pub(crate) async fn get(&self, path: &str) -> (u16, Value) {
        json(self.request(Method::GET, path)).await
    }

    pub(crate) async fn post(&self, path: &str, body: Value) -> (u16, Value) {
        json(self.request(Method::POST, path).body(body.to_string())).await
    }
}

impl Drop for Listening {
    fn drop(&mut self) {
        let _ = self.child.kill().and_then(|()| self.child.wait());
    }
}

/// The status, and the body if it is JSON.
pub(crate) async fn json(request: RequestBuilder) -> (u16, Value) {
    let response = request.send().await.unwrap();
    (
        response.status().as_u16(),
        serde_json::from_slice(&response.bytes().await.unwrap()).unwrap_or_default(),
    )
}

pub(crate) fn base64(bytes: &[u8]) -> String {
    base64_simd::STANDARD.encode_to_string(bytes)
}
