"""Each interface under load."""

import base64
import io
import json
import re
import subprocess
import time
from concurrent.futures import ThreadPoolExecutor
from functools import partial
from itertools import cycle, islice
from pathlib import Path
from statistics import median, quantiles

from harness import Harness
from PIL import Image

from . import terminal
from .measure import Rows, call, milliseconds, nearest, new_session, usage


def batch(harness: Harness, files: list[Path]) -> Rows:
    sixteen = [f"--file={file}" for file in islice(cycle(files), 16)]
    used = usage(harness, [harness.binary, "pack", *sixteen])
    yield ["`pack`, sixteen files", f"{used}, {used.cores:.1f} cores busy"]


def server(harness: Harness, photo: Path) -> Rows:
    process, url = harness.listen(harness.binary, "serve")
    file = {"mimeType": "image/jpeg", "data": base64.b64encode(photo.read_bytes()).decode()}
    prompt = json.dumps({"prompt": {"text": "Describe", "files": [file]}}).encode()

    def ask() -> None:
        session = new_session(url)
        call(url, f"/api/session/{session}/prompt", prompt)
        call(url, f"/api/session/{session}/wait", b"{}")

    with ThreadPoolExecutor(32) as pool:
        start, clients, waits = time.time(), [pool.submit(ask) for _ in range(32)], []
        while not all(client.done() for client in clients):
            waits.append(milliseconds(partial(call, url, "/health"), 1))
            time.sleep(0.005)
    assert not any(client.exception() for client in clients)
    peak = int(re.search(r"VmHWM:\s*(\d+)", Path(f"/proc/{process.pid}/status").read_text())[1])
    health = f"`/health` {quantiles(waits, n=100)[-1]:.0f} ms at the 99th percentile"
    yield [
        "HTTP, 32 clients with a 12 MP photo each",
        f"{time.time() - start:.1f} s, {peak >> 10} MiB; {health}",
    ]


def proxy(harness: Harness, screenshot: Path) -> Rows:
    url = harness.proxy(log=subprocess.DEVNULL)
    whole, blocks = Image.open(screenshot).convert("RGB"), []
    for offset in range(20):
        whole.crop((offset, 0, offset + 1920, 1080)).save(file := io.BytesIO(), "JPEG", quality=90)
        data = base64.b64encode(file.getvalue()).decode()
        blocks.append({"type": "image_url", "image_url": {"url": f"data:image/jpeg;base64,{data}"}})
    cases = {"no image": "An earlier message.\n" * 10_000, "20 images already seen": blocks}
    for name, content in cases.items():
        body = json.dumps(
            {"model": "vision", "messages": [{"role": "user", "content": content}]}
        ).encode()

        def arrival(base: str, body: bytes = body) -> float:
            start = time.time()
            call(base, "/v1/chat/completions", body)
            return harness.take(images=False)[-1]["arrived"] - start

        added = median(arrival(url) - arrival(harness.provider) for _ in range(15))
        yield [f"Proxy, {name}, {len(body) / 1e6:.1f} MB", f"{added * 1e3:.1f} ms added"]


def table(files: list[Path]) -> Rows:
    yield ["What", "Result"]
    photo = nearest(files, ".jpg", 12)
    with Harness("release") as harness:
        harness.attache("session", "list")
        yield from batch(harness, files)
        yield from proxy(harness, nearest(files, ".png", 5.2))
        yield from server(harness, photo)
        yield from terminal.rows(harness, nearest(files, ".jpg", 24))
