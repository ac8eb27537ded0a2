//! Causes that providers state only in the words of a message.

use std::time::Duration;

use super::{Cause, seconds};

const CONTEXT: &[&str] = &[
    "prompt is too long",
    "context length",
    "context window",
    "context size",
    "context limit",
    "maximum number of tokens",
];

const STALE_REASONING: &[&str] =
    &["different conversation", "invalid `signature`", "thought signature"];

const ACCOUNT: &[&str] = &[
    "credit balance",
    "insufficient balance",
    "insufficient credit",
    "your quota",
    "current quota",
    "quota exceeded",
    "insufficient quota",
    "usage limit",
    "spend limit",
    "spending limit",
    "billing details",
    "billing account",
    "billing hard limit",
    "enable billing",
    "budget has been exceeded",
    "organization has been disabled",
];

const IMAGE_COUNT: &[&str] = &[
    "too many images",
    "too much media",
    "maximum number of images",
    "number of images exceeds",
    "image count",
    "image(s) may be provided",
    "images, exceeding",
    "supports one image",
    "supports only one image",
    "supports a single image",
];

/// The words after which a message gives the limit, and not the count that was sent.
const BEFORE_A_LIMIT: &[&str] = &["at most", "up to", "max", "limit", "supports", ">"];

/// A provider's message, in lower case.
pub(super) struct Wording(String);

impl Wording {
    pub(super) fn new(message: &str) -> Self {
        Self(message.to_lowercase())
    }

    pub(super) fn says(&self, phrases: &[&str]) -> bool {
        phrases.iter().any(|phrase| self.0.contains(phrase))
    }

    /// The cause of a refusal such as a 400.
    pub(super) fn refusal(&self) -> Option<Cause> {
        self.first_of([
            (CONTEXT, Cause::ContextLength),
            (STALE_REASONING, Cause::StaleReasoning),
            (&["api key"], Cause::Credentials),
            (ACCOUNT, Cause::Quota),
            (&["not a valid model", "unknown model", "invalid model"], Cause::NotFound),
        ])
    }

    /// The cause of a 500 that will not pass by itself.
    pub(super) fn server_error(&self) -> Option<Cause> {
        self.first_of([
            (&["mmproj"], Cause::NoVision),
            (&["exceeds the context length", "available context size"], Cause::ContextLength),
            (&["requires more system memory"], Cause::Other),
        ])
    }

    /// The cause, if the message is about how many images a request may hold.
    pub(super) fn image_count(&self) -> Option<Cause> {
        self.says(IMAGE_COUNT).then(|| match self.stated_limit() {
            Some(0) => Cause::NoVision,
            limit => Cause::TooManyImages { limit },
        })
    }

    /// The wait in a sentence such as "Please try again in 11.05s."
    pub(super) fn wait(&self) -> Option<Duration> {
        let (_, rest) = self.0.split_once("try again in ")?;
        let (number, unit) = rest.split_at(rest.find(char::is_alphabetic)?);
        match unit.split(|c: char| !c.is_alphabetic()).next()? {
            "ms" => Some(seconds(number)? / 1000),
            "s" | "seconds" => seconds(number),
            _ => None,
        }
    }

    fn stated_limit(&self) -> Option<u32> {
        let start = BEFORE_A_LIMIT.iter().filter_map(|words| self.0.find(words)).min()?;
        // A later sentence may hold any number, such as a request's id.
        let sentence = self.0[start..].split(". ").next()?.replace(',', "");
        sentence.split(|c: char| !c.is_alphanumeric()).find_map(|word| match word {
            "one" | "single" => Some(1),
            word => word.parse().ok(),
        })
    }

    fn first_of<const N: usize>(&self, causes: [(&[&str], Cause); N]) -> Option<Cause> {
        causes.into_iter().find(|(phrases, _)| self.says(phrases)).map(|(_, cause)| cause)
    }
}
