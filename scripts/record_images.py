"""Records the README's animation from the quickstart, with the embedded model answering."""

import io
import shutil
import tempfile
from pathlib import Path

from PIL import Image
from playwright.sync_api import Locator, expect, sync_playwright

from tests.support.jupyter import ROOT, jupyter_server, launch_chromium
from tests.support.lab import Notebook

TARGET = ROOT / "docs" / "images" / "demo.gif"


class Film:
    """Frames are taken at moments, not on a clock, so waiting for the model is left out."""

    def __init__(self, subject: Locator) -> None:
        self._subject = subject
        self._frames: list[Image.Image] = []
        self._durations: list[int] = []

    def shoot(self, milliseconds: int) -> None:
        self._frames.append(Image.open(io.BytesIO(self._subject.screenshot())).convert("RGB"))
        self._durations.append(milliseconds)

    def save(self, path: Path, start: int) -> None:
        """Begins at frame `start`, which is all that a viewer without animation shows."""
        first, *rest = self._frames[start:] + self._frames[:start]
        durations = self._durations[start:] + self._durations[:start]
        first.save(path, save_all=True, append_images=rest, duration=durations, loop=0, optimize=True)

    def __len__(self) -> int:
        return len(self._frames)


def ask(notebook: Notebook, film: Film, question: str) -> None:
    for word in question.split(" "):
        notebook.composer.press_sequentially(f"{word} ")
        film.shoot(130)
    notebook.composer.fill(question)
    notebook.composer.press("Enter")
    expect(notebook.button("Stop")).to_be_visible()
    film.shoot(500)


def record(notebook: Notebook) -> None:
    notebook.command("notebook:run-all-cells")
    finished = notebook.chat.locator('[data-last][data-state="complete"]')
    figure = notebook.call("histogram").locator("img")
    expect(notebook.composer).to_be_visible()
    film = Film(notebook.chat)
    film.shoot(1200)

    ask(notebook, film, "Plot a histogram of body mass")
    expect(finished).to_be_visible()
    expect(figure).to_be_visible()
    poster = len(film)
    film.shoot(1800)
    for _ in range(4):
        before = figure.get_attribute("src") or ""
        notebook.chat.get_by_role("slider").press("PageUp")
        expect(figure).not_to_have_attribute("src", before)
        notebook.page.wait_for_timeout(500)  # The handle glides.
        film.shoot(450)

    ask(notebook, film, "Save the table to penguins.csv")
    expect(notebook.button("Allow")).to_be_visible()
    film.shoot(2200)
    notebook.button("Allow").click()
    expect(finished).to_be_visible()
    film.shoot(2200)
    film.save(TARGET, poster)


if __name__ == "__main__":
    expect.set_options(timeout=600_000)
    TARGET.parent.mkdir(exist_ok=True)
    with (
        tempfile.TemporaryDirectory() as home,
        jupyter_server(Path(home)) as server,
        sync_playwright() as driver,
    ):
        shutil.copy(ROOT / "notebooks" / "quickstart.ipynb", server.folder)
        page = launch_chromium(driver).new_page(viewport={"width": 940, "height": 1800})
        record(Notebook(page, server, "quickstart.ipynb"))
