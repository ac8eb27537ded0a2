//! A folder as text.

use std::path::Path;

use super::{Refusal, TextLimits, text};
use crate::name::displayable;
use crate::part::Extent;

/// The folder's own entries, folders first, as many as fit the limits; and a note if not all do.
pub(super) fn list(folder: &Path, limits: TextLimits) -> Result<(String, Option<Extent>), Refusal> {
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
    let shown = text::select(&all, None)?.head(limits);
    let count = shown.line_count();
    let extent =
        (count < entries.len()).then_some(Extent::FirstEntries { count, total: entries.len() });
    Ok((shown.text.to_owned(), extent))
}
