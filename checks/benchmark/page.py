"""Puts a table in its place in docs/performance.md."""

import re

from harness import ROOT

from .measure import Rows

PAGE = ROOT / "docs" / "performance.md"


def publish(name: str, content: Rows) -> None:
    head, *rows = content
    table = "".join(f"| {' | '.join(row)} |\n" for row in [head, ["---"] * len(head), *rows])
    print(table, flush=True)
    before, _, after = re.split(
        f"(?<=<!-- {name} -->\n)(.*?)(?=<!-- end)", PAGE.read_text(), maxsplit=1, flags=re.S
    )
    PAGE.write_text(before + table + after)
