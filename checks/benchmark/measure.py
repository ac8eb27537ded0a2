"""What every table is measured with."""

import http.client
import json
import shutil
import subprocess
import time
from collections.abc import Callable, Iterator
from dataclasses import dataclass
from pathlib import Path
from statistics import median
from typing import TypeVar

from harness import TOKEN, Harness
from PIL import Image

Rows = Iterator[list[str]]
T = TypeVar("T")


@dataclass
class Usage:
    seconds: float
    mebibytes: float
    cores: float

    def __str__(self) -> str:
        return f"{self.seconds * 1e3:,.0f} ms, {self.mebibytes:.0f} MiB"


def usage(harness: Harness, command: list[str], out: Path = Path("/dev/null")) -> Usage:
    """GNU time reports the memory, since a child of Python starts with Python's own peak."""
    report, start = harness.home / "usage", time.perf_counter()
    with out.open("wb") as output:
        subprocess.run(
            ["/usr/bin/time", "--format=%M %P", f"--output={report}", *command],
            cwd=harness.project,
            env=harness.env,
            stdin=subprocess.DEVNULL,
            stdout=output,
            stderr=subprocess.DEVNULL,
            check=True,
        )
    seconds, (kibibytes, percent) = time.perf_counter() - start, report.read_text().split()
    return Usage(seconds, int(kibibytes) / 1024, int(percent.strip("%")) / 100)


def milliseconds(work: Callable[[], object], runs: int, pick: Callable = median) -> float:
    def once() -> float:
        start = time.perf_counter()
        work()
        return (time.perf_counter() - start) * 1e3

    return pick([once() for _ in range(runs)])


def in_turns(contenders: list[Callable[[], T]], rounds: int) -> list[tuple[T, ...]]:
    """Each one's results. They take turns, so that a slow spell of the machine falls on all."""
    return list(zip(*([run() for run in contenders] for _ in range(rounds)), strict=True))


def nearest(files: list[Path], suffix: str, megapixels: float) -> Path:
    def distance(file: Path) -> float:
        with Image.open(file) as image:
            return abs(image.width * image.height / 1e6 - megapixels)

    return min((file for file in files if file.suffix == suffix), key=distance)


def call(url: str, path: str, body: bytes | None = None) -> bytes:
    connection = http.client.HTTPConnection(url.removeprefix("http://"))
    headers = {"authorization": f"Bearer {TOKEN}", "content-type": "application/json"}
    connection.request("GET" if body is None else "POST", path, body, headers)
    response = connection.getresponse()
    assert response.status == 200, response.read()
    return response.read()


def new_session(url: str) -> str:
    return json.loads(call(url, "/api/session", b"{}"))["data"]["id"]


def empty_store(harness: Harness) -> None:
    """The database stays, as it does for a user. No image is found in the store."""
    for objects in harness.home.glob("**/attachments/v1/*/*"):
        shutil.rmtree(objects, ignore_errors=True)
