"""An MCP server, on the official SDK, with tools that behave well and badly."""

import os
import signal
import time
from pathlib import Path

from mcp.server.mcpserver import Image, MCPServer

server = MCPServer("browser")


@server.tool()
def screenshot(path: str) -> list[str | Image]:
    """Returns an image file."""
    return ["Captured.", Image(path=path)]


@server.tool()
def hang() -> str:
    """Never answers, and does not stop when asked to."""
    time.sleep(600)
    return ""


@server.tool()
def crash() -> str:
    """Ends the server."""
    os._exit(1)


if __name__ == "__main__":
    signal.signal(signal.SIGTERM, signal.SIG_IGN)
    Path(os.environ["PID_FILE"]).write_text(str(os.getpid()))
    server.run()
