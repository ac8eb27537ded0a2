"""Measures whole commands, each in a new home folder, so that nothing of theirs is cached."""

import os
import subprocess
import tempfile
import time
from collections.abc import Iterator
from contextlib import contextmanager, suppress
from pathlib import Path

Command = list[str | Path]


@contextmanager
def fresh_home() -> Iterator[dict]:
    """The options that start a process there."""
    with tempfile.TemporaryDirectory() as home:
        yield {
            "cwd": home,
            "env": {"PATH": os.environ["PATH"], "HOME": home, "XDG_CACHE_HOME": f"{home}/cache"},
            "stdin": subprocess.DEVNULL,
            "stdout": subprocess.DEVNULL,
            "stderr": subprocess.DEVNULL,
        }


def output(command: Command) -> bytes:
    """What it prints, or nothing if it fails."""
    with fresh_home() as options:
        result = subprocess.run(command, **options | {"stdout": subprocess.PIPE})
    return b"" if result.returncode else result.stdout.strip()


def milliseconds(command: Command) -> float:
    with fresh_home() as options:
        start = time.perf_counter()
        subprocess.run(command, check=True, **options)
        return (time.perf_counter() - start) * 1e3


def mebibytes(command: Command) -> float:
    """The peaks of a process and its children, added up. GNU time gives only the largest."""
    peaks: dict[int, int] = {}
    with fresh_home() as options, subprocess.Popen(command, **options) as process:
        while process.poll() is None:
            note_peaks(process.pid, peaks)
    assert process.returncode == 0 and peaks, command
    return sum(peaks.values()) / 1024


def note_peaks(pid: int, kibibytes: dict[int, int]) -> None:
    # A process or thread may end at any moment.
    with suppress(FileNotFoundError, ProcessLookupError):
        for line in Path(f"/proc/{pid}/status").read_text().splitlines():
            if line.startswith("VmHWM:"):
                kibibytes[pid] = int(line.split()[1])
        for children in Path(f"/proc/{pid}/task").glob("*/children"):
            for child in children.read_text().split():
                note_peaks(int(child), kibibytes)
