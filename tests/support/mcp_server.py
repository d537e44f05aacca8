"""A real MCP server, made with the official SDK: `python mcp_server.py NOTES_FILE`."""

import os
import sys
from pathlib import Path

from mcp.server.mcpserver import MCPServer

server = MCPServer("notes", log_level="ERROR")


@server.tool()
def write(text: str) -> str:
    """Adds a note."""
    with Path(sys.argv[1]).open("a") as notes:
        notes.write(text + "\n")
    return f"Wrote {text}"


@server.tool()
def crash() -> str:
    """Ends the server."""
    os._exit(1)


if __name__ == "__main__":
    server.run()
