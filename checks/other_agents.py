"""Prints what becomes of four hard sessions in real agents, directly and through the proxy."""

import io
import subprocess
from collections.abc import Callable
from pathlib import Path

from agents import Codex, OpenCode, require_isolation
from harness import Harness
from PIL import ExifTags, Image

PLACE = "PLACE-OF-CAPTURE"
Ask = Callable[..., dict | None]


def next_turn(ask: Ask) -> str:
    return "goes on" if ask([], resume=True)["status"] == 200 else "stuck"


def too_many(ask: Ask, folder: Path) -> str:
    files = [folder / f"{number}.png" for number in range(24)]
    for number, file in enumerate(files):
        Image.new("RGB", (64, 64), (number, 0, 0)).save(file)
    ask(files[:12])
    ask(files[12:], resume=True)
    return next_turn(ask)


def corrupt(ask: Ask, folder: Path) -> str:
    whole = io.BytesIO()
    Image.effect_noise((400, 300), 50).save(whole, "PNG")
    (file := folder / "cut.png").write_bytes(whole.getvalue()[:20_000])
    ask([file])
    return next_turn(ask)


def misnamed(ask: Ask, folder: Path) -> str:
    Image.new("RGB", (400, 300), "teal").save(file := folder / "photo.png", "JPEG")
    ask([file])
    return next_turn(ask)


def tagged(ask: Ask, folder: Path) -> str:
    exif = Image.Exif()
    exif.get_ifd(ExifTags.IFD.GPSInfo)[ExifTags.GPS.GPSMapDatum] = PLACE
    Image.new("RGB", (400, 300), "teal").save(file := folder / "photo.jpg", exif=exif)
    [image] = ask([file])["images"]
    return "leaks" if PLACE.encode() in image else "clean"


def outcome(kind: type[Codex | OpenCode], case: Callable[[Ask, Path], str], proxied: bool) -> str:
    with Harness("release") as harness:
        harness.control("limits", {"decodes": True})
        agent = kind(harness, harness.proxy() if proxied else harness.provider)

        def ask(files: list[Path], resume: bool = False) -> dict | None:
            quiet = dict.fromkeys(["stdin", "stdout", "stderr"], subprocess.DEVNULL)
            command = agent.command(files, resume)
            subprocess.run(command, cwd=harness.project, env=agent.env, timeout=120, **quiet)
            # An agent may refuse a file itself, and then sends nothing.
            return (harness.take() or [None])[-1]

        return case(ask, harness.project)


if __name__ == "__main__":
    require_isolation()
    for kind in (Codex, OpenCode):
        for case in (too_many, corrupt, misnamed, tagged):
            direct, proxied = (outcome(kind, case, proxied) for proxied in (False, True))
            print(
                f"{kind.name}, {case.__name__}: {direct} directly, {proxied} by proxy", flush=True
            )
            if proxied not in ("goes on", "clean"):
                raise SystemExit("the proxy did not help")
