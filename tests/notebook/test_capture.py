import asyncio
import logging
import sys
from concurrent.futures import ProcessPoolExecutor, ThreadPoolExecutor
from contextvars import Context
from multiprocessing import get_context

import pytest

from cellside import tool
from tests.support.chats import results_sent, run_one, scripted, shown, tidy, until, use  # noqa: F401


def printed(call):
    return "".join(node["text"] for node in call.output.values())


async def test_prints_and_logs_land_in_the_card_and_reach_the_model(capsys):
    logger = logging.Logger("example")
    logger.addHandler(logging.lastResort)

    def chatty():
        print("out")
        print("\x1b[31merr\x1b[0m", file=sys.stderr)
        logger.warning("logged")
        print("10%\r100%")
        return "result"

    call = await run_one(chatty)
    assert printed(call) == "out\nerr\nlogged\n100%\n"
    assert call.model_content == "result\n\nOutput:\nout\nerr\nlogged\n100%"
    print("outside")
    assert tuple(capsys.readouterr()) == ("outside\n", "")


async def test_only_a_tools_own_jobs_in_a_thread_pool_print_into_its_card(capsys):
    with ThreadPoolExecutor(1) as pool:

        def fan_out():
            pool.submit(print, "own").result()
            Context().run(pool.submit, print, "a cell's").result()

        call = await run_one(fan_out)
    assert (printed(call), capsys.readouterr().out) == ("own\n", "a cell's\n")


async def test_what_a_process_pool_prints_comes_with_the_result_or_the_error():
    def noisy(fail: bool):
        logging.basicConfig(format="%(message)s")
        logging.warning("working")
        assert sys.stdout.fileno() == 1
        return 1 / (not fail)

    with ProcessPoolExecutor(1, get_context("spawn")) as pool:
        chat = scripted(tools=[tool(noisy, executor=pool)])
        calls = [await chat.call("noisy", {"fail": fail}) for fail in (False, True)]
    assert [(printed(call), call.is_error) for call in calls] == [("working\n", False), ("working\n", True)]
    assert calls[0].model_content == "1.0\n\nOutput:\nworking"


async def test_output_shows_live_and_outlasts_stop():
    async def hang():
        print("early")
        await asyncio.Event().wait()

    chat = scripted(use("hang"), tools=[hang])
    chat.send("Go")
    await until(lambda: [printed(call) for call in shown(chat).tool_calls] == ["early\n"])
    chat.stop()
    assert printed(chat.messages[-1].tool_calls[0]) == "early\n"


@pytest.mark.parametrize("over", [0, 1, 3_000_000])
async def test_the_last_megabyte_of_output_is_shown(over):
    def flood():
        sys.stdout.write("<")
        sys.stdout.write("." * (2**20 - 2 + over))
        sys.stdout.write(">")

    call = await run_one(flood)
    text = printed(call)
    assert (text[0] == "<", text[-1], len(text) + call.output_dropped) == (not over, ">", 2**20 + over)
    assert 2**20 - 20_000 < len(text) <= 2**20
    assert len(call.model_content) < 32_100
    assert call.model_content.endswith(">")


async def test_output_that_keeps_changing_streams_stays_a_small_card():
    def flood():
        for n in range(20_000):
            print(n, file=sys.stderr if n % 2 else sys.stdout)

    call = await run_one(flood)
    assert len(call.output) <= 2_000
    assert printed(call).endswith("19998\n19999\n")
    assert len(printed(call)) + call.output_dropped == sum(len(f"{n}\n") for n in range(20_000))


async def test_what_a_failing_tool_printed_reaches_the_model():
    call = await run_one(tool(lambda: print("clue") or 1 / 0, name="broken"))
    assert "ZeroDivisionError" in call.model_content
    assert "clue" in call.model_content
