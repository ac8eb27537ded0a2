"""Codex and OpenCode, set up to talk to one loopback address and nothing else."""

import json
import socket
from pathlib import Path

from harness import ROOT, Harness

PEERS = ROOT / "target" / "peers" / "node_modules"


def require_isolation() -> None:
    if [name for _, name in socket.if_nameindex()] != ["lo"]:
        raise SystemExit("run this through checks/with-peers.sh, which leaves it only loopback")


class Codex:
    name = "Codex"

    def __init__(self, harness: Harness, url: str) -> None:
        # The native program, so that the start of npm's launcher is not counted against it.
        self.program = str(next(PEERS.glob("@openai/codex-*/vendor/*/bin/codex")))
        home = harness.home / ".codex"
        home.mkdir(exist_ok=True)
        (home / "config.toml").write_text(f"""
            model = "vision"
            model_provider = "local"
            check_for_update_on_startup = false
            analytics.enabled = false
            feedback.enabled = false
            [model_providers.local]
            name = "local"
            base_url = "{url}/v1"
            wire_api = "responses"
        """)
        self.env = harness.env

    def command(self, files: list[Path], resume: bool = False) -> list[str]:
        start = ["exec", "--skip-git-repo-check", *(["resume", "--last"] if resume else [])]
        return [self.program, *start, "Describe", *(f"--image={file}" for file in files)]


class OpenCode:
    name = "OpenCode"

    def __init__(self, harness: Harness, url: str) -> None:
        self.program = str(min(PEERS.glob("opencode-*-*/bin/opencode")))
        model = {"attachment": True, "modalities": {"input": ["text", "image"], "output": ["text"]}}
        provider = {
            "npm": "@ai-sdk/openai-compatible",
            "options": {"baseURL": f"{url}/v1"},
            "models": {"vision": model},
        }
        config = {"model": "local/vision", "provider": {"local": provider}, "share": "disabled"}
        self.env = harness.env | {
            "OPENCODE_CONFIG_CONTENT": json.dumps(config),
            "OPENCODE_DISABLE_AUTOUPDATE": "1",
            "OPENCODE_DISABLE_MODELS_FETCH": "1",
            "OPENCODE_DISABLE_DEFAULT_PLUGINS": "1",
        }

    def command(self, files: list[Path], resume: bool = False) -> list[str]:
        session = ["--continue"] if resume else ["--title=Check"]
        return [self.program, "run", "Describe", *session, *(f"--file={file}" for file in files)]
