"""Times `attache read` on $ATTACHE_CORPUS/documents, beside other converters."""

import argparse
import os
import sys
import tempfile
import timeit
from collections.abc import Iterable
from dataclasses import dataclass
from functools import partial
from pathlib import Path
from statistics import geometric_mean, median

from agents import require_isolation
from harness import ROOT

from .cold import Command, mebibytes, milliseconds, output
from .measure import Rows, in_turns
from .page import publish

ROUNDS = 5
LONG_PDF, LONG_DOCX = "DA-619p.pdf", "handbook-872p.docx"
LOG_BYTES = 250_000_000
KINDS = {
    "PDF": (".pdf",),
    "Word": (".docx", ".doc"),
    "PowerPoint": (".pptx", ".ppt"),
    "Excel": (".xlsx", ".xlsm", ".xls"),
    "OpenDocument, RTF, EPUB": (".odt", ".odp", ".ods", ".rtf", ".epub"),
}
# It has no converter for the rest, and would print an RTF file's source.
MARKITDOWN_READS = (".pdf", ".docx", ".pptx", ".xlsx", ".xlsm", ".xls", ".epub")


@dataclass(frozen=True)
class Peer:
    """A Python package, and the call that gives the Markdown of `file`."""

    module: str
    call: str

    def setup(self, file: Path) -> str:
        return f"import {self.module}; file = {str(file)!r}"

    def command(self, file: Path) -> Command:
        return [sys.executable, "-c", f"{self.setup(file)}; print({self.module}.{self.call} or '')"]

    def warm_milliseconds(self, file: Path) -> float:
        call = f"{self.module}.{self.call}"
        return min(timeit.repeat(call, self.setup(file), number=1, repeat=ROUNDS)) * 1e3


PEERS = [
    Peer("anydoc", "to_markdown(file)"),
    Peer("office_oxide", "to_markdown(file)"),
    Peer("pdf_inspector", "process_pdf(file).markdown"),
]
PEER_OF_ONE_PAGE = Peer("pdf_inspector", "extract_pages_markdown(file, [399]).pages[0].markdown")
MARKITDOWN = Peer("markitdown", "MarkItDown().convert(file).markdown")


@dataclass
class Times:
    """Milliseconds for one small file."""

    text: float
    with_pictures: float
    peer: float
    less_start: float
    warm_peer: float
    markitdown_ratio: float | None


def readers(file: Path) -> list[Peer]:
    return [peer for peer in PEERS if output(peer.command(file))]


def timings(commands: list[Command]) -> list[tuple[float, ...]]:
    return in_turns([partial(milliseconds, command) for command in commands], ROUNDS)


def time_small(binary: Path, file: Path, peers: list[Peer]) -> Times:
    read = [binary, "read", file]
    ours = [[binary, "--version"], [*read, "--all"], read]
    start, text, with_pictures, *theirs = timings(ours + [peer.command(file) for peer in peers])
    markitdown_ratio = None
    if file.suffix in MARKITDOWN_READS:
        # It is too slow to run more than once, so it meets our median and not our best.
        began = timeit.default_timer()
        if output(MARKITDOWN.command(file)):
            markitdown_ratio = (timeit.default_timer() - began) * 1e3 / median(text)
    return Times(
        text=min(text),
        with_pictures=min(with_pictures),
        peer=min(map(min, theirs)),
        less_start=min(text) - min(start),
        warm_peer=min(peer.warm_milliseconds(file) for peer in peers),
        markitdown_ratio=markitdown_ratio,
    )


def ratio(values: Iterable[float]) -> str:
    values = list(values)
    if not values:
        return ""
    mean = geometric_mean(values)
    return f"{mean:.{0 if mean >= 10 else 1 if mean >= 1 else 2}f}×"


