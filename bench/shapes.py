"""cellside through its widget, on awkward shapes at a usual size and at ten times it, and its budgets.

python -m bench.shapes [--only code table responsiveness]
"""

import argparse
import sys
import time
from dataclasses import asdict
from pathlib import Path
from statistics import median, quantiles
from typing import Any

from tests.support.lab import PANEL, Notebook

from .kernel import texts
from .rig import hosts, results
from .rig.meter import Meter, chromium
from .rig.results import figure, table

SHAPES = {
    "code": "One code block, 10,000 characters",
    "list": "One list, 10,000 characters",
    "table": "One table, 10,000 characters",
    "paragraph": "One paragraph, 10,000 characters",
    "cjk": "CJK without breaks, 10,000 characters",
    "maths": "Dense maths, 10,000 characters",
    "reasoning": "Folded reasoning, 10,000 characters",
    "arguments": "A call’s arguments, 10,000 characters",
    "widgets": "30 calls that return widgets",
    "printing": "A tool that prints 10,000 lines",
    "rows": "A table of 100,000 rows",
    "chats": "1 chat streaming in the kernel",
    "branches": "Opening 30 turns that each fork",
    "history": "Opening 500 messages",
    "slow-load": "Opening 500 messages at a quarter of the speed",
}
OPENED = {"branches", "history", "slow-load"}
BUDGETS = ("into-history", "responsiveness")
MOST_GROWTH = 12
PATIENCE = 90
CELLS = [
    "from bench.kernel.cases import Stage\nstage = Stage()",
    "await stage.prepare(*wanted)",
    "stage.show()",
]
NOTE_TRANSCRIPT = f"""(marker) => {{
    const signal = {PANEL}.sessionContext.session.kernel.iopubMessage;
    probe.hasTranscript = false;
    signal.connect(function note(_, {{ content }}) {{
        if (content.data?.["text/html"]?.includes(marker)) probe.hasTranscript = signal.disconnect(note);
    }});
}}"""

Figures = dict[str, float]


def prepare(notebook: Notebook, name: str, scale: int) -> None:
    notebook.command("notebook:clear-all-cell-outputs")
    notebook.run_python(f"stage.close(); wanted = {name!r}, {scale}")
    notebook.run(1)
    notebook.page.evaluate(NOTE_TRANSCRIPT, texts.HISTORY_END)


def await_transcript(notebook: Notebook) -> None:
    """A long thread's copy for the saved notebook follows the live view. It is a cost of opening."""
    notebook.page.wait_for_function("probe.hasTranscript", polling=100)


def measure(notebook: Notebook, meter: Meter, name: str, scale: int) -> Figures:
    """The cost of opening, for shapes that are about that, and otherwise of the reply."""
    prepare(notebook, name, scale)
    if name in OPENED:
        heap = meter.heap()
        meter.devtools.send("Emulation.setCPUThrottlingRate", {"rate": 4 if name == "slow-load" else 1})
        meter.watch(texts.HISTORY_END)
        before, start = meter.spent(), hosts.start_cell(notebook, 2)
    else:
        notebook.run(2)
        notebook.composer.wait_for()
        if name == "into-history" and scale:
            await_transcript(notebook)
            notebook.save()  # As autosave would, which puts the hidden transcript into the page.
        meter.settle(5)
        heap = meter.heap()
        meter.watch(texts.END, scale if name == "chats" else 1)
        before, start = meter.spent(), time.time()
        notebook.run_python("stage.send()")
    seconds = meter.seen(PATIENCE) - start
    if name in OPENED:
        await_transcript(notebook)
    meter.settle(1)  # Highlighting, maths and nested widgets may follow the text.
    figures = asdict(meter.spent() - before) | {"seconds": seconds, "heap": meter.heap() - heap}
    meter.devtools.send("Emulation.setCPUThrottlingRate", {"rate": 1})
    if name in OPENED:  # A view that opened slowly must still hear the kernel.
        meter.watch(texts.END)
        notebook.run_python("stage.send()")
        meter.seen(PATIENCE)
    text, deadline = notebook.evaluate("stage.case.text"), time.monotonic() + 20
    while missing := texts.first_missing(text, meter.text()):
        if time.monotonic() > deadline:
            raise TimeoutError(f"The page lacks {missing!r}")
        time.sleep(0.25)
    return figures


