//! Tests of the public interface.

#![allow(clippy::unwrap_used, reason = "a test fails by panicking")]

mod cut_short;
mod documents;
mod files;
mod inline;
mod long_text;
mod mentions;
mod names;
mod packer;
mod pastes;
mod refits;
mod requests;
mod secrets;
mod store;
mod text;

use std::path::PathBuf;

use attache_content::{AdmitError, Admitted, Admitter, Attachment, Explain, Options, Rules};
use proptest::test_runner::{Config, RngSeed};

/// A project folder, with room beside it for files that are outside.
struct Project {
    _parent: tempfile::TempDir,
    root: PathBuf,
    admitter: Admitter,
}

impl Project {
    fn new() -> Self {
        let parent = tempfile::tempdir().unwrap();
        std::fs::create_dir(parent.path().join("project")).unwrap();
        let admitter = Admitter::new(&parent.path().join("project"), Rules::default()).unwrap();
        Self { root: admitter.project().root().to_owned(), _parent: parent, admitter }
    }

    fn with(mut self, options: Options) -> Self {
        self.admitter = self.admitter.with(options);
        self
    }

    fn write(&self, name: &str, contents: impl AsRef<[u8]>) -> PathBuf {
        let path = self.root.join(name);
        std::fs::create_dir_all(path.parent().unwrap()).unwrap();
        std::fs::write(&path, contents).unwrap();
        path
    }

    /// Admits what `--file` would, relative to the root.
    fn attach(&self, argument: &str) -> Result<Admitted, AdmitError> {
        self.admitter.admit(Attachment::from_argument(self.root.join(argument).as_os_str()))
    }

    fn admit(&self, name: &str, contents: impl AsRef<[u8]>) -> Result<Admitted, AdmitError> {
        self.admitter.admit(Attachment::path(self.write(name, contents)))
    }
}

/// The parts as the model would read them.
fn shown(admitted: Result<Admitted, AdmitError>) -> String {
    admitted.unwrap().parts.iter().map(|part| part.to_text()).collect::<Vec<_>>().join("\n")
}

#[track_caller]
fn assert_refused<T: std::fmt::Debug>(result: Result<T, impl Explain>, code: &str, saying: &str) {
    let report = result.unwrap_err().report();
    assert!(report.code == code && report.to_string().contains(saying), "{report}");
}

fn seeded() -> Config {
    Config {
        cases: 300,
        rng_seed: RngSeed::Fixed(1),
        failure_persistence: None,
        ..Config::default()
    }
}
