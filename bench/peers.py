"""cellside beside its peers, in Chromium, on a fresh server and kernel for every run.

    python -m bench.peers [--products cellside marimo] [--scenarios stream open] [--repeats 1]

It needs the dependency group `bench`, which `make bench` installs. docs/performance.md has the method.
"""

import argparse
import sys
import time
from pathlib import Path

from playwright.sync_api import Browser

from .rig import results
from .rig.comparison import Runs, comparison
from .rig.meter import chromium
from .rig.products import PRODUCTS
from .rig.scenarios import SCENARIOS


def measure(browser: Browser, options: argparse.Namespace) -> Runs:
    """In rounds, so that a slow spell of the machine falls on every product."""
    runs: Runs = {scenario: {name: [] for name in options.products} for scenario in options.scenarios}
    deadline = time.monotonic() + options.minutes * 60
    durations = {(scenario, name): 0.0 for scenario in options.scenarios for name in options.products}
    for repeat in range(options.repeats):
        if repeat and time.monotonic() + sum(durations.values()) * 1.1 > deadline:
            print(f"Stopped early: another round would not fit in {options.minutes:g} minutes.")
            break
        for scenario, name in list(durations):
            start = time.monotonic()
            run = SCENARIOS[scenario](browser, name, options.cap)
            runs[scenario][name].append(run)
            durations[scenario, name] = took = time.monotonic() - start
            figures = ", ".join(f"{key} {results.figure(value)}" for key, value in run["figures"].items())
            lacks = f", lacks {run['missing']!r}" if run["missing"] else ""
            print(f"[{took:3.0f} s] {scenario} {name}: {run['outcome']}{lacks}; {figures}", flush=True)
            if run["outcome"] == "capped" and not repeat:
                del durations[scenario, name]  # Waiting for it again would tell nothing new.
    return runs


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__.partition("\n")[0])
    parser.add_argument("--products", nargs="+", choices=PRODUCTS, default=list(PRODUCTS))
    parser.add_argument("--scenarios", nargs="+", choices=SCENARIOS, default=list(SCENARIOS))
    parser.add_argument("--repeats", type=int, default=3)
    parser.add_argument("--cap", type=float, default=45, help="seconds after which a run is given up")
    parser.add_argument("--minutes", type=float, default=15, help="start no round that would end later")
    parser.add_argument("--output", type=Path, help="where the JSON goes; a full run's goes to bench/results")
    options = parser.parse_args()
    if options.repeats < 1:
        parser.error("--repeats must be at least 1")
    with chromium() as browser:
        conditions = results.conditions(browser)
        runs = measure(browser, options)
    print(f"\n{comparison(runs)}")
    is_full = set(options.products) == set(PRODUCTS) and set(options.scenarios) == set(SCENARIOS)
    found = {"conditions": conditions, "cap": options.cap, "runs": runs}
    results.save("peers", found, options.output, is_full=is_full)
    if any(run["outcome"] != "complete" for tries in runs.values() for run in tries.get("cellside", [])):
        sys.exit("cellside did not show the whole text.")


if __name__ == "__main__":
    main()
