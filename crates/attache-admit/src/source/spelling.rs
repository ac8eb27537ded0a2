//! Finds a file whose name is not quite spelled as it was given.

use std::path::{Path, PathBuf};

use attache_model::displayable;
use unicode_normalization::UnicodeNormalization;

/// The path itself if it exists, else the one file that it matches once Unicode spaces, quotes and
/// normal forms are folded. macOS puts a narrow no-break space in every screenshot's name.
pub(crate) fn locate(path: &Path) -> Option<PathBuf> {
    // Nothing real is this deep, and each level costs a stack frame.
    const MAX_DEPTH: usize = 64;
    if path.as_os_str().is_empty() || path.exists() {
        return Some(path.to_owned());
    }
    let wanted = fold(path.file_name()?.to_str()?);
    let parent = locate(path.parent().filter(|parent| parent.components().count() < MAX_DEPTH)?)?;
    // A name may also come back as it was displayed, without its hidden characters.
    let mut matches = names_in(&parent)
        .filter(|name| fold(name) == wanted || displayable(name, usize::MAX) == wanted);
    let only = matches.next().filter(|_| matches.next().is_none())?;
    Some(parent.join(only)).filter(|found| found.exists())
}

/// Up to three of `candidates` that look like `wanted`, best first.
pub(crate) fn near_matches(
    wanted: &Path,
    candidates: impl Iterator<Item = PathBuf>,
) -> Vec<String> {
    let name = |path: &Path| path.file_name().unwrap_or_default().to_string_lossy().to_lowercase();
    let wanted = name(wanted);
    let mut scored: Vec<_> = candidates
        .map(|path| (strsim::normalized_damerau_levenshtein(&wanted, &name(&path)), path))
        .filter(|(likeness, _)| *likeness >= 0.7)
        .collect();
    scored.sort_by(|a, b| b.0.total_cmp(&a.0).then_with(|| a.1.cmp(&b.1)));
    scored.dedup();
    scored.iter().take(3).map(|(_, path)| displayable(&path.to_string_lossy(), 1024)).collect()
}

/// The files beside `path` whose names look like its own.
pub(crate) fn near_siblings(path: &Path) -> Vec<String> {
    let parent = path.parent().unwrap_or(path);
    near_matches(path, names_in(parent).map(|name| parent.join(name)))
}

fn names_in(folder: &Path) -> impl Iterator<Item = String> + use<> {
    let folder = if folder.as_os_str().is_empty() { Path::new(".") } else { folder };
    folder
        .read_dir()
        .into_iter()
        .flatten()
        .filter_map(|entry| entry.ok()?.file_name().into_string().ok())
}

fn fold(name: &str) -> String {
    let plain = |c: char| match c {
        '\u{2018}' | '\u{2019}' => '\'',
        '\u{201C}' | '\u{201D}' => '"',
        c if c.is_whitespace() => ' ',
        c => c,
    };
    name.nfc().map(plain).collect()
}
