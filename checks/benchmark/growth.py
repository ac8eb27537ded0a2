"""The same commands on a store, and on one ten times its size."""

import io
import json
import os
import shutil
from collections.abc import Callable, Iterator
from functools import partial
from pathlib import Path

from harness import Harness
from PIL import Image

from .measure import Rows, Usage, call, in_turns, new_session, usage

RUNS = 5
Step = tuple[str, Callable[[], Usage]]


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
    folder.mkdir(exist_ok=True)
    for number in range(count):
        (folder / f"{number}").write_bytes(noise(4))
    return [str(file) for file in folder.iterdir()]


def steps(harness: Harness, scale: int) -> Iterator[Step]:
    """Sets up each measurement only when the one before is over."""
    attache, export = harness.binary, harness.home / "export.json"

    def step(name: str, command: list[str], prepare: Callable = lambda: None, **more: Path) -> Step:
        def run() -> Usage:
            prepare()
            os.sync()  # Or it waits for what was written before it.
            return usage(harness, command, **more)

        return name, run

    url = harness.listen(attache, "serve")[1]
    session = long_session(harness, url, 100 * scale)
    # The provider slows down as it holds more bodies.
    forget = partial(harness.take, images=False)
    yield step("A turn after 100 images", [attache, "run", "Again", f"--session={session}"], forget)
    for _ in range(500 * scale):
        new_session(url)
    yield step("`session list` of 500", [attache, "session", "list"])

    exporting, copy = [attache, "session", "export", session], export.with_suffix(".copy")
    yield step("Export of 50 MB, discarded", exporting)
    yield step("Export to a file", exporting, partial(export.unlink, missing_ok=True), out=export)
    yield step(
        "`cp` of that file", ["cp", str(export), str(copy)], partial(copy.unlink, missing_ok=True)
    )

    folder = harness.home / "small"
    write = partial(tiny_images, folder, 2000 * scale)
    admit = partial(usage, harness, [attache, "admit", *write()])
    yield step("`gc` of 2,000 objects", [attache, "gc", "--grace=0"], admit)
    yield step("`rm` of as many files", ["rm", "-r", str(folder)], write)

    harness.env["ATTACHE_DATA_DIR"] = other = str(harness.home / "other")
    empty = partial(shutil.rmtree, other, ignore_errors=True)
    yield step("Import of 50 MB", [attache, "session", "import", str(export)], empty)


def table(_files: list[Path]) -> Rows:
    yield ["What", "At that size", "At ten times the size", "Time"]
    with Harness("release") as small, Harness("release") as large:
        for (name, run), (_, run_larger) in zip(steps(small, 1), steps(large, 10), strict=True):
            used = in_turns([run, run_larger], RUNS)
            before, after = (min(runs, key=lambda one: one.seconds) for runs in used)
            yield [name, str(before), str(after), f"{after.seconds / before.seconds:.1f}×"]
