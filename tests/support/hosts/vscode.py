"""The widget manager of VS Code's Jupyter extension, in a page that stands in for its output webview."""

import json
import shutil
import subprocess
import sys
from pathlib import Path

import nbformat
from playwright.sync_api import expect

from tests.support.jupyter import ROOT
from tests.support.lab import Notebook

HERE = Path(__file__).parent
MODULES = ROOT / "js" / "node_modules"

# What a webview is told about the theme, by the class on its body. Only the variables that the chat reads.
THEMES = {
    "vscode-dark": {
        "editor-background": "#1f1f1f",
        "editor-foreground": "#cccccc",
        "input-background": "#313131",
        "input-foreground": "#cccccc",
        "textLink-foreground": "#4daafc",
    },
    "vscode-light": {
        "editor-background": "#ffffff",
        "editor-foreground": "#3b3b3b",
        "input-background": "#ffffff",
        "input-foreground": "#3b3b3b",
        "textLink-foreground": "#005fb8",
    },
    "vscode-high-contrast": {
        "editor-background": "#000000",
        "editor-foreground": "#ffffff",
        "input-background": "#000000",
        "input-foreground": "#ffffff",
        "textLink-foreground": "#21a6ff",
    },
}
FONTS = {"font-family": "system-ui, sans-serif", "editor-font-family": "monospace"}


def build_page(folder):
    """Fills `folder` with the page, for a Jupyter server to serve as static files."""
    anywidget = Path(sys.prefix) / "share" / "jupyter" / "nbextensions" / "anywidget" / "index.js"
    shutil.copy(anywidget, folder / "anywidget.js")
    shutil.copy(MODULES / "requirejs" / "require.js", folder)
    shutil.copy(MODULES / "@vscode" / "jupyter-ipywidgets8" / "dist" / "ipywidgets.js", folder)
    shutil.copy(HERE / "webview.html", folder)
    exports = 'export { KernelManager, ServerConnection } from "@jupyterlab/services"'
    options = {
        "stdin": {"contents": exports, "resolveDir": "."},
        "bundle": True,
        "format": "esm",
        "outfile": str(folder / "services.js"),
        "logLevel": "error",
    }
    script = f"require('esbuild').buildSync({json.dumps(options)})"
    subprocess.run(["node", "-e", script], cwd=MODULES.parent, check=True)


class VSCode(Notebook):
    """Runs the notebook's first cell on a new kernel. The server must serve `build_page`'s folder."""

    def __init__(self, page, server, name, route=None):
        self.page, self.server, self.name, self.errors = page, server, name, []
        page.on("pageerror", lambda error: self.errors.append(error))
        page.goto(f"{server.url}/static/webview.html")
        self.theme("vscode-dark")
        code = nbformat.read(server.folder / name, as_version=4).cells[0].source
        page.evaluate("([token, code]) => window.runCell(token, code)", [server.token, code])
        expect(self.composer).to_be_visible()

    def theme(self, name):
        style = "".join(f"--vscode-{key}: {value};" for key, value in (THEMES[name] | FONTS).items())
        self.page.locator("html").evaluate("(html, style) => { html.style.cssText = style }", style)
        self.page.locator("body").evaluate("(body, name) => { body.className = name }", name)
