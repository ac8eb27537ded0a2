//! A folder as text.

use std::path::Path;

use attache_model::{Extent, Span, displayable};

use super::{TextLimits, text};
use crate::error::AdmitErrorKind;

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
    let shown = text::select(&all, range)?.head(limits);
    let count = shown.line_count();
    let total = entries.len();
    let extent = match range.map_or(1, |range| range.start) {
        1 => (count < total).then_some(Extent::FirstEntries { count, total }),
        first => Some(Extent::Lines { first, last: first + count - 1, total }),
    };
    Ok((shown.text.to_owned(), extent))
}
