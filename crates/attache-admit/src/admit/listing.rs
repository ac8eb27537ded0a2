//! A folder as text.

use std::path::Path;

use attache_model::{Extent, Span, displayable};

use super::text::{after_lines, check_range, count_lines, first_lines};
use crate::error::AdmitErrorKind;
use crate::rules::TextLimits;

/// The folder's own entries, one a line and folders first: as many of `range` as fit the limits,
/// and a note if that is not all.
pub(super) fn list(
    folder: &Path,
    range: Option<Span>,
    limits: TextLimits,
) -> Result<(String, Option<Extent>), AdmitErrorKind> {
    let mut entries = Vec::new();
    for entry in folder.read_dir()? {
        let entry = entry?;
        let name = displayable(&entry.file_name().to_string_lossy(), 255);
        entries.push((!entry.file_type()?.is_dir(), name.to_lowercase(), name));
    }
    entries.sort();
    let lines = entries
        .iter()
        .flat_map(|(is_file, _, name)| [name.as_str(), if *is_file { "\n" } else { "/\n" }]);
    let all: String = lines.collect();
    let total = entries.len();
    let range = range.unwrap_or(Span::ALL);
    check_range(range, total)?;
    let selected =
        after_lines(&all, range.start - 1)..after_lines(&all, range.end.unwrap_or(total));
    let shown = first_lines(&all[selected], limits);
    let count = count_lines(shown);
    let extent = match range.start {
        1 => (count < total).then_some(Extent::FirstEntries { count, total }),
        first => Some(Extent::Lines { first, last: first + count - 1, total }),
    };
    Ok((shown.to_owned(), extent))
}
