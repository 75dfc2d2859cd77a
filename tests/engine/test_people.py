import asyncio
import json
from datetime import date
from typing import Annotated, Literal

import pytest
from pydantic import BaseModel, Field

from cellside import ToolContext, human_tool, tool
from cellside.engine.loop import engine
from tests.support.chats import paused, results_sent, run_one, scripted, settled, until, use


class Order(BaseModel):
    size: Literal["S", "L"]
    count: Annotated[int, Field(ge=1, le=9)]


@human_tool
def pick_date(prompt: str = "") -> date:
    raise AssertionError("A human tool's body never runs")


@human_tool
def order() -> Order: ...


@tool
async def confirm(ctx: ToolContext):
    return [await ctx.human("Sure?"), await ctx.human({"ask": "How many?"}, schema=int)]


async def test_the_first_valid_answer_wins():
    chat, call = await paused(pick_date, prompt="When?")
    assert (call.status, call.reason, chat.is_running) == ("requires-action", "tool-calls", False)
    assert chat.messages[-1].status == "requires-action"
    for wrong in ("soon", 3, None, object()):
        with pytest.raises(ValueError, match=r"date|kind of answer"):
            call.add_result(wrong)
    call.add_result("2026-03-04")
    with pytest.raises(ValueError, match="already answered"):
        call.add_result(date(2030, 1, 1))
    assert (await settled(chat)).result == date(2026, 3, 4)
    assert results_sent(chat) == ['"2026-03-04"']


async def test_the_form_follows_the_return_type_and_errors_name_their_field():
    chat, call = await paused(order)
    assert call.form["properties"]["count"] == {"type": "integer", "minimum": 1, "maximum": 9}
    with pytest.raises(ValueError, match="count") as refusal:
        call.add_result({"size": "L", "count": 10})
    assert list(refusal.value.fields) == ["count"]
    call.add_result({"size": "L", "count": 9})
    assert (await settled(chat)).result == Order(size="L", count=9)


async def test_no_is_not_taken_for_a_boolean():
    @human_tool
    def agree() -> bool: ...

    chat, call = await paused(agree)
    with pytest.raises(ValueError, match="boolean"):
        call.add_result("no")
    call.add_result(False)
    assert (await settled(chat)).result is False


async def test_the_model_is_told_when_the_person_declines():
    chat, call = await paused(pick_date)
    call.decline("Not now")
    assert (await settled(chat)).is_error
    assert results_sent(chat) == ["Error: The user declined to answer. Reason: Not now"]


async def test_a_message_right_behind_an_answer_does_not_lose_it():
    chat, call = await paused(pick_date)
    # As when both actions reach the kernel in one batch.
    engine().call(lambda: (call.add_result("2026-03-04"), chat.send("Also this")))
    await chat.wait()
    assert results_sent(chat) == ['"2026-03-04"']


async def test_an_answer_after_stop_is_refused():
    chat, call = await paused(pick_date)
    chat.stop()
    with pytest.raises(ValueError, match="cancelled"):
        call.add_result("2026-03-04")


async def test_the_wrong_action_names_the_right_one_and_passes_no_gate():
    _, call = await paused(tool(lambda: 1, name="gated", needs_approval=True))
    for action in (call.add_result, call.resume):
        with pytest.raises(ValueError, match="respond_to_approval"):
            action(True)


async def test_a_tool_can_ask_repeatedly():
    chat, first = await paused(confirm)
    assert (first.reason, first.interrupt.payload, first.interrupt.form) == ("interrupt", "Sure?", None)
    with pytest.raises(ValueError, match="boolean"):
        first.resume("no")
    first.resume(False)
    await chat.wait()
    [second] = chat.pending
    assert second.interrupt.form == {"type": "integer"}
    with pytest.raises(ValueError, match="another"):
        first.resume(1)
    second.resume(3)
    call = await settled(chat)
    assert (call.result, call.interrupt) == ([False, 3], None)
    assert [entry.type for entry in call.interactions] == ["human-response"] * 2


async def test_a_question_that_is_not_awaited_cannot_pass_for_a_yes():
    def in_sync(ctx: ToolContext):
        return "Erased" if ctx.human("Erase?") else "Kept"

    async def in_async(ctx: ToolContext):
        return "Erased" if ctx.human("Erase?") else "Kept"

    assert "async def" in (await run_one(in_sync)).model_content
    assert "not awaited" in (await run_one(in_async)).model_content


@pytest.mark.parametrize("executor", [None, "thread"])
async def test_a_new_message_releases_a_tool_that_waits(executor):
    released = []

    @tool(executor=executor)
    async def wait(ctx: ToolContext):
        try:
            await ctx.human("Sure?")
        finally:
            released.append(ctx.cancelled)

    chat, _ = await paused(wait)
    await chat.ask("Never mind")
    assert await until(lambda: released) == [True]
    assert "part-way" in results_sent(chat)[0]


async def test_the_time_that_a_person_takes_is_not_the_tools():
    @tool(timeout=0.5)
    async def ask(ctx: ToolContext):
        return await ctx.human("Sure?")

    chat, call = await paused(ask)
    await until(lambda: call.elapsed > 0.6)
    call.resume(True)
    assert (await settled(chat)).result is True


async def test_a_tool_can_give_up_on_its_question():
    async def ask(ctx: ToolContext):
        try:
            return await asyncio.wait_for(ctx.human("Sure?"), 0.02)
        except TimeoutError:
            return "No answer"

    chat = scripted(use("ask"), "Done", tools=[ask])
    chat.send("Go")
    await until(lambda: chat.messages[-1].settled)
    assert (results_sent(chat), chat.pending) == (["No answer"], ())


async def test_the_log_is_bounded_hidden_from_the_model_and_resumes_nothing():
    chat, call = await paused(confirm)
    largest = "q" * (16_384 - len(json.dumps("")))
    call.record_interaction("human-response", largest)
    with pytest.raises(ValueError, match="16,384"):
        call.record_interaction("action", largest + "q")
    with pytest.raises(ValueError, match="'action' or"):
        call.record_interaction("click")
    for number in range(31):
        call.record_interaction("action", {"clicked": number})
    assert (len(chat.pending[0].interactions), chat.pending[0].interactions_dropped) == (32, 0)
    call.record_interaction("action", {"clicked": 31})
    [call] = chat.pending
    assert [entry.payload["clicked"] for entry in call.interactions] == list(range(32))
    assert call.interactions_dropped == 1
    await chat.ask("Never mind")
    assert "clicked" not in str(chat.model.requests[-1].messages)
