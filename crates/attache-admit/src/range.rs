//! Line ranges, in the spellings that editors and code hosts use.

/// One-based, inclusive lines. Admission refuses a range that is empty or starts past the end.
#[derive(Debug, Clone, Copy, PartialEq, Eq)]
#[allow(missing_docs, reason = "a field has a comment where its name is not enough")]
pub struct LineRange {
    pub start: usize,
    /// The last line, or `None` for the end of the file.
    pub end: Option<usize>,
}

impl LineRange {
    /// Splits `a.js:10-20`, `a.js#L10-L20`, `a.js#10-20` or `a.js#L9:15` into path and range.
    pub(crate) fn split_suffix(text: &str) -> Option<(&str, Self)> {
        ['#', ':'].into_iter().find_map(|separator| {
            let (path, range) = text.rsplit_once(separator).filter(|(path, _)| !path.is_empty())?;
            Some((path, Self::parse(range)?))
        })
    }

    /// Reads `10`, `10-`, `10-20`, `L10-L20` or `L9:15`.
    pub(crate) fn parse(text: &str) -> Option<Self> {
        let number = |text: &str| {
            let digits = text.strip_prefix('L').unwrap_or(text);
            digits.starts_with(|c: char| c.is_ascii_digit()).then(|| digits.parse().ok())?
        };
        match text.split_once(['-', ':']).unwrap_or((text, text)) {
            (start, "") if text.ends_with('-') => Some(Self { start: number(start)?, end: None }),
            (start, end) => Some(Self { start: number(start)?, end: Some(number(end)?) }),
        }
    }
}
