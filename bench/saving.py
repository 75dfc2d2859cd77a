"""What saving costs in an empty thread and in one of 5,000 messages, and how fast that one loads.

python bench/saving.py (on Linux, which can time one thread)
"""

import asyncio
import statistics
import tempfile
import time
from pathlib import Path

from cellside import Chat, Message
from cellside.engine.loop import engine
from cellside.models import TokenUsage, ToolCallDelta
from cellside.thread.base import new_id

MESSAGES, TURNS = 5000, 100
ANSWER = ("The **Gentoo** is the heaviest of the three, at about 5 kg. " * 8)[:450]


def lookup(name: str) -> dict:
    """Look a species up."""
    return {"name": name, "mass_g": 5076}


async def model(request):
    if request.messages[-1]["role"] == "user":
        yield ToolCallDelta(0, "lookup", '{"name": "Gentoo"}')
    else:
        yield ANSWER
    yield TokenUsage(1000, 100, cost=0.001)


def writer_seconds(chat: Chat) -> float:
    """The processor time of the thread that saves."""
    return time.clock_gettime(time.pthread_getcpuclockid(chat._keeper.autosave._writer.ident))


def play(chat: Chat, changes: list[Message]) -> None:
    """A real turn's changes, without its requests: those carry the history, so they grow with it."""
    thread, ids = chat._session.thread, {}
    for message in changes:
        if message.id in ids:
            engine().call(thread.replace, message.but(**ids[message.id]))
        else:
            ids[message.id] = {"id": new_id(), "parent_id": thread.head}
            engine().call(thread.add, message.but(**ids[message.id]), thread.head)
        chat._keeper.flush()


async def main(folder: Path) -> None:
    sample = Chat(model, tools=[lookup], system="Be brief.")
    changes = []
    sample._session.watchers.append(lambda message: message and changes.append(message))
    await sample.ask("Which is heaviest?")
    question, answer = sample.messages
    history = []
    for _ in range(MESSAGES // 2):
        history += [question, answer.but(steps=tuple(step.but(id=new_id()) for step in answer.steps))]
    Chat(messages=history).save(long := folder / "long.jsonl")

    loads = []
    for _ in range(7):
        started = time.perf_counter(), time.process_time()
        chat = Chat(path=long)
        loads.append((time.perf_counter() - started[0], time.process_time() - started[1]))
        assert len(chat.messages) == MESSAGES
        chat.close()
    size = long.stat().st_size / 1e6
    clock, processor = map(statistics.median, zip(*loads, strict=True))
    print(f"Load {MESSAGES:,} messages ({size:.1f} MB): {clock:.2f} s, of which processor {processor:.2f} s")

    paths = {"an empty thread": folder / "empty.jsonl", f"{MESSAGES:,} messages": long}
    chats = {name: Chat(path=path) for name, path in paths.items()}
    costs = {name: [] for name in paths}
    for _ in range(TURNS):
        # In turn, so that both meet the same load on the machine.
        for name, chat in chats.items():
            seconds, size = writer_seconds(chat), paths[name].stat().st_size
            play(chat, changes)
            costs[name].append((writer_seconds(chat) - seconds, paths[name].stat().st_size - size))
    for name, chat in chats.items():
        chat.close()
        seconds, size = map(statistics.median, zip(*costs[name], strict=True))
        print(f"Save a turn after {name}: {seconds * 1000:.2f} ms, {size:,.0f} bytes")


if __name__ == "__main__":
    with tempfile.TemporaryDirectory() as folder:
        asyncio.run(main(Path(folder)))
