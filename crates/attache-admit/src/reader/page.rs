//! Pages of plain text: which lines one holds, and where the next begins.

use std::ops::RangeInclusive;

use attache_model::{Extent, Part, Selection, Span, TextPart, Unit};

use super::Reading;
use crate::admit::Admitted;
use crate::error::AdmitErrorKind;

/// `content`, and what follows it up to line `last`, or else up to the end.
pub(super) fn reading(content: Admitted, last: Option<usize>) -> Reading {
    let next = match content.parts.first() {
        Some(Part::Document(document)) => document.view.next,
        Some(Part::File(file)) => after(file, last),
        _ => None,
    };
    Reading { content, next }
}

/// Cuts an attached text down to `lines`, counted as in its source.
pub(super) fn of_attached(
    mut file: TextPart,
    lines: Option<Span>,
) -> Result<Reading, AdmitErrorKind> {
    let held = lines_held(&file);
    let reach = Span::new(*held.start(), *held.end());
    let Span { start: first, end } = lines.unwrap_or(reach);
    if first != reach.start && !held.contains(&first) {
        return Err(AdmitErrorKind::OutOfReach { reach, unit: Unit::Lines });
    }
    let last = end.unwrap_or(usize::MAX).max(first).min(*held.end());
    if (first..=last) != held {
        let total = total_lines(&file).unwrap_or(*held.end());
        let within = Span::new(first - reach.start + 1, last - reach.start + 1);
        file.text = lines_of(&file.text, within).to_owned();
        file.extent = Some(Extent::Lines { first, last, total });
    }
    Ok(reading(Part::File(file).into(), reach.end))
}

/// Which lines of its source a text holds.
pub(super) fn lines_held(file: &TextPart) -> RangeInclusive<usize> {
    let first = file.first_line();
    first..=first.saturating_add(file.text.lines().count()) - 1
}

/// Those lines of `text`.
pub(super) fn lines_of(text: &str, Span { start, end }: Span) -> &str {
    let offset_after = |lines| text.split_inclusive('\n').take(lines).map(str::len).sum();
    let from: usize = offset_after(start.saturating_sub(1));
    &text[from..end.map_or(text.len(), offset_after).max(from)]
}

fn total_lines(file: &TextPart) -> Option<usize> {
    match file.extent? {
        Extent::Lines { total, .. }
        | Extent::LastLines { total, .. }
        | Extent::StartOfLine { total, .. }
        | Extent::PartOfLine { total, .. }
        | Extent::FirstEntries { total, .. } => Some(total),
        Extent::LastBytes { .. } => None,
    }
}

fn after(file: &TextPart, last: Option<usize>) -> Option<Selection> {
    let from_line =
        |start| Selection { lines: Some(Span { start, end: None }), ..Selection::default() };
    if let Some(Extent::PartOfLine { line, last, length, .. }) = file.extent
        && last < length
    {
        return Some(Selection { column: Some(last + 1), ..from_line(line) });
    }
    let shown = *lines_held(file).end();
    (shown < last.or(total_lines(file))?).then(|| from_line(shown + 1))
}
