//! Ranges of lines or pages, in the spellings that editors and code hosts use.

use std::fmt;

use serde::{Deserialize, Serialize};

/// Lines, pages or the like, counted from 1 and with both ends included. Admission refuses a span
/// that is empty or starts past the end.
#[derive(Debug, Clone, Copy, PartialEq, Eq, Serialize, Deserialize)]
#[cfg_attr(feature = "schema", derive(schemars::JsonSchema))]
pub struct Span {
    /// The first.
    pub start: usize,
    /// The last, or `None` for the end of the file.
    pub end: Option<usize>,
}

impl Span {
    /// Everything.
    pub const ALL: Self = Self { start: 1, end: None };

    /// From `start` to `end`.
    pub fn new(start: usize, end: usize) -> Self {
        Self { start, end: Some(end) }
    }

    /// Splits `a.js:10-20`, `a.js#L10-L20`, `a.js#10-20` or `a.js#L9:15` into path and span.
    pub fn split_suffix(text: &str) -> Option<(&str, Self)> {
        ['#', ':'].into_iter().find_map(|separator| {
            let (path, span) = text.rsplit_once(separator).filter(|(path, _)| !path.is_empty())?;
            Some((path, Self::parse(span)?))
        })
    }

    /// Reads `10`, `10-`, `10-20`, `L10-L20` or `L9:15`.
    pub fn parse(text: &str) -> Option<Self> {
        let number = |text: &str| {
            let digits = text.strip_prefix('L').unwrap_or(text);
            digits.starts_with(|c: char| c.is_ascii_digit()).then(|| digits.parse().ok())?
        };
        match text.split_once(['-', ':']).unwrap_or((text, text)) {
            (start, "") if text.ends_with('-') => Some(Self { start: number(start)?, end: None }),
            (start, end) => Some(Self::new(number(start)?, number(end)?)),
        }
    }

    /// Whether `number` lies in it.
    pub fn contains(self, number: usize) -> bool {
        number >= self.start && self.end.is_none_or(|end| number <= end)
    }
}

/// As [`Span::parse`] reads it.
impl fmt::Display for Span {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        match self.end {
            Some(end) if end == self.start => write!(f, "{end}"),
            Some(end) => write!(f, "{}-{end}", self.start),
            None => write!(f, "{}-", self.start),
        }
    }
}
