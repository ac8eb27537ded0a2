"""The same work through each interface."""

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
from .measure import Rows, call, milliseconds, nearest, usage


def commands(harness: Harness, files: list[Path], photo: Path) -> Rows:
    yield ["`admit`, 12 MP photo", str(usage(harness, [harness.binary, "admit", str(photo)]))]
    sixteen = [f"--file={file}" for file in islice(cycle(files), 16)]
    used = usage(harness, [harness.binary, "pack", *sixteen])
    yield ["`pack`, sixteen files", f"{used}, {used.cores:.1f} cores busy"]


def server(harness: Harness, photo: Path) -> Rows:
    process, url = harness.listen(harness.binary, "serve")
    file = {"mimeType": "image/jpeg", "data": base64.b64encode(photo.read_bytes()).decode()}
    prompt = json.dumps({"prompt": {"text": "Describe", "files": [file]}}).encode()

    def ask() -> None:
        session = json.loads(call(url, "/api/session", b"{}"))["data"]["id"]
        call(url, f"/api/session/{session}/prompt", prompt)
        call(url, f"/api/session/{session}/wait", b"{}")

    yield ["HTTP, 12 MP photo, prompt to answer", f"{milliseconds(ask, 3):.0f} ms"]
    with ThreadPoolExecutor(32) as pool:
        start, clients, waits = time.time(), [pool.submit(ask) for _ in range(32)], []
        while not all(client.done() for client in clients):
            waits.append(milliseconds(partial(call, url, "/health"), 1))
            time.sleep(0.005)
    assert not any(client.exception() for client in clients)
    peak = int(re.search(r"VmHWM:\s*(\d+)", Path(f"/proc/{process.pid}/status").read_text())[1])
    health = f"`/health` {quantiles(waits, n=100)[-1]:.0f} ms at the 99th percentile"
    yield [
        "HTTP, 32 such clients at once",
        f"{time.time() - start:.1f} s, {peak >> 10} MiB; {health}",
    ]


def editor(harness: Harness, photo: Path) -> Rows:
    pipes = {"stdin": subprocess.PIPE, "stdout": subprocess.PIPE, "text": True}
    with subprocess.Popen(
        [harness.binary, "acp"], env=harness.env, cwd=harness.project, **pipes
    ) as agent:

        def request(method: str, **params: object) -> dict:
            message = {"jsonrpc": "2.0", "id": 1, "method": method, "params": params}
            print(json.dumps(message), file=agent.stdin, flush=True)
            return next(reply for reply in map(json.loads, agent.stdout) if "id" in reply)["result"]

        request("initialize", protocolVersion=1)
        session = request("session/new", cwd=str(harness.project), mcpServers=[])["sessionId"]
        data = base64.b64encode(photo.read_bytes()).decode()
        prompt = [{"type": "image", "mimeType": "image/jpeg", "data": data}]
        ask = partial(request, "session/prompt", sessionId=session, prompt=prompt)
        yield ["ACP, 12 MP photo, prompt to answer", f"{milliseconds(ask, 3):.0f} ms"]


def proxy(harness: Harness, screenshot: Path) -> Rows:
    url = harness.listen(harness.binary, "proxy", "--upstream", harness.provider)[1]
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
        yield from commands(harness, files, photo)
        yield from proxy(harness, nearest(files, ".png", 5.2))
        yield from server(harness, photo)
        yield from editor(harness, photo)
        yield from terminal.rows(harness, nearest(files, ".jpg", 24))
