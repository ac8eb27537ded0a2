//! Clipboards that are reached through a program.

use std::process::Command;

use attache_engine::content::run_helper;

use super::{Backend, MAX_BYTES, TIMEOUT};

// Each script lists media types when it is given none, and else prints that type's bytes as base64.
const MACOS_SCRIPT: &str = include_str!("macos.js");
const WINDOWS_SCRIPT: &str = include_str!("windows.ps1");

#[derive(Clone, Copy)]
pub(super) enum Helper {
    WlPaste,
    Xclip,
    Osascript,
    PowerShell,
}

impl Helper {
    /// `media_type` is one of our own constants, never text from the clipboard.
    fn run(self, media_type: Option<&str>) -> Option<Vec<u8>> {
        let script;
        let (program, arguments) = match (self, media_type) {
            (Self::WlPaste, None) => ("wl-paste", vec!["--list-types"]),
            (Self::WlPaste, Some(wanted)) => ("wl-paste", vec!["--no-newline", "--type", wanted]),
            (Self::Xclip, wanted) => {
                ("xclip", vec!["-selection", "clipboard", "-t", wanted.unwrap_or("TARGETS"), "-o"])
            }
            (Self::Osascript, wanted) => (
                "osascript",
                vec!["-l", "JavaScript", "-e", MACOS_SCRIPT, wanted.unwrap_or_default()],
            ),
            (Self::PowerShell, wanted) => {
                script = format!("$wanted = '{}'; {WINDOWS_SCRIPT}", wanted.unwrap_or_default());
                (
                    "powershell.exe",
                    vec!["-NoProfile", "-NonInteractive", "-STA", "-Command", &script],
                )
            }
        };
        let output = run_helper(Command::new(program).args(arguments), TIMEOUT, MAX_BYTES).ok()?;
        output.status.success().then_some(output.stdout)
    }
}

impl Backend for Helper {
    fn offered(&self) -> Option<Vec<String>> {
        Some(
            String::from_utf8_lossy(&self.run(None)?)
                .lines()
                .map(|line| line.trim().to_owned())
                .collect(),
        )
    }

    fn read(&self, media_type: &str) -> Option<Vec<u8>> {
        let output = self.run(Some(media_type))?;
        match self {
            Self::WlPaste | Self::Xclip => Some(output),
            Self::Osascript | Self::PowerShell => {
                base64_simd::forgiving_decode_to_vec(&output).ok()
            }
        }
    }
}
