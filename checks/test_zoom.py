"""Tesseract must be able to read the smallest print from one zoom, and not without it."""

import json
import random
import subprocess
import unittest

from harness import Harness
from PIL import ExifTags, Image, ImageDraw, ImageFont

# What makes the stored pixels of each EXIF orientation out of an upright picture.
STORED_AS = {
    2: Image.Transpose.FLIP_LEFT_RIGHT,
    3: Image.Transpose.ROTATE_180,
    4: Image.Transpose.FLIP_TOP_BOTTOM,
    5: Image.Transpose.TRANSPOSE,
    6: Image.Transpose.ROTATE_90,
    7: Image.Transpose.TRANSVERSE,
    8: Image.Transpose.ROTATE_270,
}


def made_up_lines() -> list[str]:
    generator = random.Random(1)

    def word() -> str:
        return "".join(generator.choice("bdfghkpstvz") + generator.choice("aeou") for _ in "123")

    return [" ".join(word() for _ in range(8)) for _ in range(8)]


LINES = made_up_lines()
WORDS = set(" ".join(LINES).split())


def a1_page() -> str:
    """The lines in 3 pt. The parser finds the objects without a table of them."""
    content = "BT /F 3 Tf 5 TL 1200 600 Td " + " ".join(f"({line}) '" for line in LINES) + " ET"
    objects = [
        "<</Type/Catalog/Pages 2 0 R>>",
        "<</Type/Pages/Count 1/Kids[3 0 R]>>",
        "<</Type/Page/Parent 2 0 R/MediaBox[0 0 1684 2384]/Contents 4 0 R"
        "/Resources<</Font<</F<</Type/Font/Subtype/Type1/BaseFont/Helvetica>>>>>>>>",
        f"<</Length {len(content)}>>stream\n{content}\nendstream",
    ]
    body = "".join(f"{number} 0 obj\n{text}\nendobj\n" for number, text in enumerate(objects, 1))
    return f"%PDF-1.4\n{body}trailer\n<</Root 1 0 R>>\n%%EOF"


class Zoom(unittest.TestCase):
    def setUp(self):
        self.harness = self.enterContext(Harness())

    def share_read(self, *arguments: str) -> float:
        picture = json.loads(self.harness.attache("read", "--json", *arguments))["pictures"][0]
        ocr = ["tesseract", picture["path"], "-", "--psm", "6"]
        env = {**self.harness.env, "OMP_THREAD_LIMIT": "1"}
        read = subprocess.check_output(ocr, env=env, stderr=subprocess.DEVNULL, text=True)
        return len(WORDS & set(read.split())) / len(WORDS)

    def test_13_px_text_on_a_6k_screen_in_every_orientation(self):
        screen = Image.new("L", (6016, 3384), "white")
        font = ImageFont.truetype("DejaVuSans.ttf", 13)
        ImageDraw.Draw(screen).text((4530, 620), "\n".join(LINES), "black", font, spacing=8)
        for orientation in range(1, 9):
            with self.subTest(orientation):
                exif = Image.Exif()
                exif[ExifTags.Base.Orientation] = orientation
                stored = screen.transpose(STORED_AS[orientation]) if orientation > 1 else screen
                stored.save(self.harness.project / "a.jpg", quality=95, exif=exif)
                self.assertGreaterEqual(self.share_read("a.jpg", "--zoom=1450,150,1750,320"), 0.95)
        self.assertLess(self.share_read("a.jpg"), 0.5)

    def test_3_pt_text_on_an_a1_page(self):
        (self.harness.project / "a.pdf").write_text(a1_page())
        self.assertGreaterEqual(self.share_read("a.pdf", "--zoom=750,1140,910,1240"), 0.95)
        self.assertLess(self.share_read("a.pdf", "--pictures=all"), 0.5)
