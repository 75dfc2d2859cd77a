"""What is compared. Each product's chat is built in bench/kernel/in_NAME.py."""

from collections.abc import Callable
from contextlib import AbstractContextManager
from dataclasses import dataclass
from functools import partial

from playwright.sync_api import Browser, Page

from . import hosts


@dataclass(frozen=True)
class Product:
    label: str
    is_peer: bool
    imports: str
    """The statement that the Import scenario times."""
    host: Callable[[Browser, str, str], AbstractContextManager[hosts.Host]]
    composer: str | None
    """Where a message is typed, if it has such a place."""
    button: str | None = None
    """What sends, if Enter doesn't."""

    def prepare(self, page: Page) -> Callable[[], None]:
        """Get a message ready, and return what sends it."""
        if self.composer:
            page.locator(self.composer).first.fill("Go", timeout=90_000)
        if self.button:
            page.locator(self.button).wait_for(timeout=90_000)
            return page.locator(self.button).click
        return partial(page.keyboard.press, "Enter")


_unlimited_lab = partial(hosts.jupyterlab, options=hosts.UNLIMITED)
_SEND = ".jp-OutputArea button:text-is('Send')"

PRODUCTS = {
    "cellside": Product(
        "cellside", False, "from cellside import Chat", hosts.jupyterlab, ".cellside textarea"
    ),
    "marimo": Product("marimo", True, "import marimo", hosts.marimo, "marimo-chatbot .cm-content >> nth=-1"),
    "ipywidgets": Product("Plain ipywidgets", True, "import ipywidgets", _unlimited_lab, None, _SEND),
    "panel": Product("Panel", True, "import panel.chat", _unlimited_lab, ".jp-OutputArea textarea"),
    "floor": Product("Floor", False, "import anywidget", hosts.jupyterlab, None, _SEND),
}
