"""From the peers' runs to medians, ratios and verdicts."""

from dataclasses import dataclass
from statistics import median

from .products import PRODUCTS
from .results import figure, table
from .scenarios import Run

Runs = dict[str, dict[str, list[Run]]]
"""By scenario, then by product."""


@dataclass(frozen=True)
class Median:
    value: float
    is_bound: bool
    """A run was capped, so the true value is higher."""

    def __str__(self) -> str:
        return f"over {figure(self.value)}" if self.is_bound else figure(self.value)


@dataclass(frozen=True)
class Measure:
    label: str
    scenario: str
    key: str
    target: float | None = None
    unit: float = 1
    rival: str | None = None
    """The peer that the target names. Otherwise it is the best one."""

    def medians(self, runs: Runs) -> dict[str, Median]:
        found = {}
        for name, tries in runs.get(self.scenario, {}).items():
            if counted := [run for run in tries if run["outcome"] != "incomplete"]:
                value = median(run["figures"][self.key] for run in counted) / self.unit
                found[name] = Median(value, any(run["outcome"] == "capped" for run in counted))
        return found

    def verdict(self, runs: Runs) -> tuple[str, str]:
        """How many times better cellside is, and whether that meets the target."""
        medians = self.medians(runs)
        peers = [name for name in medians if PRODUCTS[name].is_peer and self.rival in (None, name)]
        if self.target is None or not peers or "cellside" not in runs[self.scenario]:
            return "", ""
        if any(run["outcome"] != "complete" for run in runs[self.scenario]["cellside"]):
            return "did not finish", f"{self.target:g}×, **missed**"
        best = min(peers, key=lambda name: medians[name].value)
        ratio = medians[best].value / medians["cellside"].value
        lead = f"{'over ' * medians[best].is_bound}{ratio:.1f}× ({PRODUCTS[best].label})"
        return lead, f"{self.target:g}×, {'met' if ratio >= self.target else '**missed**'}"


MEASURES = (
    Measure("Stream: websocket, MB", "stream", "bytes", 4, unit=1e6),
    Measure("Stream: websocket messages", "stream", "messages"),
    Measure("Stream: browser CPU, s", "stream", "browser_cpu", 4),
    Measure("Stream: kernel and server CPU, s", "stream", "python_cpu", 2),
    Measure("Stream: first token to last visible, s", "stream", "seconds"),
    Measure("Burst: first token to last visible, s", "burst", "seconds", 20),
    Measure("Open 500 messages, s", "open", "seconds", 3),
    Measure("Import: CPU, s", "import", "cpu", 2, rival="marimo"),
    Measure("Import after ipykernel: CPU, s", "import", "cpu_in_kernel"),
)


def comparison(runs: Runs) -> str:
    names = [name for name in PRODUCTS if any(name in products for products in runs.values())]
    rows = []
    for measure in MEASURES:
        if measure.scenario in runs:
            medians = measure.medians(runs)
            cells = [str(medians.get(name, "text lost")) for name in names]
            rows.append([measure.label, *cells, *measure.verdict(runs)])
    head = ["", *(PRODUCTS[name].label for name in names), "cellside’s lead", "Target"]
    return f"{table(head, rows)}\n\n{_notes(runs)}"


def _notes(runs: Runs) -> str:
    most = max(len(tries) for products in runs.values() for tries in products.values())
    exceptions = []
    for scenario, products in runs.items():
        for name, tries in products.items():
            outcomes = [run["outcome"] for run in tries]
            if outcomes != ["complete"] * most:
                counts = ", ".join(f"{outcomes.count(kind)} {kind}" for kind in dict.fromkeys(outcomes))
                exceptions.append(f"{PRODUCTS[name].label} in {scenario.title()} ({counts})")
    note = f"Each figure is the median of {most} complete {'run' if most == 1 else 'runs'}"
    return f"{note}, except for {'; '.join(exceptions)}." if exceptions else f"{note}."
