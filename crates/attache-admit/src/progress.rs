//! How far a long read has come.

use std::sync::Arc;

use attache_model::{DisplayName, Unit};

/// A step in the reading of one file.
#[derive(Debug, Clone, Copy)]
pub struct Progress<'a> {
    /// The file.
    pub name: &'a DisplayName,
    /// How many units have been read.
    pub done: u64,
    /// How many there are, if that is known yet.
    pub total: Option<u64>,
    /// What is being counted.
    pub unit: Unit,
}

pub(crate) type OnProgress = Arc<dyn Fn(Progress<'_>) + Send + Sync>;
