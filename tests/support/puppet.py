"""Models that a browser test steers from outside the kernel."""

import asyncio
import json
from pathlib import Path

from cellside.models import ToolCallDelta


async def until_exists(name):
    while not Path(name).exists():
        await asyncio.sleep(0.02)


async def puppet(request):
    """Does what the last message says.

    A JSON list is a script: a string is said, {"tool", "args"} is called, {"wait": file} waits for that
    file, and {"stream": text, "size", "every"} writes in pieces. Other text is echoed, and so are results.
    """
    last = request.messages[-1]
    if last["role"] == "tool":
        count = next(i for i, message in enumerate(reversed(request.messages)) if message["role"] != "tool")
        yield "Results: " + " | ".join(str(message["content"])[:200] for message in request.messages[-count:])
        return
    if not str(last["content"]).startswith(("[{", '["')):
        yield f"You said: {last['content']}"
        return
    for index, item in enumerate(json.loads(last["content"])):
        if isinstance(item, str):
            yield item
        elif "tool" in item:
            yield ToolCallDelta(index, item["tool"], json.dumps(item.get("args", {})))
        elif "wait" in item:
            await until_exists(item["wait"])
        else:
            text, size = item["stream"] * item.get("times", 1), item.get("size", 4)
            for start in range(0, len(text), size):
                yield text[start : start + size]
                await asyncio.sleep(item.get("every", 0))
