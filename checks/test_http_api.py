"""Generated requests against the OpenAPI document, and the manual's own examples."""

import os
import re
import shutil
import subprocess
import sys
import unittest

from harness import ROOT, SAMPLES, TOKEN, Harness

CHECKS = "not_a_server_error,content_type_conformance,response_schema_conformance"


class HttpApi(unittest.TestCase):
    def setUp(self):
        self.harness = self.enterContext(Harness())
        self.url = self.harness.listen(self.harness.binary, "serve")[1]

    def test_no_generated_request_is_a_server_error(self):
        session = self.harness.http.post(f"{self.url}/api/session").json()["data"]["id"]
        # The first pass tries made-up session ids, and the second gets past that look-up.
        for settings in ["", f'[parameters]\n"path.sessionID" = "{session}"\n']:
            (self.harness.project / "schemathesis.toml").write_text(settings)
            command = [
                *("schemathesis", "run", f"{self.url}/openapi.json", "--seed=1"),
                *("--max-examples=25", "--phases=examples,coverage,fuzzing", f"--checks={CHECKS}"),
                f"--header=Authorization: Bearer {TOKEN}",
                # An event stream never ends, and the session must outlive the run.
                "--exclude-path-regex=/(event|follow)$",
                *(["--exclude-name=DELETE /api/session/{sessionID}"] if settings else []),
            ]
            result = subprocess.run(
                command,
                cwd=self.harness.project,
                env=self.harness.env,
                capture_output=True,
                text=True,
            )
            self.assertEqual(result.returncode, 0, result.stdout + result.stderr)
        self.assertGreater(len(self.harness.take(images=False)), 0, "no prompt was accepted")

    def test_the_python_in_the_manual_runs(self):
        code = "\n".join(
            re.findall(r"```python\n(.*?)```", (ROOT / "docs/http.md").read_text(), re.S)
        )
        shutil.copy(SAMPLES / "photo.jpg", self.harness.project)
        self.harness.script({"text": "A closed bridge."})
        printed = subprocess.check_output(
            [sys.executable, "-c", code.replace("http://127.0.0.1:4096", self.url)],
            cwd=self.harness.project,
            env={"ATTACHE_TOKEN": TOKEN, "PATH": os.environ["PATH"]},
            text=True,
        )
        self.assertIn("A closed bridge.", printed)
        [request] = self.harness.take()
        self.assertEqual(request["images"], [(self.harness.project / "clean.jpg").read_bytes()])
