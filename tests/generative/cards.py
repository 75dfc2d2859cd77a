"""Reads and uses a call's card without a browser."""

import asyncio

from cellside import Chat, ScriptedModel


def node(kind, *children, **props):
    return {"type": kind, **props} | ({"children": list(children)} if children else {})


def walk(nodes):
    for item in nodes:
        yield item
        yield from walk(item.get("children", ()))


def last_call(chat):
    return [call for message in chat.messages for call in message.tool_calls][-1]


async def drawn(chat, kind, **props):
    """The first such node of the last call's card, once it is there."""
    async with asyncio.timeout(20):
        while True:
            card = last_call(chat).card
            for item in walk(card.nodes if card else ()):
                if item["$type"] == kind and all(
                    item.get(k) == v or (v is ... and k in item) for k, v in props.items()
                ):
                    return item
            await asyncio.sleep(0.01)


async def use(chat, kind, payload=None, **props):
    """Sends what the view would for that control."""
    control = await drawn(chat, kind, **props, **{"$action": ...})
    return await last_call(chat).actions.canvas.invoke(control["$action"], payload)


async def run(tool, args, **options):
    chat = Chat(ScriptedModel([{"tool": tool.name, "args": args}, "Done"], **options), tools=[tool])
    chat.send("Go")
    await chat.wait()
    return chat
