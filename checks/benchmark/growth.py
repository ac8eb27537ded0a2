"""The same commands on a store, and on one ten times its size."""

import io
import json
import os
import shutil
from pathlib import Path

from harness import Harness
from PIL import Image

from .measure import Rows, Usage, call, new_session, usage


def noise(side: int) -> bytes:
    image = Image.frombytes("RGB", (side, side), os.urandom(side * side * 3))
    image.save(file := io.BytesIO(), "PNG", compress_level=0)
    return file.getvalue()


def long_session(harness: Harness, url: str, images: int) -> str:
    """Ten images a turn, each of 375 KB."""
    session = new_session(url)
    for _ in range(images // 10):
        files = [json.loads(call(url, "/api/attachment", noise(353)))["data"] for _ in range(10)]
        prompt = {"prompt": {"text": "More", "files": files}}
        call(url, f"/api/session/{session}/prompt", json.dumps(prompt).encode())
        call(url, f"/api/session/{session}/wait", b"{}")
        harness.take(images=False)
    return session


def measure(scale: int) -> dict[str, Usage]:
    with Harness("release") as harness:
        url = harness.listen(harness.binary, "serve")[1]

        def best(*arguments: str, runs: int = 3, **more: Path) -> Usage:
            os.sync()  # Or it waits for what the step before has written.
            runs = [usage(harness, [harness.binary, *arguments], **more) for _ in range(runs)]
            return min(runs, key=lambda run: run.seconds)

        session, export = long_session(harness, url, 100 * scale), harness.home / "export.json"
        results = {"A turn after 100 images": best("run", "Again", f"--session={session}", runs=5)}
        results["Export of 50 MB"] = best("session", "export", session, runs=1, out=export)
        for _ in range(500 * scale):
            new_session(url)
        results["`session list` of 500"] = best("session", "list")
        (folder := harness.home / "small").mkdir()
        for number in range(1900 * scale):
            (folder / f"{number}").write_bytes(noise(4))
        usage(harness, [harness.binary, "admit", *map(str, folder.iterdir())])
        results["`gc` of 2,000 objects"] = best("gc", "--grace=0", runs=1)
        shutil.rmtree(folder)
        harness.env["ATTACHE_DATA_DIR"] = str(harness.home / "other")
        results["Import of 50 MB"] = best("session", "import", str(export), runs=1)
        return results


def table(_: list[Path]) -> Rows:
    yield ["What", "At that size", "At ten times the size"]
    small, large = measure(1), measure(10)
    for name in small:
        yield [name, str(small[name]), str(large[name])]
