import asyncio
import gc
import multiprocessing
import threading
from concurrent.futures import ProcessPoolExecutor, ThreadPoolExecutor

import pytest

from cellside import ToolContext, tool
from tests.support.chats import results_sent, run_one, scripted, settled, until, use

CELL = """
import os, pathlib, time

FACTOR = 3

class Refused(Exception):
    def __init__(self, what, why):
        super().__init__(f"{what} is {why}")

def scale(n: int):
    return n * FACTOR, os.getpid()

async def scale_async(n: int):
    return n * FACTOR

def refuse():
    raise Refused("the job", "too big")

def leave():
    raise SystemExit(3)

def mark(path: str, die: bool = False):
    with open(path, "a") as file:
        file.write("x")
    if die:
        os.kill(os.getpid(), 9)

def fail_later(path: str):
    pathlib.Path(path).touch()
    while os.path.exists(path):
        time.sleep(0.01)
    raise ValueError("late")
"""
cell = {"__name__": "__main__"}
exec(CELL, cell)


def process_pool():
    return ProcessPoolExecutor(1, multiprocessing.get_context("spawn"))


@pytest.fixture(scope="module")
def dask():
    from distributed import Client, LocalCluster

    options = {"n_workers": 1, "threads_per_worker": 1, "host": "127.0.0.1", "dashboard_address": None}
    scheduler = {"dashboard": False, "dashboard_address": "127.0.0.1:0"}
    with LocalCluster(scheduler_kwargs=scheduler, **options) as cluster, Client(cluster) as client:
        yield client.get_executor()


@pytest.fixture(scope="module")
def pool():
    with process_pool() as executor:
        yield executor


@pytest.fixture(params=["pool", "dask"])
def remote(request):
    return request.getfixturevalue(request.param)


@pytest.mark.parametrize("own_pool", [False, True])
async def test_thread_tools_run_in_parallel_off_the_callers_thread(own_pool):
    barrier = threading.Barrier(3, timeout=30)

    def meet(n: int):
        barrier.wait()
        print(f"line {n}")
        return asyncio.run(asyncio.sleep(0, threading.get_ident()))

    with ThreadPoolExecutor(3) as threads:
        declared = tool(meet, executor=threads if own_pool else "thread")
        chat = scripted([use("meet", n=n) for n in range(3)], "Done", tools=[declared])
        calls = (await chat.ask("Go")).tool_calls
    assert len({call.result for call in calls} - {threading.get_ident()}) == 3
    assert [result.splitlines()[-1] for result in results_sent(chat)] == ["line 0", "line 1", "line 2"]


@pytest.mark.parametrize("timeout", [None, 0.3])
async def test_a_thread_that_outlives_its_call_is_reported_and_can_notice(timeout):
    started, noticed = threading.Event(), threading.Event()

    @tool(executor="thread", timeout=timeout)
    def grind(ctx: ToolContext):
        started.set()
        while not ctx.cancelled:
            noticed.wait(0.005)
        noticed.set()
        return "Late"

    chat = scripted(use("grind"), "Done", tools=[grind])
    chat.send("Go")
    await until(started.is_set)
    if timeout is None:
        chat.stop()
    await until(noticed.is_set)
    assert "may still be running" in (await settled(chat)).model_content


async def test_a_tool_that_finished_in_time_does_not_time_out_in_its_converter():
    def convert(call):
        threading.Event().wait(0.6)
        return "Converted"

    call = await run_one(tool(lambda: 1, name="one", executor="thread", timeout=0.5, to_model_output=convert))
    assert call.model_content == "Converted"


async def test_a_function_from_a_cell_runs_in_another_process(remote):
    value, process = (await run_one(tool(cell["scale"], executor=remote), n=2)).result
    assert value == 6
    assert process != multiprocessing.current_process().pid
    assert (await run_one(tool(cell["scale_async"], executor=remote), n=2)).result == 6


async def test_equal_calls_each_run(remote, tmp_path):
    for _ in range(2):
        await run_one(tool(cell["mark"], executor=remote), path=str(tmp_path / "marks"))
    assert (tmp_path / "marks").read_text() == "xx"


async def test_any_exception_comes_back_and_the_executor_survives(remote):
    call = await run_one(tool(cell["refuse"], executor=remote))
    assert call.model_content == "Error: Refused: the job is too big"
    assert "in refuse" in call.traceback
    assert "SystemExit" in (await run_one(tool(cell["leave"], executor=remote))).model_content
    assert (await run_one(tool(cell["scale"], executor=remote), n=1)).done


async def test_a_failure_after_stop_is_dropped_quietly(remote, tmp_path):
    flag = tmp_path / "running"
    chat = scripted(use("fail_later", path=str(flag)), tools=[tool(cell["fail_later"], executor=remote)])
    chat.send("Go")
    await until(flag.exists)
    chat.stop()
    flag.unlink()
    await run_one(tool(cell["scale"], executor=remote), n=1)
    gc.collect()
    assert "may still be running" in (await settled(chat)).model_content


async def test_what_cannot_travel_is_an_error_result(pool):
    lock = threading.Lock()
    call = await run_one(tool(lambda: lock.locked(), name="check", executor=pool))
    assert "executor='thread'" in call.model_content


def test_a_context_or_a_generator_is_refused_for_another_process(pool):
    def with_context(ctx: ToolContext): ...

    def generator():
        yield

    for body in (with_context, generator):
        with pytest.raises(TypeError, match=f"{body.__name__}.*executor='thread'"):
            tool(body, executor=pool)


@pytest.mark.parametrize("on_dask", [False, True])
async def test_a_killed_worker_gives_an_error_and_no_second_run(on_dask, dask, tmp_path):
    with process_pool() as own:
        mark = tool(cell["mark"], executor=dask if on_dask else own)
        call = await run_one(mark, path=str(tmp_path / "marks"), die=True)
    assert call.is_error
    assert (tmp_path / "marks").read_text() == "x"
