"""The CPU that `LiteLLMModel` adds to bare LiteLLM, on the same loopback stream.

    python bench/litellm_overhead.py [--chunks 2000] [--runs 7]

The servers run in another process, so only the client is measured. Runs alternate, in pairs.
"""

import argparse
import asyncio
import gc
import multiprocessing
import statistics
import sys
import time
from pathlib import Path

sys.path.insert(0, str(Path(__file__).parents[1]))

from cellside.models import LiteLLMModel, Request, TextDelta
from cellside.models.hosted import gateway
from tests.support.providers import SERVERS

BUDGET = 1.15
MESSAGES = [{"role": "user", "content": "Go"}]


def serve(pipe, text, replies):
    servers = [kind(*[text] * replies) for kind in SERVERS]
    pipe.send(
        [(type(server).__name__.removesuffix("Server"), server.model, server.options) for server in servers]
    )
    pipe.recv()


async def bare(name, options):
    usage = {"include_usage": True}
    chunks = await gateway.load().acompletion(
        name, list(MESSAGES), stream=True, stream_options=usage, **options
    )
    return "".join([chunk.choices[0].delta.content or "" async for chunk in chunks if chunk.choices])


async def ours(name, options):
    events = LiteLLMModel(name, **options).stream(Request(list(MESSAGES)))
    return "".join([event.text async for event in events if isinstance(event, TextDelta)])


async def cpu_seconds(reply, text):
    gc.collect()
    start = time.process_time()
    assert await reply == text
    await asyncio.sleep(0.1)  # LiteLLM's logging outlives the stream, and belongs to this run.
    return time.process_time() - start


async def measure(targets, text, runs):
    worst = 0.0
    for label, name, options in targets:
        pairs = [
            (await cpu_seconds(bare(name, options), text), await cpu_seconds(ours(name, options), text))
            for _ in range(runs + 1)
        ][1:]  # The first pair pays for imports.
        ratio = statistics.median(mine / theirs for theirs, mine in pairs)
        theirs, mine = (statistics.median(column) for column in zip(*pairs, strict=True))
        print(f"{label:16} bare {theirs:.3f} s   cellside {mine:.3f} s   {ratio - 1:+.1%}", flush=True)
        worst = max(worst, ratio)
    return worst


def main():
    parser = argparse.ArgumentParser(description=__doc__.partition("\n")[0])
    parser.add_argument("--chunks", type=int, default=2000)
    parser.add_argument("--runs", type=int, default=7)
    arguments = parser.parse_args()
    text = "".join(f"{number % 1000:03d} " for number in range(arguments.chunks))
    here, there = multiprocessing.Pipe()
    process = multiprocessing.Process(target=serve, args=(there, text, 2 * arguments.runs + 2), daemon=True)
    process.start()
    worst = asyncio.run(measure(here.recv(), text, arguments.runs))
    here.send("stop")
    process.join()
    if worst > BUDGET:
        sys.exit(f"Over the budget of {BUDGET - 1:.0%}.")


if __name__ == "__main__":
    main()
