//! Everything that is read from environment variables.

use std::collections::BTreeMap;
use std::path::{Path, PathBuf};

use attache_engine::Secret;
use attache_wire::{Catalogue, ProviderSettings};
use etcetera::BaseStrategy;

use super::{existing_files, invalid};
use crate::output::Result;

const OLLAMA_PORT: u16 = 11434;

pub(super) struct Locations {
    pub data: PathBuf,
    pub database: String,
}

/// The user's own configuration.
pub(super) struct UserFiles {
    pub folder: Option<PathBuf>,
    pub files: Vec<PathBuf>,
}

impl Locations {
    pub(super) fn find() -> Result<Self> {
        let usual_data = || {
            Some(etcetera::base_strategy::choose_native_strategy().ok()?.data_dir().join("attache"))
        };
        let data = path("ATTACHE_DATA_DIR").or_else(usual_data);
        let data = data.ok_or_else(|| {
            invalid("there is no home folder to keep sessions in", "set ATTACHE_DATA_DIR")
        })?;

        let named = path("ATTACHE_DB").unwrap_or("attache.db".into());
        let in_data =
            named.parent().is_some_and(|parent| parent == Path::new("") || parent == data);
        let database = named
            .file_name()
            .and_then(|name| name.to_str())
            .filter(|_| in_data)
            .ok_or_else(|| {
                invalid(
                    "ATTACHE_DB is not the name of a file in the data folder",
                    "give a bare name such as work.db, and set the folder with ATTACHE_DATA_DIR",
                )
            })?;

        Ok(Self { data, database: database.to_owned() })
    }
}

impl UserFiles {
    pub(super) fn find() -> Self {
        if let Some(named) = path("ATTACHE_CONFIG") {
            return Self { folder: named.parent().map(Path::to_owned), files: vec![named] };
        }
        let folder =
            etcetera::choose_base_strategy().ok().map(|base| base.config_dir().join("attache"));
        Self { files: folder.as_deref().map(existing_files).unwrap_or_default(), folder }
    }
}

/// Where `attache read` keeps what it can make again, if the user has a home folder.
pub(crate) fn cache_folder() -> Option<PathBuf> {
    Some(etcetera::choose_base_strategy().ok()?.cache_dir().join("attache").join("read"))
}

fn path(name: &str) -> Option<PathBuf> {
    std::env::var_os(name).filter(|value| !value.is_empty()).map(PathBuf::from)
}

/// An empty variable counts as unset.
pub(crate) fn variable(name: &str) -> Option<String> {
    std::env::var(name).ok().filter(|value| !value.trim().is_empty())
}

/// The addresses that the providers' own tools take from the environment.
pub(super) fn base_urls() -> BTreeMap<String, ProviderSettings> {
    let sources = [
        ("anthropic", variable("ANTHROPIC_BASE_URL"), "/v1"),
        ("openai", variable("OPENAI_BASE_URL"), ""),
        ("google", variable("GOOGLE_GEMINI_BASE_URL"), "/v1beta"),
        ("openrouter", variable("OPENROUTER_BASE_URL"), ""),
        ("ollama", variable("OLLAMA_HOST").map(|host| ollama_url(&host)), "/v1"),
    ];
    let provider = |(name, url, version): (&str, Option<String>, &str)| {
        let base_url =
            format!("{}{version}", url?.trim().trim_end_matches('/').trim_end_matches(version));
        Some((name.to_owned(), ProviderSettings { base_url: Some(base_url), ..Default::default() }))
    };
    sources.into_iter().filter_map(provider).collect()
}

/// Ollama takes a bare host, with or without a port.
fn ollama_url(host: &str) -> String {
    match host.rsplit(']').next() {
        _ if host.contains("://") => host.to_owned(),
        Some(end) if end.contains(':') => format!("http://{host}"),
        _ => format!("http://{host}:{OLLAMA_PORT}"),
    }
}

pub(super) fn keys(catalogue: &Catalogue) -> BTreeMap<String, Secret> {
    let names = catalogue
        .providers()
        .into_iter()
        .filter_map(|provider| catalogue.route(&format!("{provider}/any")).ok()?.api_key_env);
    let key = |name: String| {
        let value = variable(&name)
            .or_else(|| variable("GOOGLE_API_KEY").filter(|_| name == "GEMINI_API_KEY"))?;
        Some((name, Secret::new(&value)))
    };
    names.filter_map(key).collect()
}
