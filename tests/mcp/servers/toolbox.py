"""A server on the official SDK, with an app. An argument gives the port for HTTP."""

import os
import sys
from pathlib import Path
from typing import Annotated

import anyio
from mcp.server.apps import Apps, ResourceCsp
from mcp.server.mcpserver import Context, MCPServer
from mcp.server.mcpserver.resolve import Elicit, Resolve
from mcp.types import CallToolResult, TextContent, ToolAnnotations
from pydantic import BaseModel

apps, ran = Apps(), []
PAGE = "ui://toolbox/page.html"
declared = ResourceCsp(connect_domains=os.environ.get("DECLARED", "").split())
apps.add_html_resource(PAGE, Path(__file__).with_name("page.html").read_text(), csp=declared)


@apps.tool(resource_uri=PAGE, title="Board")
def board(topic: str = "") -> CallToolResult:
    text = TextContent(type="text", text=f"Board on {topic}")
    return CallToolResult(content=[text], structured_content={"cells": 9}, _meta={"private": "for the app"})


@apps.tool(resource_uri=PAGE, visibility=["app"])
def move(to: int) -> str:
    ran.append(f"move {to}")
    return f"Moved to {to}"


@apps.tool(resource_uri=PAGE, visibility=["app"])
async def watch() -> None:
    try:
        ran.append("watching")
        await anyio.sleep_forever()
    finally:
        ran.append("watch ended")


@apps.tool(resource_uri=PAGE, visibility=["model"])
def for_model() -> str:
    ran.append("for_model")
    return "Done"


server = MCPServer("toolbox", extensions=[apps], log_level="ERROR")


@server.resource("note://rules")
def rules() -> str:
    return "Three in a row"


@server.tool(annotations=ToolAnnotations(read_only_hint=True))
def history() -> list[str]:
    """What has run since it was last asked."""
    told, ran[:] = list(ran), []
    return told


@server.tool(annotations=ToolAnnotations(destructive_hint=True))
def erase(what: str) -> str:
    ran.append(f"erase {what}")
    return f"Erased {what}"


@server.tool()
def large(size: int) -> CallToolResult:
    return CallToolResult(content=[TextContent(type="text", text="x" * size)])


@server.tool()
async def slow(ctx: Context) -> None:
    try:
        await ctx.report_progress(1, 4, "Started")
        await anyio.sleep_forever()
    finally:
        ran.append("slow ended")


class Guest(BaseModel):
    name: str


def ask_name(table: int) -> Elicit[Guest]:
    return Elicit(f"Who sits at table {table}?", Guest)


@server.tool()
def seat(table: int, guest: Annotated[Guest, Resolve(ask_name)]) -> str:
    return f"{guest.name} sits at {table}"


@server.tool()
async def seat_the_older_way(ctx: Context) -> str:
    return (await ctx.elicit("Who?", Guest)).action


@server.tool()
async def grow(ctx: Context) -> None:
    server.add_tool(lambda: "New", name="sprout")
    await ctx.notify_tools_changed()


@server.tool()
def header(name: str, ctx: Context) -> str:
    value = ctx.request_context.request.headers[name]
    return f"{len(value)} characters: {value}"


if len(sys.argv) > 1:
    server.run("streamable-http", host="127.0.0.1", port=int(sys.argv[1]))
else:
    server.run()
