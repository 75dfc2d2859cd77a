import copy

import pytest

from cellside import ModelError, ScriptedModel, agent_tool, tool, ui
from cellside.engine.inspection import inspect_message
from cellside.models import TokenUsage, ToolCallDelta
from tests.support.chats import opened, scripted, texts_sent, use


def texts(chat):
    return [message.text for message in chat.messages]


async def test_edit_branches_and_switching_back_restores_what_followed():
    chat = scripted("A", "B", "C", "D")
    await chat.ask("a")
    await chat.ask("b")
    chat.edit(chat.messages[0], "c")
    await chat.wait()
    assert (texts(chat), texts_sent(chat)) == (["c", "C"], ["c"])
    assert [message.text for message in chat.messages[0].siblings] == ["a", "c"]
    chat.switch_to(chat.messages[0].siblings[0])
    await chat.ask("d")
    assert texts_sent(chat) == ["a", "A", "b", "B", "d"]


async def test_regenerate_keeps_both_answers_and_counts_both():
    chat = scripted(["A", TokenUsage(5, 1, cost=0.1)], ["B", TokenUsage(5, 1)])
    await chat.ask("a")
    chat.regenerate()
    await chat.wait()
    assert ([message.text for message in chat.messages[1].siblings], texts_sent(chat)) == (["A", "B"], ["a"])
    assert (chat.usage.input_tokens, chat.usage.cost) == (10, None)


async def test_what_cannot_branch_is_refused():
    chat, other = scripted("A"), scripted("B")
    with pytest.raises(ValueError, match="Send one first"):
        chat.regenerate()
    reply, foreign = await chat.ask("a"), await other.ask("b")
    with pytest.raises(ValueError, match="regenerate"):
        chat.edit(reply, "x")
    with pytest.raises(ValueError, match="empty"):
        chat.edit(chat.messages[0], " ")
    with pytest.raises(ValueError, match="not in this chat"):
        chat.switch_to(foreign)
    assert texts(chat) == ["a", "A"]


async def test_retry_after_an_error_goes_on_without_running_a_tool_again():
    ran, failures = [], [ModelError("Cut", "stream")] * 2
    pay = tool(lambda: ran.append(1) or "Paid", name="pay")

    async def model(request):
        if len(request.messages) == 1:
            yield ToolCallDelta(0, "pay")
            yield TokenUsage(7, 1)
            return
        yield "Half"
        if failures:
            raise failures.pop()
        yield f" and {len(request.messages)}"

    chat = opened(model, tools=[pay])
    with pytest.raises(ModelError, match="Cut"):
        await chat.ask("Go")
    assert (texts(chat), chat.messages[1].error.kind) == (["Go", "Half"], "stream")
    for _ in range(2):
        chat.regenerate()
        await chat.wait()
    assert (ran, texts(chat), chat.usage.input_tokens) == ([1], ["Go", "Half and 3"], 7)
    pay.render(lambda call: ui.Text("Redrawn"))
    await chat.wait()
    assert "Redrawn" in str(chat.messages[1].tool_calls[0].card.nodes)


def history(turns):
    return [{"role": role, "content": f"{role} {n}"} for n in range(turns) for role in ("user", "assistant")]


class Recorder:
    """A model with room for so many messages, which keeps a copy of each request that it takes."""

    def __init__(self, turns, room=1000):
        self.script, self.room, self.seen = ScriptedModel(turns), room, []

    async def __call__(self, request):
        if len(request.messages) > self.room:
            raise ModelError("Too long.", "context")
        self.seen.append(copy.deepcopy(request))
        request.messages.clear()
        for spec in request.tools:
            spec["function"]["parameters"].clear()
        async for event in self.script.stream(request):
            yield event


async def test_a_thread_that_outgrows_the_window_goes_on_without_its_oldest_turns():
    model = Recorder(["Fits", "Still"], room=8)
    chat = opened(model, system="Rules", messages=history(7))
    with pytest.raises(ModelError, match="oldest 4 turns"):
        await chat.ask("Latest")
    chat.regenerate()
    await chat.wait()
    sent = [entry["content"] for entry in model.seen[0].messages]
    assert (sent[:2], sent[-1]) == (["Rules", "user 4"], "Latest")
    assert (len(chat.messages), chat.messages[-1].text, chat.messages[-1].omitted) == (16, "Fits", 4)
    assert inspect_message(chat.messages)[0].messages == model.seen[0].messages


