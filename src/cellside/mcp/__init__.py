"""Tools from MCP servers, and their apps. The SDK is imported only when a server is first used."""

from .config import mcp_servers
from .server import Server, mcp_server

__all__ = ["Server", "mcp_server", "mcp_servers"]
