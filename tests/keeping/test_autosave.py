import asyncio
import json
import os
import sys

import pytest

from cellside import Chat, ScriptedModel, agent_tool, tool
from cellside.models import TokenUsage
from tests.keeping.common import echo, notice, python, texts
from tests.support.chats import opened, results_sent, scripted, texts_sent, until, use


def add(a: int, b: int) -> dict:
    """Add."""
    print("adding")
    return {"sum": a + b}


async def test_a_chat_resumes_with_its_calls_and_usage(path):
    first = scripted(use("add", a=1, b=2), ["Three", TokenUsage(10, 5, cost=0.5)], tools=[add], path=path)
    await first.ask("Sum?")
    first.close()

    chat = scripted("Yes", tools=[add], path=path)
    [call] = chat.messages[1].tool_calls
    assert (call.args, call.result, call.output["0"]["text"]) == ({"a": 1, "b": 2}, {"sum": 3}, "adding\n")
    assert chat.usage == first.usage and chat.usage.cost == 0.5
    await chat.ask("Sure?")
    assert texts_sent(chat) == ["Sum?", None, '{"sum":3}\n\nOutput:\nadding', "Three", "Sure?"]
    assert texts(opened(path=path)) == ["Sum?", "Three", "Sure?", "Yes"]


async def test_every_branch_and_the_shown_one_come_back(path):
    first = opened(echo, path=path)
    await first.ask("a")
    first.edit(first.messages[0], "b")
    await first.wait()
    first.switch_to(first.messages[0].siblings[0])

    chat = opened(path=path)
    assert texts(chat) == ["a", "Re: a"]
    chat.switch_to(chat.messages[0].siblings[1])
    assert texts(chat) == ["b", "Re: b"]


async def test_clear_erases_nothing(path):
    chat = opened(echo, path=path)
    await chat.ask("a")
    before = path.read_bytes()
    chat.clear()
    assert path.read_bytes().startswith(before)

    chat = opened(echo, path=path)
    assert chat.messages == ()
    await chat.ask("b")
    assert [root.text for root in chat.messages[0].siblings] == ["a", "b"]


async def test_a_starting_history_only_starts_a_new_file(path):
    history = [{"role": "user", "content": "Hi"}, {"role": "assistant", "content": "Hello"}]
    await opened(echo, path=path, messages=history).ask("a")
    assert texts(opened(path=path, messages=history)) == ["Hi", "Hello", "a", "Re: a"]


async def test_a_restored_gate_takes_no_answer_and_never_runs(path):
    ran = []
    wipe = tool(lambda: ran.append(1), name="wipe", needs_approval=True)
    first = scripted(use("wipe"), tools=[wipe])
    first.send("Go")
    await first.wait()
    first.save(path)

    chat = scripted("Fine", tools=[wipe], path=path)
    [call] = chat.messages[1].tool_calls
    assert (call.status, call.approval.resolution, chat.pending) == ("incomplete", "cancelled", ())
    with pytest.raises(ValueError, match="earlier thread"):
        call.respond_to_approval(True)
    await chat.ask("And now?")
    assert "may or may not have run" in results_sent(chat)[0]
    assert ran == []


async def test_a_newer_chat_takes_the_file_over(path):
    gated = tool(add, needs_approval=True)
    old = scripted(["Wait", use("add", a=1, b=1)], tools=[gated], path=path)
    old.send("Go")
    await old.wait()

    new = opened(echo, path=path.parent / "." / path.name)
    assert (new.messages[1].text, new.messages[1].reason) == ("Wait", "cancelled")
    assert "taken over talk.jsonl" in notice(old)
    with pytest.raises(RuntimeError, match="closed"):
        old.send("Lost?")
    old.close()
    await new.ask("More")
    assert texts(opened(path=path))[-1] == "Re: More"


