"""One attachment through each interface, from handing it over until the provider has it."""

import base64
import json
import mimetypes
import os
import subprocess
import time
from collections.abc import Callable
from functools import partial
from pathlib import Path
from statistics import median

from harness import Harness
from PIL import Image

from . import admission, terminal
from .measure import Rows, call, empty_store, milliseconds, nearest, new_session, usage

RUNS = 5

Action = Callable[[], object]
# Does a client's own preparation for a file, and gives the action that is timed.
Interface = Callable[[Path], Action]


def inline(file: Path) -> dict[str, str]:
    """A few bytes after the end keep the file out of any cache, and change nothing else."""
    data = base64.b64encode(file.read_bytes() + os.urandom(8)).decode()
    return {"mimeType": mimetypes.guess_type(file)[0], "data": data}


def command(harness: Harness, *arguments: str) -> Interface:
    return lambda file: partial(usage, harness, [harness.binary, *arguments, str(file)])


def keyboard(harness: Harness) -> Interface:
    def send(client: terminal.Client, file: Path) -> None:
        client.until("#1", f"\x1b[200~{file}\x1b[201~")
        client.until("Ω", "\r")
        client.process.kill()

    def prepare(file: Path) -> Action:
        harness.script({"text": "Ω"})
        return partial(send, terminal.Client(harness), file)

    return prepare


def server(harness: Harness) -> Interface:
    url = harness.listen(harness.binary, "serve")[1]

    def prepare(file: Path) -> Action:
        session = f"/api/session/{new_session(url)}"
        prompt = json.dumps({"prompt": {"text": "Describe", "files": [inline(file)]}}).encode()
        return lambda: (call(url, f"{session}/prompt", prompt), call(url, f"{session}/wait", b"{}"))

    return prepare


def editor(harness: Harness) -> Interface:
    pipes = {"stdin": subprocess.PIPE, "stdout": subprocess.PIPE}
    agent = subprocess.Popen([harness.binary, "acp"], env=harness.env, cwd=harness.project, **pipes)
    harness.enter_context(agent)

    def send(line: bytes) -> dict:
        agent.stdin.write(line)
        agent.stdin.flush()
        return next(reply for reply in map(json.loads, agent.stdout) if "id" in reply)["result"]

    def request(method: str, **params: object) -> Callable[[], dict]:
        message = {"jsonrpc": "2.0", "id": 1, "method": method, "params": params}
        return partial(send, json.dumps(message).encode() + b"\n")

    def prepare(file: Path) -> Action:
        session = request("session/new", cwd=str(harness.project), mcpServers=[])()["sessionId"]
        prompt = [{"type": "image", **inline(file)}]
        return request("session/prompt", sessionId=session, prompt=prompt)

    request("initialize", protocolVersion=1)()
    return prepare


def proxy(harness: Harness) -> Interface:
    url = harness.proxy(log=subprocess.DEVNULL)

    def prepare(file: Path) -> Action:
        image = {"url": "data:{mimeType};base64,{data}".format(**inline(file))}
        message = {"role": "user", "content": [{"type": "image_url", "image_url": image}]}
        body = json.dumps({"model": "vision", "messages": [message]}).encode()
        return partial(call, url, "/v1/chat/completions", body)

    return prepare


def once(harness: Harness, interface: Interface, file: Path, sends: bool) -> float:
    action = interface(file)
    empty_store(harness)
    start, whole = time.time(), milliseconds(action, 1)
    if not sends:
        return whole
    (request,) = harness.take(images=False)
    assert request["status"] == 200 and request["images"], request["fault"]
    return (request["arrived"] - start) * 1e3


def inputs(files: list[Path], folder: Path) -> dict[str, Path]:
    photo, screenshot = nearest(files, ".jpg", 12), nearest(files, ".png", 5.2)
    clear = [f for f in files if f.suffix == ".png" and admission.is_transparent(Image.open(f))]
    screen, page = Image.open(screenshot).convert("RGB"), Image.new("RGB", (1440, 9000))
    for top in range(0, page.height, 900):
        page.paste(screen, (-top // 7, top))
    screen.resize((640, 400)).save(folder / "small.png", icc_profile=None)
    page.save(folder / "page.png")
    return {
        "640×400 PNG": folder / "small.png",
        "Retina screenshot": screenshot,
        **({"Window with shadow": nearest(clear, ".png", 5.2)} if clear else {}),
        "12 MP photo": photo,
        "24 MP photo": nearest(files, ".jpg", 24),
        "1440×9000 page": folder / "page.png",
    }


def table(files: list[Path]) -> Rows:
    with Harness("release") as harness:
        harness.attache("session", "list")
        silent = {
            "`admit`": command(harness, "admit"),
            "`pack`": command(harness, "pack", "--file"),
        }
        sending = {
            "`run`": command(harness, "run", "Describe", "--file"),
            "Terminal": keyboard(harness),
            "HTTP": server(harness),
            "ACP": editor(harness),
            "Proxy": proxy(harness),
        }
        yield ["Attachment", *silent, *sending]
        for name, file in inputs(files, harness.project).items():
            times = [
                median(once(harness, interface, file, column in sending) for _ in range(RUNS))
                for column, interface in (silent | sending).items()
            ]
            yield [name, *(f"{time:.0f}" for time in times)]
