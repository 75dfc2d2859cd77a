"""The engine's own costs, through the Python API and with no browser.

    python bench/python_api.py [--runs 5] [--only calls,arguments]

Figures are medians. Ratios use the process's CPU time, which other load disturbs less than the clock.
"""

import argparse
import asyncio
import gc
import json
import statistics
import subprocess
import sys
import threading
import time
import tracemalloc

import ipywidgets
from ipywidgets.widgets.widget import _instances

from cellside import Chat, ScriptedModel, tool, ui
from cellside.models import ToolCallDelta

RUNS = 5


def report(what, value, unit, budget=None):
    verdict = "" if budget is None else f"  budget {budget:g}{'' if value <= budget else '  OVER'}"
    print(f"{what:<58}{value:>9.2f} {unit:<3}{verdict}", flush=True)


async def median(measure, *args):
    return statistics.median([await measure(*args) for _ in range(RUNS)])


async def timed(chat, clock=time.process_time):
    gc.collect()
    started = clock()
    reply = await chat.ask("Go")
    seconds = clock() - started
    assert reply.status == "complete" and all(call.done for call in reply.tool_calls)
    chat.close()
    return seconds


async def tenfold(what, measure, size, *args):
    small, large = await median(measure, size, *args), await median(measure, 10 * size, *args)
    report(f"{what}: {small * 1e3:.0f} ms, then {large * 1e3:.0f} ms", large / small, "x", 12)


def calling(name, count):
    async def model(request):
        if request.messages[-1]["role"] == "user":
            for index in range(count):
                yield ToolCallDelta(index, name, "{}")

    return model


def nothing():
    return 1


async def calls():
    async def step(count, clock=time.process_time):
        return await timed(Chat(calling("nothing", count), tools=[nothing]), clock)

    report("A trivial call, CPU", await median(step, 100) * 10, "ms", 2)
    report("A trivial call, clock", await median(step, 100, time.perf_counter) * 10, "ms", 2)
    await tenfold("100 to 1,000 calls in a step", step, 100)


async def arguments():
    async def stream(size, render):
        text = json.dumps({"text": "x" * size})

        async def model(request):
            if len(request.messages) == 1:
                for start in range(0, len(text), 16):
                    yield ToolCallDelta(0, "write", text[start : start + 16])

        return await timed(Chat(model, tools=[tool(lambda text: len(text), name="write", render=render)]))

    def render(call):
        return ui.Text(f"{len(call.args.get('text', ''))} {call.args_status}")

    await tenfold("100 KB to 1 MB of arguments", stream, 100_000, None)
    await tenfold("The same, with a renderer", stream, 100_000, render)


async def parallel():
    async def nap():
        await asyncio.sleep(1)

    seconds = await median(lambda: timed(Chat(calling("nap", 100), tools=[nap]), time.perf_counter))
    report("100 parallel async calls of 1 s", seconds, "s", 1.5)


async def latency():
    async def allow():
        chat = Chat(
            calling("clock", 1), tools=[tool(lambda: time.perf_counter(), name="clock", needs_approval=True)]
        )
        chat.send("Go")
        await chat.wait()
        clicked = time.perf_counter()
        chat.pending[0].respond_to_approval(True)
        await chat.wait()
        return chat.messages[-1].tool_calls[0].result - clicked

    async def stop(in_tool):
        times = []

        def click():
            times.append(time.perf_counter())
            chat.stop()

        def block():
            threading.Timer(0.02, click).start()
            try:
                time.sleep(60)
            finally:
                times.append(time.perf_counter())

        async def stall(request):
            threading.Timer(0.02, click).start()
            try:
                yield "Text"
                await asyncio.sleep(60)
            finally:
                times.append(time.perf_counter())

        chat = Chat(calling("block", 1) if in_tool else stall, tools=[block])
        await chat.ask("Go")
        while len(times) < 2:
            await asyncio.sleep(0.001)
        return times[1] - times[0]

    report("Allow to the tool starting", await median(allow) * 1e3, "ms", 100)
    report("Stop to a blocking tool ending", await median(stop, True) * 1e3, "ms", 100)
    report("Stop to the stream closing", await median(stop, False) * 1e3, "ms", 100)


async def history():
    async def turn(count):
        messages = [{"role": ("user", "assistant")[n % 2], "content": "x" * 450} for n in range(count)]
        return await timed(Chat(calling("nothing", 1), tools=[nothing], messages=messages))

    await tenfold("A turn after 500 to 5,000 messages", turn, 500)


async def printing():
    async def lines(count):
        def chatter():
            for number in range(count):
                print("Line", number)

        return await timed(Chat(calling("chatter", 1), tools=[chatter]))

    await tenfold("10,000 to 100,000 printed lines", lines, 10_000)


async def memory():
    drawn = tool(nothing, render=lambda call: ipywidgets.Label("Done") if call.done else ui.Text("…"))
    chat = Chat(ScriptedModel([{"tool": "nothing"}, "Warm"]), tools=[drawn])
    await chat.ask("Go")
    chat.clear()
    chat.model = calling("nothing", 100)
    gc.collect()
    widgets = len(_instances)
    tracemalloc.start()
    for _ in range(10):
        await chat.ask("Go")
    chat.clear()
    await asyncio.sleep(0.2)
    gc.collect()
    report(
        "Memory kept after 1,000 rendered calls and clear()",
        tracemalloc.get_traced_memory()[0] / 1e6,
        "MB",
        10,
    )
    tracemalloc.stop()
    report("Widgets left", len(_instances) - widgets, "", 0)


async def importing():
    code = "import time; t = time.process_time(); import cellside; print(time.process_time() - t)"
    times = [float(subprocess.check_output([sys.executable, "-c", code])) for _ in range(RUNS)]
    report("Import, CPU", statistics.median(times), "s")


CASES = {f.__name__: f for f in (calls, arguments, parallel, latency, history, printing, memory, importing)}


async def main(names):
    await timed(Chat(calling("nothing", 1), tools=[tool(nothing, render=lambda call: ui.Text("Warm"))]))
    for name in names:
        await CASES[name]()


if __name__ == "__main__":
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--runs", type=int, default=RUNS)
    parser.add_argument("--only", default=",".join(CASES), help=f"any of {','.join(CASES)}")
    options = parser.parse_args()
    RUNS = options.runs
    asyncio.run(main(options.only.split(",")))
