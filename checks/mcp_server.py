"""An MCP server, on the official SDK, with tools that behave well and badly."""

import os
import signal
import time
from pathlib import Path

from mcp import MCPError, types
from mcp.server.mcpserver import Image, MCPServer

server = MCPServer("browser")


@server.tool()
def screenshot(path: str) -> list[str | Image]:
    """Returns an image file."""
    return ["Captured.", Image(path=path)]


@server.tool()
def echo(text: str, shape: str) -> types.CallToolResult:
    """Returns text in one of the shapes that a result can have."""
    if shape == "protocol error":
        raise MCPError(types.INTERNAL_ERROR, text)
    if shape == "structured":
        return types.CallToolResult(content=[], structured_content={"value": text})
    if shape == "link":
        link = types.ResourceLink(type="resource_link", uri="note:1", name="a", description=text)
        return types.CallToolResult(content=[link])
    pieces = text.splitlines() if shape == "lines" else [text]
    content = [types.TextContent(type="text", text=piece) for piece in pieces]
    return types.CallToolResult(content=content, is_error=shape == "error")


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
