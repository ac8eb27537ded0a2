//! Times in a recording, written in seconds.

use std::fmt;
use std::time::Duration;

use serde::{Deserialize, Serialize};

/// A stretch of a recording, or one instant of it, in milliseconds from its start.
#[derive(Debug, Clone, Copy, PartialEq, Eq, Serialize, Deserialize)]
#[cfg_attr(feature = "schema", derive(schemars::JsonSchema))]
pub struct Moment {
    /// Where it begins.
    pub start: u32,
    /// Where it ends, which for an instant is where it begins.
    pub end: u32,
}

impl Moment {
    /// Reads seconds, as in `12` or `12-15.5`. An `s` may follow a number.
    pub fn parse(text: &str) -> Option<Self> {
        let milliseconds = |text: &str| {
            let seconds = text.trim().trim_end_matches('s').trim_end().parse::<f64>().ok()?;
            let time = Duration::try_from_secs_f64((seconds * 1000.0).round() / 1000.0).ok()?;
            u32::try_from(time.as_millis()).ok()
        };
        let (start, end) = text.split_once('-').unwrap_or((text, text));
        let (start, end) = (milliseconds(start)?, milliseconds(end)?);
        (start <= end).then_some(Self { start, end })
    }

    /// One instant.
    pub fn instant(milliseconds: u32) -> Self {
        Self { start: milliseconds, end: milliseconds }
    }
}

/// As [`Moment::parse`] reads it.
impl fmt::Display for Moment {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        let seconds = |milliseconds| f64::from(milliseconds) / 1000.0;
        write!(f, "{}", seconds(self.start))?;
        if self.end == self.start { Ok(()) } else { write!(f, "-{}", seconds(self.end)) }
    }
}
