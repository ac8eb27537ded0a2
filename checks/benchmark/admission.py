"""Source bytes to an upright image within 2000 px, in process, beside sharp and Pillow."""

import io
import math
import os
import subprocess
import tempfile
from collections.abc import Callable
from functools import partial
from pathlib import Path
from statistics import geometric_mean, mean

from agents import PEERS
from harness import ROOT
from PIL import Image, ImageChops, ImageCms, ImageOps, ImageStat

from .measure import Rows, in_turns, milliseconds

SIDE = 2000
ROUNDS = 4


def pillow(source: bytes) -> None:
    """Its fastest recipe: JPEG is decoded at a reduced scale, and colour is not converted."""
    image = Image.open(io.BytesIO(source))
    scale = min(1, SIDE / max(image.size))
    image.draft("RGB", (int(image.width * scale), int(image.height * scale)))
    if image.mode not in ("RGB", "RGBA", "L"):
        image = image.convert("RGBA")
    if image.mode == "RGBA" and not is_transparent(image):
        image = image.convert("RGB")
    image.thumbnail((SIDE, SIDE), Image.LANCZOS, reducing_gap=None)
    image = ImageOps.exif_transpose(image)
    image.save(io.BytesIO(), "PNG" if image.mode == "RGBA" else "JPEG", quality=90)


def is_transparent(image: Image.Image) -> bool:
    return image.mode == "RGBA" and image.getchannel("A").getextrema()[0] < 255


def reference(file: Path) -> Image.Image:
    image = ImageOps.exif_transpose(Image.open(file))
    profile, image = image.info.get("icc_profile"), image.convert("RGBA")
    if not profile:
        return image
    return ImageCms.profileToProfile(image, io.BytesIO(profile), ImageCms.createProfile("sRGB"))


def psnr(result: Path, full_size: Image.Image) -> float:
    actual = Image.open(result).convert("RGBA")
    grey = Image.new("RGBA", actual.size, "grey")
    pair = (actual, full_size.resize(actual.size, Image.LANCZOS))
    difference = ImageChops.difference(*(Image.alpha_composite(grey, image) for image in pair))
    error = mean(rms**2 for rms in ImageStat.Stat(difference).rms[:3])
    return 10 * math.log10(255**2 / error) if error else math.inf


def group(file: Path) -> str:
    image = Image.open(file)
    if image.format in ("JPEG", "MPO") and not image.info.get("progressive"):
        return "baseline JPEG"
    return image.format


def timer(file: Path, ours: Path, theirs: Path) -> Callable[[], list[float]]:
    """What times Attaché, the plain recipe, sharp and Pillow. Results go to the two folders."""
    transparent = is_transparent(Image.open(file).convert("RGBA"))
    commands = (
        [ROOT / "target/release/examples/time-admission", ours, file],
        ["node", Path(__file__).with_name("sharp.cjs"), theirs, file, str(transparent)],
    )
    env, with_pillow = os.environ | {"NODE_PATH": str(PEERS)}, partial(pillow, file.read_bytes())

    def time_each() -> list[float]:
        printed = b"".join(subprocess.check_output(command, env=env) for command in commands)
        return [*map(float, printed.split()), milliseconds(with_pillow, 5, min)]

    return time_each


def table(files: list[Path]) -> Rows:
    yield [
        "File",
        "Attaché",
        "Plain",
        "sharp",
        "Pillow",
        "Speed-up",
        "PSNR (sharp's)",
        "KB (sharp's)",
    ]
    with tempfile.TemporaryDirectory() as folder:
        ours, theirs = Path(folder, "ours"), Path(folder, "sharp")
        ours.mkdir()
        theirs.mkdir()
        rounds = in_turns([timer(file, ours, theirs) for file in files], ROUNDS)
        ratios, sizes = {}, []
        for file, attempts in zip(files, rounds, strict=True):
            full_size, times = reference(file), [*map(min, *attempts)]
            ratios[file] = min(times[2:]) / times[0]
            results = [ours / file.name, theirs / file.name]
            sizes.append([result.stat().st_size / 1000 for result in results])
            yield [
                file.name,
                *(f"{time:.{0 if time >= 10 else 1}f}" for time in times),
                f"{ratios[file]:.1f}×",
                "{:.1f} ({:.1f})".format(*(psnr(result, full_size) for result in results)),
                "{:.0f} ({:.0f})".format(*sizes[-1]),
            ]
    size = sum(own for own, _ in sizes) / sum(other for _, other in sizes)
    yield [
        "**All**",
        "",
        "",
        "",
        "",
        f"**{geometric_mean(ratios.values()):.1f}×**",
        "",
        f"{size:.2f}×",
    ]
    for name in ("PNG", "baseline JPEG"):
        if chosen := [ratio for file, ratio in ratios.items() if group(file) == name]:
            yield [f"Only {name}", "", "", "", "", f"{geometric_mean(chosen):.1f}×", "", ""]
