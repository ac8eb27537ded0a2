//! What a host is reached with: its key, and how long to wait for it.

use std::fmt;
use std::time::Duration;

/// How long to wait for providers.
#[derive(Debug, Clone, Copy, PartialEq, Eq)]
pub struct Timeouts {
    /// For a connection. Default: 10 seconds.
    pub connect: Duration,
    /// For the next byte of an answer. Default: 5 minutes, since local models can be slow to start.
    pub idle: Duration,
    /// Before the first retry. Each later wait is twice as long, and any may be up to doubled at random. Default: half a second.
    pub first_retry: Duration,
}

/// A key. It has no display form, so it cannot slip into a message.
#[derive(Clone, PartialEq, Eq)]
pub struct Secret(pub(crate) String);

impl Default for Timeouts {
    fn default() -> Self {
        Self {
            connect: Duration::from_secs(10),
            idle: Duration::from_secs(300),
            first_retry: Duration::from_millis(500),
        }
    }
}

impl Secret {
    /// Wraps a key, without the white space that copying one often brings along.
    pub fn new(key: &str) -> Self {
        Self(key.trim().to_owned())
    }
}

impl fmt::Debug for Secret {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.write_str("Secret(..)")
    }
}
