"""A million-row frame as a table and as charts, and a 200-node tree, in real JupyterLab.

    python -m bench.generative_ui [--runs 5] [--library pandas|polars]

Time runs from Enter in the composer to the frame after the result is drawn, so it includes the scripted
model's stream. Each run has a new kernel and page, and the first chart includes loading the chart library.
"""

import argparse
import statistics
import tempfile
from pathlib import Path

from playwright.sync_api import sync_playwright

from tests.support.jupyter import jupyter_server, launch_chromium
from tests.support.lab import Notebook

TABLE = {"type": "Table", "data": "df"}
LINE = {"type": "Chart", "kind": "line", "data": "df", "x": "time", "y": ["a"]}
CASES = {
    "table and line chart, first use": ({"type": "Col", "children": [TABLE, LINE]}, ".cs-ui-plot svg"),
    "table": (TABLE, "tbody tr"),
    "line chart": (LINE, ".cs-ui-plot svg"),
    "bar chart of means": (LINE | {"kind": "bar", "x": "shop", "aggregate": "mean"}, ".cs-ui-plot svg"),
    "histogram": ({"type": "Chart", "kind": "histogram", "data": "df", "x": "a"}, ".cs-ui-plot svg"),
    "scatter chart": (LINE | {"kind": "scatter", "x": "b"}, ".cs-ui-plot svg"),
    "200 nodes": (
        {"type": "Row", "children": [{"type": "Badge", "text": str(n)} for n in range(199)]},
        ".cs-ui-badge:nth-child(199)",
    ),
}

CELL = """
import time, numpy as np, {library}
from cellside import Chat, ScriptedModel, present

rng, rows = np.random.default_rng(0), 1_000_000
df = {library}.DataFrame({{
    "time": np.datetime64("2025-01-01", "us") + np.arange(rows) * np.timedelta64(30, "s"),
    "shop": rng.choice(list("ABCDEFGH"), rows).tolist(),
    "a": rng.normal(size=rows).cumsum(),
    "b": rng.normal(size=rows),
}})
turns = [turn for layout in {layouts!r} for turn in ({{"tool": "present", "args": layout}}, "Shown")]
Chat(ScriptedModel(turns), tools=[present(data={{"df": df}})])
"""

WATCH = """(selector) => {
    const calls = () => [...document.querySelectorAll('[data-tool="present"]')];
    const before = new Set(calls());
    window.shown = new Promise((resolve) => {
        document.addEventListener("keydown", () => {
            const started = performance.now();
            const check = () => calls().some((call) => !before.has(call) && call.querySelector(selector))
                ? requestAnimationFrame(() => resolve(performance.now() - started))
                : requestAnimationFrame(check);
            check();
        }, { capture: true, once: true });
    });
}"""


def run_once(browser, server, library):
    """A row of the table for each case."""
    page, frames, results = browser.new_page(viewport={"width": 1100, "height": 900}), [], {}
    page.on("websocket", lambda socket: socket.on("framereceived", lambda frame: frames.append(frame)))
    layouts = [layout for layout, _ in CASES.values()]
    notebook = Notebook.of(page, server, [CELL.format(library=library, layouts=layouts)])
    notebook.run(0)
    session = page.context.new_cdp_session(page)
    session.send("Performance.enable", {"timeDomain": "threadTicks"})

    def cpu():
        metrics = {
            metric["name"]: metric["value"] for metric in session.send("Performance.getMetrics")["metrics"]
        }
        return notebook.evaluate("time.process_time()"), metrics["TaskDuration"]

    for name, (_, selector) in CASES.items():
        notebook.composer.fill(name)
        before = cpu()
        frames.clear()
        page.evaluate(WATCH, selector)
        notebook.composer.press("Enter")
        elapsed = page.evaluate("window.shown")
        notebook.expect_reply("Shown")
        received = [frame.encode() if isinstance(frame, str) else frame for frame in frames]
        spent = [(end - start) * 1000 for start, end in zip(before, cpu(), strict=True)]
        comms = sum(b'"comm_open"' in frame for frame in received)
        results[name] = elapsed, *spent, sum(map(len, received)) / 1000, comms
    page.close()
    server.end_kernels()
    return results


def main():
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--runs", type=int, default=5)
    parser.add_argument("--library", choices=["pandas", "polars"], default="pandas")
    options = parser.parse_args()
    with tempfile.TemporaryDirectory() as home, jupyter_server(Path(home)) as server, sync_playwright() as p:
        browser = launch_chromium(p)
        runs = [run_once(browser, server, options.library) for _ in range(options.runs)]
    print("| Median of each case | Shown, ms | Kernel CPU, ms | Page CPU, ms | KB received | Comms opened |")
    print("|---" * 6 + "|")
    for name in CASES:
        cells = map(statistics.median, zip(*(run[name] for run in runs), strict=True))
        print(f"| {name} | {' | '.join(f'{cell:,.0f}' for cell in cells)} |")


if __name__ == "__main__":
    main()
