"""What a listing and a resource say about an app."""

import base64
from typing import Any

from ..thread.base import JsonObject

APP_TYPE = "text/html;profile=mcp-app"


def page_uri(tool: JsonObject) -> str | None:
    uri = _ui(tool).get("resourceUri") or tool.get("_meta", {}).get("ui/resourceUri")
    return uri if isinstance(uri, str) and uri.startswith("ui://") else None


def is_visible(tool: JsonObject, to: str) -> bool:
    """`to` is "model" or "app". Servers list every tool to every client, so the host must filter."""
    visibility = _ui(tool).get("visibility")
    return visibility is None or to in (visibility if isinstance(visibility, list) else [visibility])


def read_page(uri: str, result: JsonObject) -> JsonObject:
    for item in result["contents"]:
        if item.get("mimeType", "").replace(" ", "").lower() == APP_TYPE:
            html = item["text"] if "text" in item else base64.b64decode(item["blob"]).decode(errors="replace")
            ui = _ui(item)
            return {"html": html, "csp": ui.get("csp"), "border": ui.get("prefersBorder") is not False}
    raise ValueError(f"The server's {uri} is not an app, because its type is not {APP_TYPE}.")


def _ui(item: JsonObject) -> dict[str, Any]:
    ui = item.get("_meta", {}).get("ui")
    return ui if isinstance(ui, dict) else {}
