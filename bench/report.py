"""Rewrite the tables and the plot of docs/performance.md from bench/results.

python -m bench.report [--measure]
"""

import argparse
import re
import subprocess
import sys
from pathlib import Path
from typing import Any

from matplotlib.figure import Figure

from .rig import results
from .rig.comparison import MEASURES, Runs, comparison
from .rig.products import PRODUCTS
from .shapes import budgets_table, shapes_table
from .soak import soak_table

ROOT = Path(__file__).parents[1]
PAGE, PLOT = ROOT / "docs" / "performance.md", ROOT / "docs" / "images" / "performance.png"
BENCHMARKS = ("peers", "shapes", "soak")
BUSY_PERCENT = 25


def plot(runs: Runs, path: Path) -> None:
    measures = [measure for measure in MEASURES if measure.target and measure.scenario in runs]
    figure = Figure(figsize=(12.5, 5), layout="constrained")
    for index, measure in enumerate(measures):
        axes, medians = figure.add_subplot(2, 3, index + 1), measure.medians(runs)
        bars = axes.barh(
            [PRODUCTS[name].label for name in medians],
            [median.value for median in medians.values()],
            color=["#1565c0" if name == "cellside" else "#b0b7bf" for name in medians],
            hatch=["//" if median.is_bound else "" for median in medians.values()],
            edgecolor="white",
        )
        axes.bar_label(bars, [str(median) for median in medians.values()], padding=3)
        axes.set_title(measure.label, loc="left", fontsize=10, fontweight="bold")
        axes.set_xticks([])
        axes.margins(x=0.35)
        axes.invert_yaxis()
        axes.spines[["top", "right", "bottom"]].set_visible(False)
    path.parent.mkdir(parents=True, exist_ok=True)
    figure.savefig(path, dpi=130)


def warning(found: dict[str, Any]) -> str:
    busy = found["conditions"]["busy_percent"]
    note = f"**Other programs were using {busy:.0f}% of the CPU, so these times are inflated.**\n\n"
    return note if busy > BUSY_PERCENT else ""


def machine(conditions: dict[str, Any]) -> str:
    versions = ", ".join(f"{name} {version}" for name, version in conditions["versions"].items())
    return "{processor}, {cores} cores, {memory_gb} GB, {system}. ".format(**conditions) + f"{versions}."


def sections() -> dict[str, str]:
    found = {name: results.load(name) for name in BENCHMARKS if (results.FOLDER / f"{name}.json").exists()}
    size = sum((ROOT / "src/cellside/static" / name).stat().st_size for name in ("widget.js", "style.css"))
    made = {"bundle": f"The core bundle is {size / 1000:.0f} KB, minified, against a budget of 220 KB."}
    if found:
        made["machine"] = machine(next(iter(found.values()))["conditions"])
    if peers := found.get("peers"):
        plot(peers["runs"], PLOT)
        picture = (
            "![Bar charts of the medians in the table below. Shorter is better.](images/performance.png)"
        )
        cap = f"A run is capped after {peers['cap']:g} s."
        made["peers"] = f"{warning(peers)}{picture}\n\n{comparison(peers['runs'])} {cap}"
    if shapes := found.get("shapes"):
        made["shapes"] = warning(shapes) + shapes_table(shapes["found"])
        made["budgets"] = warning(shapes) + budgets_table(shapes["found"])
    if soak := found.get("soak"):
        made["soak"] = warning(soak) + soak_table(soak["samples"])
    return made


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__.partition("\n")[0])
    parser.add_argument("--measure", action="store_true", help="run every benchmark first")
    names = BENCHMARKS if parser.parse_args().measure else ()
    failed = [name for name in names if subprocess.call([sys.executable, "-m", f"bench.{name}"], cwd=ROOT)]
    page = PAGE.read_text(encoding="utf-8")
    for name, text in sections().items():
        if not (match := re.search(f"<!-- {name} -->\n(.*?)<!-- /{name} -->", page, re.DOTALL)):
            sys.exit(f"{PAGE.name} has no <!-- {name} --> section to rewrite.")
        page = f"{page[: match.start(1)]}{text}\n{page[match.end(1) :]}"
    PAGE.write_text(page, encoding="utf-8")
    if failed:
        sys.exit(f"Failed, so look again at the figures for: {', '.join(failed)}.")


if __name__ == "__main__":
    main()