async def test_one_turn_that_is_too_long_promises_no_retry():
    with pytest.raises(
        ModelError, match=r"^Too long\. The next message leaves this turn out of what is sent\.$"
    ):
        await opened(Recorder([], room=0)).ask("Huge")


async def test_the_inspector_reports_exactly_what_each_step_sent():
    def unlock(n: int):
        chat.tools.add(agent_tool("helper", "Helps.", system="Inner", tools=[unlock]))

    broken = {"tool": "unlock", "args": '{"n": '}
    turns = [
        ["Hm", use("unlock", n=1), broken, TokenUsage(9, 2)],
        use("helper", task="t"),
        "Inner",
        "Done",
        "X",
    ]
    model = Recorder(turns)
    chat = opened(model, system="Rules", tools=[unlock, tool(lambda: 1, name="one")], messages=history(1))
    await chat.call("one")
    await chat.ask("Go")
    branch = chat.messages
    chat.tools.disable("unlock")
    await chat.ask("Later")
    reports = inspect_message(chat.messages[: len(branch)])
    assert [(r.messages, r.tools) for r in reports] == [(r.messages, r.tools) for r in model.seen[:4]]
    assert [report.agent for report in reports] == ["", "", "helper", ""]
    assert [call.arguments for call in reports[0].calls] == ['{"n": 1}', '{"n": ']
    assert (reports[0].text, reports[0].usage.input_tokens, reports[0].finish) == ("Hm", 9, "stop")


@pytest.mark.parametrize("earlier", [0, 8])
async def test_an_attachment_that_overflows_is_named_and_does_not_block_the_chat(tmp_path, earlier):
    seen = []

    async def model(request):
        if len(str(request.messages)) > 10_000:
            raise ModelError("Too long.", "context")
        seen.append(request.messages)
        yield "Fits"

    (path := tmp_path / "orders.csv").write_text("1,2\n" * 10_000)
    chat = opened(model, messages=history(earlier), path=tmp_path / "thread.jsonl")
    with pytest.raises(ModelError, match=r"opening of orders\.csv \(39,999 characters\)"):
        await chat.ask("Sum it", attachments=[path])
    path.write_text("3,4\n" * 1000)
    reply = await chat.ask("Then sum this part", attachments=[path])
    assert (reply.text, reply.omitted, reply.cut_files) == ("Fits", 0, ("orders.csv",))
    *before, cut, whole = (entry["content"] for entry in seen[0])
    assert before == [entry["content"] for entry in history(earlier)]
    assert cut.count("1,2") == 250 and "the first 1,000 of 39,999 characters" in cut
    assert whole.count("3,4") == 1000 and "Cut" not in whole

    chat.close()
    reopened = opened(path=tmp_path / "thread.jsonl")
    assert inspect_message(reopened.messages)[0].messages == seen[0]
    for export in (tmp_path / "talk.html", tmp_path / "talk.md"):
        reopened.export(export)
        assert "only the opening of orders.csv was sent" in export.read_text(encoding="utf-8")


async def test_attachments_that_overflow_together_are_cut_oldest_first_and_new_ones_go_whole(tmp_path):
    async def model(request):
        if len(str(request.messages)) > 50_000:
            raise ModelError("Too long.", "context")
        yield "Fits"

    async def attach(number, size=5000):
        (path := tmp_path / f"{number}.txt").write_text("x" * size)
        return await chat.ask("Read", attachments=[path])

    chat = opened(model)
    for number in range(9):
        await attach(number)
    with pytest.raises(ModelError, match=r"opening of 0\.txt"):
        await attach(9)
    reply = await attach(10, 6000)
    assert (reply.text, reply.cut_files) == ("Fits", tuple(f"{number}.txt" for number in range(6)))
