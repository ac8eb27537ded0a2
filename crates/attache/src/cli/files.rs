//! Tells the files that follow `-f`, as a shell's `*.png` gives them, from the prompt's words.

use std::ffi::OsString;
use std::path::{Path, is_separator};

use clap::ArgMatches;

use super::PromptArgs;

/// The parser gives `-f` every word up to the next option. This hands the prompt its own back.
pub(super) fn separate(args: &mut PromptArgs, matches: &ArgMatches) {
    let positions = |id| matches.indices_of(id).into_iter().flatten();
    let mut words: Vec<_> = positions("prompt").zip(args.prompt.drain(..)).collect();
    let mut file_positions = positions("files");
    args.files.clear();
    for values in matches.get_occurrences::<OsString>("files").into_iter().flatten() {
        let values: Vec<_> = values.collect();
        let files = 1 + leading_files(&values[1..]);
        for (number, (value, position)) in values.into_iter().zip(&mut file_positions).enumerate() {
            if number < files {
                args.files.push(value.clone());
            } else {
                words.push((position, value.to_string_lossy().into_owned()));
            }
        }
    }
    words.sort();
    args.prompt = words.into_iter().map(|(_, word)| word).collect();
}

/// How many of the first words name files. A bare folder, or a mistyped file name, counts only between
/// files, since a prompt may well start with a word such as `test` or `v1.2`.
fn leading_files(words: &[&OsString]) -> usize {
    let paths = || words.iter().map(Path::new);
    let exists = |path: &Path| path.symlink_metadata().is_ok();
    let is_spelled_like_file = |path: &Path| {
        path.extension().is_some_and(|extension| !extension.is_empty())
            && !path.to_string_lossy().contains(char::is_whitespace)
    };
    let is_bare_folder =
        |path: &Path| path.is_dir() && !path.to_string_lossy().ends_with(is_separator);
    let candidates = paths().take_while(|path| exists(path) || is_spelled_like_file(path)).count();
    let last_file =
        paths().take(candidates).rposition(|path| exists(path) && !is_bare_folder(path));
    last_file.map_or(0, |at| at + 1)
}
