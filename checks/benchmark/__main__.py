"""Usage: checks/with-peers.sh -m benchmark FOLDER [TABLE...]"""

import re
import sys
from pathlib import Path

from agents import require_isolation
from harness import ROOT

from . import admission, delivery, growth, load, start, variety

PAGE = ROOT / "docs" / "performance.md"
TABLES = {
    "admission": admission.table,
    "variety": variety.table,
    "start": start.table,
    "delivery": delivery.table,
    "load": load.table,
    "growth": growth.table,
}

require_isolation()
if len(sys.argv) < 2:
    raise SystemExit(__doc__)
files = sorted(Path(sys.argv[1]).resolve().iterdir())
for name in sys.argv[2:] or TABLES:
    head, *rows = TABLES[name](files)
    table = "".join(f"| {' | '.join(row)} |\n" for row in [head, ["---"] * len(head), *rows])
    print(table, flush=True)
    before, _, after = re.split(
        f"(?<=<!-- {name} -->\n)(.*?)(?=<!-- end)", PAGE.read_text(), maxsplit=1, flags=re.S
    )
    PAGE.write_text(before + table + after)
