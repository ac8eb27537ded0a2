"""The same commands on a store, and on one ten times its size."""

import io
import json
import os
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


def tiny_images(folder: Path, count: int) -> list[str]:
    folder.mkdir()
    for number in range(count):
        (folder / f"{number}").write_bytes(noise(4))
    return [str(file) for file in folder.iterdir()]


def measure(scale: int) -> dict[str, Usage]:
    with Harness("release") as harness:
        attache, export, results = harness.binary, str(harness.home / "export.json"), {}

        def note(name: str, *command: str, runs: int = 1, **more: Path) -> None:
            os.sync()  # Or it waits for what the step before has written.
            used = [usage(harness, list(command), **more) for _ in range(runs)]
            results[name] = min(used, key=lambda run: run.seconds)

        url = harness.listen(attache, "serve")[1]
        session = long_session(harness, url, 100 * scale)
        note("A turn after 100 images", attache, "run", "Again", f"--session={session}", runs=9)
        for _ in range(500 * scale):
            new_session(url)
        note("`session list` of 500", attache, "session", "list", runs=3)

        note("Export of 50 MB, discarded", attache, "session", "export", session, runs=3)
        note("Export to a file", attache, "session", "export", session, out=Path(export))
        note("`cp` of that file", "cp", export, f"{export}.copy")

        folder = harness.home / "small"
        usage(harness, [attache, "admit", *tiny_images(folder, 2000 * scale)])
        note("`gc` of 2,000 objects", attache, "gc", "--grace=0")
        note("`rm` of as many files", "rm", "-r", str(folder))

        harness.env["ATTACHE_DATA_DIR"] = str(harness.home / "other")
        note("Import of 50 MB", attache, "session", "import", export)
        return results


def table(_: list[Path]) -> Rows:
    yield ["What", "At that size", "At ten times the size", "Time"]
    small, large = measure(1), measure(10)
    for name, before in small.items():
        yield [name, str(before), str(large[name]), f"{large[name].seconds / before.seconds:.1f}×"]
