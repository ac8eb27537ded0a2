"""Admission of other kinds of file, which are made from the folder's photo and screenshot."""

import tempfile
from collections.abc import Iterator
from pathlib import Path

from PIL import Image

from . import admission
from .measure import Rows, nearest

Recipe = tuple[str, Image.Image, dict[str, object]]


def recipes(photo: Image.Image, screen: Image.Image) -> Iterator[Recipe]:
    small_photo, small_screen = photo.resize((1600, 1200)), screen.resize((1280, 800))
    yield "photo-640x480.jpg", photo.resize((640, 480)), {"quality": 85}
    yield "photo-1600x1200.jpg", small_photo, {"quality": 85}
    yield "photo-1600x1200-progressive.jpg", small_photo, {"quality": 85, "progressive": True}
    yield "photo-12mp-progressive.jpg", photo, {"quality": 85, "progressive": True}
    yield "photo-12mp-422.jpg", photo, {"quality": 92, "subsampling": 1}
    yield "photo-12mp-grey.jpg", photo.convert("L"), {"quality": 90}
    yield "photo-12mp-cmyk.jpg", photo.convert("CMYK"), {"quality": 80}
    yield "photo-48mp.jpg", photo.resize((8064, 6048)), {"quality": 90}
    yield "panorama-14000x3000.jpg", photo.resize((14000, 3000)), {"quality": 90}
    yield "photo-1600x1200.webp", small_photo, {"quality": 80}
    yield "photo-1600x1200.gif", small_photo, {}
    yield "photo-3000x2250.png", photo.resize((3000, 2250)), {}

    cutout = small_photo.copy()
    cutout.putalpha(Image.radial_gradient("L").resize(cutout.size).point(lambda far: 900 - 8 * far))
    yield "cutout-1600x1200.png", cutout, {}
    yield "icon-64x64.png", cutout.resize((64, 64)), {}
    yield "screen-1280x800.png", small_screen, {}
    yield "screen-1280x800.webp", small_screen, {"lossless": True}
    yield "screen-3840x2400.png", screen.resize((3840, 2400)), {}
    yield "screen-palette.png", screen.quantize(), {}


def table(files: list[Path]) -> Rows:
    sources = nearest(files, ".jpg", 12), nearest(files, ".png", 5.2)
    photo, screen = (Image.open(source).convert("RGB") for source in sources)
    photo.info, screen.info = {}, {}
    with tempfile.TemporaryDirectory() as folder:
        made = []
        for name, image, options in recipes(photo, screen):
            made.append(Path(folder, name))
            image.save(made[-1], **options)
        yield from admission.table(made)
