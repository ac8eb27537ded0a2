"""Usage: checks/with-peers.sh -m benchmark FOLDER [TABLE...]"""

import sys
from pathlib import Path

from agents import require_isolation

from . import admission, delivery, growth, load, start, variety
from .page import publish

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
    publish(name, TABLES[name](files))
