import asyncio
import contextlib
import threading
import time

import pytest

from cellside import ActionRequired, ToolContext, tool
from cellside.engine import turns
from cellside.mcp.config import Unusable
from cellside.models import Finish, ToolCallDelta
from tests.support.chats import (
    inside,
    opened,
    results_sent,
    run_one,
    scripted,
    settled,
    shown,
    texts_sent,
    until,
    use,
)


class Slow:
    """An async tool that the test lets finish."""

    def __init__(self):
        self.started, self.release, self.cancelled = asyncio.Event(), asyncio.Event(), asyncio.Event()

    async def work(self):
        self.started.set()
        try:
            await self.release.wait()
        except asyncio.CancelledError:
            self.cancelled.set()
        return "Written"


async def in_a_tool(*turns, also=(), tools=()):
    slow = Slow()
    chat = scripted([use("work"), *also], *turns, tools=[slow, *tools])
    chat.send("Go")
    await slow.started.wait()
    return chat, slow


async def test_sync_tools_run_in_order_on_the_callers_thread_and_skip_those_that_wait():
    ran = []

    @tool(needs_approval=lambda args: args["n"] == 1)
    def note(n: int):
        ran.append((n, threading.current_thread()))

    def plain(n: int):
        note(n)

    step = [use("plain" if n % 2 == 0 else "note", n=n) for n in range(6)]
    chat = scripted(step, "Done", tools=[note, plain])
    chat.send("Go")
    await chat.wait()
    assert ran == [(n, threading.current_thread()) for n in (0, 2, 3, 4, 5)]


def test_a_tool_that_was_due_between_two_loops_runs_in_the_second():
    chat = scripted(use("one"), "Done", tools=[tool(lambda: 1, name="one", needs_approval=True)])
    with pytest.raises(ActionRequired):
        asyncio.run(chat.ask("Go"))
    chat.pending[0].respond_to_approval(True)
    while not shown(chat).tool_calls[0].waits_for_cell:
        time.sleep(0.01)
    assert chat.widget  # Showing a chat runs what waits for the notebook's thread.
    assert asyncio.run(settled(chat)).result == 1


async def test_async_tools_overlap_and_the_model_continues_once_in_the_same_message():
    barrier = asyncio.Barrier(5)

    async def meet(n: int):
        await barrier.wait()
        return n

    chat = scripted(["First", *(use("meet", n=n) for n in range(5))], "Last", tools=[meet])
    reply = await chat.ask("Go")
    assert results_sent(chat) == list("01234")
    assert (len(chat.model.requests), len(chat.messages), reply.text) == (2, 2, "First\n\nLast")


async def test_stop_closes_the_stream_and_keeps_the_text():
    closed = threading.Event()

    async def model(request):
        try:
            yield "So "
            yield "far"
            yield ToolCallDelta(0, "work", '{"a": "b')
            await asyncio.Event().wait()
        finally:
            closed.set()

    chat = opened(model)
    chat.send("Go")
    await until(lambda: shown(chat).tool_calls)
    chat.stop()
    reply = chat.messages[-1]
    assert (reply.status, reply.reason, reply.text) == ("incomplete", "cancelled", "So far")
    assert (chat.is_running, reply.tool_calls[0].args) == (False, {"a": "b"})
    await until(closed.is_set)


async def test_no_tool_runs_after_stop_even_if_the_model_swallows_its_cancellation():
    ran, over = [], threading.Event()

    async def model(request):
        if len(request.messages) > 1:
            return
        yield ToolCallDelta(0, "erase", "{}")
        with contextlib.suppress(asyncio.CancelledError):
            await asyncio.Event().wait()
        over.set()

    chat = opened(model, tools=[tool(lambda: ran.append(1), name="erase"), tool(lambda: 1, name="other")])
    chat.send("Go")
    await until(lambda: shown(chat).tool_calls)
    chat.stop()
    await until(over.is_set)
    await chat.call("other")
    assert ran == []


