//! Paths as terminals paste and drop them.

use std::borrow::Cow;
use std::path::{Path, PathBuf};

use super::{spelling, uri};

/// No drop of files is this long, so a large paste of text costs no look-ups.
const MAX_PASTE_BYTES: usize = 64 << 10;

/// What a pasted path is relative to.
#[derive(Debug, Clone, Default)]
#[allow(missing_docs, reason = "a field has a comment where its name is not enough")]
pub struct PasteContext {
    pub cwd: PathBuf,
    /// What `~` stands for.
    pub home: Option<PathBuf>,
    /// Under WSL, the folder in which Windows drives are mounted.
    pub drive_mounts: Option<PathBuf>,
}

impl PasteContext {
    /// The regular files that a paste names, if it names nothing else. Otherwise it is text.
    pub fn pasted_files(&self, paste: &str) -> Option<Vec<PathBuf>> {
        if paste.len() > MAX_PASTE_BYTES {
            return None;
        }
        let mut files = Vec::new();
        for line in paste.split(['\n', '\r']).map(str::trim).filter(|line| !line.is_empty()) {
            files.extend(self.files_in(line)?);
        }
        (!files.is_empty()).then_some(files)
    }

    fn files_in(&self, line: &str) -> Option<Vec<PathBuf>> {
        let all = |words: Vec<String>| {
            words.iter().map(|word| self.file(word)).collect::<Option<Vec<_>>>()
        };
        // The marker at the end survives only if no `#` comment swallowed the rest of the line.
        let split = |line: &str| {
            let mut words = shlex::split(&format!("{line} ."))?;
            (words.pop()? == ".").then_some(words)
        };
        // PowerShell drops a path as a command to call.
        let as_windows = || split(&line.strip_prefix("& ").unwrap_or(line).replace('\\', "/"));
        (self.file(line).map(|file| vec![file]))
            .or_else(|| all(split(line)?))
            .or_else(|| all(as_windows()?))
            .filter(|files| !files.is_empty())
    }

    fn file(&self, word: &str) -> Option<PathBuf> {
        let path = if uri::is_url(word) {
            let (path, _) = uri::parse_file(word).ok()?;
            self.through_wsl(path.to_string_lossy().trim_start_matches('/')).unwrap_or(path)
        } else if let Some(rest) = word.strip_prefix("~/") {
            self.home.as_ref()?.join(rest)
        } else {
            self.through_wsl(word).unwrap_or_else(|| self.cwd.join(word))
        };
        spelling::locate(&path).filter(|path| path.is_file())
    }

    /// Where a Windows drive path, or a UNC path into the distribution, lies under WSL.
    fn through_wsl(&self, word: &str) -> Option<PathBuf> {
        let mounts = self.drive_mounts.as_ref()?;
        let word = word.replace('\\', "/");
        let mut steps = word.split('/').filter(|step| !step.is_empty());
        let root = match steps.next()?.to_ascii_lowercase().as_bytes() {
            [drive @ b'a'..=b'z', b':'] => mounts.join(char::from(*drive).to_string()),
            b"wsl$" | b"wsl.localhost" => {
                steps.next().map(|_distribution| Path::new("/").to_owned())?
            }
            _ => return None,
        };
        Some(steps.fold(root, |path, step| path.join(step)))
    }
}

/// Turns CRLF and lone CR line ends into LF.
pub fn unix_newlines(text: &str) -> Cow<'_, str> {
    if text.contains('\r') {
        text.replace("\r\n", "\n").replace('\r', "\n").into()
    } else {
        text.into()
    }
}
