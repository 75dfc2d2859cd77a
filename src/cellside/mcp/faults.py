"""How a request to a server fails. Each message goes on from the server's name, and holds no secret."""


class ServerFault(Exception):
    def about(self, server: str) -> str:
        return f"The MCP server {server!r} {self}"


class NeverSent(ServerFault):
    """The server can't have acted on the request, so it is safe to send again."""
