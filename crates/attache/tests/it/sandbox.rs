//! A project, a home folder and a provider for one test.

use std::io::Write;
use std::path::PathBuf;
use std::process::{Command, Output, Stdio};

use attache_testkit::files_below;
use attache_testkit::provider::Provider;
use serde_json::{Value, json};

pub(crate) struct Sandbox {
    _folder: tempfile::TempDir,
    pub home: PathBuf,
    pub project: PathBuf,
    pub data: PathBuf,
    pub provider: Provider,
}

/// How a command ended.
#[derive(Debug)]
pub(crate) struct Ended {
    pub code: Option<i32>,
    pub stdout: String,
    pub stderr: String,
}

impl Sandbox {
    pub(crate) fn new() -> Self {
        let folder = tempfile::tempdir().unwrap();
        let home = folder.path().canonicalize().unwrap();
        let sandbox = Self {
            project: home.join("project"),
            data: home.join("data"),
            home,
            provider: Provider::start(),
            _folder: folder,
        };
        std::fs::create_dir_all(sandbox.project.join(".git")).unwrap();
        sandbox.configure(json!({}));
        sandbox
    }

    /// Writes the user's file: the test providers, and `extra` on top.
    pub(crate) fn configure(&self, extra: Value) {
        let mut config =
            json!({ "model": "openai-chat/vision", "provider": self.provider.configuration() });
        config.as_object_mut().unwrap().extend(extra.as_object().unwrap().clone());
        self.write("../config/attache.json", config.to_string());
    }

    pub(crate) fn write(&self, name: &str, contents: impl AsRef<[u8]>) -> PathBuf {
        let path = self.project.join(name);
        std::fs::create_dir_all(path.parent().unwrap()).unwrap();
        std::fs::write(&path, contents).unwrap();
        path
    }

    pub(crate) fn command(&self, arguments: &[&str]) -> Command {
        self.program(env!("CARGO_BIN_EXE_attache"), arguments)
    }

    pub(crate) fn program(&self, program: &str, arguments: &[&str]) -> Command {
        let mut command = Command::new(program);
        command.args(arguments).current_dir(&self.project).env_clear();
        command
            .envs(std::env::vars_os().filter(|(name, _)| name == "PATH" || name == "SYSTEMROOT"));
        command
            .env("HOME", &self.home)
            .env("ATTACHE_DATA_DIR", &self.data)
            .env("ATTACHE_CONFIG", self.home.join("config/attache.json"));
        // No test may reach an Ollama that happens to be running.
        command.env("OLLAMA_HOST", self.provider.origin());
        command.stdin(Stdio::null()).stdout(Stdio::piped()).stderr(Stdio::piped());
        command
    }

    pub(crate) fn run(&self, arguments: &[&str]) -> Ended {
        self.command(arguments).output().unwrap().into()
    }

    pub(crate) fn pipe(&self, input: &[u8], arguments: &[&str]) -> Ended {
        let mut child = self.command(arguments).stdin(Stdio::piped()).spawn().unwrap();
        child.stdin.take().unwrap().write_all(input).unwrap();
        child.wait_with_output().unwrap().into()
    }

    /// The ids of the sessions, the latest first.
    pub(crate) fn sessions(&self) -> Vec<String> {
        self.run(&["session", "list", "--json"])
            .ok()
            .lines()
            .iter()
            .map(|session| session["id"].as_str().unwrap().to_owned())
            .collect()
    }

    pub(crate) fn objects(&self) -> Vec<PathBuf> {
        files_below(&self.data)
            .into_iter()
            .filter(|path| path.iter().any(|step| step == "objects"))
            .collect()
    }
}

impl From<Output> for Ended {
    fn from(output: Output) -> Self {
        let text = |bytes: Vec<u8>| String::from_utf8_lossy(&bytes).into_owned();
        Self {
            code: output.status.code(),
            stdout: text(output.stdout),
            stderr: text(output.stderr),
        }
    }
}

impl Ended {
    #[track_caller]
    pub(crate) fn ok(self) -> Self {
        assert_eq!(self.code, Some(0), "{self:?}");
        self
    }

    #[track_caller]
    pub(crate) fn fails(self, code: i32, saying: &[&str]) -> Self {
        assert!(
            self.code == Some(code) && saying.iter().all(|words| self.stderr.contains(words)),
            "{self:?}"
        );
        self
    }

    pub(crate) fn lines(&self) -> Vec<Value> {
        self.stdout.lines().map(|line| serde_json::from_str(line).unwrap()).collect()
    }
}
