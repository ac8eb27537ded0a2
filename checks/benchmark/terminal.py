"""How soon the terminal client answers a key, through a pseudo-terminal."""

import fcntl
import os
import pty
import select
import struct
import subprocess
import termios
import time
from functools import partial
from pathlib import Path

from harness import Harness

from .measure import Rows, call, milliseconds, new_session


class Client:
    def __init__(self, harness: Harness, *arguments: str) -> None:
        self.screen, tty = pty.openpty()
        fcntl.ioctl(tty, termios.TIOCSWINSZ, struct.pack("4H", 40, 120, 0, 0))
        ends, start = dict.fromkeys(["stdin", "stdout", "stderr"], tty), time.perf_counter()
        self.process = subprocess.Popen(
            [harness.binary, *arguments],
            env=harness.env,
            cwd=harness.project,
            start_new_session=True,
            **ends,
        )
        harness.callback(self.process.kill)
        self.until("sends")
        self.first_frame = f"first frame {(time.perf_counter() - start) * 1e3:.0f} ms"

    def until(self, wanted: str, typed: str = "") -> None:
        os.write(self.screen, typed.encode())
        seen = b""
        while wanted.encode() not in seen:
            assert select.select([self.screen], [], [], 10)[0], f"{wanted} did not appear"
            seen += os.read(self.screen, 1 << 16)

    def worst_key(self) -> str:
        times = [milliseconds(partial(self.until, key, key), 1) for key in "αβγδεζηθικλμνξοπρστυ"]
        return f"key to screen {max(times):.1f} ms at worst"


def rows(harness: Harness, large: Path) -> Rows:
    client = Client(harness)
    client.until("#1", f"\x1b[200~{large}\x1b[201~")
    yield ["Terminal, while 24 MP is prepared", f"{client.first_frame}; {client.worst_key()}"]

    url = harness.listen(harness.binary, "serve")[1]
    session = new_session(url)
    for _ in range(500):
        harness.script({"text": "An **answer** with `code` in it. " * 10})
        call(url, f"/api/session/{session}/prompt", b'{"prompt": {"text": "More"}}')
        call(url, f"/api/session/{session}/wait", b"{}")
        harness.take(images=False)
    client = Client(harness, f"--session={session}")
    yield ["Terminal, 1,000 messages", f"{client.first_frame}; {client.worst_key()}"]

    for number in range(100_000):
        (folder := harness.project / f"{number // 100}").mkdir(exist_ok=True)
        (folder / f"file{number}.txt").touch()
    client = Client(harness)
    found = milliseconds(partial(client.until, ".txt", "@file99999"), 1)
    yield ["Terminal, `@` among 100,000 files", f"matches in {found:.0f} ms; {client.worst_key()}"]
