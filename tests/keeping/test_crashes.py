import contextlib
import multiprocessing
import random
import time

import pytest

from tests.keeping.common import python
from tests.keeping.writer import write
from tests.support.chats import opened, results_sent, scripted

# A fork server imports cellside once, and not for each of the processes.
_METHOD = "forkserver" if "forkserver" in multiprocessing.get_all_start_methods() else "spawn"


@pytest.mark.timeout(300)
def test_fifty_kills_lose_no_finished_message(tmp_path):
    processes = multiprocessing.get_context(_METHOD)
    processes.set_forkserver_preload(["cellside", "cellside.keeping.autosave", "ipywidgets"])
    reported, interrupted = {}, 0
    for seed in range(50):
        # Five in a row share a file, so each also has to go on from the wreck of the one before.
        path, chance = tmp_path / f"{seed // 5}.jsonl", random.Random(seed)
        finished = reported.setdefault(path, [])
        ours, theirs = processes.Pipe(duplex=False)
        (child := processes.Process(target=write, args=(path, seed, theirs))).start()
        theirs.close()
        try:
            ours.recv()
            finished += [ours.recv() for _ in range(chance.randrange(6))]
            time.sleep(chance.random() * 0.02)
        finally:
            child.kill()
            child.join()
        with contextlib.suppress(EOFError, BrokenPipeError), ours:
            while True:
                finished.append(ours.recv())

        chat = opened(path=path)
        chat.close()
        found = {(m.id, m.status, len(m.text), len(m.tool_calls)) for m in chat.messages}
        assert set(finished) <= found, f"seed {seed}"
        assert all(m.settled and all(call.settled for call in m.tool_calls) for m in chat.messages)
        interrupted += bool(chat.messages) and chat.messages[-1].status == "incomplete"
    assert interrupted >= 5, "The kills must land in the middle of runs"


CRASH = """
    import asyncio, os, sys
    from cellside import Chat, ScriptedModel, tool

    @tool(executor=sys.argv[2] or None)
    def crash():
        "Take the process down."
        os._exit(9)

    chat = Chat(ScriptedModel([["Watch", {"tool": "crash"}]]), tools=[crash], path=sys.argv[1])
    asyncio.run(chat.ask("Go"))
"""


@pytest.mark.parametrize("executor", ["", "thread"])
async def test_a_tool_that_takes_the_process_down_comes_back_interrupted(path, executor):
    assert python(CRASH, path, executor).returncode == 9
    ran = []

    def crash():
        """Must not run."""
        ran.append(1)

    chat = scripted("Oh", tools=[crash], path=path)
    [call] = chat.messages[1].tool_calls
    assert (chat.messages[1].text, chat.messages[1].status, call.status) == ("Watch", *["incomplete"] * 2)
    await chat.ask("What happened?")
    assert "may" in results_sent(chat)[0] and "Nothing was done" not in results_sent(chat)[0]
    assert ran == []
