"""Real JupyterLab in Chromium. `lab(cell, ...)` opens a notebook and runs its first cell."""

import subprocess
import sys

import pytest
from playwright.sync_api import expect, sync_playwright

from tests.support.jupyter import jupyter_server, launch_chromium
from tests.support.lab import PANEL, Notebook

expect.set_options(timeout=30_000)

OLDER_KERNELS = {"6.31": "ipykernel==6.31.*", "7.3": "ipykernel==7.3.*"}

# Before 7.4, ipykernel 7 now and then leaves a request unread until another client connects:
# https://github.com/ipython/ipykernel/issues/1554
WAKE_WHEN_SILENT = f"""() => {{
    const {{ kernel }} = {PANEL}.sessionContext.session;
    let timer;
    const wait = () => {{
        clearInterval(timer);
        timer = setInterval(() => kernel.clone(), 20_000);
    }};
    kernel.iopubMessage.connect(wait);
    wait();
}}"""


def pytest_collection_modifyitems(items):
    for item in items:
        if "browser" in item.fixturenames and not item.get_closest_marker("timeout"):
            item.add_marker(pytest.mark.timeout(300))


# For the package, not the session: Playwright's event loop must be gone before async tests run.
@pytest.fixture(scope="package")
def browser():
    with sync_playwright() as playwright:
        yield launch_chromium(playwright)


@pytest.fixture(scope="package")
def server(tmp_path_factory):
    with jupyter_server(tmp_path_factory.mktemp("jupyter")) as server:
        yield server


@pytest.fixture(scope="package")
def context(browser):
    """Shared, so that JupyterLab's scripts are fetched and compiled once."""
    permissions = ["clipboard-read", "clipboard-write"]
    return browser.new_context(viewport={"width": 1100, "height": 900}, permissions=permissions)


@pytest.fixture
def page(context):
    page = context.new_page()
    yield page
    page.close()


@pytest.fixture
def lab(page, server):
    def open_notebook(*cells, kernel="python3", run=True):
        notebook = Notebook.of(page, server, cells, kernel)
        if kernel == "ipykernel-7.3":
            page.evaluate(WAKE_WHEN_SILENT)
        if run:
            notebook.run(0)
        return notebook

    yield open_notebook
    server.end_kernels()


@pytest.fixture(scope="package", params=[*OLDER_KERNELS, "newest"])
def kernel(request, server, tmp_path_factory):
    """The name of a kernel, for each ipykernel release that behaves differently."""
    if request.param not in OLDER_KERNELS:
        return "python3"
    site = tmp_path_factory.mktemp("ipykernel")
    install = [sys.executable, "-m", "uv", "pip", "install", "-q", "--python", sys.executable, "--no-deps"]
    subprocess.run([*install, "--target", site, OLDER_KERNELS[request.param], "nest-asyncio"], check=True)
    server.add_kernel(name := f"ipykernel-{request.param}", site)
    return name
