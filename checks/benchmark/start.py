"""Process start to a complete request at the provider, beside Codex."""

import os
import time
from functools import partial
from pathlib import Path
from statistics import geometric_mean, median

from agents import Codex
from harness import Harness

from .measure import Rows, Usage, empty_store, in_turns, nearest, usage

RUNS = 11


def until_request(harness: Harness, command: list[str], images: int) -> Usage:
    empty_store(harness)
    os.sync()  # Or its own syncs wait for what the run before has written.
    start = time.time()
    used = usage(harness, command)
    request = harness.take(images=False)[0]
    assert (request["status"], len(request["images"])) == (200, images), request["fault"]
    return Usage(request["arrived"] - start, used.mebibytes, used.cores)


def typical(runs: tuple[Usage, ...]) -> Usage:
    return Usage(median(run.seconds for run in runs), max(run.mebibytes for run in runs), 0)


def table(files: list[Path]) -> Rows:
    yield ["Attachment", "Attaché", "Codex", "Speed-up"]
    ratios = []
    with Harness("release") as harness:
        harness.control("limits", {"side": 8000})
        codex = Codex(harness, harness.provider)
        for chosen in ([], [nearest(files, ".jpg", 12)], [nearest(files, ".png", 5.2)]):
            run = [harness.binary, "run", "Describe", "--model=openai-responses/vision"]
            commands = [*run, *(f"--file={file}" for file in chosen)], codex.command(chosen)
            agents = [partial(until_request, harness, command, len(chosen)) for command in commands]
            ours, theirs = (typical(runs[1:]) for runs in in_turns(agents, RUNS + 1))
            ratios.append(theirs.seconds / ours.seconds)
            yield [
                chosen[0].name if chosen else "None",
                str(ours),
                str(theirs),
                f"{ratios[-1]:.1f}×",
            ]
    yield ["**All**", "", "", f"**{geometric_mean(ratios):.1f}×**"]