def summary(name: str, files: list[Times]) -> list[str]:
    return [
        f"{name} ({len(files)})",
        f"{geometric_mean(file.text for file in files):.1f}",
        f"{geometric_mean(file.peer for file in files):.0f}",
        ratio(file.peer / file.text for file in files),
        ratio(file.markitdown_ratio for file in files if file.markitdown_ratio),
        ratio(file.peer / file.with_pictures for file in files),
        ratio(file.warm_peer / file.less_start for file in files),
    ]


def small_table(binary: Path, folder: Path) -> Rows:
    yield [
        "Files",
        "Attaché",
        "Fastest peer",
        "Speed-up",
        "Over markitdown",
        "With pictures",
        "In process",
    ]
    small = [file for file in sorted(folder.iterdir()) if file.name not in (LONG_PDF, LONG_DOCX)]
    everything = []
    for kind, suffixes in KINDS.items():
        files = [file for file in small if file.suffix in suffixes]
        times = [time_small(binary, file, peers) for file in files if (peers := readers(file))]
        everything += times
        yield summary(kind, times)
    yield summary("**All**", everything)


def beside_peers(binary: Path, file: Path, views: list[list[str]]) -> Rows:
    peers = readers(file)
    ours = [[binary, "read", file, *view] for view in views]
    best = [min(runs) for runs in timings(ours + [peer.command(file) for peer in peers])]
    peer_time, peer = min(zip(best[len(ours) :], peers, strict=True), key=lambda pair: pair[0])
    for view, command, time in zip(views, ours, best[: len(ours)], strict=True):
        yield row(f"`{' '.join(['read', file.name, *view])}`", command, time, peer_time)
    yield row(f"{peer.module}, the whole file", peer.command(file), peer_time)


def row(name: str, command: Command, time: float, peer_time: float | None = None) -> list[str]:
    speed_up = ratio([peer_time / time]) if peer_time else ""
    return [name, f"{time:,.0f}", f"{mebibytes(command):.0f}", speed_up]


def alone(name: str, command: Command) -> list[str]:
    return row(name, command, min(timings([command])[0]))


def write_log(log: Path) -> None:
    """Routine lines, and one failure at the end."""
    with log.open("w") as out:
        number = written = 0
        while written < LOG_BYTES:
            number += 1
            written += out.write(
                f"12:{number // 60 % 60:02}:{number % 60:02} INFO worker-{number % 16} served "
                f"GET /api/items/{number} with status 200 in {number % 97} ms\n"
            )
        out.write("13:00:00 ERROR the ledger is out of balance\n")


def long_table(binary: Path, folder: Path) -> Rows:
    yield ["Command", "ms", "MiB", "Speed-up"]
    yield from beside_peers(binary, folder / LONG_PDF, [[], ["--pages", "400"], ["--all"]])
    yield alone("pdf_inspector, page 400", PEER_OF_ONE_PAGE.command(folder / LONG_PDF))
    yield from beside_peers(binary, folder / LONG_DOCX, [[], ["--all"]])
    with tempfile.TemporaryDirectory() as scratch:
        log = Path(scratch, "server.log")
        write_log(log)
        commands = {
            "`pack` of a 250 MB log": [binary, "pack", "Why?", "-m", "anthropic/any", "-f", log],
            "`read --find` in that log": [binary, "read", log, "--find", "out of balance"],
        }
        for name, command in commands.items():
            assert b"the ledger" in output(command), name
            yield alone(name, command)


def main() -> None:
    parser = argparse.ArgumentParser(prog="benchmark.documents", description=__doc__)
    parser.add_argument("--binary", type=Path, default=ROOT / "target/release/attache")
    binary = parser.parse_args().binary.resolve()
    if "ATTACHE_CORPUS" not in os.environ:
        parser.error("set ATTACHE_CORPUS to the folder that holds documents/")
    require_isolation()
    folder = Path(os.environ["ATTACHE_CORPUS"], "documents").resolve()
    publish("small documents", small_table(binary, folder))
    publish("long documents", long_table(binary, folder))


if __name__ == "__main__":
    main()
