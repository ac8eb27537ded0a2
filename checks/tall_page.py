#!/usr/bin/env python3
"""Checks that Tesseract can read a 1280x12000 page of 14 px text from what a model would get.

Usage: tall_page.py ATTACHE_BINARY
"""

import os
import random
import subprocess
import sys
import tempfile
from pathlib import Path

from PIL import Image, ImageDraw, ImageFont

WORDS_PER_LINE = 14


def draw_page(path: Path) -> set[str]:
    """Draws words that each occur once, so the overlap of tiles cannot count any twice."""
    generator = random.Random(1)
    page = Image.new("RGB", (1280, 12000), "white")
    draw, font = ImageDraw.Draw(page), ImageFont.truetype("DejaVuSans.ttf", 14)
    words: set[str] = set()
    for top in range(10, page.height - 20, 22):
        line: list[str] = []
        while len(line) < WORDS_PER_LINE:
            syllables = (generator.choice("bdfghkpstvz") + generator.choice("aeou") for _ in "123")
            if (word := "".join(syllables)) not in words:
                words.add(word)
                line.append(word)
        draw.text((20, top), " ".join(line), "black", font)
    page.save(path)
    return words


def main() -> int:
    with tempfile.TemporaryDirectory() as name:
        folder = Path(name)
        words = draw_page(folder / "page.png")
        env = {"PATH": os.environ["PATH"], "HOME": name, "OMP_THREAD_LIMIT": "1"}
        pack = [os.path.abspath(sys.argv[1]), "pack", "--no-stdin", "-fpage.png", "--out=seen"]
        subprocess.run(pack, cwd=folder, env=env, stdout=subprocess.DEVNULL, check=True)
        read: set[str] = set()
        for tile in (folder / "seen").iterdir():
            ocr = ["tesseract", str(tile), "-", "--psm", "6"]
            read.update(subprocess.check_output(ocr, env=env, text=True).split())
    share = len(words & read) / len(words)
    print(f"read {share:.1%} of {len(words)} words")
    return 0 if share >= 0.95 else 1


if __name__ == "__main__":
    sys.exit(main())
