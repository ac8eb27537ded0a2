//! Why a model could not be reached, or did not answer. No message reveals a key.

use attache_model::{Code, Explain, Remedy};
use attache_wire::{Cause, Failure, Route, RouteError};

/// A failure to get an answer.
#[derive(Debug, Clone, PartialEq, thiserror::Error)]
#[allow(missing_docs, reason = "the messages document the variants")]
pub enum ProviderError {
    #[error(transparent)]
    Route(#[from] RouteError),
    #[error("no model is set")]
    NoModel,
    #[error("{model} needs a key, and {variable} is not set")]
    NoKey { model: String, variable: String },
    #[error("{model} failed: {failure}")]
    Failed { model: String, failure: Box<Failure> },
}

impl ProviderError {
    /// The error for a request on `route` that was not answered.
    pub fn failed(route: &Route, failure: Failure) -> Self {
        Self::Failed { model: route.id(), failure: failure.into() }
    }

    /// What the provider said, if it got as far as being asked.
    pub fn failure(&self) -> Option<&Failure> {
        match self {
            Self::Failed { failure, .. } => Some(failure),
            _ => None,
        }
    }
}

impl Explain for ProviderError {
    fn code(&self) -> Code {
        match self {
            Self::Route(_) => Code::UnknownModel,
            Self::NoModel => Code::NoModel,
            Self::NoKey { .. } => Code::NoKey,
            Self::Failed { failure, .. } => match failure.cause {
                Cause::Transient { .. } | Cause::Unreachable => Code::ProviderUnavailable,
                Cause::Credentials => Code::ProviderUnauthorized,
                Cause::NotFound => Code::UnknownModel,
                Cause::Quota => Code::ProviderQuota,
                Cause::ContextLength => Code::ContextLength,
                Cause::NoVision => Code::UnsupportedCapability,
                _ => Code::ProviderError,
            },
        }
    }

    fn remedies(&self) -> Vec<Remedy> {
        let advice = |text: &str| Remedy::advice(text);
        let choose_model = Remedy::ChooseModel { needs_vision: false };
        match self {
            Self::Route(_) => vec![choose_model, advice("add the provider to your attache.json")],
            Self::NoModel => vec![
                advice("set ANTHROPIC_API_KEY, OPENAI_API_KEY or GEMINI_API_KEY"),
                choose_model,
                Remedy::Preview,
            ],
            Self::NoKey { variable, .. } => {
                vec![advice(&format!("set {variable}")), Remedy::Preview]
            }
            Self::Failed { failure, .. } => match failure.cause {
                Cause::Transient { .. } | Cause::Unreachable => {
                    vec![Remedy::Retry, advice("check that the provider can be reached")]
                }
                Cause::Credentials => vec![advice("check the provider's key")],
                Cause::NotFound => {
                    vec![advice("check the model's name and the provider's base_url")]
                }
                Cause::Quota => vec![advice("check the account's credit and limits"), choose_model],
                Cause::ContextLength => vec![advice("send a shorter prompt")],
                Cause::NoVision => vec![
                    Remedy::ChooseModel { needs_vision: true },
                    advice("start llama.cpp with --mmproj"),
                ],
                _ => vec![advice("check the provider's settings"), choose_model],
            },
        }
    }
}