async def test_stop_cancels_a_tool_drops_its_late_result_and_tells_the_truth():
    chat, slow = await in_a_tool("Next")
    chat.stop()
    await slow.cancelled.wait()
    await chat.ask("Again")
    [call] = chat.messages[1].tool_calls
    assert (call.status, call.reason, call.has_result) == ("incomplete", "cancelled", False)
    assert "interrupted part-way" in results_sent(chat)[0]


@pytest.mark.parametrize("blocks", ["sync", "async", "generator"])
async def test_stop_breaks_into_a_blocking_tool_and_the_next_never_runs(blocks):
    def block():
        threading.Timer(0, chat.stop).start()
        while True:
            with contextlib.suppress(Exception):
                time.sleep(0.05)

    async def block_async():
        block()

    def spin():
        threading.Timer(0, chat.stop).start()
        while True:
            yield

    body = {"sync": block, "async": block_async, "generator": spin}[blocks]
    tools = [tool(body, name="block"), tool(lambda: 1, name="after")]
    chat = scripted([use("block"), use("after")], "Next", tools=tools)
    assert (await chat.ask("Go")).reason == "cancelled"
    await chat.ask("Again")
    interrupted, never_ran = results_sent(chat)
    assert "part-way" in interrupted
    assert "before the tool ran" in never_ran


@pytest.mark.parametrize("is_async", [False, True])
async def test_a_time_out_is_an_error_result(is_async):
    async def hang():
        await asyncio.Event().wait()

    call = await run_one(tool(hang if is_async else lambda: time.sleep(600), name="hang", timeout=0.05))
    assert call.is_error
    assert "took over 0.05 s" in call.model_content


@pytest.mark.parametrize(
    "act",
    [
        lambda chat: chat.send("New"),
        lambda chat: chat.edit(chat.messages[0], "New"),
        lambda chat: chat.regenerate(),
    ],
    ids=["send", "edit", "regenerate"],
)
async def test_only_stop_breaks_into_a_tool_and_the_rest_queue(act):
    chat, slow = await in_a_tool("Next")
    first = chat.messages[1]
    act(chat)
    assert (len(chat._session.queue), chat.messages[-1].id, chat.is_running) == (1, first.id, True)
    slow.release.set()
    await chat.wait()
    assert (first.siblings[0].tool_calls[0].result, slow.cancelled.is_set()) == ("Written", False)
    assert (chat.messages[-1].text, len(chat.model.requests)) == ("Next", 2)


async def test_queued_messages_arrive_in_order():
    chat, slow = await in_a_tool("Next")
    chat.send("One")
    chat.send("Two")
    slow.release.set()
    await chat.wait()
    assert texts_sent(chat)[-3:] == ["Written", "One", "Two"]


async def test_stop_keeps_queued_text_unanswered():
    chat, _ = await in_a_tool()
    chat.send("Queued")
    chat.stop()
    assert (chat.messages[2].text, chat.is_running, len(chat.model.requests)) == ("Queued", False, 1)


async def test_stop_drops_a_queued_regeneration_and_so_hides_nothing():
    chat, _ = await in_a_tool()
    chat.regenerate()
    chat.stop()
    assert len(chat.messages[-1].tool_calls) == len(chat.messages[-1].siblings) == 1


async def test_a_queued_message_holds_back_other_tools_until_it_is_taken_back():
    ran = []
    gated = tool(lambda: ran.append(1), name="gated", needs_approval=True)
    chat, slow = await in_a_tool("Done", also=[use("gated")], tools=[gated])
    asking = asyncio.create_task(chat.ask("Oops"))
    [ticket] = await until(lambda: list(chat._session.queue))
    chat.pending[0].respond_to_approval(True)
    assert inside(chat, lambda session: session.withdraw(ticket.id)).text == "Oops"
    assert (await asking).reason == "cancelled"
    await until(lambda: ran)
    slow.release.set()
    await chat.wait()
    assert [message.text for message in chat.messages] == ["Go", "Done"]
    with pytest.raises(ValueError, match="already been sent"):
        inside(chat, lambda session: session.withdraw(ticket.id))


