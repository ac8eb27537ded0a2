"""Tesseract must be able to read a 1280x12000 page of 14 px text from what a model gets."""

import random
import subprocess
import unittest
from pathlib import Path

from harness import Harness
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


class TallPage(unittest.TestCase):
    def test_nearly_every_word_is_legible(self):
        harness = self.enterContext(Harness())
        words = draw_page(harness.project / "page.png")
        harness.attache("run", "--file", "page.png")
        read: set[str] = set()
        for tile in harness.take()[0]["images"]:
            ocr = ["tesseract", "-", "-", "--psm", "6"]
            env = {**harness.env, "OMP_THREAD_LIMIT": "1"}
            read.update(subprocess.check_output(ocr, input=tile, env=env).decode().split())
        self.assertGreaterEqual(len(words & read) / len(words), 0.95)
