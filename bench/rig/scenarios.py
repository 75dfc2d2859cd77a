"""One run of one product in one scenario."""

import subprocess
import sys
import time
from collections.abc import Callable, Iterator
from contextlib import contextmanager
from dataclasses import asdict
from typing import Literal, TypedDict

from playwright.sync_api import Browser

from ..kernel import texts
from .hosts import Host
from .products import PRODUCTS

STREAM_TOKENS, STREAM_RATE = 4_000, 200
BURST_TOKENS = 40_000
OPEN_MESSAGES = 500


class Run(TypedDict):
    outcome: Literal["complete", "capped", "incomplete"]
    """A capped run's figures are what it had spent by then. An incomplete run doesn't count."""
    figures: dict[str, float]
    missing: str | None


def _checked(markdown: str, host: Host, figures: dict[str, float]) -> Run:
    # Some products draw code blocks a moment after the text around them.
    host.meter.settle(5)
    missing = texts.first_missing(markdown, host.meter.text())
    return Run(outcome="incomplete" if missing else "complete", figures=figures, missing=missing)


@contextmanager
def _hosted(browser: Browser, name: str, messages: int, tokens: int, rate: int | None) -> Iterator[Host]:
    setup = (
        f"from bench.kernel import in_{name} as product, pacing, texts\n"
        f"history, answer = texts.history({messages}), texts.answer({tokens})"
    )
    cell = f"chat = product.chat(history, lambda: pacing.tokens(answer, {rate}))\nchat"
    with PRODUCTS[name].host(browser, setup, cell) as host:
        yield host


def _ready_to_send(name: str, host: Host) -> Callable[[], None]:
    host.run_cell()
    send = PRODUCTS[name].prepare(host.meter.page)
    host.meter.settle()
    return send


def stream(browser: Browser, name: str, cap: float) -> Run:
    with _hosted(browser, name, 0, STREAM_TOKENS, STREAM_RATE) as host:
        meter, send = host.meter, _ready_to_send(name, host)
        before = meter.spent()
        send()
        first = meter.stamped("first")
        try:
            # The page is left alone until the model has finished, since watching it costs CPU.
            meter.stamped("last", first + cap - time.time())
            meter.watch(texts.END)
            seconds = meter.seen(first + cap - time.time()) - first
        except TimeoutError:
            return Run(
                outcome="capped", figures=asdict(meter.spent() - before) | {"seconds": cap}, missing=None
            )
        meter.settle(5)  # What a product does once the answer is over is part of its cost.
        figures = asdict(meter.spent() - before) | {"seconds": seconds}
        return _checked(texts.answer(STREAM_TOKENS), host, figures)


def burst(browser: Browser, name: str, cap: float) -> Run:
    with _hosted(browser, name, 0, BURST_TOKENS, None) as host:
        meter, send = host.meter, _ready_to_send(name, host)
        meter.watch(texts.END)
        send()
        first = meter.stamped("first")
        try:
            seconds = meter.seen(first + cap - time.time()) - first
        except TimeoutError:
            return Run(outcome="capped", figures={"seconds": cap}, missing=None)
        return _checked(texts.answer(BURST_TOKENS), host, {"seconds": seconds})


def open_thread(browser: Browser, name: str, cap: float) -> Run:
    with _hosted(browser, name, OPEN_MESSAGES, 10, None) as host:
        host.meter.settle()
        host.meter.watch(texts.HISTORY_END)
        start = host.run_cell()
        try:
            seconds = host.meter.seen(start + cap - time.time()) - start
        except TimeoutError:
            return Run(outcome="capped", figures={"seconds": cap}, missing=None)
        return _checked(texts.history(OPEN_MESSAGES)[-1]["content"], host, {"seconds": seconds})


def import_time(browser: Browser, name: str, cap: float) -> Run:
    """In a bare interpreter, and again in one that holds what a Jupyter kernel has already imported."""

    def cpu(before: str) -> float:
        code = (
            f"{before}\nfrom time import process_time as t\ns = t()\n{PRODUCTS[name].imports}\nprint(t() - s)"
        )
        # The first try may have to compile.
        outputs = [subprocess.check_output([sys.executable, "-c", code], timeout=120) for _ in range(2)]
        return float(outputs[-1])

    figures = {"cpu": cpu(""), "cpu_in_kernel": cpu("import ipykernel.ipkernel")}
    return Run(outcome="complete", figures=figures, missing=None)


SCENARIOS: dict[str, Callable[[Browser, str, float], Run]] = {
    "stream": stream,
    "burst": burst,
    "open": open_thread,
    "import": import_time,
}
