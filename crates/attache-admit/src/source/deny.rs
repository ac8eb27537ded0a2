//! Files that are never attached by accident.

use std::path::{Component, Path, PathBuf};
use std::sync::{Arc, OnceLock};

use ignore::gitignore::{Gitignore, GitignoreBuilder};

const BUILTIN: &str = "\
    .env .env.* .env-* .env_* .env~ *.env .envrc \
    !*.example !*.sample !*.template !*.dist !example.env !sample.env \
    id_rsa id_dsa id_ecdsa id_ed25519 id_*_sk *.pem *.key *.p12 *.pfx *.ppk *.jks *.keystore \
    .netrc _netrc .npmrc .pypirc .pgpass .htpasswd .git-credentials credentials.json \
    credentials.toml .credentials.json application_default_credentials.json \
    **/.aws/credentials **/.docker/config.json **/.kube/config **/.config/gh/hosts.yml \
    **/.gnupg/** **/.git/config";

/// Patterns, in `.gitignore` syntax and without regard to case, for files that hold secrets.
#[derive(Debug, Clone)]
pub struct Deny {
    builtin: bool,
    patterns: Vec<String>,
    /// Built on first use, so a prompt with no files never pays for it.
    matchers: Arc<OnceLock<Matchers>>,
}

#[derive(Debug)]
struct Matchers {
    /// Every pattern, for the path from the project's root.
    in_project: Gitignore,
    /// Those that name a file by its folder, for the whole path, since the project may be that folder.
    anywhere: Gitignore,
}

/// `.env` files other than examples, private keys and credential files.
impl Default for Deny {
    fn default() -> Self {
        Self { builtin: true, ..Self::nothing() }
    }
}

impl Deny {
    /// Denies no file.
    pub fn nothing() -> Self {
        Self { builtin: false, patterns: Vec::new(), matchers: Arc::default() }
    }

    /// Adds a pattern. One that starts with `!` allows what an earlier one denied.
    pub fn add(&mut self, pattern: &str) -> Result<(), String> {
        GitignoreBuilder::new("").add_line(None, pattern).map_err(|error| error.to_string())?;
        self.patterns.push(pattern.to_owned());
        self.matchers = Arc::default();
        Ok(())
    }

    /// The pattern that denies a file, given its path from the project's `root` or an absolute one.
    pub fn pattern_for(&self, root: &Path, path: &Path) -> Option<&str> {
        let Matchers { in_project, anywhere } = self.matchers.get_or_init(|| self.compile());
        let relative = names_along(path.strip_prefix(root).unwrap_or(path));
        let verdict = in_project
            .matched_path_or_any_parents(relative, false)
            .or(anywhere.matched(names_along(&root.join(path)), false));
        verdict.inner().filter(|_| verdict.is_ignore()).map(|glob| glob.original())
    }

    /// Whether text holds a PEM private key, whatever its file is called. Code that only names the
    /// header has no key after it.
    pub fn is_private_key(&self, text: &str) -> bool {
        const KEY_RUN: usize = 40;
        let has_body = |at: usize| {
            let after = &text.as_bytes()[at..text.len().min(at + 256)];
            after
                .split(|byte| !byte.is_ascii_alphanumeric() && !b"+/".contains(byte))
                .any(|run| run.len() >= KEY_RUN)
        };
        let first_line = text.trim_start().lines().next().unwrap_or_default();
        let mut headers = text
            .match_indices("PRIVATE KEY-----")
            .chain(text.match_indices("PRIVATE KEY BLOCK-----"));
        self.builtin
            && ((first_line.starts_with("-----BEGIN ") && first_line.contains("PRIVATE KEY"))
                || headers.any(|(at, _)| has_body(at)))
    }

    fn compile(&self) -> Matchers {
        let builtin = BUILTIN.split_whitespace().filter(|_| self.builtin);
        let added = self.patterns.iter().map(String::as_str);
        // An added `**/build/**` must not deny a whole project that lies below some `build`.
        let added_files =
            added.clone().filter(|pattern| pattern.starts_with('!') || !pattern.ends_with('*'));
        let by_folder = builtin.clone().chain(added_files).filter(|pattern| names_folder(pattern));
        Matchers { in_project: matcher(builtin.chain(added)), anywhere: matcher(by_folder) }
    }
}

/// Whether a pattern is of the form `**/folder/file`.
fn names_folder(pattern: &str) -> bool {
    pattern.trim_start_matches('!').strip_prefix("**/").is_some_and(|rest| rest.contains('/'))
}

fn matcher<'a>(mut patterns: impl Iterator<Item = &'a str>) -> Gitignore {
    let mut builder = GitignoreBuilder::new("");
    (builder.case_insensitive(true).map(drop))
        .and_then(|()| patterns.try_for_each(|pattern| builder.add_line(None, pattern).map(drop)))
        .and_then(|()| builder.build())
        .expect("each pattern was checked when it was added")
}

/// The path without its root, and without the folders that `..` leaves again.
fn names_along(path: &Path) -> PathBuf {
    let mut names = PathBuf::new();
    for step in path.components() {
        match step {
            Component::Normal(name) => names.push(name),
            Component::ParentDir => _ = names.pop(),
            Component::Prefix(_) | Component::RootDir | Component::CurDir => {}
        }
    }
    names
}
