"""What a page, and the server and kernel behind it, have spent."""

import contextlib
import time
from collections.abc import Iterator
from dataclasses import astuple, dataclass
from pathlib import Path

import psutil
from playwright.sync_api import Browser, Page, sync_playwright
from playwright.sync_api import TimeoutError as PageTimeout

from tests.support.jupyter import launch_chromium, wait_for

PROBE = Path(__file__).with_name("probe.js")


@contextlib.contextmanager
def chromium() -> Iterator[Browser]:
    """It resolves no name, so no product's page can fetch or report anything beyond loopback."""
    with sync_playwright() as playwright:
        yield launch_chromium(playwright, "--host-resolver-rules=MAP * ~NOTFOUND, EXCLUDE 127.0.0.1")


@contextlib.contextmanager
def probed_page(browser: Browser) -> Iterator[Page]:
    with contextlib.closing(browser.new_context(viewport={"width": 1100, "height": 900})) as context:
        context.add_init_script(path=PROBE)
        yield context.new_page()


@dataclass(frozen=True)
class Spent:
    bytes: float
    messages: float
    browser_cpu: float
    python_cpu: float
    """Of the server and its kernels."""

    def __sub__(self, earlier: "Spent") -> "Spent":
        return Spent(*(now - then for now, then in zip(astuple(self), astuple(earlier), strict=True)))


class Meter:
    """Times are seconds on the wall clock, which the page, the kernel and this process share."""

    def __init__(self, page: Page, server_pid: int, folder: Path) -> None:
        self.page, self._server, self._folder = page, psutil.Process(server_pid), folder
        self.devtools = page.context.new_cdp_session(page)
        self.devtools.send("Performance.enable", {"timeDomain": "threadTicks"})

    def spent(self) -> Spent:
        python_cpu = self._python_cpu()
        traffic = self.page.evaluate("[probe.bytes, probe.messages]")
        return Spent(traffic[0], traffic[1], self._metric("TaskDuration"), python_cpu)

    def settle(self, at_most: float = 10) -> None:
        """Wait for start-up or an earlier step to die down, so that it isn't charged to the next."""
        deadline = time.monotonic() + at_most
        while time.monotonic() < deadline:
            before = self._metric("TaskDuration") + self._python_cpu()
            time.sleep(0.25)
            if self._metric("TaskDuration") + self._python_cpu() - before < 0.02:
                return

    def heap(self) -> float:
        """Bytes of JavaScript objects and DOM nodes that survive a collection."""
        for _ in range(2):
            self.devtools.send("HeapProfiler.collectGarbage")
        usage = self.devtools.send("Runtime.getHeapUsage")
        return float(usage["usedSize"] + usage.get("embedderHeapUsedSize", 0))

    def watch(self, marker: str, times: int = 1) -> None:
        self.page.evaluate("([marker, times]) => void probe.watch(marker, times)", [marker, times])

    def seen(self, timeout: float) -> float:
        """When the watched marker was painted."""
        try:
            found = self.page.wait_for_function("probe.seenAt", polling=100, timeout=max(1, timeout * 1000))
        except PageTimeout:
            raise TimeoutError("The end of the text was not drawn in time") from None
        return float(found.json_value()) / 1000

    def clicked(self) -> float:
        return float(self.page.evaluate("probe.clickedAt")) / 1000

    def text(self) -> str:
        return str(self.page.evaluate("probe.text()"))

    def stamped(self, name: str, timeout: float = 60) -> float:
        """When the kernel called `stamp(name)`."""
        path = self._folder / f"{name}.time"
        wait_for(path.exists, timeout, f"the kernel to stamp {name!r}")
        return float(path.read_text())

    def forget_stamps(self) -> None:
        for path in self._folder.glob("*.time"):
            path.unlink()

    def _metric(self, name: str) -> float:
        metrics = self.devtools.send("Performance.getMetrics")["metrics"]
        return next(float(metric["value"]) for metric in metrics if metric["name"] == name)

    def _python_cpu(self) -> float:
        total = 0.0
        for process in [self._server, *self._server.children(recursive=True)]:
            with contextlib.suppress(psutil.NoSuchProcess):
                total += sum(process.cpu_times()[:4])  # With the children that have ended.
        return total