async def test_a_second_process_is_refused_until_the_chat_closes(path):
    other = "import sys, cellside; print(cellside.Chat(path=sys.argv[1]).messages[0].text)"
    chat = opened(echo, path=path)
    await chat.ask("Mine")
    before = path.read_bytes()
    assert "talk.jsonl is in use by a chat in another process" in python(other, path).stderr
    assert path.read_bytes() == before
    chat.close()
    assert python(other, path).stdout == "Mine\n"


async def test_text_that_still_streams_reaches_the_file(path):
    async def endless(request):
        yield "Once "
        await until(lambda: b"Once " in path.read_bytes())
        yield "upon"
        await asyncio.Event().wait()

    opened(endless, path=path).send("Tell")
    await until(lambda: b"upon" in path.read_bytes())


async def grown(path, steps, nested):
    worker = agent_tool("worker", "Works.", tools=[add])
    turns = [*[["x" * 200, use("add", a=1, b=1)]] * steps, "Done"]
    turns = [use("worker", task="Work"), *turns, "Done"] if nested else turns
    chat = scripted(*turns, tools=[add, worker], system="S" * 20_000, max_steps=100, path=path)
    assert (await chat.ask("Go")).status == "complete"
    assert path.read_text(encoding="utf-8").count("S" * 20_000) == 1
    return path.stat().st_size - 20_000


@pytest.mark.parametrize("nested", [False, True])
async def test_the_file_grows_in_line_with_a_long_message(tmp_path, nested):
    assert await grown(tmp_path / "a", 80, nested) < 12 * await grown(tmp_path / "b", 8, nested)


async def test_a_turn_adds_as_much_to_a_long_thread_as_to_an_empty_one(tmp_path):
    added = []
    for count in (0, 2500):
        history = [{"role": role, "content": "Words"} for role in ("user", "assistant")] * count
        chat = opened(echo, path=(path := tmp_path / f"{count}.jsonl"), messages=history)
        before = path.read_bytes()
        await chat.ask("Go")
        after = path.read_bytes()
        assert after.startswith(before)
        added.append(len(after) - len(before))
    assert added[1] < added[0] + 500