async def test_a_tool_that_calls_another_by_hand_finishes_behind_a_queued_message():
    async def outer():
        chat.send("Queued")
        return (await chat.call("inner")).result

    chat = scripted(use("outer"), "Next", tools=[outer, tool(lambda: 7, name="inner")])
    await chat.ask("Go", timeout=20)
    await chat.wait()
    assert results_sent(chat) == ["7"]


@pytest.mark.parametrize("reason", ["length", "content-filter"])
async def test_a_step_that_was_cut_off_runs_nothing(reason):
    chat = scripted([use("work"), Finish(reason)], "Next", tools=[Slow()])
    reply = await chat.ask("Go")
    [call] = reply.tool_calls
    assert (reply.status, reply.reason, call.status, call.reason) == ("incomplete", reason) * 2
    await chat.ask("Again")
    assert "before the tool ran" in results_sent(chat)[0]


@pytest.mark.parametrize(("calls", "reason"), [(19, None), (20, "tool-calls")])
async def test_a_run_has_twenty_steps_and_can_be_given_more(calls, reason):
    chat = scripted(*[use("one")] * calls, "Done", tools=[tool(lambda: 1, name="one")])
    reply = await chat.ask("Go")
    assert (reply.reason, sum(call.done for call in reply.tool_calls)) == (reason, calls)
    assert len({call.id for call in reply.tool_calls}) == calls
    with contextlib.nullcontext() if reason else pytest.raises(ValueError, match="used up"):
        inside(chat, turns.go_on, reply.id)
    await chat.wait()
    assert (chat.messages[-1].id, chat.messages[-1].status, chat.messages[-1].text) == (
        reply.id,
        "complete",
        "Done",
    )


@pytest.mark.parametrize("executor", [None, "thread"])
async def test_yields_are_preliminary_and_never_reach_the_model(executor):
    def returns():
        yield "draft"
        return "final"

    def only_yields():
        yield "draft"
        yield "final"

    async def async_yields():
        yield "draft"
        yield "final"

    for body in (returns, only_yields, async_yields):
        call = await run_one(tool(body, executor=executor))
        assert (call.result, call.model_content, call.is_preliminary) == ("final", "final", False)


async def test_a_stopped_generator_leaves_no_result():
    async def draft(ctx: ToolContext):
        ctx.progress(1, 4, "Drafting")
        yield "half"
        await asyncio.Event().wait()

    chat = scripted(use("draft"), "Next", tools=[draft])
    chat.send("Go")
    await until(lambda: any(call.progress and call.has_result for call in shown(chat).tool_calls))
    [call] = shown(chat).tool_calls
    assert (call.status, call.is_preliminary, call.result, call.done) == ("running", True, "half", False)
    assert (call.progress.done, call.progress.total, call.progress.text) == (1, 4, "Drafting")
    chat.stop()
    assert not (await settled(chat)).has_result
    await chat.ask("Again")
    assert "half" not in results_sent(chat)[0]


async def test_a_call_by_hand_does_not_run_in_a_chat_that_closed_while_its_tools_got_ready():
    ran, asked, ready = [], threading.Event(), asyncio.Event()

    class Slow(Unusable):
        async def refresh(self):
            asked.set()
            await ready.wait()

    chat = scripted(tools=[Slow("slow", ""), tool(lambda: ran.append(1), name="pay")])
    calling = asyncio.create_task(chat.call("pay"))
    await until(asked.is_set)
    chat.close()
    inside(chat, lambda session: ready.set())
    with pytest.raises(RuntimeError, match="closed"):
        await calling
    assert (ran, chat.messages) == ([], ())


async def test_a_render_function_may_save_its_chat(tmp_path):
    def render(call):
        chat.save(tmp_path / "copy.jsonl")
        return "Saved"

    one = tool(lambda: 1, name="one")
    chat = scripted([use("one"), use("one")], "Done", tools=[one])
    await chat.ask("Go")
    one.render(render)
    await chat.wait()
    assert [call.card.nodes[0]["text"] for call in chat.messages[-1].tool_calls] == ["Saved", "Saved"]
