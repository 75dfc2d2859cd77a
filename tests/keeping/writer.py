"""A process that chats until it is killed, and reports each message that it has seen finished."""

import asyncio
import json
import os
import random

from cellside import Chat
from cellside.models import ToolCallDelta


def write(path, seed, pipe):
    chance = random.Random(seed)

    def work(size: int) -> str:
        """Work."""
        print("é" * size)
        return "ü" * size

    async def model(request):
        for _ in range(chance.randrange(1, 20)):
            yield "wörd " * chance.randrange(1, 400)
            await asyncio.sleep(0)
        if chance.random() < 0.5:
            yield ToolCallDelta(0, "work", json.dumps({"size": chance.randrange(20_000)}))

    async def main():
        chat = Chat(model, tools=[work], path=path)
        told = len(chat.messages)
        pipe.send(None)
        while True:
            chat.send(f"From {os.getpid()}")
            while chat.is_running or told < len(chat.messages):
                for message in chat.messages[told:]:
                    if message.settled:
                        pipe.send((message.id, message.status, len(message.text), len(message.tool_calls)))
                        told += 1
                await asyncio.sleep(0)

    asyncio.run(main())
