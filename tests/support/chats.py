"""Scripted chats, and the checks that hold after every test that makes one."""

import asyncio
import json
import logging
import re

import pytest

from cellside import Chat, ScriptedModel
from cellside.engine.loop import engine
from cellside.notebook.view import Settings, Viewer
from cellside.thread.patches import diff, to_wire

_chats = []


def use(tool, /, **args):
    """One call, as a script spells it."""
    return {"tool": tool, "args": args}


def opened(*args, **options):
    """A chat that is closed and checked when the test ends."""
    _chats.append(chat := Chat(*args, **options))
    return chat


def scripted(*turns, **options):
    return opened(ScriptedModel(turns), **options)


async def run_one(tool, /, **args):
    """The call, after a model has made it once and gone on to answer."""
    chat = scripted(use(getattr(tool, "name", None) or tool.__name__, **args), "Done", tools=[tool])
    reply = await chat.ask("Go")
    assert (reply.status, reply.text) == ("complete", "Done")
    assert results_sent(chat) == [reply.tool_calls[0].model_content]
    return reply.tool_calls[0]


async def paused(tool, /, **args):
    """A chat whose one call waits for a person, and that call."""
    chat = scripted(use(tool.name, **args), "Done", tools=[tool])
    chat.send("Go")
    await chat.wait()
    [call] = chat.pending
    return chat, call


async def settled(chat):
    """The last message's first call, once the run has come to rest."""
    await chat.wait()
    return chat.messages[-1].tool_calls[0]


def results_sent(chat):
    """The tool results in the model's latest request."""
    return [entry["content"] for entry in chat.model.requests[-1].messages if entry["role"] == "tool"]


def texts_sent(chat):
    return [entry["content"] for entry in chat.model.requests[-1].messages]


def offered(chat):
    return [spec["function"]["name"] for spec in chat.model.requests[-1].tools]


def inside(chat, function, *args):
    """Do what only the view has a button for."""
    return engine().call(function, chat._session, *args)


def shown(chat):
    """The last message as the view has it, which is ahead of `chat.messages`."""
    return chat._session.thread.branch[-1]


async def until(condition):
    async with asyncio.timeout(60):
        while not (value := condition()):
            await asyncio.sleep(0.002)
    return value


def strict_json(text):
    def refuse(constant):
        raise ValueError(f"{constant} is not JSON")

    return json.loads(text, parse_constant=refuse)


def assert_valid_history(messages):
    """Every call has a legal name, a JSON object as its arguments and exactly one result, right after it."""
    json.dumps(messages, allow_nan=False, ensure_ascii=False).encode()
    owed, ids = [], []
    for entry in messages:
        if entry["role"] == "tool":
            assert entry["tool_call_id"] == owed.pop(0)
            assert isinstance(entry["content"], str | list)
            continue
        assert owed == []
        assert entry["content"] or entry.get("tool_calls")
        for call in entry.get("tool_calls", ()):
            assert re.fullmatch(r"[\w-]{1,64}", call["function"]["name"], re.ASCII)
            assert isinstance(strict_json(call["function"]["arguments"]), dict)
            owed.append(call["id"])
        ids += owed
    assert owed == []
    assert len(set(ids)) == len(ids)


def apply_patch(value, operations):
    """What the view does with a patch, after a trip through JSON."""
    root = {"": value}
    for path, *change in strict_json(json.dumps(operations, ensure_ascii=False).encode()):
        *parents, key = ["", *path]
        target = root
        for parent in parents:
            target = target[parent]
        if not change:
            del target[key]
        elif len(change) == 2:
            target[key] += change[0]
        elif isinstance(target, list) and key == "length":
            del target[change[0] :]
        elif isinstance(target, list) and key == len(target):
            target.append(change[0])
        else:
            target[key] = change[0]
    return root[""]


class Mirror:
    """A view that knows only what the patches told it."""

    def __init__(self, chat):
        self._view = Viewer(chat._session, Settings(), lambda tool: False).view
        engine().call(self._start, chat._session)

    def check(self):
        def compare():
            assert self.state == to_wire(self._view())

        engine().call(compare)

    def _start(self, session):
        self._sent = self._view()
        self.state = to_wire(self._sent)
        session.watchers.append(self._patch)

    def _patch(self, message):
        old, self._sent = self._sent, self._view()
        self.state = apply_patch(self.state, diff(old, self._sent))


@pytest.fixture(autouse=True)
def tidy():
    """Closes the test's chats. An invalid request, or an error in the log, fails the test."""
    errors = []
    handler = logging.Handler(logging.ERROR)
    handler.emit = lambda record: errors.append(handler.format(record))
    logging.getLogger("cellside").addHandler(handler)
    yield
    chats, _chats[:] = list(_chats), []
    for chat in chats:
        chat.close()
    logging.getLogger("cellside").removeHandler(handler)
    assert errors == []
    for chat in chats:
        assert not chat._session.executions
        for request in getattr(chat.model, "requests", ()):
            assert_valid_history(request.messages)
