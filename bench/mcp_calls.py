"""What a warm MCP call costs through a chat, beside the bare SDK on the same kind of server.

    python bench/mcp_calls.py [--calls 300]

Each has a process of its own of the example server, over stdio. Calls alternate, so load hits both alike.
"""

import argparse
import asyncio
import os
import statistics
import sys
import time
from pathlib import Path

from mcp import Client, StdioServerParameters
from mcp.client.stdio import stdio_client

from cellside import Chat, mcp_server

BUDGET = 5.0
WARM_UP = 30
SERVER = Path(__file__).parents[1] / "js/node_modules/@modelcontextprotocol/server-everything/dist/index.js"
ARGS = {"message": "Hello"}


async def timed(work):
    """The result, and the milliseconds that it took: on the clock, and of this process's CPU."""
    clock, cpu = time.perf_counter(), time.process_time()
    result = await work
    return result, ((time.perf_counter() - clock) * 1000, (time.process_time() - cpu) * 1000)


async def measure(calls, log):
    chat = Chat(tools=[mcp_server(["node", SERVER], needs_approval=False)])
    bare, ours = [], []
    async with Client(stdio_client(StdioServerParameters(command="node", args=[str(SERVER)]), log)) as client:
        for _ in range(WARM_UP + calls):
            result, bare_time = await timed(client.call_tool("echo", ARGS))
            call, our_time = await timed(chat.call("echo", ARGS))
            assert call.result == result.content[0].text == "Echo: Hello"
            bare.append(bare_time)
            ours.append(our_time)
    chat.close()
    return [[*map(statistics.median, zip(*times[WARM_UP:], strict=True))] for times in (bare, ours)]


def main():
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--calls", type=int, default=300)
    calls = parser.parse_args().calls
    with open(os.devnull, "w") as log:
        bare, ours = asyncio.run(measure(calls, log))
    print(f"Medians of {calls} calls, in ms. The budget is {BUDGET:g} ms added on the clock.")
    for kind, theirs, own in zip(["clock", "CPU"], bare, ours, strict=True):
        print(f"{kind:>5}: bare SDK {theirs:.2f}, chat.call {own:.2f}, added {own - theirs:.2f}")
    return ours[0] - bare[0] > BUDGET


if __name__ == "__main__":
    sys.exit(main())