async def test_the_path_stays_put_when_the_working_folder_moves(path, tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    chat = opened(echo, path=path.name)
    (tmp_path / "other").mkdir()
    monkeypatch.chdir("other")
    await chat.ask("Here")
    assert "Re: Here" in path.read_text(encoding="utf-8")


async def test_a_deleted_file_is_written_again_at_the_next_turn(path):
    chat = opened(echo, path=path)
    await chat.ask("a")
    path.unlink()
    await chat.ask("b")
    assert texts(opened(path=path)) == ["a", "Re: a", "b", "Re: b"]


async def test_deleting_the_file_and_running_the_cell_again_starts_afresh(path):
    await opened(echo, path=path).ask("a")
    path.unlink()
    assert opened(path=path).messages == ()


async def test_a_file_that_another_program_changed_is_left_alone_and_nothing_is_lost(path):
    chat = opened(echo, path=path)
    await chat.ask("a")
    path.write_bytes(changed := path.read_bytes().replace(b"\n", b"\r\n"))
    await chat.ask("b")
    assert "Another program has changed the file" in notice(chat)
    assert path.read_bytes() == changed

    opened(path=path).close()
    assert texts(opened(path=path)) == ["a", "Re: a", "b", "Re: b"]


FULL_DISK = """
    import asyncio, json, os, resource, sys
    from cellside import Chat
    from tests.keeping.common import echo, notice, texts

    async def main():
        chat = Chat(echo, path=sys.argv[1])
        await chat.ask("a")
        room = resource.getrlimit(resource.RLIMIT_FSIZE)
        resource.setrlimit(resource.RLIMIT_FSIZE, (os.path.getsize(sys.argv[1]) + 40, room[1]))
        await chat.ask("b")
        full = notice(chat), texts(chat)
        try:
            chat.save(sys.argv[2])
        except OSError as error:
            refused = str(error)
        resource.setrlimit(resource.RLIMIT_FSIZE, room)
        await chat.ask("c")
        print(json.dumps([*full, refused, notice(chat)]))

    asyncio.run(main())
"""


@pytest.mark.skipif(sys.platform == "win32", reason="A limit on file size stands in for the full disk")
def test_a_full_disk_shows_and_the_file_catches_up_later(path, tmp_path):
    opened(messages=[{"role": "user", "content": "Old"}]).save(copy := tmp_path / "copy.jsonl")
    before = copy.read_bytes()
    child = python(FULL_DISK, path, copy)
    assert child.returncode == 0, child.stderr
    shown, in_memory, refused, later = json.loads(child.stdout)
    assert "not being saved" in shown and "File too large" in shown
    assert (in_memory, later) == (["a", "Re: a", "b", "Re: b"], None)
    assert "copy.jsonl" in refused and copy.read_bytes() == before
    assert not list(tmp_path.glob("*.tmp"))
    assert texts(opened(path=path)) == ["a", "Re: a", "b", "Re: b", "c", "Re: c"]


READ_ONLY = """
    import asyncio, json, os, sys, tempfile
    from cellside import Chat
    from tests.keeping.common import echo, notice, texts

    async def main():
        with tempfile.TemporaryDirectory() as folder:
            first = Chat(echo, path=(path := f"{folder}/talk.jsonl"))
            await first.ask("a")
            Chat(path=path).close()  # Also imports what another user might not be able to read.
            for name in os.listdir(folder):
                os.chmod(f"{folder}/{name}", 0o444)
            os.chmod(folder, 0o555)
            user = os.geteuid()
            os.seteuid(user or 65534)  # Root may write anywhere.
            chat = Chat(echo, path=path)
            await chat.ask("b")
            print(json.dumps([notice(chat), texts(chat)]))
            chat.close()
            os.seteuid(user)

    asyncio.run(main())
"""


@pytest.mark.skipif(sys.platform == "win32", reason="Windows has no read-only folders")
def test_a_read_only_folder_opens_and_says_that_it_is_not_saving():
    child = python(READ_ONLY)
    assert child.returncode == 0, child.stderr
    shown, in_memory = json.loads(child.stdout)
    assert "Permission denied" in shown and "not being saved" in child.stderr
    assert in_memory == ["a", "Re: a", "b", "Re: b"]


async def test_save_writes_every_branch_and_replaces_an_earlier_copy(path):
    chat = scripted("One", "Two")
    await chat.ask("Go")
    chat.save(path)
    os.chmod(path, 0o600)
    mode = path.stat().st_mode
    chat.regenerate()
    await chat.wait()
    chat.save(path)
    assert path.stat().st_mode == mode
    assert [reply.text for reply in opened(path=path).messages[1].siblings] == ["One", "Two"]


async def test_saving_to_the_chats_own_file_keeps_it_saving(path):
    chat = opened(echo, path=path)
    await chat.ask("a")
    chat.save(path)
    await chat.ask("b")
    assert texts(opened(path=path)) == ["a", "Re: a", "b", "Re: b"]


def test_save_overwrites_neither_a_foreign_file_nor_an_open_one(path, tmp_path):
    (notes := tmp_path / "notes.txt").write_text("Precious")
    with pytest.raises(ValueError, match=r"notes\.txt is not a cellside thread file"):
        opened().save(notes)
    assert notes.read_text() == "Precious"
    opened(path=path)
    with pytest.raises(ValueError, match="file of an open chat"):
        opened().save(path)


@pytest.mark.parametrize(
    ("name", "error", "words"),
    [(".", IsADirectoryError, "is a folder"), ("no/talk.jsonl", FileNotFoundError, "no folder")],
)
def test_a_path_that_cannot_be_a_file_fails_at_once(tmp_path, name, error, words):
    with pytest.raises(error, match=words):
        Chat(ScriptedModel([]), path=tmp_path / name)