def responsiveness(notebook: Notebook, meter: Meter) -> Figures:
    """Milliseconds, from the moment at which the browser got the key or the click."""
    prepare(notebook, "controls", 1)
    notebook.run(2)
    keys, allows, stops = [], [], []
    for _ in range(5):
        meter.forget_stamps()
        notebook.send("Ask")
        notebook.button("Allow").click()
        allows.append(meter.stamped("started") - meter.clicked())
        notebook.expect_reply("Allowed")
        notebook.send("Write")
        meter.stamped("first")
        notebook.page.evaluate("probe.keys = []")
        notebook.page.keyboard.type("typing while the answer is written", delay=60)
        keys += notebook.page.evaluate("probe.keys")
        notebook.composer.fill("")
        notebook.button("Stop").click()
        stops.append(meter.stamped("closed") - meter.clicked())
    return {"key": quantiles(keys, n=20)[-1], "allow": median(allows) * 1000, "stop": median(stops) * 1000}


def into_history(notebook: Notebook, meter: Meter) -> Figures:
    """Pairs alternate, so that the ratio isn't one of warming up."""
    pairs = [[measure(notebook, meter, "into-history", size) for size in (0, 5_000)] for _ in range(3)]
    keys = ("bytes", "browser_cpu", "python_cpu")
    return {key: median(long[key] / empty[key] for empty, long in pairs) for key in keys}


def judged(value: float, most: float, unit: str) -> str:
    return f"{figure(value)}{unit}" if value <= most else f"**{figure(value)}{unit}, missed**"


def shapes_table(found: dict[str, Any]) -> str:
    def growth(usual: float, large: float) -> str:
        ratio = f" ({judged(large / usual, MOST_GROWTH, '×')})" if usual > 0 else ""
        return f"{figure(usual)} → {figure(large)}{ratio}"

    units = {"seconds": 1, "browser_cpu": 1, "python_cpu": 1, "bytes": 1e3, "heap": 1e6}
    rows = []
    for name, label in SHAPES.items():
        if isinstance(pair := found.get(name), str):
            rows.append([label, f"**failed**: {pair}", "", "", "", ""])
        elif pair:
            rows.append(
                [label, *(growth(pair[0][key] / unit, pair[1][key] / unit) for key, unit in units.items())]
            )
    head = [
        "Usual size",
        "Time, s",
        "Browser CPU, s",
        "Kernel and server CPU, s",
        "Websocket, KB",
        "Heap, MB",
    ]
    return table(head, rows)


def budgets_table(found: dict[str, Any]) -> str:
    long = "Streaming into 5,000 messages against an empty chat"
    budgets = [
        (f"{long}: bytes", "into-history", "bytes", 1.2, "×"),
        ("The same: browser CPU", "into-history", "browser_cpu", 1.2, "×"),
        ("The same: kernel and server CPU", "into-history", "python_cpu", 1.2, "×"),
        ("Key press to paint while streaming, p95", "responsiveness", "key", 50, " ms"),
        ("Allow to the tool starting, median", "responsiveness", "allow", 100, " ms"),
        ("Stop to the stream closing, median", "responsiveness", "stop", 100, " ms"),
    ]
    rows = [
        [
            label,
            "**failed**" if isinstance(found[name], str) else judged(found[name][key], most, unit),
            f"{most}{unit}",
        ]
        for label, name, key, most, unit in budgets
        if name in found
    ]
    return table(["", "Measured", "Budget"], rows)


def main() -> None:
    everything = [*SHAPES, *BUDGETS]
    parser = argparse.ArgumentParser(description=__doc__.partition("\n")[0])
    parser.add_argument("--only", nargs="+", choices=everything, default=everything)
    parser.add_argument("--output", type=Path, help="where the JSON goes; a full run's goes to bench/results")
    options = parser.parse_args()
    found: dict[str, Any] = {}
    with chromium() as browser:
        conditions = results.conditions(browser)
        with hosts.notebook(browser, CELLS) as (notebook, meter):
            notebook.page.set_default_timeout(PATIENCE * 1000)
            # Otherwise the first shape's usual size would pay for start-up, and flatter its ratio.
            measure(notebook, meter, "rows", 1)
            for name in options.only:
                try:
                    if name in SHAPES:
                        found[name] = [measure(notebook, meter, name, scale) for scale in (1, 10)]
                    else:
                        found[name] = (into_history if name == "into-history" else responsiveness)(
                            notebook, meter
                        )
                except TimeoutError as error:
                    found[name] = str(error)
                print(f"{name}: {found[name]}", flush=True)
    print(f"\n{shapes_table(found)}\n\n{budgets_table(found)}")
    is_full = set(options.only) == set(everything)
    results.save("shapes", {"conditions": conditions, "found": found}, options.output, is_full=is_full)
    if failed := [name for name, outcome in found.items() if isinstance(outcome, str)]:
        sys.exit(f"The text was incomplete in: {', '.join(failed)}.")


if __name__ == "__main__":
    main()
