"""Runs the built binary beside the scripted provider, in folders of its own, on loopback."""

import base64
import json
import os
import subprocess
import tempfile
from contextlib import ExitStack
from pathlib import Path
from typing import Self

import requests

ROOT = Path(__file__).resolve().parent.parent
SAMPLES = ROOT / "samples"
TOKEN = "check-token"
APIS = ["openai-chat", "openai-responses", "anthropic", "gemini"]


class Harness(ExitStack):
    """Everything that it starts is stopped when the `with` block ends."""

    def __init__(self, profile: str = "debug") -> None:
        super().__init__()
        self.build = ROOT / "target" / profile
        self.binary = str(self.build / "attache")
        self.http = requests.Session()
        self.http.trust_env = False
        self.http.headers["authorization"] = f"Bearer {TOKEN}"

    def __enter__(self) -> Self:
        self.home = Path(self.enter_context(tempfile.TemporaryDirectory())).resolve()
        self.project = self.home / "project"
        (self.project / ".git").mkdir(parents=True)
        self.env = {"PATH": os.environ["PATH"], "HOME": str(self.home), "ATTACHE_TOKEN": TOKEN}
        self.provider = self.listen(str(self.build / "examples" / "scripted-provider"))[1]
        self.env["OLLAMA_HOST"] = self.provider
        self.configure()
        return self

    def configure(self, **extra: object) -> None:
        models = {
            "vision": {"input": ["text", "image"], "context": 10_000_000},
            "blind": {"input": ["text"]},
        }
        base_url = f"{self.provider}/v1"
        providers = {api: {"api": api, "base_url": base_url, "models": models} for api in APIS}
        path = self.home / ".config" / "attache" / "attache.json"
        path.parent.mkdir(parents=True, exist_ok=True)
        path.write_text(json.dumps({"model": "anthropic/vision", "provider": providers, **extra}))

    def listen(self, *command: str, log: int | None = None) -> tuple[subprocess.Popen[str], str]:
        """Starts a program that prints its address, and gives both."""
        pipe = subprocess.PIPE
        process = subprocess.Popen(
            command, cwd=self.project, env=self.env, stdin=pipe, stdout=pipe, stderr=log, text=True
        )
        self.enter_context(process)
        self.callback(process.terminate)
        return process, process.stdout.readline().strip()

    def proxy(self, log: int | None = None) -> str:
        """Starts the proxy in front of the provider, and gives its address."""
        return self.listen(self.binary, "proxy", "--upstream", self.provider, log=log)[1]

    def attache(self, *arguments: str) -> str:
        command = [self.binary, *arguments]
        return subprocess.check_output(
            command, cwd=self.project, env=self.env, stdin=subprocess.DEVNULL, text=True
        )

    def control(self, action: str, body: object) -> list[dict]:
        return self.http.post(f"{self.provider}/control/{action}", json=body).json()

    def script(self, *answers: dict) -> None:
        self.control("script", answers)

    def take(self, images: bool = True) -> list[dict]:
        """The requests that the provider has received since the last call."""
        received = self.control("take", {"images": images})
        for request in received:
            request["images"] = [base64.b64decode(image) for image in request["images"]]
        return received
