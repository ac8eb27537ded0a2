"""Times a zoom beside sharp, and the choice of a recording's frames beside ffmpeg's decoding."""

import argparse
import subprocess
import tempfile
from functools import partial
from pathlib import Path

from agents import PEERS
from harness import ROOT

from .cold import Command, mebibytes, milliseconds
from .measure import Rows, in_turns
from .page import publish

ROUNDS = 5
# The middle ninth of an upright 4000x6000 photo, which a model is shown at 1333x2000.
BOX = "444,667,889,1333"
SHARP_ZOOM = """
    require(process.argv[1])(process.argv[2])
      .extract({ left: 1332, top: 2001, width: 1336, height: 1998 })
      .resize(2000, 2000, { fit: "inside" })
      .jpeg({ quality: 92, chromaSubsampling: "4:4:4" })
      .toFile("zoom.jpg")
"""
# A minute of a still screen, on which a message shows briefly every ten seconds.
SCREEN = (
    "smptebars=size=1920x1080:rate=30:duration=60,"
    "drawbox=x=1500:y=900:w=300:h=80:c=orange:t=fill:enable='lt(mod(t+5,10),0.3)'"
)


def row(name: str, ours: Command, peer: Command) -> list[str]:
    times = in_turns([partial(milliseconds, ours), partial(milliseconds, peer)], ROUNDS)
    mine, theirs = map(min, times)
    return [
        name,
        f"{mine:,.0f}",
        f"{mebibytes(ours):.0f}",
        f"{theirs:,.0f}",
        f"{theirs / mine:.2g}×",
    ]


def table(binary: Path, photo: Path) -> Rows:
    yield ["Job", "ms", "MiB", "Peer's ms", "Speed-up"]
    zoom: Command = [binary, "read", photo, "--zoom", BOX]
    yield row("Zoom of a 24 MP JPEG", zoom, ["node", "-e", SHARP_ZOOM, PEERS / "sharp", photo])
    with tempfile.TemporaryDirectory() as scratch:
        video = Path(scratch, "screen.mp4")
        encode: Command = ["ffmpeg", "-v", "error", "-f", "lavfi", "-i", SCREEN]
        subprocess.run([*encode, "-preset", "ultrafast", "-pix_fmt", "yuv420p", video], check=True)
        decode: Command = ["ffmpeg", "-i", video, "-f", "null", "-"]
        yield row("Frames of 60 s at 1080p", [binary, "read", video], decode)


def main() -> None:
    parser = argparse.ArgumentParser(prog="benchmark.closer", description=__doc__)
    parser.add_argument("photo", type=Path, help="an upright JPEG of 4000x6000 pixels")
    parser.add_argument("--binary", type=Path, default=ROOT / "target/release/attache")
    arguments = parser.parse_args()
    publish("closer", table(arguments.binary.resolve(), arguments.photo.resolve()))


if __name__ == "__main__":
    main()
