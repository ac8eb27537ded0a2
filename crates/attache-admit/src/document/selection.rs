//! Checks a selection against a document, and against the range that its user attached.

use std::ops::RangeInclusive;

use attache_model::document::Overview;
use attache_model::{Span, Unit};

use crate::error::AdmitErrorKind;

/// The numbers of the sections that `pages` chooses.
pub(crate) fn sections_of(
    overview: &Overview,
    pages: Option<Span>,
    reach: Option<Span>,
) -> Result<RangeInclusive<usize>, AdmitErrorKind> {
    match overview.kind.unit() {
        Unit::Lines if pages.is_some_and(|pages| pages.start != 1) => {
            Err(AdmitErrorKind::NoPages { kind: overview.kind })
        }
        Unit::Lines => Ok(1..=1),
        unit => resolve(pages, reach, overview.sections, unit),
    }
}

/// The numbers that `wanted` chooses out of `total`. It may end past the last, but not start there.
pub(super) fn resolve(
    wanted: Option<Span>,
    reach: Option<Span>,
    total: usize,
    unit: Unit,
) -> Result<RangeInclusive<usize>, AdmitErrorKind> {
    let span = wanted.or(reach).unwrap_or(Span::ALL);
    if span.start == 0 || span.start > total.max(1) || span.end.is_some_and(|end| end < span.start)
    {
        return Err(AdmitErrorKind::invalid_range(span, total, unit));
    }
    if let Some(reach) = reach.filter(|reach| !reach.contains(span.start)) {
        return Err(AdmitErrorKind::OutOfReach { reach, unit });
    }
    let ends = [span.end, reach.and_then(|reach| reach.end)];
    Ok(span.start..=ends.into_iter().flatten().fold(total.max(1), usize::min))
}
