"""Many turns with rendered calls: nothing may grow faster than the thread, or outlive `clear()`.

python -m bench.soak [--turns 2000]
"""

import argparse
import sys
import time
from pathlib import Path

from playwright.sync_api import expect

from .rig import hosts, results
from .rig.meter import chromium
from .rig.results import figure, table

TURNS, STAGES, WARM_UP = 2_000, 4, 10
CELLS = [
    "from bench.kernel.soaking import *\nchat = new_chat()\nchat",
    "await take_turns(chat, turns)",
]
# With what each may move by for no reason: allocators work in pages, and a view's window shifts.
SIZES = {
    "kernel": ("Kernel memory, MB", 1e6, 2e6),
    "heap": ("Browser heap, MB", 1e6, 2e6),
    "elements": ("Elements in the page", 1, 100),
    "comms": ("Open comms", 1, 0),
}

Sample = dict[str, float]


def soak(turns: int, output: Path | None) -> list[Sample]:
    """Samples at the start, after each stage, and after `clear()`."""
    with chromium() as browser:
        conditions = results.conditions(browser)
        with hosts.notebook(browser, CELLS) as (notebook, meter):

            def take(count: int, done: int) -> float:
                notebook.run_python(f"turns = {count}")
                start = time.monotonic()
                notebook.run(1)
                expect(notebook.log).to_contain_text(f"weighs {3000 + done - 1} grams", timeout=120_000)
                return (time.monotonic() - start) / count

            def clear() -> None:
                notebook.run_python("chat.clear()")
                expect(notebook.log.locator("[data-message]")).to_have_count(0, timeout=120_000)

            def sample(done: int, pace: float = 0) -> Sample:
                meter.settle(5)
                elements = notebook.page.evaluate("document.querySelectorAll('*').length")
                found = {"turns": done, "pace": pace, "heap": meter.heap(), "elements": elements}
                print(f"{done} turns", flush=True)
                return found | dict(notebook.evaluate("held()"))

            take(WARM_UP, WARM_UP)
            clear()
            samples, step = [sample(0)], turns // STAGES
            samples += [sample(done, take(step, done)) for done in range(step, step * STAGES + 1, step)]
            clear()
            samples.append(sample(0))
    print(f"\n{soak_table(samples)}")
    results.save("soak", {"conditions": conditions, "samples": samples}, output, is_full=turns == TURNS)
    return samples


def faults(samples: list[Sample]) -> list[str]:
    start, middle, end, cleared = samples[0], samples[STAGES // 2], samples[-2], samples[-1]
    found = [
        f"“{label}” grew faster in the second half than in the first."
        for key, (label, _, noise) in SIZES.items()
        if end[key] - middle[key] > 1.2 * max(0, middle[key] - start[key]) + noise
    ]
    if cleared["comms"] > start["comms"]:
        found.append(f"{cleared['comms'] - start['comms']:.0f} comms outlive `clear()`.")
    return found


def soak_table(samples: list[Sample]) -> str:
    head = ["Turns", *(f"{sample['turns']:,}" for sample in samples[:-1]), "After `clear()`"]
    rows = [
        [label, *(figure(sample[key] / unit) if unit > 1 else f"{sample[key]:,}" for sample in samples)]
        for key, (label, unit, _) in SIZES.items()
    ]
    rows.append(
        ["A turn, ms", *(figure(sample["pace"] * 1000) if sample["pace"] else "" for sample in samples)]
    )
    verdict = (
        " ".join(faults(samples)) or "Nothing grows faster than the thread, and no comm outlives `clear()`."
    )
    return f"{table(head, rows)}\n\n{verdict}"


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__.partition("\n")[0])
    parser.add_argument("--turns", type=int, default=TURNS)
    parser.add_argument("--output", type=Path, help="where the JSON goes; a full run's goes to bench/results")
    options = parser.parse_args()
    if options.turns < STAGES:
        parser.error(f"--turns must be at least {STAGES}")
    sys.exit(" ".join(faults(soak(options.turns, options.output))) or 0)


if __name__ == "__main__":
    main()
