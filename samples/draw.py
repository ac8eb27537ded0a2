#!/usr/bin/env python3
"""Draws the images in this folder. Needs Pillow and the DejaVu fonts."""

from pathlib import Path

from PIL import ExifTags, Image, ImageDraw, ImageFont

SAMPLES = Path(__file__).resolve().parent


def photo() -> None:
    """A 12 MP upright scene, stored sideways with a position, as phones store theirs."""
    scene = Image.new("RGB", (3024, 4032))
    draw = ImageDraw.Draw(scene)
    for y in range(scene.height):
        draw.line([(0, y), (scene.width, y)], (70 + y // 24, 140 + y // 44, 225 - y // 200))
    draw.ellipse((2050, 350, 2650, 950), "#ffe28a")
    draw.ellipse((-1400, 2700, 2300, 5200), "#4f9153")
    draw.ellipse((900, 2950, 4600, 5400), "#3c7a45")
    draw.rectangle((1450, 2000, 1574, 3500), "#5b4028")
    draw.rounded_rectangle((520, 1350, 2504, 2200), 70, "#f7f1e1", "#b3261e", 44)
    font = ImageFont.truetype("DejaVuSans-Bold.ttf", 290)
    draw.text((1512, 1775), "BRIDGE\nCLOSED", "#1d1b16", font, "mm", align="center")

    exif = Image.Exif()
    exif[ExifTags.Base.Orientation] = 6
    exif[ExifTags.Base.Model] = "Sample Camera"
    exif[ExifTags.IFD.GPSInfo] = {1: "N", 2: (51.0, 28.0, 40.0), 3: "W", 4: (0.0, 0.0, 5.0)}
    stored = scene.transpose(Image.Transpose.ROTATE_90)
    stored.save(SAMPLES / "photo.jpg", quality=75, optimize=True, exif=exif)


def screenshot() -> None:
    """A failing test in a terminal, at retina size."""
    lines = [
        ("$ cargo test route", "#e6e6e6"),
        ("running 3 tests", "#9aa4b2"),
        ("test route::avoids_tolls ... ok", "#7ee2a8"),
        ("test route::prefers_shorter_road ... ok", "#7ee2a8"),
        ("test route::crosses_river ... FAILED", "#ff7b72"),
        ("", "#e6e6e6"),
        ("thread 'route::crosses_river' panicked at src/route.rs:88:9:", "#e6e6e6"),
        ("assertion failed: the route takes under 20 minutes", "#ffd479"),
        ("  expected: 14 min, by Mill Bridge", "#e6e6e6"),
        ("    actual: 47 min, by the ferry", "#e6e6e6"),
        ("", "#e6e6e6"),
        ("test result: FAILED. 2 passed; 1 failed", "#ff7b72"),
    ]
    screen = Image.new("RGB", (2880, 1800), "#14171c")
    draw = ImageDraw.Draw(screen)
    draw.rectangle((0, 0, screen.width, 110), "#2a2f38")
    for index, colour in enumerate(["#ff5f57", "#febc2e", "#28c840"]):
        draw.ellipse((50 + 80 * index, 31, 98 + 80 * index, 79), colour)
    font = ImageFont.truetype("DejaVuSansMono.ttf", 66)
    for index, (text, colour) in enumerate(lines):
        draw.text((90, 200 + 118 * index), text, colour, font)
    screen.save(SAMPLES / "screenshot.png", optimize=True)


if __name__ == "__main__":
    photo()
    screenshot()
