//! Test support: fixture builders, and a scripted provider that is strict about what it accepts.
//!
//! It shares no code with the product, so it can catch the product's mistakes.

pub mod containers;
pub mod images;
pub mod provider;
#[cfg(feature = "terminal")]
pub mod terminal;

use std::path::PathBuf;
use std::time::{Duration, Instant};

/// A folder of the corpus that `ATTACHE_CORPUS` names. A test that calls this is marked `#[ignore]`
/// and has `corpus` in its path, so that a run without one can skip it by name.
pub fn corpus(folder: &str) -> PathBuf {
    let root =
        PathBuf::from(std::env::var_os("ATTACHE_CORPUS").expect("ATTACHE_CORPUS is not set"));
    let found = [root.join(folder), root.join("corpus").join(folder)]
        .into_iter()
        .find(|path| path.is_dir());
    found.unwrap_or_else(|| panic!("ATTACHE_CORPUS has no {folder}"))
}

/// The files in a folder, by name.
pub fn files_in(folder: &std::path::Path) -> Vec<PathBuf> {
    let mut files: Vec<_> = folder.read_dir().unwrap().map(|entry| entry.unwrap().path()).collect();
    files.sort();
    files
}

/// Every file below a folder, or none if it does not exist.
pub fn files_below(folder: &std::path::Path) -> Vec<PathBuf> {
    let entries = if folder.is_dir() { files_in(folder) } else { Vec::new() };
    entries
        .into_iter()
        .flat_map(|path| if path.is_dir() { files_below(&path) } else { vec![path] })
        .collect()
}

/// Whether `needle` occurs in `haystack`.
pub fn contains(haystack: &[u8], needle: impl AsRef<[u8]>) -> bool {
    haystack.windows(needle.as_ref().len()).any(|window| window == needle.as_ref())
}

/// Waits for something that must happen, and fails the test if it never does.
#[track_caller]
pub fn eventually(what: &str, mut happened: impl FnMut() -> bool) {
    let start = Instant::now();
    while !happened() {
        assert!(start.elapsed() < Duration::from_secs(60), "timed out waiting until {what}");
        std::thread::sleep(Duration::from_millis(5));
    }
}
